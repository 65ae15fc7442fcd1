"""Text and JSON files, read within limits and with errors that name the place."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.secrets import excerpt
from sweepmart.analysis.core.streams import blocks_of, start_of

HEAD_BYTES = 16_384
ENCODINGS = ("utf-8", "cp1252")
# The codecs that drop a byte-order mark.
SKIPPING_THE_MARK = {
    "utf-8": "utf-8-sig",
    "utf-16le": "utf-16",
    "utf-16be": "utf-16",
    "utf-32le": "utf-32",
    "utf-32be": "utf-32",
}
HALF_CHARACTER = re.compile(rb"\\u[dD][89a-fA-F]")
ESCAPES = re.compile(rb"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)")


def read_bytes(path: Path, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """A whole file. One that is empty or past the limit is refused."""
    try:
        limits.require(path.stat().st_size, limit, f"{path}: size in bytes")
        data = path.read_bytes()
    except OSError as error:
        raise SweepmartError(f"{path}: {error.strerror}.") from error
    if not data or data.isspace():
        raise empty_file(path)
    return data


def empty_file(path: Path) -> SweepmartError:
    return SweepmartError(f"{path}: the file is empty. If it is still being written, wait; else remove it.")


def head(path: Path) -> bytes:
    """Enough of a file to recognise it by."""
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise SweepmartError(f"{path}: {error.strerror}.") from error


def read_text(path: Path, limit: int = limits.DOCUMENT_BYTES) -> str:
    """A file that a person may have saved: Unicode, or Windows' Western code page."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(read_bytes(path, limit), user_encodings=ENCODINGS).unicode_markup or ""


@contextmanager
def streamed_text(file: IO[bytes]) -> Iterator[io.TextIOWrapper]:
    """What `read_text` gives, without holding it all. Every line ends in \\n, and `seek(0)` rewinds it."""
    from bs4.dammit import EncodingDetector

    likely = EncodingDetector(start_of(file, HEAD_BYTES), user_encodings=ENCODINGS).encodings
    encoding = next((encoding for encoding in likely if _decodes(file, encoding)), "utf-8")
    file.seek(0)
    text = io.TextIOWrapper(file, SKIPPING_THE_MARK.get(encoding, encoding), errors="replace")
    try:
        yield text
    finally:
        text.detach()  # or it would close the file


def _decodes(file: IO[bytes], encoding: str) -> bool:
    file.seek(0)
    try:
        for _ in codecs.iterdecode(blocks_of(file), encoding):
            pass
    except (UnicodeError, LookupError):
        return False
    return True


def parse_json(data: str | bytes, place: object, **hooks: Any) -> Any:
    """`place` names the source in an error, and `hooks` go to `json.loads`."""
    try:
        document = bytearray(data.encode() if isinstance(data, str) else data)
        mend_half_characters(document)
        return json.loads(document, **hooks)
    except (ValueError, RecursionError) as error:
        raise broken_json(place, error) from error


def broken_json(place: object, error: Exception) -> SweepmartError:
    if isinstance(error, RecursionError):
        return SweepmartError(f"{place}: nested too deeply to be results.")
    return SweepmartError(f"{place}: broken or cut-off JSON ({excerpt(str(error))}).")


def mend_half_characters(data: bytearray) -> None:
    """JavaScript tools cut text in the middle of an emoji. JSON allows the half that is left; no database does."""
    if HALF_CHARACTER.search(data):
        for start in [escape.start() for escape in ESCAPES.finditer(data) if escape[1]]:
            data[start : start + 6] = rb"\ufffd"


def read_json(path: Path, **hooks: Any) -> dict[str, Any]:
    """A file that holds one JSON object."""
    return mapping(parse_json(read_bytes(path), path, **hooks), str(path))


def mapping(value: object, place: str) -> dict[str, Any]:
    """The value as a mapping; an absent one is empty."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise SweepmartError(f"{place} must be a mapping of names to values.")
    return value
