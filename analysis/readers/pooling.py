"""`--pool`: a factor whose levels count as replications."""

from collections.abc import Sequence

import polars as pl

from sweepmart.analysis.core.wording import listing
from sweepmart.analysis.readers.base import LEVEL, factors_of


def pooled(trials: pl.DataFrame, names: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """A name that is no factor is only noted, for one side of a comparison may lack it."""
    factors = factors_of(trials)
    notes = []
    for name in dict.fromkeys(names):
        if name not in factors:
            notes.append(f"--pool {name} changed nothing: the factors are {listing(factors) or 'none'}.")
            continue
        run = pl.concat_str("outer_run", LEVEL + name, separator="/", ignore_nulls=True)
        trials = trials.with_columns(outer_run=run).drop(LEVEL + name)
        notes.append(f"Runs that differ only in {name} are replications, as --pool asks.")
    return trials, notes
