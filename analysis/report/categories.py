"""Results by category, for `analyze --by`."""

from collections.abc import Iterator, Mapping, Sequence

from sweepmart.analysis.core import numbers
from sweepmart.analysis.records.analysis import Analysis, CategoryMean
from sweepmart.analysis.report.layout import Block, Heading, Table
from sweepmart.analysis.report.selection import ranked_conditions, where_the_rest_is

MOST_COLUMNS = 4


def categories_step(analysis: Analysis, most: int) -> Iterator[Block]:
    """The largest categories, with the means of the leading conditions."""
    tag = analysis.summary.by_tag
    if tag is None or not analysis.categories:
        return
    by_category: dict[str, list[CategoryMean]] = {}
    for row in analysis.categories:
        by_category.setdefault(row.category, []).append(row)
    largest = sorted(by_category, key=lambda category: -_size(by_category[category]))[:most]
    columns = [condition for condition in ranked_conditions(analysis, MOST_COLUMNS) if not condition.is_partial]
    names = {condition.condition_id: condition.condition for condition in analysis.conditions}
    rows = []
    for category in largest:
        own = by_category[category]
        means = {row.condition_id: row.mean for row in own}
        scores = [numbers.score(means.get(condition.condition_id)) for condition in columns]
        rows.append([category, f"{_size(own):,}", *scores, _leader(own, names)])
    yield Heading(f"By {tag}")
    if analysis.terms:
        yield _dependence(analysis, tag)
    header = (tag, "cases", *(condition.condition for condition in columns), "best" if analysis.terms else "")
    yield Table(header=header, rows=rows)
    yield from where_the_rest_is("categories", shown=len(largest), total=len(by_category))


def _size(rows: Sequence[CategoryMean]) -> int:
    return max(row.n_cases for row in rows)


def _leader(rows: Sequence[CategoryMean], names: Mapping[str, str]) -> str:
    if len(rows) < 2:
        return ""
    leaders = [row for row in rows if row.tied_with_best]
    return names[leaders[0].condition_id] if len(leaders) == 1 else f"{len(leaders):,} tie"


def _dependence(analysis: Analysis, tag: str) -> str:
    p = analysis.summary.by_p
    if p is None:
        needs = "two categories with varied cases under every condition"
        return f"Whether the differences depend on {tag} is untested: that takes {needs}."
    claim = "depend" if analysis.summary.depends_on_category else "are not shown to depend"
    return f"The differences between conditions {claim} on {tag} (p = {numbers.p_value(p)})."
