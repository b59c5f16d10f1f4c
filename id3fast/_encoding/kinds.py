"""Tells what kind of cells a column holds."""

import datetime as dt
from itertools import repeat
from numbers import Number
from operator import attrgetter, is_
from typing import NamedTuple

import numpy as np

from .._base.backend import HAVE_NATIVE, native
from .._base.types import Array
from .columns import Column, Indexed, Plain
from .schema import Kind
from .values import missing_markers


class Typed(NamedTuple):
    """`kind` is None if every cell is missing.

    In a numeric column of objects, the missing ones have moved to the column's mask.
    """

    kind: Kind | None
    column: Column
    integral: bool = False


def cell_types(cells: Array) -> set[type]:
    return native.cell_types(cells) if HAVE_NATIVE else set(map(type, cells))


def kind_of_type(cell_type: type) -> Kind:
    if issubclass(cell_type, dt.timedelta | np.timedelta64):
        return "duration"
    if issubclass(cell_type, dt.datetime | np.datetime64):
        return "datetime"
    if issubclass(cell_type, dt.date):
        return "date"
    if issubclass(cell_type, Number) and not issubclass(cell_type, bool | complex):
        return "number"
    return "nominal"


def inspect_column(column: Column) -> Typed:
    if isinstance(column, Indexed):
        return Typed("nominal", column)
    dtype = column.cells.dtype
    if dtype.kind == "O":
        return _inspect_objects(column)
    if dtype.kind in "iuf":
        return Typed("number", column, dtype.kind != "f")
    if dtype.kind == "m":
        return Typed("duration", column)
    if dtype.kind != "M":
        return Typed("nominal", column)
    if np.datetime_data(dtype)[0] in "YMWD":
        return Typed("date", column)
    return Typed("utc_datetime" if column.utc else "datetime", column)


def _inspect_objects(column: Plain) -> Typed:
    if len(column.cells) and isinstance(column.cells[0], str):
        return Typed("nominal", column)
    types = cell_types(column.cells)
    markers = [marker for marker in missing_markers() if type(marker) in types]
    types -= set(map(type, markers))
    if "nominal" in map(kind_of_type, types):
        return Typed("nominal", column)
    if markers or types != {int}:
        column = _mask_missing(column, markers)
        types = cell_types(column.cells)
    kinds = set(map(kind_of_type, types))
    if not kinds:
        return Typed(None, column)
    if kinds == {"date", "datetime"}:
        return Typed("datetime", column)
    if len(kinds) > 1:
        return Typed("nominal", column)
    if kinds == {"datetime"} and np.datetime64 not in types:
        zones = set(map(type, map(attrgetter("tzinfo"), column.cells)))  # dateutil's don't hash
        return Typed("datetime" if zones == {type(None)} else "utc_datetime", column)
    integral = kinds == {"number"} and all(issubclass(t, int | np.integer) for t in types)
    return Typed(kinds.pop(), column, integral)


def _mask_missing(column: Plain, markers: list[object]) -> Plain:
    cells = column.cells
    missing = np.zeros(len(cells), bool)
    for marker in markers:
        missing |= np.fromiter(map(is_, cells, repeat(marker)), bool, len(cells))
    rest = cells[~missing]
    missing[~missing] = rest != rest
    return Plain(cells[~missing], column.spread(missing, True)) if missing.any() else column
