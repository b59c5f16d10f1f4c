"""Where a cut goes, between the two values that the kernels found on its sides."""

from decimal import Decimal

import numpy as np

from ..._base.types import Array, Floats
from ..._encoding.decimals import as_decimals, exponents, last_float32s, powers_of_ten
from ..._encoding.schema import DAY, Schema
from ..._encoding.tables import EncodedTable
from ..._model.options import C45Options, MultiwayOptions

_DIGITS = 15  # that a double keeps of any decimal


class Thresholds:
    def __init__(self, table: EncodedTable, options: MultiwayOptions) -> None:
        self._table, self._snaps = table, isinstance(options, C45Options)
        self._sorted: dict[int, Floats] = {}  # by column, where many nodes will ask for it

    def place(self, columns: Array, ends: Array, rows: Array | None = None) -> Floats:
        """Cut k is on columns[k], between the cells of the two rows ends[k]; -1 if none is above.

        Those are positions among `rows`, if that is given.
        """
        if not len(columns):
            return np.empty(0)
        numbers, schema = self._table.numbers, self._table.schema
        sources = np.take(schema.places, columns)
        below, above = numbers[(ends if rows is None else rows[ends]).T, sources]
        above[ends[:, 1] < 0] = np.nan
        if not self._snaps:
            return thresholds_between(schema, columns, below, above)
        below, above = _meant(schema, columns, below), _meant(schema, columns, above)
        # C4.5 lowers each threshold to a value of the whole column. One that only rounding puts
        # above the midpoint counts too, as 0.561 does between 0.557 and 0.565.
        thresholds = _midpoints(below, above)
        with np.errstate(all="ignore"):
            generous = thresholds + (np.abs(below) + np.abs(above)) * 10.0**-_DIGITS
        reach = np.where(generous < above, generous, thresholds)
        for column in np.unique(columns).tolist():
            if (values := self._sorted.get(column)) is None:
                values = np.sort(self._table.cells(column)).astype(np.float64, copy=False)
                if rows is not None:
                    self._sorted[column] = values
            cuts = columns == column
            limits = last_float32s(reach[cuts]) if column in schema.float32_columns else reach[cuts]
            thresholds[cuts] = values[np.searchsorted(values, limits, "right") - 1] + 0.0
        return _meant(schema, columns, thresholds)


def thresholds_between(schema: Schema, columns: Array, below: Array, above: Array) -> Floats:
    """The midpoint of each pair of cells, as it will be printed; infinity where `above` is NaN."""
    below, above = _meant(schema, columns, below), _meant(schema, columns, above)
    thresholds = _midpoints(below, above)
    # Between whole numbers of ordinary size, the midpoint is already exact.
    with np.errstate(invalid="ignore"):
        is_plain = (below == below.astype(np.int32)) & (above == above.astype(np.int32))
    tidy, rest = thresholds.copy(), np.flatnonzero(~is_plain)
    tidy[rest] = _decimal_midpoints(below[rest], above[rest])
    if set(schema.kinds) - {"nominal", "number"}:
        # A time is cut at a whole microsecond, and a date at the start of a day.
        units = np.array([{"number": 0, "date": DAY}.get(one, 1) for one in schema.kinds])[columns]
        with np.errstate(all="ignore"):
            tidy = np.where(units > 0, thresholds // units * units, tidy)
    return np.where((below <= tidy) & (tidy < above), tidy + 0.0, thresholds)


def _meant(schema: Schema, columns: Array, cells: Array) -> Floats:
    numbers = cells.astype(np.float64)
    if schema.float32_columns:
        narrow = np.isin(columns, list(schema.float32_columns))
        numbers[narrow] = as_decimals(cells[narrow].astype(np.float32))
    return numbers


def _midpoints(below: Floats, above: Floats) -> Floats:
    with np.errstate(invalid="ignore", under="ignore"):
        middle = below / 2 + above / 2
    between = np.where((below <= middle) & (middle < above), middle, below)
    # Adding zero turns -0.0, which depends on the order of the rows, into 0.0.
    thresholds: Floats = np.where(np.isnan(above), np.inf, between) + 0.0
    return thresholds


def _decimal_midpoints(below: Floats, above: Floats) -> Floats:
    """0.15 for 0.1 and 0.2. NaN unless both end within 15 digits of the larger's first."""
    places = _DIGITS - 1 - exponents(np.maximum(np.abs(below), np.abs(above)))
    scales = powers_of_ten(places)
    with np.errstate(all="ignore"):
        low, high = np.rint(below * scales), np.rint(above * scales)
        are_short = (low / scales == below) & (high / scales == above)
        middles = np.where(are_short, (low + high) / (2 * scales), np.nan)
    # Only these scales are exact doubles. Any other is rare, and takes the slow way.
    inexact = ((places < 0) | (places > 22)) & np.isfinite(below) & np.isfinite(above)
    for at in np.flatnonzero(inexact).tolist():
        pair = [Decimal(repr(one.item(at))).scaleb(places.item(at)) for one in (below, above)]
        is_short = all(one == one.to_integral_value() for one in pair)
        middles[at] = float(f"{5 * sum(map(int, pair))}e{-places[at] - 1}") if is_short else np.nan
    return middles
