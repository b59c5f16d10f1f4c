"""A float32 cell means its shortest decimal: the 0.7 that was typed, not 0.699999988079071.

That keeps the order of the cells, so they are compared as they are, and thresholds are moved.
"""

import math
from typing import Any

import numpy as np

from .._base.types import Array, Floats

NARROW_FLOATS = (np.float16, np.float32)

# Every power of ten that a double can come near, from 1e-323
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(-323, 309)])


def exponents(numbers: Floats) -> Array:
    """The place of each number's first digit: 2 for 345.6, and -1 for 0.7."""
    sizes = np.abs(numbers)
    # The binary exponent leaves two candidates.
    lower = np.floor((np.frexp(sizes)[1] - 1) * math.log10(2)).astype(np.intp)
    found: Array = lower + (sizes >= powers_of_ten(lower + 1))
    return found


def powers_of_ten(places: Array) -> Floats:
    """Exact from 0 to 22."""
    return _POWERS.take(places + 323, mode="clip")


def as_decimals(cells: Array) -> Floats:
    """The doubles that float32 or float16 cells print as."""
    result = cells.astype(np.float64)
    small_and_whole = (result == np.rint(result)) & (np.abs(result) < 2048)
    left = np.flatnonzero(np.isfinite(result) & ~small_and_whole)
    if cells.itemsize == 4 and len(left) > 16:
        left = _round_shortest(cells, result, left)
    distinct, index = np.unique(cells[left], return_inverse=True)
    result[left] = distinct.astype(str).astype(np.float64)[index]
    return result


def with_decimals(values: list[Any]) -> list[Any]:
    """The same for narrow floats among Python's values."""
    if set(map(type, values)).isdisjoint(NARROW_FLOATS):
        return values
    return [float(str(one)) if isinstance(one, NARROW_FLOATS) else one for one in values]


def _round_shortest(cells: Array, result: Floats, wanted: Array) -> Array:
    """Much quicker than printing, where the arithmetic is exact. Returns the positions left."""
    first_digit = exponents(result[wanted])
    # Below a power of two the floats are closer, so the nearest decimal may not be the one.
    exact = (first_digit >= -4) & (first_digit <= 5) & (np.abs(np.frexp(cells[wanted])[0]) != 0.5)
    pending, scales = wanted[exact], powers_of_ten(5 - first_digit[exact])
    for _ in range(4):  # 6 to 9 digits; any shorter decimal is found at 6
        rounded = np.rint(result[pending] * scales) / scales
        found = rounded.astype(np.float32) == cells[pending]
        result[pending[found]] = rounded[found]
        pending, scales = pending[~found], scales[~found] * 10
    return np.concatenate([wanted[~exact], pending])


def last_float32s(thresholds: Floats) -> Floats:
    """For each threshold, the greatest float32 whose decimal is at most that."""
    with np.errstate(over="ignore", under="ignore"):
        nearest = thresholds.astype(np.float32)
        before = np.nextafter(nearest, np.float32(-np.inf))
    return np.where(as_decimals(nearest) > thresholds, before, nearest).astype(np.float64)


def bounds_for_float32(thresholds: Floats) -> Floats:
    """The nearest doubles that divide float32 cells as those do, whether raw or as decimals."""
    last = last_float32s(thresholds)
    with np.errstate(over="ignore", under="ignore"):
        following = np.nextafter(last.astype(np.float32), np.float32(np.inf)).astype(np.float64)
    bounds: Floats = np.maximum(last, np.minimum(thresholds, np.nextafter(following, -np.inf)))
    return bounds
