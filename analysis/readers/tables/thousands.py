"""Whether 1,234 and 1.234 are thousands. A cell cannot say, but its column or its table usually does."""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

import polars as pl

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.readers.tables.cells import Cells
from sweepmart.analysis.readers.tables.roles import Roles
from sweepmart.analysis.readers.tables.table_file import CELL

POINT = "."
COMMA = ","
ONE_GROUP = r"^[+-]?\$?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # the only cells that both conventions can read
WITH_GROUPS = r"^[+-]?\$?[1-9][0-9]{0,2}([.,][0-9]{3})+([.,][0-9]*)?$"


class Quantity(Enum):
    SCORE_OR_COST = auto()
    TOKENS = auto()
    SECONDS = auto()  # or a longer unit
    MILLISECONDS = auto()


def without_thousands_marks(cells: Cells, roles: Roles) -> Cells:
    """In a column of time or tokens, any comma that is left is a decimal mark."""
    quantities = _quantities(roles)
    grouped = [key for key in quantities if cells.column(key).str.contains(WITH_GROUPS).any()]
    if not grouped:
        return cells
    of_table = _mark_of_the_table(cells, quantities)
    plain = [_plain_column(cells, key, quantities[key], of_table) for key in grouped]
    return replace(cells, frame=cells.frame.with_columns(plain))


def _quantities(roles: Roles) -> dict[str, Quantity]:
    quantities = {key: Quantity.SCORE_OR_COST for key in (*roles.scores, roles.cost) if key}
    for column, detail in roles.details.items():
        time = Quantity.MILLISECONDS if detail.multiplier < 1 else Quantity.SECONDS
        quantities[detail.key] = time if column == "seconds" else Quantity.TOKENS
    return quantities


def _reads_with(text: pl.Expr, decimal: str) -> pl.Expr:
    grouping = COMMA if decimal == POINT else POINT
    whole = f"([0-9]*|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)"
    return text.str.contains(rf"^[+-]?\$?{whole}([{decimal}][0-9]*)? ?[$%]?$")


def _shows(text: pl.Expr, decimal: str) -> pl.Expr:
    other = COMMA if decimal == POINT else POINT
    return _reads_with(text, decimal) & ~_reads_with(text, other)


def _only_mark(shows_point: pl.Expr, shows_comma: pl.Expr) -> pl.Expr:
    """Null if neither is shown, or both."""
    return pl.when(shows_point & ~shows_comma).then(pl.lit(POINT)).when(shows_comma & ~shows_point).then(pl.lit(COMMA))


def _mark_of_the_table(cells: Cells, keys: Collection[str]) -> pl.Series:
    """For each row, as its own file shows it, or else the files that were read with it."""
    shown = cells.frame.select(
        "source",
        point=pl.any_horizontal(_shows(pl.col(CELL + key), POINT) for key in keys),
        comma=pl.any_horizontal(_shows(pl.col(CELL + key), COMMA) for key in keys),
    )
    mark = _only_mark(pl.col("point").any(), pl.col("comma").any())
    return shown.select(pl.coalesce(mark.over("source"), mark)).to_series()


def _plain_column(cells: Cells, key: str, quantity: Quantity, of_table: pl.Series) -> pl.Series:
    text = pl.col("text")
    point, comma = pl.col("point"), pl.col("comma")
    rows = cells.frame.select("source", text=CELL + key, of_table=of_table)
    rows = rows.with_columns(point=_shows(text, POINT), comma=_shows(text, COMMA))
    of_column = _only_mark(point.any(), comma.any()).over("source")
    rows = rows.with_columns(of_column=pl.coalesce(_only_mark(point, comma), of_column))

    of_separator = pl.lit(COMMA if cells.decimal_comma else POINT)
    rows = rows.with_columns(mark=pl.coalesce("of_column", "of_table", of_separator))
    is_open = text.str.contains(ONE_GROUP) & pl.col("of_column").is_null()
    _refuse_any(cells, key, rows.select(is_open & _is_doubtful(quantity)).to_series())

    if quantity is Quantity.SCORE_OR_COST:  # what the column leaves open, its own reader settles or refuses
        rows = rows.with_columns(mark="of_column")
    is_grouped = text.str.contains(WITH_GROUPS)
    plain = (
        pl.when(is_grouped & (pl.col("mark") == POINT))
        .then(text.str.replace_all(COMMA, "", literal=True))
        .when(is_grouped & (pl.col("mark") == COMMA))
        .then(text.str.replace_all(POINT, "", literal=True))
        .otherwise(text)
    )
    return rows.select(plain.alias(CELL + key)).to_series()


def _is_doubtful(quantity: Quantity) -> pl.Expr:
    """Whether the table's convention gives a reading that is unlikely for this quantity."""
    is_fraction = pl.col("text").str.contains(pl.col("mark"), literal=True)
    match quantity:
        case Quantity.SCORE_OR_COST:
            return ~is_fraction & pl.col("of_table").is_not_null()
        case Quantity.TOKENS:
            return is_fraction & ~pl.col("text").str.ends_with("000")
        case Quantity.SECONDS:
            return ~is_fraction & pl.col("of_table").is_null()
        case Quantity.MILLISECONDS:
            return pl.lit(value=False)


def _refuse_any(cells: Cells, key: str, is_doubtful: pl.Series) -> None:
    if is_doubtful.any():
        text = cells.column(key).filter(is_doubtful)[0]
        raise SweepmartError(
            f"{cells.first_place(is_doubtful)}: {cells.names[key]} {text!r} could be a fraction or thousands. "
            "Save the table with no thousands marks, and a fraction with two or four decimals."
        )
