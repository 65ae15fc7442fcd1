"""A sweep's model, and the other ways to read its flawed trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from sweepmart.analysis.analyze.flaws import TRIAL_COUNTS, flaws_of
from sweepmart.analysis.analyze.spending import cheaper_without_errors, costs_of
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.wording import listing
from sweepmart.analysis.options.analysis import AnalysisOptions, CaseRule, Control, Correction, Method
from sweepmart.analysis.stats.grid import Flags, Floats, Grid
from sweepmart.analysis.stats.model import Model, fit_model, why_untestable
from sweepmart.analysis.stats.readings import Reading, other_readings, with_missing_cases_failed
from sweepmart.analysis.warehouse.grids import as_matrix, grid_of
from sweepmart.analysis.warehouse.marts import SweepMarts


@dataclass(frozen=True)
class Fitted:
    model: Model
    readings: Sequence[Reading]  # none if no trial is flawed
    missing_failed: Reading | None
    costs: Floats | None  # None if some condition's is unknown
    cheaper_without_errors: Flags | None


def correction_of(marts: SweepMarts, options: AnalysisOptions) -> Correction:
    return Correction(options.correction or marts.settings.config.matrix.correction or Correction.HOLM)


def case_rule_of(grid: Grid) -> CaseRule:
    """The one that gives this grid, whichever was asked for."""
    return CaseRule.COMMON if grid.is_complete else CaseRule.ALL


def compared_rows(marts: SweepMarts, cells: pl.DataFrame) -> pl.DataFrame:
    """Without those of conditions that have no column in the grid."""
    return cells.filter(pl.col("condition_id").is_in(marts.condition_ids))


def composite_grid(marts: SweepMarts, cells: pl.DataFrame, column: str = "mean") -> Grid:
    grid = grid_of(marts, cells, marts.condition_ids, column)
    return replace(grid, luck=marts.unsteady.luck(marts.condition_ids)) if marts.unsteady else grid


def fit_sweep(marts: SweepMarts, grid: Grid, options: AnalysisOptions) -> Fitted | None:
    """None if there is nothing to compare."""
    if why_untestable(grid):
        return None
    correction = correction_of(marts, options)
    control = _checked_control(options.control_level, grid)
    method = Method(options.method)
    model = fit_model(grid, correction, options.alpha, method, control=control, all_pairs=options.all_pairs)
    costs = costs_of(marts)
    fitted = Fitted(
        model=model,
        readings=(),
        missing_failed=None,
        costs=costs,
        cheaper_without_errors=None if costs is None else cheaper_without_errors(marts, grid, costs),
    )
    flaws = flaws_of(marts)
    if marts.readings is None or not flaws:
        return fitted
    cells = compared_rows(marts, marts.readings)
    as_zero = composite_grid(marts, cells, "mean_as_zero")
    if options.cases is None:  # whoever chooses knows that cases are missing
        fitted = replace(fitted, missing_failed=with_missing_cases_failed(model, as_zero, correction, options.alpha))
    if not any(own.n_flawed for own in flaws):
        return fitted
    readings = other_readings(
        model,
        as_zero=as_zero,
        left_out=as_matrix(cells, "mean_left_out", marts.condition_ids),
        correction=correction,
        alpha=options.alpha,
        has_unscored_condition=cells.height < marts.readings.height,
        filled_to_fullest=_filled_to_fullest(cells, marts.condition_ids),
    )
    return replace(fitted, readings=readings)


def _checked_control(control: Control | None, grid: Grid) -> Control | None:
    if control is None:
        return None
    factor = next((name for name in grid.factors if name.casefold() == control.factor.casefold()), None)
    if factor is None:
        raise SweepmartError(f"--control {control}: the factors that vary are {listing(grid.factors, 10)}.")
    levels = sorted({levels[factor] for levels in grid.conditions})
    if control.level not in levels:
        raise SweepmartError(f"--control {control}: the levels that are compared are {listing(levels, 12)}.")
    return replace(control, factor=factor)


def _filled_to_fullest(cells: pl.DataFrame, condition_ids: Sequence[str]) -> Floats | None:
    """Means with flawed trials as 0, where a condition that lost any should have had its fullest case's number.

    Heavy loss lowers the usual number of trials, but hardly that one. None if the two are the same.
    """
    n_expected = pl.sum_horizontal(TRIAL_COUNTS)
    has_lost = (pl.col("n_lost") > 0).any().over("condition_id")
    share_of_fullest = n_expected / n_expected.max().over("condition_id")
    cells = cells.with_columns(share=pl.when(has_lost).then(share_of_fullest).otherwise(1.0))
    if (cells["share"] == 1).all():
        return None
    cells = cells.with_columns(mean=pl.col("mean_as_zero") * pl.col("share"))
    return as_matrix(cells, "mean", condition_ids)
