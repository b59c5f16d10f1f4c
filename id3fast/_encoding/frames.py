"""Reads data frames and series through narwhals.

pandas' and Arrow's own buffers are read directly where that spares a pass over the cells.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.errors import InputTypeError
from .._base.types import Array
from .columns import Column, Indexed, Plain, object_array
from .factorize import factorize_strings


def read_frame(table: Any) -> tuple[list[Any], int, Callable[[int], Column]] | None:
    """A frame's column labels, length and reader of columns; None if it is no frame."""
    import narwhals.stable.v2 as nw

    if (pa := nw.dependencies.get_pyarrow()) and isinstance(table, pa.RecordBatch):
        table = pa.Table.from_batches([table])
    frame = nw.from_native(table, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputTypeError(
            f"X is a lazy {type(table).__name__}; collect it into a data frame first"
        )
    if not isinstance(frame, nw.DataFrame):
        return None
    labels = list(frame.columns)
    if frame.implementation.is_pandas():
        # pandas' indexing isn't safe across threads, so the series are taken here.
        series = [column for _, column in frame.to_native().items()]
        return labels, len(frame), lambda j: _from_pandas(series[j])
    return labels, len(frame), lambda j: _from_series(frame.get_column(labels[j]))


def read_series(cells: Any) -> Column | None:
    import narwhals.stable.v2 as nw

    if type(cells).__module__.startswith("pyarrow") and hasattr(cells, "null_count"):
        return _from_arrow(cells)
    if nw.dependencies.get_pandas() and isinstance(cells, nw.dependencies.get_pandas().Categorical):
        return Indexed(cells.categories.tolist(), cells.codes)
    series = nw.from_native(cells, series_only=True, pass_through=True)
    return _from_series(series) if isinstance(series, nw.Series) else None


def _from_series(series: Any) -> Column:
    if series.implementation.is_pandas():
        return _from_pandas(series.to_native())
    if series.implementation.is_pyarrow():
        return _from_arrow(series.to_native())
    return _through_narwhals(series)


def _from_pandas(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return Plain(series.to_numpy())
    if series.dtype.name == "category":
        return Indexed(series.array.categories.tolist(), series.array.codes)
    storage = getattr(series.dtype, "storage", None)
    if storage == "python":
        return Plain(np.asarray(series.array))
    if storage is not None:
        return _from_arrow(series.array.__arrow_array__())
    return _through_narwhals(series)


def _from_arrow(array: Any) -> Column:
    import pyarrow as pa

    if isinstance(array, pa.Array):
        array = pa.chunked_array([array])
    if str(array.type) == "string_view":
        array = array.cast(pa.large_string())
    if pa.types.is_dictionary(array.type):
        return _join([_from_dictionary(chunk) for chunk in array.chunks])
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        return _join([_from_strings(chunk) for chunk in array.chunks if len(chunk)])
    return _through_narwhals(array)


def _from_dictionary(chunk: Any) -> Indexed:
    indices = chunk.indices.cast("int32").fill_null(-1) if chunk.null_count else chunk.indices
    return Indexed(chunk.dictionary.to_pylist(), indices.to_numpy())


def _from_strings(chunk: Any) -> Indexed:
    _, offsets, data = chunk.buffers()
    offsets = np.frombuffer(offsets, np.int32 if str(chunk.type) == "string" else np.int64,
                            chunk.offset + len(chunk) + 1)[chunk.offset :]  # fmt: skip
    found = factorize_strings(np.frombuffer(data or b"", np.uint8), offsets)
    if found is None:
        return _from_dictionary(chunk.dictionary_encode())
    first_rows, index = found
    # Nulls are blanked out, since the bytes under one may spell a real value.
    texts = type(chunk).from_buffers(
        len(chunk), *chunk.buffers()[1:], null_count=0, offset=chunk.offset
    )
    if chunk.null_count:
        index[chunk.is_null().to_numpy(zero_copy_only=False)] = -1
    return Indexed(texts.take(first_rows).to_pylist(), index)


def _join(chunks: list[Indexed]) -> Indexed:
    if len(chunks) == 1:
        return chunks[0]
    values: list[Any] = []
    indices: list[Array] = [np.empty(0, np.int32)]
    for chunk in chunks:
        indices.append(np.where(chunk.index < 0, -1, chunk.index.astype(np.int32) + len(values)))
        values.extend(chunk.values)
    return Indexed(values, np.concatenate(indices))


def _through_narwhals(series: Any) -> Column:
    import narwhals.stable.v2 as nw

    series = nw.from_native(series, series_only=True)
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        series = series.cast(nw.String)
        values = series.drop_nulls().unique().to_list()
        if not values:
            return Indexed([], np.full(len(series), -1))
        index = series.replace_strict(values, range(len(values)), return_dtype=nw.Int32)
        return Indexed(values, index.fill_null(-1).to_numpy())
    utc = isinstance(dtype, nw.Datetime) and dtype.time_zone is not None
    if utc:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    missing = series.is_null().to_numpy() if series.null_count() else None
    if missing is not None:
        series = series.drop_nulls()
    if dtype in (nw.Int128, nw.UInt128) or dtype.is_nested():
        return Plain(object_array(series.to_list()), missing)
    return Plain(series.to_numpy(), missing, utc)
