"""Reads arrays, lists of rows, dicts and data frames as columns, and checks their shape."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from .._base.errors import InputError, InputTypeError, Subject
from .._base.types import MAX_COLUMNS, MAX_ROWS, MAX_SPARSE_CELLS, Array
from .columns import Column, Indexed, Plain, column_of, object_array, readable
from .frames import read_frame, read_pandas, read_series
from .near_misses import loose_name
from .reading import Reading


@dataclass
class Source:
    """A table whose columns are read on demand, so that only one need be held at a time."""

    names: tuple[str, ...] | None
    n_rows: int
    n_columns: int
    column: Callable[[int], Column]
    matrix: Array | None = None  # the same cells, for an array or a list of rows
    reading: Reading | None = None  # if the cells came from a file
    row_fields: tuple[str, ...] | None = None  # of rows that have names, but are read by position
    listed: frozenset[int] = frozenset()  # the columns that a `Table` was told are categories

    def take(self, wanted: Array) -> "Source":
        """The rows that a mask marks."""
        if self.matrix is not None:
            return _from_matrix(self.matrix[wanted])
        n_rows = int(np.count_nonzero(wanted))
        return replace(self, n_rows=n_rows, column=lambda j: self.column(j).take(wanted))

    def select(self, columns: Sequence[int]) -> "Source":
        names = None if self.names is None else tuple(self.names[j] for j in columns)
        reading = self.reading and self.reading.select(list(columns))
        listed = frozenset(at for at, j in enumerate(columns) if j in self.listed)
        return Source(
            names,
            self.n_rows,
            len(columns),
            lambda j: self.column(columns[j]),
            reading=reading,
            listed=listed,
        )


def read_table(table: Any) -> Source:
    source = _read(table)
    check_size(source.n_rows, source.n_columns)
    if source.names is not None:
        check_names(source.names)
    return source


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(f"the table has {n_rows:,} rows; the limit is {MAX_ROWS:,}")
    if n_columns > MAX_COLUMNS:
        raise InputError(f"the table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}")


def check_names(names: Sequence[Any]) -> None:
    if len(set(names)) < len(names):
        [(name, count)] = Counter(names).most_common(1)
        raise InputError(
            f"duplicate column names: {count} columns are named {name!r}", column=str(name)
        )


def read_column(cells: Any, subject: Subject) -> Column:
    """Read a series, or a one-dimensional array or list."""
    if isinstance(cells, Plain | Indexed):
        return cells
    if isinstance(cells, list | tuple | range):
        check_size(len(cells), 1)
        return Plain(object_array(cells))
    if not isinstance(cells, np.ndarray):
        if (column := read_series(cells)) is not None:
            return column
        if not hasattr(cells, "__array__"):
            raise InputTypeError(
                f"{subject} must be a list, array or series, not {type(cells).__name__}",
                column=subject.column,
            )
        cells = np.asarray(cells)
    if cells.ndim != 1:
        raise subject.error(f"should be a 1d array, but its shape is {cells.shape}")
    check_size(len(cells), 1)
    return column_of(cells)


def n_rows_of(column: Column) -> int:
    if isinstance(column, Indexed):
        return len(column.index)
    return len(column.cells if column.missing is None else column.missing)


def _read(table: Any) -> Source:
    if isinstance(table, Source):
        return table
    if isinstance(table, np.ndarray):
        return _from_array(table)
    if (frame := read_pandas(table)) is not None:  # early, since it is slow to deny an attribute
        return _from_frame(*frame)
    if isinstance(own := getattr(table, "_id3fast_source", None), Source):  # a `Table`
        return own
    if isinstance(table, list | tuple):
        return _from_rows(table)
    if hasattr(table, "tocsr"):
        return _from_sparse(table)
    if isinstance(table, Mapping):
        return from_columns(list(table), list(table.values()))
    # Some frames allow repeated names, which narwhals refuses in words of its own.
    check_names(
        list(table.columns if hasattr(table, "itertuples") else getattr(table, "column_names", ()))
    )
    if (frame := read_frame(table)) is not None:
        return _from_frame(*frame)
    if hasattr(table, "__array__"):
        return _from_array(np.asarray(table))
    raise TypeError(
        "X must be an array, a list of rows, a list of dicts or a data frame, "
        f"not {type(table).__name__}"
    )


def _from_frame(labels: list[Any], n_rows: int, column: Callable[[int], Column]) -> Source:
    check_names(labels)
    unnamed = labels == list(range(len(labels)))
    return Source(None if unnamed else tuple(map(str, labels)), n_rows, len(labels), column)


def from_columns(names: Sequence[Any], cells: Sequence[Any]) -> Source:
    columns = [read_column(one, Subject(str(n))) for n, one in zip(names, cells, strict=True)]
    n_rows = n_rows_of(columns[0]) if columns else 0
    for name, column in zip(names, columns, strict=True):
        if n_rows_of(column) != n_rows:
            raise InputError(
                f"column {name!r} has {n_rows_of(column)} rows, but {names[0]!r} has {n_rows}",
                column=str(name),
            )
    return Source(tuple(map(str, names)), n_rows, len(columns), columns.__getitem__)


def _not_a_table(found: str, row: int | None = None) -> InputError:
    return InputError(
        f"X must be a table of rows and columns, but {found}. Reshape your data: "
        "[row] is a table of one row, and array.reshape(-1, 1) is a table of one column",
        row=row,
    )


def _from_array(array: Array) -> Source:
    if array.dtype.names is not None and array.ndim == 1:
        return from_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim != 2:
        raise _not_a_table(f"its shape is {array.shape}")
    check_size(*array.shape)
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        return Source(None, len(array), array.shape[1], lambda j: column_of(array[:, j]))
    return _from_matrix(readable(np.asarray(array)))


def _from_sparse(sparse: Any) -> Source:
    if (n_cells := math.prod(sparse.shape)) > MAX_SPARSE_CELLS:
        raise InputError(
            f"the sparse matrix has {n_cells:,} cells with its zeros, and the limit is "
            f"{MAX_SPARSE_CELLS:,}. Pass the columns as they were before one-hot encoding, "
            "since categories need none, or select fewer columns"
        )
    numbers = sparse.astype(np.float64) if sparse.dtype.kind in "biu" else sparse
    return _from_array(numbers.toarray())


def _from_matrix(matrix: Array) -> Source:
    return Source(None, len(matrix), matrix.shape[1], lambda j: Plain(matrix[:, j]), matrix)


def _from_rows(rows: Sequence[Any]) -> Source:
    types = set(map(type, rows))
    if any(hasattr(kind, "_asdict") or hasattr(kind, "iloc") for kind in types):
        rows = list(map(_with_its_names, rows))
        types = set(map(type, rows))
    if rows and all(issubclass(kind, Mapping) for kind in types):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        dicts = rows if types == {dict} else list(map(dict, rows))
        if min(map(len, dicts)) < len(keys):
            _refuse_misspelled_keys(dicts, keys)

        def column(j: int) -> Column:
            return Plain(np.fromiter(map(dict.get, dicts, repeat(keys[j])), object, len(rows)))

        return Source(tuple(map(str, keys)), len(rows), len(keys), column)
    source = _from_matrix(matrix_of_rows(rows))
    if rows and type(rows[0]) not in (list, tuple):
        source.row_fields = _fields_of(rows[0])
    return source


def _refuse_misspelled_keys(rows: Sequence[Any], keys: list[Any]) -> None:
    """An absent key is a missing cell, unless the row has it under another spelling."""
    first: dict[str, Any] = {}
    for key in keys:
        other = first.setdefault(loose_name(str(key)), key)
        if other is not key and not any(key in row and other in row for row in rows):
            row = next(at for at, row in enumerate(rows) if key in row)
            raise InputError(
                f"row {row} has the key {key!r}, where others have {other!r}. Spell them alike",
                column=str(other),
                row=row,
            )


def _fields_of(row: Any) -> tuple[str, ...] | None:
    """The names of a named tuple or an `sqlite3.Row`, if they all differ."""
    fields = tuple(map(str, row.keys() if hasattr(row, "keys") else getattr(row, "_fields", ())))
    return fields if len(set(fields)) == len(row) else None


def _with_its_names(row: Any) -> Any:
    """A named tuple or a pandas row as a dict, unless its names are mere positions."""
    if hasattr(row, "_asdict"):
        # `itertuples` turns a name that isn't an identifier into "_" and its position.
        return row if any(name[0] == "_" for name in row._fields) else row._asdict()
    if hasattr(row, "iloc") and row.ndim == 1:
        # pandas' own iteration would widen float32 cells.
        cells = list(row.to_numpy() if row.dtype in (object, np.float32, np.float16) else row)
        is_named = list(row.index) != list(range(len(row)))
        return dict(zip(row.index, cells, strict=True)) if is_named else cells
    return row


def matrix_of_rows(rows: Sequence[Any] | Array) -> Array:
    """An object matrix, in which every cell keeps its own type."""
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes | Mapping | set) or not hasattr(kind, "__len__"):
            row = next(i for i, row in enumerate(rows) if type(row) is kind)
            raise _not_a_table(f"row {row} is of type {kind.__name__}", row)
    width = len(rows[0]) if len(rows) else 0
    if len(set(map(len, rows))) > 1:
        row = next(i for i, row in enumerate(rows) if len(row) != width)
        raise InputError(
            f"ragged rows: row {row} has {len(rows[row])} cells, but row 0 has {width}", row=row
        )
    check_size(len(rows), width)
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width)
    return cells.reshape(len(rows), width)


def table_of_row(row: Any) -> list[Any]:
    """A table of the one row: a dict, a pandas row, a named tuple or a sequence."""
    row = _with_its_names(row)
    if isinstance(row, str | bytes) or not hasattr(row, "__len__") or hasattr(row, "columns"):
        raise TypeError(f"a row must be a list, tuple, array or dict, not {type(row).__name__}")
    if getattr(row, "ndim", 1) != 1:
        raise InputError(f"a row must have one dimension, but its shape is {row.shape}")
    return [row]
