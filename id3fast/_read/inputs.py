"""Opens a file with the reader that suits it."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from .._base.errors import require
from .chunks import TextReader
from .delimited import DelimitedReader
from .options import ReadOptions

if TYPE_CHECKING:
    from .parquet import ParquetReader


def suffix_of(path: str) -> str:
    return Path(path).suffix[1:].lower()


@contextlib.contextmanager
def open_table(
    path: str, options: ReadOptions, *, fewest_columns: int = 0
) -> Iterator[TextReader | ParquetReader]:
    """With no header, empty columns at the end count only up to `fewest_columns`."""
    if suffix_of(path) in ("parquet", "parq", "pq"):
        options.refuse_text_options("a Parquet file")
        require("pyarrow", "parquet", "reading Parquet")
        from .parquet import ParquetReader

        with open(path, "rb") as binary:
            yield ParquetReader(binary, path)
        return
    if path == "-" and sys.stdin is None:
        raise OSError("standard input is closed")
    with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
        text = io.TextIOWrapper(stream, options.encoding or "utf-8", newline="")
        try:
            label = "standard input" if path == "-" else path
            yield DelimitedReader(text, label, options, fewest_columns)
        finally:
            text.detach()  # or it would close standard input
