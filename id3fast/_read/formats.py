"""Tells a file's format by its name and first bytes, and decompresses it."""

import importlib
import io
import re
from pathlib import Path
from typing import Any

from .._base.errors import InputError

PARQUET_SUFFIXES = ("parquet", "parq", "pq")
PARQUET_START = b"PAR1\x15"
HEAD_BYTES = 1 << 16

# The standard library's module, and how its files start
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "lzma": rb"\xfd7zXZ\0",
}
_COMPRESSED_SUFFIXES = ("gz", "bz2", "xz")

_THROUGH_PANDAS = "Convert it to CSV or Parquet; pandas.read_{} reads it"
# How a file starts, what it then is, and the way forward
_FOREIGN = (
    (PARQUET_START, "Parquet", "Give it as an uncompressed file whose name ends in .parquet"),
    (
        rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/|xl/|mimetype)|\xd0\xcf\x11\xe0",
        "a workbook or another office document",
        "Save the sheet as CSV",
    ),
    (rb"PK\x03\x04", "a zip archive", "Unpack it, and give the table inside"),
    (rb".{257}ustar(?:\0|  \0)", "a tar archive", "Unpack it, and give the table inside"),
    (rb"\x28\xb5\x2f\xfd", "compressed with Zstandard", "Decompress it with zstd -d"),
    (rb"ARROW1\0|FEA1.{0,64}\0", "Feather (Arrow IPC)", _THROUGH_PANDAS.format("feather")),
    (rb"SQLite format 3\0", "an SQLite database", _THROUGH_PANDAS.format("sql")),
)
_JSON = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[\s*["\d-])')


def suffix_of(path: str) -> str:
    return Path(path).suffix[1:].lower()


def uncompressed_name(path: str) -> str:
    return str(Path(path).with_suffix("")) if suffix_of(path) in _COMPRESSED_SUFFIXES else path


def refuse_binary(head: bytes, label: str) -> None:
    for start, what, advice in _FOREIGN:
        if re.match(start, head, re.DOTALL):
            raise InputError(f"{label} is {what}, not a table of text. {advice}")


def refuse_json(head: str, label: str) -> None:
    if _JSON.match(head):
        raise InputError(f"{label} is JSON, not a table of text. {_THROUGH_PANDAS.format('json')}")


def decompressed(stream: io.BufferedReader, label: str) -> io.BufferedReader:
    """The stream itself, unless it is compressed."""
    head = stream.peek()
    for module, start in _COMPRESSIONS.items():
        if re.match(start, head):
            # Imported late, since Python can be built without any of them.
            file = importlib.import_module(module).open(stream)
            return io.BufferedReader(_Decompressed(file, label), HEAD_BYTES)
    return stream


class _Decompressed(io.RawIOBase):
    """Names the file if it is damaged. It has no `fileno`, as the size on disk would mislead."""

    def __init__(self, file: io.BufferedIOBase, label: str) -> None:
        self._file, self._label = file, label

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto(buffer)
        except MemoryError:
            raise
        except Exception as error:  # Each module has errors of its own.
            raise InputError(
                f"{self._label} is compressed, but cut short or damaged: {error}"
            ) from None
