"""JSON read into declared types. Keys that a type does not name, such as transcripts, are skipped and never built."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.documents import broken_json, head, mend_half_characters, read_bytes
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.secrets import excerpt

Shape = TypeVar("Shape")

# Skips whole strings, and stops at a word that Python writes but JSON does not have.
UP_TO_A_NON_NUMBER = re.compile(rb'(?:[^"NI-]++|"(?:[^"\\]++|\\.)*+"|-(?!I))*+(NaN|-?Infinity)', re.DOTALL)


def read_typed(path: Path, shape: type[Shape], kind: str) -> Shape:
    """`kind` names what the file should be, as in "Inspect log". NaN and infinities read as null."""
    _require_content(path)
    size = path.stat().st_size
    limits.require(size, limits.DOCUMENT_BYTES, f"{path}: size in bytes")
    data = bytearray(size)  # mended in place, so that a large file is in memory only once
    with path.open("rb") as file:
        del data[file.readinto(data) :]
    return parse_typed(data, shape, kind, path)


def typed_lines(path: Path, shape: type[Shape], kind: str) -> Iterator[Shape]:
    """One record at a time from JSON Lines."""
    _require_content(path)
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.DOCUMENT_BYTES), b""), 1):
            if line.strip():
                yield parse_typed(bytearray(line), shape, kind, f"{path}, line {number}")


def parse_typed(data: bytearray, shape: type[Shape], kind: str, place: object) -> Shape:
    if data.startswith(codecs.BOM_UTF8):
        del data[: len(codecs.BOM_UTF8)]
    mend_half_characters(data)
    _mend_non_numbers(data)
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise _wrong_shape(error, kind, place) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise broken_json(place, error) from error


def as_shape(value: object, shape: type[Shape], kind: str, place: object) -> Shape:
    """For what is parsed already, such as YAML."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise _wrong_shape(error, kind, place) from error


def _wrong_shape(error: msgspec.ValidationError, kind: str, place: object) -> SweepmartError:
    return SweepmartError(f"{place}: this {kind} is not laid out as expected: {excerpt(str(error), 200)}.")


def _require_content(path: Path) -> None:
    if not head(path).strip():
        read_bytes(path)  # says that it is empty


def _mend_non_numbers(data: bytearray) -> None:
    if b"NaN" not in data and b"Infinity" not in data:
        return
    spans: list[tuple[int, int]] = []
    while span := _next_non_number(data, spans[-1][1] if spans else 0):
        spans.append(span)
    # `null` is a byte longer than `NaN`, so what follows each moves up by one for it and one for each before it.
    end = len(data)
    data.extend(bytes(len(spans)))
    with memoryview(data) as view:
        for n_before, (start, stop) in reversed(list(enumerate(spans))):
            view[stop + n_before + 1 : end + n_before + 1] = view[stop:end]
            view[start + n_before : stop + n_before + 1] = b"null".ljust(stop - start + 1)
            end = start


def _next_non_number(data: bytearray, start: int) -> tuple[int, int] | None:
    found = UP_TO_A_NON_NUMBER.match(data, start)
    return found.span(1) if found else None
