"""Opens a file with the reader that suits it."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from .._base.errors import require
from .._encoding.schema import Schema
from .arff import ArffReader, is_arff
from .c45_names import C45Reader, declarations_for
from .chunks import TextReader
from .delimited import DelimitedReader
from .formats import (
    HEAD_BYTES,
    PARQUET_SUFFIXES,
    decompressed,
    refuse_binary,
    refuse_json,
    suffix_of,
    uncompressed_name,
)
from .options import ReadOptions

if TYPE_CHECKING:
    from .parquet import ParquetReader


@contextlib.contextmanager
def open_table(
    path: str, options: ReadOptions, schema: Schema | None = None
) -> Iterator[TextReader | ParquetReader]:
    """`schema` is that of a model, if the rows are for it to classify."""
    if suffix_of(path) in PARQUET_SUFFIXES:
        options.refuse_text_options("a Parquet file")
        require("pyarrow", "parquet", "reading Parquet")
        from .parquet import ParquetReader

        with open(path, "rb") as binary:
            yield ParquetReader(binary, path)
        return
    if path == "-" and sys.stdin is None:
        raise OSError("standard input is closed")
    label, encoding = "standard input" if path == "-" else path, options.encoding or "utf-8"
    with _opened(path) as stream:
        binary = decompressed(stream, label)
        refuse_binary(binary.peek(), label)
        head = binary.peek().decode(encoding, "ignore").removeprefix("\ufeff")
        text = io.TextIOWrapper(binary, encoding, newline="")
        try:
            # Skipping an ARFF file's header leaves delimited text.
            if not options.skip_rows and is_arff(head, suffix_of(uncompressed_name(path))):
                yield ArffReader(text, label, options)
            elif declarations := declarations_for(
                path, head, options, (schema and schema.names) or ()
            ):
                yield C45Reader(text, label, options, declarations)
            else:
                if not options.skip_rows and options.delimiter is None:
                    refuse_json(head, label)
                yield DelimitedReader(text, label, options, schema)
        finally:
            text.detach()


@contextlib.contextmanager
def _opened(path: str) -> Iterator[io.BufferedReader]:
    """Its `peek` gives a whole head, even from a pipe that is written a little at a time."""
    with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        stream: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, file), HEAD_BYTES)
        try:
            yield stream
        finally:
            stream.detach()  # or it would close standard input
