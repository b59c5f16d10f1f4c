"""Rules for single values: which are missing, and how they sort."""

import datetime as dt
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, count
from numbers import Number
from typing import Any

import numpy as np

from .._base.types import Array

_PIECE = 1 << 17
_NEVER_MISSING = {str, int, bool, bytes}


def missing_markers() -> list[object]:
    """The missing values that aren't told by being unequal to themselves."""
    pandas = sys.modules.get("pandas")
    return [None] if pandas is None else [None, pandas.NA, pandas.NaT]


def is_missing(value: Any) -> bool:
    if type(value) in _NEVER_MISSING:
        return False
    return any(value is marker for marker in missing_markers()) or bool(value != value)


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that equals it and hashes alike."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
        return value.item()
    return value


def is_pandas_range(value: Any) -> bool:
    """Whether it is an interval, as `cut` makes, or a period."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Interval | pandas.Period)


def may_be_finer(cell_type: type) -> bool:
    """Whether it is a type of time that can hold a part of a microsecond."""
    pandas = sys.modules.get("pandas")
    return cell_type in (np.datetime64, np.timedelta64) or (
        pandas is not None and cell_type in (pandas.Timestamp, pandas.Timedelta)
    )


def part_of_microsecond(value: Any) -> float:
    """What a time of NumPy's or pandas' has beyond whole microseconds. 0 for any other value."""
    if isinstance(value, dt.datetime | dt.timedelta):
        return float(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0)) / 1000
    if not isinstance(value, np.datetime64 | np.timedelta64):
        return 0.0
    ticks = ticks_per_microsecond(value.dtype)
    return int(value.view(np.int64)) % ticks / ticks


def ticks_per_microsecond(dtype: np.dtype[Any]) -> int:
    unit, _ = np.datetime_data(dtype)
    return {"ns": 10**3, "ps": 10**6, "fs": 10**9, "as": 10**12}.get(unit, 1)


def whole_microseconds(time: Any) -> Any:
    """A time that has a `part_of_microsecond`, without it."""
    if isinstance(time, np.generic):
        return time.astype(f"{time.dtype.kind}8[us]").item()
    return time.to_pydatetime(warn=False) if hasattr(time, "date") else time.floor("us")


def python_values(array: Array) -> list[Any]:
    """As `tolist`, which would turn times of finer units than a microsecond into integers."""
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0][0] in "npfa":
        rounded = array.astype(f"{array.dtype.kind}8[us]")
        return list(rounded.tolist() if np.array_equal(rounded, array) else array)
    return list(array.tolist())


def in_pieces(values: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Python sees Ctrl-C only between calls, so no call takes millions of values at once."""
    return (values[start : start + _PIECE] for start in range(0, len(values), _PIECE))


def numbered(values: Sequence[Any]) -> dict[Any, int]:
    """Each of the distinct values, with its position."""
    numbers: dict[Any, int] = {}
    for piece in in_pieces(values):
        numbers.update(zip(piece, count(len(numbers))))
    return numbers


def _sorted_distinct(values: Sequence[Any]) -> list[Any]:
    """Many values are sorted as runs, which are then merged between pivots, a piece at a time."""
    if len(values) <= _PIECE:
        return sorted(dict.fromkeys(values))
    runs = [sorted(dict.fromkeys(piece)) for piece in in_pieces(values)]
    pivots = sorted(value for run in runs for value in run[:: _PIECE // 64])[64::64]
    edges = [[0, *(bisect_left(run, pivot) for pivot in pivots), len(run)] for run in runs]
    result: list[Any] = []
    for k in range(len(pivots) + 1):
        between = (run[at[k] : at[k + 1]] for run, at in zip(runs, edges, strict=True))
        result += sorted(dict.fromkeys(chain.from_iterable(between)))
    return result


def _rank(value: Any) -> tuple[int, str]:
    if isinstance(value, Number) and not isinstance(value, complex | np.timedelta64):
        return 0, ""
    return (1, "") if isinstance(value, str) else (2, type(value).__name__)


def sorted_values(values: Sequence[Any]) -> list[Any]:
    """The distinct values that aren't missing: numbers, then text, then other types by name."""
    types = set(map(type, values))
    if types == {str, type(None)}:
        return _sorted_distinct([value for value in values if value is not None])
    if types <= {str} or types <= {int, bool}:
        return _sorted_distinct(values)
    groups: dict[tuple[int, str], list[Any]] = {}
    for value in dict.fromkeys(plain(value) for value in values if not is_missing(value)):
        groups.setdefault(_rank(value), []).append(value)
    return [value for rank in sorted(groups) for value in _sorted_group(groups[rank])]


def _sorted_group(values: list[Any]) -> list[Any]:
    # Sorting by text first settles the order of values that compare partly or not at all.
    if _rank(values[0])[0] < 2:
        return _sorted_distinct(values)
    values = sorted(values, key=repr)
    try:
        return sorted(values)
    except TypeError:
        return values
