"""Reading a file as the command line does."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ._base.errors import InputError, InputTypeError, refuse_options
from ._base.phrases import as_phrase
from ._base.types import Array
from ._base.words import counted, printable
from ._encoding.columns import Column, Indexed, Plain, object_array
from ._encoding.reading import Reading
from ._encoding.sources import Source, n_rows_of
from ._encoding.targets import array_of_classes
from ._encoding.values import python_values

if TYPE_CHECKING:
    from ._estimator.estimator import TreeEstimator

__all__ = ["Table", "read"]

_Texts = str | Sequence[str] | None
_MOST_SHOWN_COLUMNS = 30
_KIND_NAMES = {"M": "dates", "m": "durations", "b": "booleans", "O": "objects"}


def read(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    drop: _Texts = None,
    categorical: _Texts = None,
    numeric: _Texts = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    missing: _Texts = None,
    decimal: str | None = None,
    date_format: _Texts = None,
    first_year: int | None = None,
    like: TreeEstimator | None = None,
) -> tuple[Table, Any]:
    """Read a table from a file, as ``id3fast fit`` does.

    A model that is fitted on the result remembers how the file was read, so that
    ``id3fast predict`` and `like` read the next file in the same way.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, ARFF, C4.5 or Parquet file. Text may be compressed.
    target : str, optional
        The column to predict. By default, the one that the file declares, or else the last.
    drop : str or list of str, optional
        Columns to leave out.
    categorical : str or list of str, optional
        Columns to read as categories, or "all".
    numeric : str or list of str, optional
        Columns to read as numbers, even with leading zeros.
    encoding : str, optional
        Such as "cp1252". By default, UTF-8.
    delimiter : str, optional
        One character, "tab" or "space". By default, whichever of comma, tab, ; and | fits.
    skip_rows : int, optional
        The number of lines above the header.
    header : bool, optional
        Whether the first row names the columns. If not, they are x0, x1, ...
    missing : str or list of str, optional
        Cells that mean missing, besides an empty one.
    decimal : {".", ","}, optional
        The decimal mark.
    date_format : str or list of str, optional
        How dates are written, such as "%d/%m/%Y", or "%H:%M" for times of day.
    first_year : int, optional
        The earliest year that two digits can mean. Without it, 30 to 68 are an error.
    like : fitted estimator, optional
        Read this model's columns for it to predict, as ``id3fast predict`` does. A file
        with names needs only those that the tree tests.

    Returns
    -------
    X : Table
        The other columns, of the rows that have a class.
    y : ndarray of shape (n_rows,)
        The classes or the numbers. None if `like` is given with no `target`.

    Raises
    ------
    InputError
        If the file is malformed or can be read in two ways. It names the remedy.

    Examples
    --------
    >>> import pathlib, tempfile, id3fast
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("amount;size\\n800;low\\n1.234,50;high\\n")
    ...     X, y = id3fast.read(path, target="size")
    >>> X["amount"].tolist(), y.tolist()
    ([800.0, 1234.5], ['low', 'high'])
    >>> id3fast.ID3Classifier().fit(X, y).predict({"amount": [1500]}).tolist()
    ['high']
    """
    # Imported on use, to keep `import id3fast` quick.
    from ._read.chunks import coded
    from ._read.dataset import read_dataset
    from ._read.matching import read_alike
    from ._read.options import checked_options

    options = checked_options(
        target=target, drop=drop, categorical=categorical, numeric=numeric, encoding=encoding,
        delimiter=delimiter, skip_rows=skip_rows, header=header, missing=missing,
        decimal=decimal, date_format=date_format, first_year=first_year,
    )  # fmt: skip
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(
            f"path must name a file, not be a {type(path).__name__}", option="path"
        )
    path = os.fspath(path)
    if like is not None:
        if not hasattr(type(like), "_model"):
            raise InputTypeError("like must be a fitted id3fast estimator", option="like")
        refuse_options(options, ["categorical", "numeric"], "a file that is read like a model")
        source, classes, _ = read_alike(path, options, like._model)
        return _table_of(source), classes and _array_of_target(classes)
    dataset = read_dataset(path, options, lambda *_: None)
    notes = list(dataset.notes)
    if dataset.n_without_class:
        notes.append(f"left out {counted(dataset.n_without_class, 'row')} for having no class")
    for name, remarks in zip(dataset.roles.feature_names, dataset.remarks, strict=True):
        notes += [f"{name}: {as_phrase(remark).python}" for remark in remarks if remark]
    table = _table_of(dataset.source, notes)
    for name in dataset.roles.categorical_names:  # Parquet's numbers have come as they are.
        column = coded(table._columns[name], name, decimals=True)
        table._columns[name] = replace(column, is_category=True)
    y = dataset.target
    values = y.cells if isinstance(y, Plain) else array_of_classes(tuple(y.values))
    table._id3fast_target = dataset.roles.target_name, values
    return table, _array_of_target(y)


class Table:
    """The columns that `read` gives: categories as small codes, and numbers as numbers.

    It indexes like a matrix with named columns. ``X["age"]`` is an array, and ``X[3]`` a dict of
    one row. ``X[["age", "town"]]``, ``X[:100]``, ``X[mask]`` and ``X[rows, columns]`` are tables,
    which remember how the file was read.

    Attributes
    ----------
    notes : tuple of str
        What was skipped, and remarks on how columns were read.
    """

    __module__ = "id3fast"
    ndim = 2
    _id3fast_target: tuple[str, Array] | None = None  # its name in the file, and its values

    def __init__(
        self,
        columns: dict[str, Column],
        n_rows: int,
        reading: Reading | None,
        notes: Sequence[str] = (),
    ) -> None:
        self._columns, self._n_rows, self._reading = columns, n_rows, reading
        self.notes = tuple(notes)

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
        columns = list(self._columns.values())
        return Source(tuple(self._columns), *self.shape, columns.__getitem__, reading=self._reading)

    def to_dict(self) -> dict[str, Array]:
        """An array for each column, with NaN, NaT or None where a cell is missing."""
        return {name: _array_of(column) for name, column in self._columns.items()}

    def to_pandas(self) -> Any:
        """A pandas frame, in which categories have the category type."""
        import pandas as pd

        def series(column: Column) -> Any:
            cells = pd.Series(_array_of(column))
            if isinstance(column, Indexed):
                order = column.declared and column.declared()
                return cells.astype(pd.CategoricalDtype(order, ordered=order is not None))
            return cells.dt.tz_localize("UTC") if column.utc else cells

        return pd.DataFrame({name: series(column) for name, column in self._columns.items()})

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
        if not isinstance(key, tuple):
            first = key[0] if isinstance(key, list | np.ndarray) and len(key) else key
            no_names = isinstance(first, np.ndarray) and first.dtype.kind in "OU" and not first.size
            key = (..., key) if isinstance(first, str) or no_names else (key, ...)
        rows, wanted = key
        if isinstance(wanted, str | int | np.integer):
            [name] = self._names([wanted])
            return _array_of(self._columns[name])[rows]
        names = self._names(wanted)
        if isinstance(rows, int | np.integer):
            return next(iter(self[[rows], names]))
        columns, n_rows = {name: self._columns[name] for name in names}, len(self)
        if rows is not ...:
            places = np.arange(n_rows)[rows]
            columns, n_rows = {n: _rows_of(one, places) for n, one in columns.items()}, len(places)
        positions = {name: j for j, name in enumerate(self._columns)}
        reading = self._reading and self._reading.select([positions[name] for name in columns])
        part = Table(columns, n_rows, reading)
        part._id3fast_target = self._id3fast_target
        return part

    def _names(self, wanted: Any) -> list[str]:
        is_list = isinstance(wanted, list | np.ndarray)
        if not is_list or (len(wanted) and not any(isinstance(one, str) for one in wanted)):
            return list(object_array(self.columns)[wanted])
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
        for name, cells in self[:3, shown].to_dict().items():
            nominal = isinstance(self._columns[name], Indexed)
            kind = "categories" if nominal else _KIND_NAMES.get(cells.dtype.kind, "numbers")
            start = ", ".join(str(cell)[:30] for cell in cells) + ", ..." * (len(self) > 3)
            lines.append(f"  {name:{max(map(len, shown))}}  {kind:10}  {start}")
        lines += ["  ..."] * (self.shape[1] > len(shown)) + list(self.notes[:_MOST_SHOWN_COLUMNS])
        return "\n".join(map(printable, lines))


def _table_of(source: Source, notes: Sequence[str] = ()) -> Table:
    columns = {name: source.column(j) for j, name in enumerate(source.names or ())}
    return Table(columns, source.n_rows, source.reading, notes)


def _array_of_target(target: Column) -> Array:
    if isinstance(target, Plain):
        return _array_of(target)
    return array_of_classes(tuple(target.values)).take(target.index)


def _rows_of(column: Column, rows: Array) -> Column:
    if isinstance(column, Indexed):
        return replace(column, index=column.index[rows])
    if column.missing is None:
        return replace(column, cells=column.cells[rows])
    missing, cell_of_row = column.missing[rows], np.cumsum(~column.missing) - 1
    return replace(column, cells=column.cells[cell_of_row[rows[~missing]]], missing=missing)


def _cells_of(column: Column) -> Array:
    """For rows, in which only a cell itself can say that it has a time zone."""
    cells = _array_of(column)
    if isinstance(column, Plain) and column.utc:
        times = cells.astype("M8[us]").tolist()
        return object_array([time and time.replace(tzinfo=dt.UTC) for time in times])
    return cells


def _reader(cells: Array) -> Callable[[int], Any]:
    """A row has Python's own numbers where they mean the same: sqlite3 stores NumPy's as bytes."""
    return cells.item if cells.dtype.kind in "biu" or cells.dtype == float else cells.__getitem__


def _array_of(column: Column) -> Array:
    if isinstance(column, Indexed):
        return object_array(column.values).take(column.index)
    cells = column.cells
    if column.missing is None or not column.missing.any():
        # Narrow integers would overflow in the caller's arithmetic.
        return cells.astype(np.int64) if cells.dtype.kind == "i" else cells.copy()
    dtype = (
        float if cells.dtype.kind in "iuf" else cells.dtype if cells.dtype.kind in "mM" else object
    )
    full = np.full(n_rows_of(column), None).astype(dtype)
    full[~column.missing] = cells
    return full
