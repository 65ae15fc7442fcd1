"""The measures that were asked for, checked against what the two sweeps hold."""

from collections.abc import Sequence

import polars as pl

from sweepmart.analysis.compare.measures import JudgeContents, Selection, named_judges, select_measures, with_guards
from sweepmart.analysis.compare.same_scoring import require_same_scoring
from sweepmart.analysis.options.compare import CompareOptions
from sweepmart.analysis.scoring.rules import Role, ScoringRules
from sweepmart.analysis.warehouse.engine import Session


def selections_of(
    session: Session, ids: tuple[str, str], rules: Sequence[ScoringRules], options: CompareOptions
) -> list[Selection]:
    """With their guards. `rules` are the baseline's, then the candidate's."""
    judges = set()
    for side in rules:
        judges |= {rule.judge for rule in side.judges if rule.role != Role.IGNORED}
    wanted = [*named_judges(options), *options.measures, *options.events]
    selections = select_measures(options, _judge_contents(session, ids, sorted(judges), wanted))
    measured = {selection.judge for selection in selections if selection.judge}
    has_composite = any(selection.is_composite for selection in selections)
    require_same_scoring(ids, rules[0], rules[1], measured, has_composite)
    return with_guards(selections)


def _judge_contents(
    session: Session, sweep_ids: Sequence[str], judges: Sequence[str], wanted: Sequence[str]
) -> dict[str, JudgeContents]:
    """Only the `wanted` judges are looked into; a text judge may have a label per trial."""
    contents = dict.fromkeys(judges, JudgeContents())
    if not set(wanted) & set(judges):
        return contents
    scores = " union all ".join(f"select * from marts.normalised_scores where sweep_id = '{i}'" for i in sweep_ids)
    query = f"""
        select judge, lower(label) as label, count(passed) as n_booleans, count(value) - count(passed) as n_numbers,
            count(value) - count(normalised) as n_unscaled
        from ({scores}) as scores where judge in (select judge from wanted) group by judge, lower(label)"""
    found = session.frame(query, wanted=pl.DataFrame({"judge": list(wanted)}))
    for (judge,), rows in found.partition_by("judge", as_dict=True).items():
        contents[judge] = JudgeContents(
            labels=frozenset(rows["label"].drop_nulls()),
            has_booleans=bool(rows["n_booleans"].sum()),
            has_numbers=bool(rows["n_numbers"].sum()),
            lacks_range=bool(rows["n_unscaled"].sum()),
        )
    return contents
