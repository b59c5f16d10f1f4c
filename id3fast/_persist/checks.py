"""Reads the fields of stored data, which may be damaged in any way."""

from typing import Any

import numpy as np

from .._base.types import Array


def damaged(reason: str) -> ValueError:
    return ValueError(f"the stored model is damaged: {reason}")


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise damaged(otherwise)


def field(record: dict[str, Any], name: str, kind: type) -> Any:
    require(isinstance(record.get(name), kind), f"{name!r} is absent or is not a {kind.__name__}")
    return record[name]


def load_array(stored: dict[str, Any], name: str, dtype: type[Any]) -> Array:
    items = field(stored, name, list)
    allowed = {int, float, type(None)} if dtype is np.float64 else {int}
    require(set(map(type, items)) <= allowed, f"{name} holds something other than numbers")
    try:
        array = np.array(items, np.float64 if dtype is np.float64 else np.int64)
    except OverflowError:
        raise damaged(f"{name} holds too large a number") from None
    narrow: Array = array.astype(dtype, copy=False)
    require(np.array_equal(narrow, array, equal_nan=True), f"{name} holds too large a number")
    return narrow
