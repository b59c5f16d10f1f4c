"""Reads a Parquet file, a column or a chunk of rows at a time."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .._base.errors import InputError, Subject
from .._encoding.columns import Column
from .._encoding.sources import Source, check_names, read_column
from .chunks import Chunk

_ROWS_IN_A_BATCH = 1 << 15
_UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")


def table_columns(schema: Any) -> list[str]:
    """pandas stores its index last, where it would pass for the class. A named one comes first."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = sorted(schema.names, key=lambda name: name not in index)
    return [name for name in names if not name.startswith(_UNNAMED_INDEX)]


class ParquetReader:
    def __init__(self, file: Any, label: str) -> None:
        self.label = label
        with self._reading():
            schema = pq.read_schema(file)
            # Text then arrives as codes, and is never spelled out row by row. A stored
            # dictionary does anyway, and would lose its order if it were listed.
            flat = [
                field.name
                for field in schema
                if not (pa.types.is_nested(field.type) or pa.types.is_dictionary(field.type))
            ]
            self._file = pq.ParquetFile(file, read_dictionary=flat, pre_buffer=False)
        check_names(schema.names)
        self.names = tuple(table_columns(schema))
        self._n_rows_read = 0

    def column(self, place: int) -> Column:
        with self._reading():
            return self._column(self._file.read([self.names[place]]), place)

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        with self._reading():
            names = [self.names[place] for place in columns]
            for batch in self._file.iter_batches(_ROWS_IN_A_BATCH, columns=names):
                read = {place: self._column(batch, place) for place in columns}
                start = self._n_rows_read + 1
                self._n_rows_read += len(batch)
                source = Source(self.names, len(batch), len(self.names), read.__getitem__)
                yield Chunk(source, range(start, start + len(batch)))

    def share_read(self) -> float | None:
        return float(self._n_rows_read / self._file.metadata.num_rows)

    def _column(self, table: Any, place: int) -> Column:
        return read_column(table.column(self.names[place]), Subject(self.names[place]))

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self.label} can't be read as Parquet: {error}") from None
