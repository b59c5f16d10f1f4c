"""A table that is encoded once, for many fits."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Collection, Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ._base.errors import InputError
from ._base.types import Array
from ._base.words import counted, printable
from ._encoding.columns import Column, Indexed, Plain, array_of, object_array
from ._encoding.kinds import cell_types, inspect_column, kind_of_type
from ._encoding.numeric import holds_float32
from ._encoding.roles import listed_columns
from ._encoding.schema import column_name
from ._encoding.sources import Source, read_table
from ._encoding.tables import coded
from ._encoding.values import python_values

__all__ = ["Table"]

_MOST_SHOWN_COLUMNS = 30
_KIND_NAMES = {"M": "dates", "m": "durations", "b": "booleans", "O": "objects"}
_TIME_TYPES = {
    "date": (dt.date, "M8[D]"),
    "datetime": (dt.datetime, "M8[us]"),
    "duration": (dt.timedelta, "m8[us]"),
}


class Table:
    """Any table, encoded once: categories as small codes, and numbers as numbers.

    It serves as `X` everywhere, and `read` returns one. A fit on some of its rows equals a fit on
    those rows of the original, whose later changes don't reach it.

    It indexes like a matrix with named columns. ``X["age"]`` is an array, and ``X[3]`` a dict of
    one row. ``X[["age", "town"]]``, ``X[:100]``, ``X[mask]`` and ``X[rows, columns]`` are tables,
    which remember how the file was read.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        As for an estimator's `fit`, but not Dask.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        As for an estimator, which then needn't list these columns again.

    Attributes
    ----------
    notes : tuple of str
        From `read`: what was skipped, and remarks on how columns were read.

    Examples
    --------
    >>> import id3fast
    >>> X = id3fast.Table({"soil": ["clay", "sand", "peat"], "warmth": [12, 25, 14]})
    >>> print(id3fast.ID3Classifier().fit(X[:2], ["kale", "thyme"]).to_text())
    soil = clay: kale (1)
    soil = sand: thyme (1)
    """

    __module__ = "id3fast"
    ndim = 2
    _id3fast_target: tuple[str, Array] | None = None  # its name in the file, and its values
    notes: tuple[str, ...] = ()
    # By `categorical`. That says more than a column's `is_category`: it is never an identifier.
    _listed: frozenset[str] = frozenset()
    _has_names = True

    def __init__(self, X: Any, *, categorical: str | Collection[str | int] = "auto") -> None:
        source = read_table(X)
        listed = listed_columns(categorical, source)
        names = [column_name(source.names, j) for j in range(source.n_columns)]
        self._columns = {
            name: _encoded(source.column(j), name, is_listed=j in listed)
            for j, name in enumerate(names)
        }
        self._n_rows, self._reading = source.n_rows, source.reading
        self._listed = frozenset(names[j] for j in listed)
        self._has_names = source.names is not None
        if isinstance(X, Table):
            self.notes, self._id3fast_target = X.notes, X._id3fast_target

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self._n_rows, len(self._columns)

    @property
    def _id3fast_source(self) -> Source:
        names, columns = tuple(self._columns), list(self._columns.values())
        return Source(
            names if self._has_names else None,
            *self.shape,
            columns.__getitem__,
            reading=self._reading,
            listed=frozenset(j for j, name in enumerate(names) if name in self._listed),
        )

    def to_dict(self) -> dict[str, Array]:
        """An array for each column, with NaN, NaT or None where a cell is missing."""
        return {name: array_of(column) for name, column in self._columns.items()}

    def to_pandas(self) -> Any:
        """A pandas frame, in which categories have the category type."""
        import pandas as pd

        def series(column: Column) -> Any:
            cells = pd.Series(array_of(column))
            if isinstance(column, Indexed):
                order = column.declared and column.declared()
                return cells.astype(pd.CategoricalDtype(order, ordered=order is not None))
            return cells.dt.tz_localize("UTC") if column.utc else cells

        frame = pd.DataFrame({name: series(column) for name, column in self._columns.items()})
        return frame.astype({name: "category" for name in self._columns if name in self._listed})

    def __len__(self) -> int:
        return self._n_rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        readers = {name: _reader(_cells_of(column)) for name, column in self._columns.items()}
        return ({name: cell(row) for name, cell in readers.items()} for row in range(len(self)))

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        numbers = all(
            isinstance(one, Plain) and one.cells.dtype.kind in "iuf"
            for one in self._columns.values()
        )
        matrix = np.empty(self.shape, float if numbers else object)
        for j, column in enumerate(self._columns.values()):
            cells = _cells_of(column)
            # NumPy would turn times of nanoseconds into integers.
            matrix[:, j] = object_array(python_values(cells)) if cells.dtype.kind in "mM" else cells
        return matrix if dtype is None else matrix.astype(dtype)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 1:  # as `np.where` gives
            [key] = key
        if not isinstance(key, tuple):
            key = np.asarray(key) if hasattr(key, "to_numpy") else key
            first = key[0] if isinstance(key, list | np.ndarray) and len(key) else key
            no_names = isinstance(first, np.ndarray) and first.dtype.kind in "OU" and not first.size
            key = (..., key) if isinstance(first, str) or no_names else (key, ...)
        rows, wanted = key
        if isinstance(wanted, str | int | np.integer):
            [name] = self._names([wanted])
            return array_of(self._columns[name])[rows]
        names = self._names(wanted)
        if isinstance(rows, int | np.integer):
            return dict(zip(names, next(iter(self[[rows], names])).values(), strict=True))
        columns, n_rows = {name: self._columns[name] for name in names}, len(self)
        if rows is not ...:
            if (places := np.arange(n_rows)[rows]).ndim != 1:
                raise InputError("rows are selected by a slice, a mask or a list of positions")
            columns, n_rows = {n: _rows_of(one, places) for n, one in columns.items()}, len(places)
        positions = {name: j for j, name in enumerate(self._columns)}
        reading = self._reading and self._reading.select([positions[name] for name in columns])
        part = copy(self)
        part._columns, part._n_rows, part._reading, part.notes = columns, n_rows, reading, ()
        if not self._has_names:  # As in a matrix, they are known by their new positions.
            part._columns = {column_name(None, j): one for j, one in enumerate(columns.values())}
            listed = (j for j, name in enumerate(columns) if name in self._listed)
            part._listed = frozenset(column_name(None, j) for j in listed)
        return part

    def _names(self, wanted: Any) -> list[str]:
        is_list = isinstance(wanted, list | np.ndarray)
        if not is_list or (len(wanted) and not any(isinstance(one, str) for one in wanted)):
            wanted = list(object_array(self.columns)[wanted])
        for name in wanted:
            if name not in self._columns:
                raise KeyError(f"no column is named {name!r}")
        if len(set(wanted)) < len(wanted):
            raise InputError("a column is selected twice")
        return list(map(str, wanted))

    def __repr__(self) -> str:
        lines = [
            f"<id3fast.Table: {counted(len(self), 'row')}, {counted(self.shape[1], 'column')}>"
        ]
        shown = self.columns[:_MOST_SHOWN_COLUMNS]
        for name, cells in self[:3, : len(shown)].to_dict().items():
            nominal = isinstance(self._columns[name], Indexed) or name in self._listed
            kind = "categories" if nominal else _KIND_NAMES.get(cells.dtype.kind, "numbers")
            start = ", ".join(str(cell)[:30] for cell in cells) + ", ..." * (len(self) > 3)
            lines.append(f"  {name:{max(map(len, shown))}}  {kind:10}  {start}")
        lines += ["  ..."] * (self.shape[1] > len(shown)) + list(self.notes[:_MOST_SHOWN_COLUMNS])
        return "\n".join(map(printable, lines))


def _encoded(column: Column, name: str, *, is_listed: bool) -> Column:
    """A copy in which no fit has to hash or convert a cell.

    Objects stay as they are where no array holds them exactly, or where they are of mixed kinds,
    since some of those rows may be all numbers.
    """
    if isinstance(column, Indexed):
        return replace(
            coded(column, name, decimals=True), is_category=column.is_category or is_listed
        )
    if is_listed and not holds_float32(column):  # A model must know that it was.
        return replace(coded(column, name, decimals=True), is_category=True)
    if column.cells.dtype.kind in "OTUS" and not is_listed:
        kind, typed, _ = inspect_column(column)
        assert isinstance(typed, Plain)
        if kind == "nominal":
            found = coded(column, name, decimals=True)
            if {kind_of_type(type(value)) for value in found.values} == {"nominal"}:
                return found
        elif kind == "number":
            types = cell_types(typed.cells)
            if types == {float} or (types <= {int, float} and np.abs(typed.cells).max() < 2**53):
                column = replace(typed, cells=np.array(typed.cells.tolist()))
        elif kind in _TIME_TYPES and cell_types(typed.cells) == {_TIME_TYPES[kind][0]}:
            column = replace(typed, cells=typed.cells.astype(_TIME_TYPES[kind][1]))
    return replace(column, cells=column.cells.copy(), missing=copy(column.missing))


def _rows_of(column: Column, rows: Array) -> Column:
    if isinstance(column, Indexed):
        return replace(column, index=column.index[rows])
    if column.missing is None:
        return replace(column, cells=column.cells[rows])
    missing, cell_of_row = column.missing[rows], np.cumsum(~column.missing) - 1
    return replace(column, cells=column.cells[cell_of_row[rows[~missing]]], missing=missing)


def _cells_of(column: Column) -> Array:
    """For rows, in which only a cell itself can say that it has a time zone."""
    cells = array_of(column)
    if isinstance(column, Plain) and column.utc:
        times = cells.astype("M8[us]").tolist()
        return object_array([time and time.replace(tzinfo=dt.UTC) for time in times])
    return cells


def _reader(cells: Array) -> Callable[[int], Any]:
    """A row has Python's own numbers where they mean the same: sqlite3 stores NumPy's as bytes."""
    return cells.item if cells.dtype.kind in "biu" or cells.dtype == float else cells.__getitem__
