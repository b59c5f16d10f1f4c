"""Turns a column of numbers, dates or durations into floats, with NaN for missing."""

import datetime as dt
from typing import Any

import numpy as np

from .._base.errors import Subject
from .._base.phrases import keyword
from .._base.types import Array
from .columns import Column, Indexed, Plain, object_array
from .decimals import NARROW_FLOATS, as_decimals, with_decimals
from .factorize import code_column, factorize
from .kinds import cell_types, inspect_column, kind_of_type
from .schema import EPOCH, Kind
from .values import is_missing, may_be_finer, part_of_microsecond, ticks_per_microsecond

_EXACT_UP_TO, _EXACT_IN_FLOAT32 = 2.0**53, 2**24
_DESCRIPTIONS = {
    "number": "numbers",
    "date": "dates",
    "datetime": "dates and times with no time zone",
    "utc_datetime": "dates and times with a time zone",
    "duration": "durations",
}


def training_numbers(column: Plain, kind: Kind, subject: Subject) -> Array:
    """Refuses a column in which two different values would become one float.

    Integers that are all exact as floats may come back as they are.
    """
    cells = column.cells
    is_whole = cells.dtype.kind in "iu" and column.missing is None and cells.itemsize > 2
    if is_whole and _size_of(cells) < _EXACT_UP_TO:
        return cells
    numbers = _to_floats(_typed_decimals(column.cells), kind, subject)
    if _may_merge(column.cells, numbers):
        known = ~np.isnan(numbers)
        cells = column.cells[known]
        n_values = len(set(cells)) if cells.dtype == object else len(np.unique(cells))
        if len(np.unique(numbers[known])) < n_values:
            raise subject.error(
                "has different values that are equal as 64-bit floats; round them, "
                "subtract an offset, or list the column in " + keyword("categorical"),
                option="categorical",
            )
    return column.spread(numbers, np.nan)


def _size_of(integers: Array) -> int:
    """At least the largest magnitude, and less than twice that. OR is quicker than min and max."""
    bits = int(np.bitwise_or.reduce(integers.view(f"u{integers.itemsize}")))
    is_negative = bits >> 8 * integers.itemsize - 1
    return max(-int(integers.min()), int(integers.max())) if is_negative else bits


def float_type(columns: list[Array]) -> type:
    """The narrowest that holds all those `training_numbers` exactly."""
    if any(one.dtype == np.float64 for one in columns):
        return np.float64
    are_small = all(one.dtype.kind == "f" or _size_of(one) < _EXACT_IN_FLOAT32 for one in columns)
    return np.float32 if are_small else np.float64


def _may_merge(cells: Array, numbers: Array) -> bool:
    if cells.dtype == object:
        if not cell_types(cells) <= {int, float}:
            return True
    elif cells.dtype.kind == "f":
        return bool(cells.itemsize > 8)
    elif cells.dtype.kind in "mM" and ticks_per_microsecond(cells.dtype) > 1:
        return True
    return bool(numbers.dtype == np.float64 and (np.abs(numbers) >= _EXACT_UP_TO).any())


def holds_float32(column: Column) -> bool:
    return isinstance(column, Plain) and column.cells.dtype == np.float32


def _typed_decimals(cells: Array) -> Array:
    """Narrow floats outside a float32 column are rare, so there the cells are moved."""
    if cells.dtype == np.float16:
        return as_decimals(cells)
    if cells.dtype == object and not cell_types(cells).isdisjoint(NARROW_FLOATS):
        return object_array(with_decimals(cells.tolist()))
    return cells


def numbers_like(column: Column, kind: Kind, subject: Subject) -> Array:
    """Reads new cells of a column that was of that kind in training."""
    if isinstance(column, Plain) and column.cells.dtype != bool:
        found, typed, _ = inspect_column(column)
        assert isinstance(typed, Plain)
        if found is None:
            return typed.spread(np.empty(0), np.nan)
        if _compatible(found, kind):
            cells = _typed_decimals(typed.cells)
            if kind == "date":  # A test of `day <= 2024-01-14` holds all through that day.
                cells = cells.astype("M8[D]", copy=False)
            return typed.spread(_to_floats(cells, found, subject), np.nan)
    # Categories, booleans and empty columns are read value by value, which also finds a culprit.
    indexed = factorize(column, subject)
    values = [
        int(value) if isinstance(value, bool | np.bool_) else value for value in indexed.values
    ]
    _refuse_other_kinds(indexed, values, kind, subject)
    numbers = numbers_like(Plain(object_array(values)), kind, subject)
    return numbers[code_column(indexed, range(len(values)))]


def _compatible(found: Kind, wanted: Kind) -> bool:
    return found == wanted or {found, wanted} == {"date", "datetime"}


def _refuse_other_kinds(column: Indexed, values: list[Any], kind: Kind, subject: Subject) -> None:
    for at, value in enumerate(values):
        found = kind_of_type(type(value))
        if found == "datetime" and getattr(value, "tzinfo", None) is not None:
            found = "utc_datetime"
        if not _compatible(found, kind) and not is_missing(value):
            row = np.argmax(column.index == (at if column.keys is None else column.keys[at]))
            raise subject.error(
                f"held {_DESCRIPTIONS[kind]} in training, but row {row} has {value!r}", row=int(row)
            )


def _to_floats(cells: Array, kind: Kind, subject: Subject) -> Array:
    if cells.dtype.kind in "mM":
        return _microseconds(cells, subject)
    if cells.dtype != object:
        fits_float32 = cells.itemsize <= (4 if cells.dtype.kind == "f" else 2)
        return cells.astype(np.float32 if fits_float32 else np.float64, copy=False)
    try:
        if kind == "number":
            return cells.astype(np.float64)
        if kind == "utc_datetime":
            cells = cells - np.array(EPOCH.replace(tzinfo=dt.UTC), object)
        unit = "m8[us]" if kind in ("duration", "utc_datetime") else "M8[us]"
        numbers = _microseconds(cells.astype(unit), subject)
        if any(map(may_be_finer, cell_types(cells))):
            numbers += np.fromiter(map(part_of_microsecond, cells), np.float64, len(cells))
        return numbers
    except (OverflowError, TypeError) as error:
        raise subject.error(f"can't be read as {_DESCRIPTIONS[kind]}: {error}") from None


def _microseconds(cells: Array, subject: Subject) -> Array:
    unit, _ = np.datetime_data(cells.dtype)
    if unit in ("Y", "M", "generic"):
        if cells.dtype.kind == "m" and not np.isnat(cells).all():
            raise subject.error("has durations in months, years or no unit; convert to days")
        unit = "D"
    ticks = cells.astype(f"{cells.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    if (per_microsecond := ticks_per_microsecond(cells.dtype)) > 1:
        # Whole microseconds stay exact, whichever unit they come in.
        whole, rest = np.divmod(ticks, per_microsecond)
        numbers: Array = whole + rest / per_microsecond
    else:
        numbers = ticks * float(np.timedelta64(1, unit) / np.timedelta64(1, "us"))  # type: ignore[call-overload]
    numbers[np.isnat(cells)] = np.nan
    return numbers
