"""Columns of plain values as polars and pandas DataFrames. Neither needs pyarrow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

SCALARS = (bool, int, float, str, datetime)


@dataclass(frozen=True)
class FrameColumn:
    name: str
    values: Sequence[Any]
    kind: type | None = None  # one of SCALARS, where it is known, so that a column of nulls has it too


def columns_of(rows: Sequence[Mapping[Any, Any]]) -> list[FrameColumn]:
    """One for every key."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return [FrameColumn(str(key), [row.get(key) for row in rows]) for key in keys]


def as_polars(columns: Sequence[FrameColumn]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame([_series(column) for column in columns])


def _series(column: FrameColumn) -> "pl.Series":
    """A column of mappings becomes a struct with a field for every key."""
    import polars as pl

    if not any(isinstance(value, Mapping) for value in column.values):
        kind: Any = column.kind
        return pl.Series(column.name, column.values, kind, strict=False)
    fields = columns_of([value or {} for value in column.values])
    if not fields:
        return pl.Series(column.name, [None] * len(column.values))
    return as_polars(fields).to_struct(column.name)


def as_pandas(columns: Sequence[FrameColumn]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({column.name: pd.Series(column.values, dtype=_pandas_type(column)) for column in columns})


def _pandas_type(column: FrameColumn) -> Any:
    """Beside a null, pandas would round whole numbers, and keep booleans as objects on which `~` fails."""
    kinds = {column.kind} if column.kind else {type(value) for value in column.values if value is not None}
    has_nulls = any(value is None for value in column.values)
    if kinds == {float}:
        return float
    if kinds == {bool}:
        return "boolean" if has_nulls else bool
    if kinds == {int}:
        if any(abs(value or 0) >= 2**63 for value in column.values):
            return object
        return "Int64" if has_nulls else "int64"
    return None
