"""The two forms in which a column's cells arrive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from .._base.types import Array


@dataclass
class Plain:
    """Cells in a one-dimensional array, which leaves out those that `missing` marks."""

    cells: Array
    missing: Array | None = None
    utc: bool = False  # whether datetime64 cells are in UTC, not in no zone

    def take(self, wanted: Array) -> "Plain":
        """The rows that a mask marks."""
        if self.missing is None:
            return Plain(self.cells[wanted], None, self.utc)
        return Plain(self.cells[wanted[~self.missing]], self.missing[wanted], self.utc)

    def spread(self, results: Array, filler: float) -> Array:
        """One result a row, from one a cell."""
        if self.missing is None:
            return results
        full = np.full(len(self.missing), filler, results.dtype)
        full[~self.missing] = results
        return full

    def row_of(self, cell: int) -> int:
        return cell if self.missing is None else int(np.flatnonzero(~self.missing)[cell])


@dataclass
class Indexed:
    """Cells as integers that stand for values: values[k] is meant by keys[k], or else by k.

    Values may repeat, be missing, or have no rows. A cell of -1 that is no key is missing.
    For ordered categories, `declared` gives all of them in their order, even those with no rows.
    `is_category` says that the cells had a category type, and so aren't mere text.
    """

    values: Sequence[Any]
    index: Array
    keys: Sequence[int] | None = None
    declared: Callable[[], Sequence[Any]] | None = None
    is_category: bool = False

    def take(self, wanted: Array) -> "Indexed":
        return replace(self, index=self.index[wanted])


Column: TypeAlias = Plain | Indexed


def object_array(values: Sequence[Any]) -> Array:
    """One item a value, even where the values are sequences."""
    return np.fromiter(values, object, len(values))


def readable(array: Array) -> Array:
    """The array, or a copy if kernels couldn't read its byte order or alignment."""
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def column_of(array: Array) -> Plain:
    if type(array) is not np.ndarray:
        if isinstance(array, np.ma.MaskedArray):
            missing = np.broadcast_to(array.mask, array.shape)
            return Plain(readable(np.asarray(array)[~missing]), missing)
        array = np.asarray(array)
    return Plain(readable(array))


def has_category_type(column: Column) -> bool:
    return isinstance(column, Indexed) and column.is_category


def has_value(column: Column) -> Array:
    """By row, for a column from a file: missing is None, NaN or masked."""
    if isinstance(column, Plain):
        return column.spread(column.cells == column.cells, False)
    found: Array = np.array([value is not None for value in column.values], bool)[column.index]
    return found


def array_of(column: Column) -> Array:
    """A new array of the cells, with NaN, NaT or None where one is missing."""
    if isinstance(column, Indexed):
        return object_array(column.values).take(column.index)
    cells = column.cells
    if column.missing is None or not column.missing.any():
        # Narrow integers would overflow in the caller's arithmetic.
        return cells.astype(np.int64) if cells.dtype.kind == "i" else cells.copy()
    dtype = (
        float if cells.dtype.kind in "iuf" else cells.dtype if cells.dtype.kind in "mM" else object
    )
    full = np.full(len(column.missing), None).astype(dtype)
    full[~column.missing] = cells
    return full
