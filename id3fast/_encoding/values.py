"""Rules for single values: which are missing, and how they sort."""

import sys
from collections.abc import Collection
from numbers import Number
from typing import Any

import numpy as np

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


def _rank(value: Any) -> tuple[int, str]:
    if isinstance(value, Number) and not isinstance(value, complex | np.timedelta64):
        return 0, ""
    return (1, "") if isinstance(value, str) else (2, type(value).__name__)


def sorted_values(values: Collection[Any]) -> list[Any]:
    """The distinct values that aren't missing: numbers, then text, then other types by name."""
    types = set(map(type, values))
    if types <= {str} or types <= {int, bool}:
        return sorted(dict.fromkeys(values))
    groups: dict[tuple[int, str], list[Any]] = {}
    for value in dict.fromkeys(plain(value) for value in values if not is_missing(value)):
        groups.setdefault(_rank(value), []).append(value)
    return [value for rank in sorted(groups) for value in _sorted_group(groups[rank])]


def _sorted_group(values: list[Any]) -> list[Any]:
    # Sorting by text first settles the order of values that compare partly or not at all.
    values = values if _rank(values[0])[0] < 2 else sorted(values, key=repr)
    try:
        return sorted(values)
    except TypeError:
        return values
