"""What the conditions use of whatever is on the frontier: dollars, time or tokens."""

import numpy as np
import polars as pl

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.wording import listing
from sweepmart.analysis.options.usage import Usage
from sweepmart.analysis.stats import pareto
from sweepmart.analysis.stats.costs import CellCosts, is_cheaper_without_errors
from sweepmart.analysis.stats.grid import Flags, Floats, Grid
from sweepmart.analysis.warehouse.grids import as_matrix
from sweepmart.analysis.warehouse.marts import SweepMarts

PER_TRIAL = {Usage.COST: "cost_per_trial", Usage.LATENCY: "seconds_per_trial", Usage.TOKENS: "tokens_per_trial"}
# A cell's total, and the number of trials that it covers.
CELL_COLUMNS = {
    Usage.COST: ("cost_usd", "n_costed"),
    Usage.LATENCY: ("seconds", "n_timed"),
    Usage.TOKENS: ("tokens", "n_with_tokens"),
}


def costs_of(marts: SweepMarts) -> Floats | None:
    """By condition. None if some condition's cost is unknown; any other usage was asked for, and so is required."""
    usage = marts.frontier
    amounts = {own.condition: getattr(own, PER_TRIAL[usage]) for own in marts.conditions}
    unknown = [name for name, amount in amounts.items() if amount is None]
    if unknown and usage != Usage.COST:
        raise SweepmartError(f"--frontier {usage}: {usage.words.noun} is unknown for {listing(unknown, 3, '; ')}.")
    if unknown or not amounts:
        return None
    return np.array(list(amounts.values()), float)


def cell_totals(marts: SweepMarts, cells: pl.DataFrame) -> tuple[Floats, Floats]:
    """Cases × conditions: the total, and the number of trials that it covers."""
    total, n_known = CELL_COLUMNS[marts.frontier]
    return as_matrix(cells, total, marts.condition_ids), as_matrix(cells, n_known, marts.condition_ids)


def cheaper_without_errors(marts: SweepMarts, grid: Grid, costs: Floats) -> Flags:
    if marts.readings is None:
        return pareto.is_cheaper(costs)
    errors = marts.readings.select("condition_id", "case_id", n_with_errors=pl.col("n_errored") + pl.col("n_partial"))
    cells = marts.cells.join(errors, on=["condition_id", "case_id"])
    total, n_known = cell_totals(marts, cells)
    cell_costs = CellCosts(
        total=total,
        n_costed=n_known,
        n_trials=as_matrix(cells, "n_trials", marts.condition_ids),
        n_with_errors=as_matrix(cells, "n_with_errors", marts.condition_ids),
    )
    return is_cheaper_without_errors(costs, cell_costs, grid.is_paired)
