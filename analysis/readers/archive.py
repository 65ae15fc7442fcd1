"""Zip archives, deflate or zstd, with their size checked before anything is unpacked."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.documents import head
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.wording import shorten
from sweepmart.analysis.readers.typed_json import Shape, parse_typed

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile


class Archive:
    def __init__(self, file: zipfile.ZipFile, path: Path) -> None:
        self.file = file
        self.path = path
        self.names = set(file.namelist())

    def typed(self, name: str, shape: type[Shape], kind: str) -> Shape:
        """A JSON member. `kind` names what the archive should be."""
        if name not in self.names:
            raise SweepmartError(f"{self.path}: this {kind} lacks {name}.")
        size = self.file.getinfo(name).file_size
        limits.require(size, limits.UNPACKED_BYTES, f"{self.path}: unpacked size in bytes")
        with self.file.open(name) as member:
            # Asking for no more than the stated size stops a member that lies about it.
            data = bytearray(member.read(size))
        return parse_typed(data, shape, kind, f"{self.path}: {name}")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(file, path)
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, OSError, UnicodeError) as error:
        raise SweepmartError(f"{path}: {_cause(head(path))} ({shorten(str(error), 80)}).") from error


def _cause(start: bytes) -> str:
    if not start:
        return "it is empty"
    return "it is cut off or damaged" if start.startswith(b"PK") else "it is no archive"
