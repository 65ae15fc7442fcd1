"""How results show in a notebook, and turn into DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from enum import Enum
from types import UnionType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, SupportsIndex, TypeVar, get_args, get_origin, overload

from sweepmart.analysis.core.wording import shorten
from sweepmart.analysis.records.frames import SCALARS, FrameColumn, as_pandas, as_polars, columns_of

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from matplotlib.figure import Figure

LONGEST_PLAIN_TEXT = 4000

Row = TypeVar("Row")


class Renderer(Protocol):
    def html(self, result: object) -> str: ...

    def figures(self, result: object) -> dict[str, "Figure"]: ...


class Displayed:
    """Shows in a notebook as the report's own tables and plots."""

    renderer: ClassVar[Renderer]  # set by the package, since records cannot import what draws them

    def _repr_html_(self) -> str:
        return self.renderer.html(self)

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """A notebook saves the plain text too, which for a large sweep would be megabytes."""
        printer.text(shorten(repr(self), LONGEST_PLAIN_TEXT))


class Tabular(Displayed):
    def frame_columns(self) -> list[FrameColumn]:
        raise NotImplementedError

    def to_polars(self) -> "pl.DataFrame":
        return as_polars(self.frame_columns())

    def to_pandas(self) -> "pd.DataFrame":
        return as_pandas(self.frame_columns())


class RecordList(list[Row], Tabular):
    """A list of records that is also a table, with a column for each of their fields."""

    def __init__(self, rows: Iterable[Row] = (), kind: Any = None) -> None:
        super().__init__(rows)
        self._kind = kind

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> "RecordList[Row]": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "Row | RecordList[Row]":
        if isinstance(index, slice):
            return RecordList(super().__getitem__(index), self._kind)
        return super().__getitem__(index)

    def copy(self) -> "RecordList[Row]":
        return self[:]

    def frame_columns(self) -> list[FrameColumn]:
        if self._kind is None:  # dataclasses.asdict makes such a list, of dicts
            return columns_of([_plain(row) for row in self])
        return [
            FrameColumn(field.name, [_plain(getattr(row, field.name)) for row in self], _scalar_kind(field.type))
            for field in fields(self._kind)
        ]


class WithTables(Displayed):
    """A dataclass whose sequences of records are `RecordList`."""

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            if get_origin(field.type) is Sequence and is_dataclass(kind := get_args(field.type)[0]):
                object.__setattr__(self, field.name, RecordList(getattr(self, field.name), kind))


class WithPlots(WithTables):
    def plots(self) -> dict[str, "Figure"]:
        """The report's plots of this result as matplotlib figures, by name."""
        return self.renderer.figures(self)


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(asdict(value)) if is_dataclass(value) and not isinstance(value, type) else value


def _scalar_kind(annotation: Any) -> type | None:
    kind = get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation
    if get_origin(kind) or not isinstance(kind, type):
        return None
    return next((scalar for scalar in SCALARS if issubclass(kind, scalar)), None)
