"""Each condition's mean in each load, with its interval and cost."""

from collections.abc import Iterator

import numpy as np

from sweepmart.analysis.history.timeline import Timeline
from sweepmart.analysis.records.history import HistoryPoint
from sweepmart.analysis.stats.grid import Flags, Grid
from sweepmart.analysis.stats.means import own_range


def points_of(timeline: Timeline, outages: Flags) -> Iterator[HistoryPoint]:
    """`outages` is loads × conditions."""
    groups: dict[str | None, int | None] = {None: None}
    if len(timeline.conditions) > 1:
        groups |= {name: number for number, name in enumerate(timeline.conditions)}
    has_score = np.isfinite(timeline.scores)
    for name, number in groups.items():
        members = timeline.cells_of(number)
        is_outage = np.asarray(outages.any(axis=1)) if number is None else outages[:, number]
        for row in np.flatnonzero(has_score[:, members].any(axis=1)).tolist():
            yield _point(timeline, row, name, members & has_score[row], is_outage=bool(is_outage[row]))


def _point(timeline: Timeline, row: int, condition: str | None, cells: Flags, *, is_outage: bool) -> HistoryPoint:
    def total(column: str) -> float:
        return float(np.nansum(timeline.values[column][row, cells]))

    cases, case_numbers = np.unique(timeline.case_of[cells], return_inverse=True)
    by_case = np.bincount(case_numbers, timeline.scores[row, cells]) / np.bincount(case_numbers)
    grid = Grid(
        conditions=[{}],
        scores=by_case[:, None],
        clusters=None if timeline.clusters is None else timeline.clusters[cases],
        categories=None if timeline.categories is None else timeline.categories[cases],
    )
    found = own_range(grid, 0)
    n_trials = total("n_trials")
    n_costed = total("n_costed")
    return HistoryPoint(
        load=timeline.steps[row].load.load,
        condition=condition,
        mean=found.mean,
        ci_low=found.low,
        ci_high=found.high,
        n_cases=len(cases),
        cost_per_trial=total("cost_usd") / n_costed if 2 * n_costed >= n_trials else None,
        share_with_errors=total("n_with_errors") / n_trials,
        is_outage=is_outage,
    )
