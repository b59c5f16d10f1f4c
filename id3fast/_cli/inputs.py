"""Opens the table that a command names."""

from __future__ import annotations

import contextlib
import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .delimited import DelimitedReader
from .options import TEXT_OPTIONS, refuse_options
from .outputs import require, suffix_of

if TYPE_CHECKING:
    from .parquet import ParquetReader


@contextlib.contextmanager
def open_table(
    options: Namespace, fewest_columns: int = 0
) -> Iterator[DelimitedReader | ParquetReader]:
    """With no header, empty columns at the end count only up to `fewest_columns`."""
    path = options.file
    if suffix_of(path) in ("parquet", "parq", "pq"):
        refuse_options(options, (*TEXT_OPTIONS, "numeric"), "a Parquet file")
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
