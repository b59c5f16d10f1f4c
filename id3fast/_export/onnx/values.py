"""How categories and classes are spelled in tensors, which hold numbers or text of one type."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from ..._base.errors import Subject
from ..._base.types import Array
from ..._encoding.columns import Plain, object_array
from ..._encoding.kinds import inspect_column
from ..._encoding.numeric import numbers_like

MISSING = "<missing>"
# What onnxruntime makes of None, NaN, NaT and pandas' NA among strings
_MISSING_AS_TEXT = ("None", "nan", "NaT", "<NA>")
_EXACT_BELOW = 2**53


def spelled(values: Sequence[Any], subject: Subject) -> Array:
    """Distinct values as distinct doubles if they are numbers or times, or else as text."""
    numbers = _as_doubles(values, subject)
    return _as_text(values, subject) if numbers is None else numbers


def spelled_classes(classes: Sequence[Any]) -> Array:
    if all(isinstance(one, int) and -(2**63) <= one < 2**63 for one in classes):
        return np.array(classes, np.int64)
    return spelled(classes, Subject(argument="y"))


def _as_doubles(values: Sequence[Any], subject: Subject) -> Array | None:
    # A larger integer would be the same double as an unseen one.
    if not values or any(isinstance(one, int) and abs(one) >= _EXACT_BELOW for one in values):
        return None
    column = Plain(object_array([int(one) if isinstance(one, bool) else one for one in values]))
    if (kind := inspect_column(column).kind) is None or kind == "nominal":
        return None
    numbers = numbers_like(column, kind, subject).astype(np.float64)
    return numbers if len(np.unique(numbers)) == len(values) else None


def _as_text(values: Sequence[Any], subject: Subject) -> Array:
    # UTF-8 has no lone surrogates.
    texts = [_text(one).encode(errors="backslashreplace").decode() for one in values]
    if len(set(texts)) < len(texts):
        [(text, _)] = Counter(texts).most_common(1)
        raise subject.error(
            f"has different values that ONNX would both spell {text!r}; before the fit, "
            "make them one value or give them different texts"
        )
    return object_array(texts)


def _text(value: Any) -> str:
    return str.__str__(value) if isinstance(value, str) else str(value)


def refuse_marker(spellings: Array, subject: Subject) -> None:
    if spellings.dtype == object and MISSING in spellings:
        raise subject.error(
            f"has the value {MISSING!r}, which marks a missing cell in ONNX; before the fit, "
            "make it None or rename it"
        )


def missing_cells(spellings: Array) -> list[Any]:
    """What means missing in the input for a column with these categories."""
    if spellings.dtype != object:
        return [np.nan]
    return [MISSING, *(text for text in _MISSING_AS_TEXT if text not in spellings)]


def no_class(classes: Array) -> Any:
    """A value of the classes' type that is none of them."""
    if classes.dtype.kind == "i":
        taken = set(classes.tolist())
        return next(number for number in count(-1, -1) if number not in taken)
    return MISSING if classes.dtype == object else np.nan
