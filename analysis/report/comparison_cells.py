"""The table of a comparison's cells."""

from collections.abc import Iterator, Sequence

from sweepmart.analysis.core import numbers
from sweepmart.analysis.records.comparison import CellChange, Change, Direction, place_name
from sweepmart.analysis.report.layout import Block, Table

HEADER = ("measure", "cell", "before", "after", "change", "interval", "adj. p", "limit", "")


def place_of(change: Change) -> str | None:
    """The condition, with its tag or case if it has one. None for a change pooled over all conditions."""
    if change.condition is None:
        return None
    part = change.part if isinstance(change, CellChange) else None
    return place_name(change.condition, change.levels, part)


def cell_table(cells: Sequence[CellChange], most: int, *, layered: bool, by_errors: bool) -> Iterator[Block]:
    """At most `most` cells. With `layered`, each p and interval is adjusted within the cell's group.

    `by_errors` says that no fall holds once errors are left out.
    """
    has_several_measures = len({cell.measure for cell in cells}) > 1
    rows = []
    for cell in sorted(cells, key=_urgency)[:most]:
        place = place_of(cell)
        mark = _mark(cell, layered=layered)
        low, high = (cell.layered_low, cell.layered_high) if layered else (cell.ci_low, cell.ci_high)
        row = [
            cell.measure if has_several_measures else "",
            "overall" if place is None else place,
            numbers.score(cell.before),
            numbers.score(cell.after),
            numbers.signed(cell.change),
            numbers.interval(low, high, sign=True),
            numbers.p_value(cell.p_layered if layered else cell.p_adjusted),
            numbers.limit(cell.detection_limit),
            "by errors" if by_errors and mark == Direction.WORSE and not cell.is_event else mark,
        ]
        rows.append(row)
    yield Table(header=HEADER, rows=rows).without_empty("measure")
    if len(cells) > most:
        yield f"{len(cells) - most:,} more in results.comparison_cells and --json."


def _urgency(cell: CellChange) -> tuple[bool, bool, float]:
    """Flagged cells first, the worse of them before the better, and then by p."""
    is_flagged_gain = cell.flagged and cell.direction != Direction.WORSE
    return not cell.flagged, is_flagged_gain, cell.p


def _mark(cell: CellChange, *, layered: bool) -> str:
    """The layers take errors as scored, so only a flag may call a cell better."""
    if cell.flagged:
        return cell.direction
    if not layered:
        return ""
    return Direction.WORSE if cell.direction == Direction.WORSE else "changed"
