"""Which conditions no other matches on both cost and quality."""

import numpy as np

from sweepmart.analysis.stats.effects import Effects
from sweepmart.analysis.stats.grid import ROUNDING, Flags, Floats, Grid

RESAMPLES = 1000
BATCH = 50
COST_ROUNDING = 1e-9  # as a share of the cost


def costs_less(cost: Floats | float, other: Floats | float) -> Flags:
    """By more than rounding."""
    return np.asarray(cost < other * (1 - COST_ROUNDING))


def is_cheaper(costs: Floats) -> Flags:
    """[i, j]: i costs less than j."""
    return costs_less(costs[:, None], costs[None, :])


def on_frontier(means: Floats, costs: Floats) -> Flags:
    """Most are plainly behind one that costs no more, which spares comparing every pair."""
    by_cost = np.argsort(costs, kind="stable")
    may_be_on = by_cost[means[by_cost] >= np.maximum.accumulate(means[by_cost]) - ROUNDING]
    is_on = np.zeros(len(means), bool)
    is_on[may_be_on] = undominated(means[may_be_on], is_cheaper(costs[may_be_on]))
    return is_on


def undominated(means: Floats, cheaper: Flags) -> Flags:
    """Pareto's rule: one condition dominates another if it is as cheap and as good, and better on one of the two."""
    better = means[:, None] > means[None, :] + ROUNDING
    as_cheap = ~cheaper.T
    as_good = ~better.T
    dominates = as_cheap & as_good & (cheaper | better)
    return np.asarray(~dominates.any(axis=0))


def frontier_shares(effects: Effects, cell_costs: Floats, n_costed: Floats) -> Floats:
    """The share of seeded bootstrap resamples of the cases in which each condition is on the frontier.

    `cell_costs` and `n_costed` are each cell's total cost and the number of trials that it covers. Where the means
    are not plain ones, they are drawn from their normal approximation instead.
    """
    grid = effects.grid
    errors = None if grid.has_plain_means else effects.errors(np.random.default_rng(1), RESAMPLES)
    scores = np.nan_to_num(grid.scores)
    cell_costs = np.nan_to_num(cell_costs)
    n_costed = np.nan_to_num(n_costed)
    overall_costs = cell_costs.sum(axis=0) / n_costed.sum(axis=0)
    rng = np.random.default_rng(0)
    times_on_frontier = np.zeros(len(grid.conditions))
    for start in range(0, RESAMPLES, BATCH):
        times_drawn = _resampled(grid, rng)
        means = times_drawn @ scores / grid.sizes if errors is None else effects.means + errors[start : start + BATCH]
        n_costed_drawn = times_drawn @ n_costed
        costs = times_drawn @ cell_costs / np.maximum(n_costed_drawn, 1)
        costs = np.where(n_costed_drawn > 0, costs, overall_costs)
        times_on_frontier += sum(map(on_frontier, means, costs))
    return times_on_frontier / RESAMPLES


def _resampled(grid: Grid, rng: np.random.Generator) -> Floats:
    """Resamples × cases: how often each case was drawn. Unpaired conditions each draw from their own cases."""
    strata = [np.arange(grid.n_cases)]
    if not grid.is_paired:
        strata = sorted(map(np.flatnonzero, grid.has_score.T), key=np.min)
    drawn = np.hstack([rng.choice(cases, (BATCH, len(cases))) for cases in strata])
    return np.array([np.bincount(row, minlength=grid.n_cases) for row in drawn], float)
