"""How categories and classes are spelled in tensors, which hold numbers or text of one type."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from ..._base.errors import Subject, warn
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
    for spell in _text, repr:
        # UTF-8 has no lone surrogates.
        texts = [spell(one).encode(errors="backslashreplace").decode() for one in values]
        if len(set(texts)) == len(texts):
            if spell is repr:
                warn(
                    f"{subject} has different values that are alike as text, so the ONNX model "
                    f"spells each as repr does, such as {texts[-1]}. Do the same, or convert "
                    "them to text before the fit",
                    column=subject.column,
                )
            return object_array(texts)
    raise subject.error("has different values that are alike as text; convert them to text")


def _text(value: Any) -> str:
    return str.__str__(value) if isinstance(value, str) else str(value)


def missing_marker(spellings: Iterable[Array]) -> str:
    """A text that is none of these."""
    texts = {text for one in spellings if one.dtype == object for text in one}
    marker = MISSING
    while marker in texts:
        marker = f"<{marker}>"
    if marker != MISSING:
        warn(f"{MISSING!r} is a value in training, so pass {marker!r} for a missing cell in ONNX")
    return marker


def missing_cells(spellings: Array, marker: str) -> list[Any]:
    """What means missing in the input for a column with these categories."""
    if spellings.dtype != object:
        return [np.nan]
    return [marker, *(text for text in _MISSING_AS_TEXT if text not in spellings)]


def no_class(classes: Array, marker: str) -> Any:
    """A value of the classes' type that is none of them."""
    if classes.dtype.kind == "i":
        taken = set(classes.tolist())
        return next(number for number in count(-1, -1) if number not in taken)
    return marker if classes.dtype == object else np.nan
