"""Reads data frames and series through narwhals.

pandas' and Arrow's own buffers are read directly where that spares a pass over the cells.
"""

import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .._base.errors import InputError, InputTypeError
from .._base.types import Array
from .columns import Column, Indexed, Plain, object_array
from .factorize import factorize_strings

_FEW_CATEGORIES = 256  # quicker to convert than to search for those in use
_MOST_REMEMBERED = 4096  # labels of one index

_Frame: TypeAlias = tuple[list[Any], int, Callable[[int], Column]]  # labels, length and reader

# By the id of a living Arrow array, its values and the reference that will remove them
_remembered: dict[int, tuple[tuple[Any, ...], Any]] = {}


def read_pandas(table: Any) -> _Frame | None:
    """None if it is no pandas frame. A column costs nothing until it is read."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(table, pandas.DataFrame):
        return None
    # A series takes longer to make than a small table's column to route. This method is private,
    # so all works without it.
    array_of = getattr(table, "_get_column_array", lambda _: None)
    lock = threading.Lock()  # pandas' indexing isn't safe across threads.

    def column(j: int) -> Column:
        with lock:
            cells = array_of(j)
            if type(cells) is np.ndarray and cells.ndim == 1:
                return Plain(cells)
            if type(cells) is pandas.Categorical:
                return _from_categorical(cells)
            series = table.iloc[:, j]
        return _from_pandas(series)

    return list(_labels_of(table.columns)), len(table), column


def _labels_of(index: Any) -> Sequence[Any]:
    """pandas lists text in Arrow's storage slowly. It never changes, so it is read once."""
    dtype = index.dtype
    if dtype.type is not str or getattr(dtype, "storage", None) != "pyarrow":
        return list(index.tolist())
    array = index.array.__arrow_array__()
    if (known := _remembered.get(key := id(array))) is not None:
        return known[0]
    labels = tuple(index.tolist() if array.null_count else array.to_pylist())
    if len(labels) <= _MOST_REMEMBERED and not array.null_count:
        forget = _remembered.pop
        _remembered[key] = labels, weakref.ref(array, lambda _: forget(key, None))
    return labels


def read_frame(table: Any) -> _Frame | None:
    """Any other frame; None if it is none."""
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
    return labels, len(frame), lambda j: _from_series(frame.get_column(labels[j]))


def read_series(cells: Any) -> Column | None:
    import narwhals.stable.v2 as nw

    if type(cells).__module__.startswith("pyarrow") and hasattr(cells, "null_count"):
        return _from_arrow(cells)
    if nw.dependencies.get_pandas() and isinstance(cells, nw.dependencies.get_pandas().Categorical):
        return _from_categorical(cells)
    series = nw.from_native(cells, series_only=True, pass_through=True)
    return _from_series(series) if isinstance(series, nw.Series) else None


def _from_series(series: Any) -> Column:
    if series.implementation.is_pandas():
        return _from_pandas(series.to_native())
    if series.implementation.is_pyarrow():
        return _from_arrow(series.to_native())
    if series.implementation.is_polars():
        return _from_polars(series.to_native())
    return _through_narwhals(series)


def _from_polars(series: Any) -> Column:
    import polars as pl

    series = series.alias("")  # Polars' own methods take a name such as ^a$ or * for a pattern.
    # Asking an Enum for its `dtype` would check all its categories.
    if series.to_frame().select(pl.col(pl.Enum)).width:
        column = _from_texts(series.cast(pl.String))
        return replace(column, declared=lambda: series.dtype.categories.to_list(), is_category=True)
    if series.dtype == pl.Null:  # which NumPy would take for numbers
        return Plain(np.full(len(series), None))
    return _through_narwhals(series)


