"""Finds a nominal column's values and gives its cells their codes.

Each step has a kernel, and a NumPy form for installs without the extension.
"""

import datetime as dt
from collections.abc import Hashable, Mapping, Sequence
from itertools import repeat
from operator import lt
from typing import Any

import numpy as np

from .._base.backend import HAVE_NATIVE, native
from .._base.errors import InputError, InputTypeError, Subject
from .._base.types import Array, code_dtype
from .columns import Column, Indexed, Plain, readable
from .decimals import NARROW_FLOATS, as_decimals, with_decimals
from .values import (
    in_pieces,
    is_missing,
    may_be_finer,
    numbered,
    part_of_microsecond,
    sorted_values,
    whole_microseconds,
)


def factorize(column: Column, subject: Subject, *, decimals: bool = False) -> Indexed:
    """The column as an index into values that all have rows.

    With `decimals`, a narrow float gives the decimal that it prints as.
    """
    if isinstance(column, Indexed):
        return _without_unused(column)
    cells = column.cells
    if cells.dtype.kind == "c":
        raise InputError(
            f"Complex data not supported: {subject} holds complex numbers", column=subject.column
        )
    if cells.dtype.kind in "iub" and column.missing is None:
        integers = cells.view(np.uint8) if cells.dtype.kind == "b" else narrowed(cells)
        if (keys := distinct_integers(integers[:, None])[0]) is not None:
            return Indexed(list(map(bool, keys)) if cells.dtype == bool else keys, integers, keys)
    if cells.dtype.kind in "OTV":
        values, index = _factorize_objects(column, subject)
        values = with_decimals(values) if decimals else values
    else:
        distinct, index = _factorize_array(cells)
        if decimals and cells.dtype in NARROW_FLOATS:
            distinct = as_decimals(distinct)
        values = _python_values(distinct, column.utc, subject)
    if column.missing is None or not column.missing.any():
        return Indexed(values, index)
    return Indexed([*values, None], column.spread(index, len(values)))


def narrowed(integers: Array) -> Array:
    """The same integers in fewer bytes each, if they fit; later passes are then quicker."""
    if integers.itemsize == 1 or integers.size == 0:
        return integers
    # A negative one looks huge. Only the highest bit matters, and OR is quicker than max.
    bits = np.bitwise_or.reduce(integers.view(f"u{integers.itemsize}"), axis=None)
    narrow = np.min_scalar_type(bits)
    return integers.astype(narrow) if narrow.itemsize < integers.itemsize else integers


def distinct_integers(matrix: Array) -> list[tuple[int, ...] | None]:
    """Each column's sorted values, or None where the kernels can't list them."""
    return native.distinct_integers(matrix) if HAVE_NATIVE else [None] * matrix.shape[1]


def _without_unused(column: Indexed) -> Indexed:
    index = narrowed(readable(column.index))
    used = distinct_integers(index[:, None])[0] or np.unique(index).tolist()
    if used and not -1 <= used[0] <= used[-1] < len(column.values):
        raise InputError("a category code is out of range")
    return Indexed([column.values[key] if key >= 0 else None for key in used], index, used)


def factorize_strings(data: Array, offsets: Array) -> tuple[Array, Array] | None:
    """The first row of each distinct string, and each row's index; None without kernels."""
    if not HAVE_NATIVE:
        return None
    return native.factorize_strings(data, np.require(offsets, np.int64, ["A", "C"]))


def _factorize_array(cells: Array) -> tuple[Array, Array]:
    if HAVE_NATIVE and cells.itemsize and cells.dtype != np.longdouble:
        # Cells that are equal but differ in their bytes, such as -0.0, are merged later.
        data = np.ascontiguousarray(cells).view(np.uint8)
        first_rows, index = native.factorize_strings(
            data, np.arange(0, len(data) + 1, cells.itemsize, dtype=np.int64)
        )
        return cells[first_rows], index
    return np.unique(cells, return_inverse=True)


def _python_values(distinct: Array, utc: bool, subject: Subject) -> list[Any]:
    if distinct.dtype.kind in "mM" and np.datetime_data(distinct.dtype)[0][0] in "npfa":
        rounded = distinct.astype(f"{distinct.dtype.kind}8[us]")
        if len(np.unique(rounded)) < len(np.unique(distinct)):
            raise subject.error("has times less than a microsecond apart; round them")
        distinct = rounded
    values: list[Any] = distinct.tolist()
    return [value and value.replace(tzinfo=dt.UTC) for value in values] if utc else values


