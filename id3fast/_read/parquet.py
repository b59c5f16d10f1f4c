"""Reads a Parquet file, a column or a chunk of rows at a time."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .._base.errors import InputError, Subject, require
from .._encoding.columns import Column, Indexed
from .._encoding.sources import Source, check_names, read_column
from .chunks import Chunk

_ROWS_IN_A_BATCH = 1 << 15
_UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")


def table_columns(schema: Any) -> list[str]:
    """pandas stores its index last, where it would pass for the class. A named one comes first."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = sorted(schema.names, key=lambda name: name not in index)
    return [name for name in names if not name.startswith(_UNNAMED_INDEX)]


def open_parquet(file: Any, **options: Any) -> Any:
    # In nanoseconds, which is the default, a time after 2262 wraps around.
    return pq.ParquetFile(file, coerce_int96_timestamp_unit="us", **options)


def schema_of(parquet: Any) -> Any:
    """Spark's INT96 holds instants in UTC, which Arrow reads as times of no zone."""
    instants = {column.path for column in parquet.schema if column.physical_type == "INT96"}
    schema, utc = parquet.schema_arrow, pa.timestamp("us", "UTC")
    fields = [field.with_type(utc) if field.name in instants else field for field in schema]
    return pa.schema(fields, schema.metadata)


def pandas_columns(schema: Any) -> dict[str, Any]:
    """What pandas noted of each column, even of those that went into the names of folders."""
    columns = (schema.pandas_metadata or {}).get("columns", [])
    return {column.get("field_name"): column for column in columns}


def lost_categories(stored: Any, noted: dict[str, Any]) -> bool:
    """Whether a column of this type was categories in pandas, and would pass for quantities."""
    is_quantity = pa.types.is_primitive(stored) or pa.types.is_decimal(stored)
    return noted.get("pandas_type") == "categorical" and is_quantity and stored != pa.null()


def is_ordered(noted: dict[str, Any]) -> bool:
    return bool((noted.get("metadata") or {}).get("ordered"))


def levels_of(cells: Any) -> Any:
    """Parquet gives back the order of categories only for text, so others go by their values."""
    return cells.unique().drop_null().sort()


def as_in_pandas(cells: Any, noted: dict[str, Any], levels: Any = None) -> Any:
    """Categories, periods and intervals, which Parquet stores as bare numbers."""
    if lost_categories(cells.type, noted):
        levels = levels_of(cells) if levels is None else levels
        index = pa.chunked_array(pc.index_in(cells, levels)).combine_chunks()
        return pa.DictionaryArray.from_arrays(index, levels, ordered=is_ordered(noted))
    if (dtype := str(noted.get("numpy_type"))).startswith(("period[", "interval[")):
        require("pandas", "dask", f"reading the column {noted['field_name']!r}, of type {dtype},")
        import pandas as pd

        return pd.Series(pd.api.types.pandas_dtype(dtype).__from_arrow__(cells))
    return cells


class ParquetReader:
    def __init__(self, file: Any, label: str) -> None:
        self.label = label
        with self._reading():
            stored = open_parquet(file)
            self._schema = schema = schema_of(stored)
            # Text then arrives as codes, and is never spelled out row by row. A stored
            # dictionary does anyway, and would lose its order if it were listed.
            leaves = {column.path for column in stored.schema}
            flat = [
                field.name
                for field in schema
                if field.name in leaves and not pa.types.is_dictionary(field.type)
            ]
            self._file = open_parquet(file, read_dictionary=flat, pre_buffer=False)
        check_names(schema.names)
        self.names = tuple(table_columns(schema))
        self._noted = pandas_columns(schema)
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
        name = self.names[place]
        cells = table.column(name)
        if pa.types.is_timestamp(cells.type):
            cells = cells.cast(self._schema.field(name).type)
        column = read_column(as_in_pandas(cells, self._noted.get(name, {})), Subject(name))
        # All text is read as a dictionary, since that is quicker.
        is_text = "string" in str(stored := self._schema.field(name).type)
        if isinstance(column, Indexed) and is_text and not pa.types.is_dictionary(stored):
            return replace(column, is_category=False)
        return column

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self.label} can't be read as Parquet: {error}") from None