def _from_pandas(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return Plain(series.to_numpy())
    if series.dtype.name == "category":
        return _from_categorical(series.array)
    storage = getattr(series.dtype, "storage", None)
    if storage == "python":
        return Plain(np.asarray(series.array))
    if storage is not None:
        return _from_arrow(series.array.__arrow_array__())
    return _through_narwhals(series)


def _from_categorical(cells: Any) -> Indexed:
    dtype, index = cells.dtype, cells.codes
    categories = dtype.categories
    declared = categories.tolist if dtype.ordered else None
    if len(categories) > max(len(index), _FEW_CATEGORIES):
        used, index = _in_use(index, len(categories))
        categories = categories.take(used)
    return Indexed(_labels_of(categories), index, declared=declared, is_category=True)


def _in_use(index: Array, n_values: int) -> tuple[Array, Array]:
    """The values that have rows, and an index into only those."""
    used = np.unique(index[index != -1])
    if len(used) and not 0 <= used[0] <= used[-1] < n_values:
        raise InputError("a category code is out of range")
    return used, np.where(index == -1, -1, np.searchsorted(used, index))


def _from_arrow(array: Any) -> Column:
    import pyarrow as pa

    if isinstance(array, pa.Array):
        array = pa.chunked_array([array])
    array = _without_views(array)
    if pa.types.is_dictionary(array.type):
        return _from_dictionaries(array)
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        return _join([_from_strings(chunk) for chunk in array.chunks if len(chunk)])
    if pa.types.is_date64(array.type):  # which NumPy would take for times
        array = array.cast(pa.date32(), safe=False)
    extension = getattr(array.type, "extension_name", None)
    if extension == "arrow.uuid":
        return Plain(object_array(array.to_pylist()))
    if extension in ("pandas.period", "pandas.interval"):
        return _from_pandas(array.to_pandas())
    return _through_narwhals(array)


def _from_dictionaries(array: Any) -> Indexed:
    """A dictionary is converted once for each run of chunks that share it."""
    runs: list[tuple[Any, list[Any]]] = []
    for chunk in array.chunks:
        if not runs or not _same_values(runs[-1][0], chunk.dictionary):
            runs.append((chunk.dictionary, []))
        runs[-1][1].append(chunk.indices)

    def declared() -> list[Any]:
        values = dict.fromkeys(value for one, _ in runs for value in one.to_pylist())
        return [value for value in values if value is not None]

    column = _join([_from_dictionary(*run) for run in runs])
    return replace(column, declared=declared if array.type.ordered else None, is_category=True)


def _same_values(first: Any, second: Any) -> bool:
    def place(array: Any) -> list[Any]:
        return [array.offset, len(array), *(one and one.address for one in array.buffers())]

    # `equals` reads every value, even where both are the same memory.
    return place(first) == place(second) or bool(first.equals(second))


def _from_dictionary(dictionary: Any, chunks: list[Any]) -> Indexed:
    import pyarrow as pa

    indices = chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    index = (indices.cast("int32").fill_null(-1) if indices.null_count else indices).to_numpy()
    if len(dictionary) > max(len(index), _FEW_CATEGORIES):
        used, index = _in_use(index, len(dictionary))
        dictionary = _without_views(dictionary).take(used)
    return Indexed(dictionary.to_pylist(), index)


def _without_views(array: Any) -> Any:
    """Arrow can't select from its view types."""
    plain = {"string_view": "large_string", "binary_view": "large_binary"}.get(str(array.type))
    return array.cast(plain) if plain else array


def _from_strings(chunk: Any) -> Indexed:
    _, offsets, data = chunk.buffers()
    offsets = np.frombuffer(offsets, np.int32 if str(chunk.type) == "string" else np.int64,
                            chunk.offset + len(chunk) + 1)[chunk.offset :]  # fmt: skip
    found = factorize_strings(np.frombuffer(data or b"", np.uint8), offsets)
    if found is None:
        encoded = chunk.dictionary_encode()
        return _from_dictionary(encoded.dictionary, [encoded.indices])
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
        return replace(_from_texts(series.to_native()), is_category=dtype != nw.String)
    utc = isinstance(dtype, nw.Datetime) and dtype.time_zone is not None
    if utc and series.implementation.is_pyarrow():
        # Arrow stores instants in UTC, so the cast needs no zone database, which Windows may lack.
        series = series.cast(nw.Datetime(dtype.time_unit))
    elif utc:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    missing = series.is_null().to_numpy() if series.null_count() else None
    if missing is not None:
        series = series.drop_nulls()
    if dtype in (nw.Int128, nw.UInt128) or dtype.is_nested():
        return Plain(object_array(series.to_list()), missing)
    return Plain(series.to_numpy(), missing, utc)


def _from_texts(series: Any) -> Indexed:
    import narwhals.stable.v2 as nw

    series = nw.from_native(series, series_only=True).cast(nw.String)
    values = series.drop_nulls().unique().to_list()
    if not values:
        return Indexed([], np.full(len(series), -1))
    index = series.replace_strict(values, range(len(values)), return_dtype=nw.Int32)
    return Indexed(values, index.fill_null(-1).to_numpy())