def _factorize_objects(column: Plain, subject: Subject) -> tuple[list[Any], Array]:
    cells = column.cells.astype(object, copy=False)
    try:
        if HAVE_NATIVE:
            return native.factorize_objects(cells)
        values = list(dict.fromkeys(cells))
        numbers = dict(zip(values, range(len(values)), strict=True))
        return values, np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))
    except TypeError as error:
        for at, cell in enumerate(cells):
            if not _hashable(cell):
                row = column.row_of(at)
                raise InputTypeError(
                    f"{subject} has an unhashable {type(cell).__name__} in row {row}; "
                    "each argument must be a string, a number or another hashable value",
                    column=subject.column,
                    row=row,
                ) from None
        raise InputTypeError(
            f"{subject} has cells that can't be compared: {error}", column=subject.column
        ) from error


def _hashable(cell: Hashable) -> bool:
    try:
        hash(cell)
    except TypeError:
        return False
    return True


def codes_of_values(values: Sequence[Any], codes: Mapping[Any, int]) -> list[int]:
    """Each value's code: its category's, or the one for missing or for unseen."""
    missing = len(codes)
    found: list[int] = []
    for piece in in_pieces(values):
        found += map(codes.get, piece, repeat(-1))
    if -1 in found:
        for at, code in enumerate(found):
            if code < 0:
                found[at] = missing if is_missing(values[at]) else missing + 1
        if any(map(may_be_finer, set(map(type, values)))):
            # The categories of an array of times are whole microseconds.
            for at, value in enumerate(values):
                if found[at] > missing and part_of_microsecond(value):
                    found[at] = codes.get(whole_microseconds(value), missing + 1)
    return found


def recode(matrix: Array, keys: Sequence[Sequence[int]], codes: Sequence[Sequence[int]]) -> Array:
    """Replace keys[j][k], which ascend in k, with codes[j][k] in column j. May be a view."""
    if matrix.itemsize <= 2 and list(map(tuple, keys)) == list(map(tuple, codes)):
        return matrix.view(f"u{matrix.itemsize}")
    out = np.empty_like(matrix, code_dtype(max(max(one, default=0) for one in codes) + 1))
    if len(matrix) == 0:
        return out
    if not HAVE_NATIVE:
        for j in range(matrix.shape[1]):
            out[:, j] = np.take(codes[j], np.searchsorted(keys[j], matrix[:, j]))
        return out
    tables = []
    for column_keys, column_codes in zip(keys, codes, strict=True):
        first = column_keys[0]
        if column_keys[-1] - first + 1 == len(column_keys):
            tables.append(np.array(column_codes, np.uint32))
        else:
            tables.append(np.zeros(column_keys[-1] - first + 1, np.uint32))
            tables[-1][[key - first for key in column_keys]] = column_codes
    native.recode(matrix, [one[0] for one in keys], tables, out)
    return out


def code_column(column: Indexed, codes: Sequence[int]) -> Array:
    """The cells of a factorized column, given the code of each of its values."""
    keys = range(len(codes)) if column.keys is None else column.keys
    return recode(column.index[:, None], [keys], [codes])[:, 0]


def are_codes(integers: Sequence[int]) -> bool:
    """Whether distinct, sorted integers count up from 0."""
    return len(integers) > 0 and integers[0] == 0 and integers[-1] < len(integers)


def encode_nominal(
    column: Column, subject: Subject, *, decimals: bool = False
) -> tuple[tuple[Any, ...], Array, bool]:
    """A column's sorted categories, its codes, and whether any cell is missing."""
    if isinstance(column, Indexed) and (found := _as_they_are(column)):
        return found
    column = factorize(column, subject, decimals=decimals)
    if column.keys is column.values and are_codes(column.values):
        return tuple(column.values), column.index.view(f"u{column.index.itemsize}"), False
    categories = tuple(sorted_values(column.values))
    codes = codes_of_values(column.values, numbered(categories))
    return categories, code_column(column, codes), len(categories) in codes


def _as_they_are(column: Indexed) -> tuple[tuple[Any, ...], Array, bool] | None:
    """pandas' usual categories, sorted texts that all have rows, have their codes already."""
    values, index = column.values, column.index
    if not (HAVE_NATIVE and index.dtype == np.int8 and set(map(type, values)) == {str}):
        return None
    if column.keys is not None or not all(map(lt, values, values[1:])):
        return None
    used = native.distinct_integers(index[:, None])[0]
    if used == tuple(range(len(values))):
        return tuple(values), index.view(np.uint8), False
    if used != tuple(range(-1, len(values))):
        return None
    codes = native.recode_bytes(np.ascontiguousarray(index), [len(values), *used[1:]])
    return None if codes is None else (tuple(values), codes, True)
