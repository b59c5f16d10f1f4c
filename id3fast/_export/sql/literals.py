"""Which values SQL can hold, and the spellings that several dialects share."""

import datetime as dt
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np

from ..._base.errors import InputError, Subject
from ..._base.phrases import Phrase
from ..._base.words import number_text
from ..._encoding.values import is_pandas_range


def refusal(subject: Subject, reason: str | Phrase) -> InputError:
    return subject.error("can't be written in SQL: " + reason)


def family(values: Collection[Any], subject: Subject) -> type:
    """The one SQL type that holds these values, named by a Python type."""
    found = {_family(kind, subject) for kind in set(map(type, values))}
    if found == {bool, float}:  # True is 1, as it is in training
        return float
    if len(found) > 1:
        names = " and ".join(sorted({type(value).__name__ for value in values}))
        raise refusal(
            subject, f"it mixes {names}, and SQL has one type a column; convert it to text"
        )
    return found.pop()


def _family(kind: type, subject: Subject) -> type:
    for found in (bool, str, dt.date, dt.time, dt.timedelta):
        if issubclass(kind, found):
            return found
    if issubclass(kind, int | float | Decimal):
        return float
    raise refusal(subject, f"it holds values of type {kind.__name__}; convert them to text")


def sql_value(value: Any) -> Any:
    """A NumPy date or duration as Python's own, an interval or period as its text."""
    if is_pandas_range(value):
        return str(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        unit = "D" if np.datetime_data(value.dtype)[0] in "YMWD" else "us"
        converted = value.astype(f"{value.dtype.kind}8[{unit}]").item()
        return value if isinstance(converted, int) else converted
    return value


def has_zone(value: dt.date | dt.time) -> bool:
    return getattr(value, "tzinfo", None) is not None


def is_unicode(text: str) -> bool:
    return text.isascii() or not any("\ud800" <= char <= "\udfff" for char in text)


def single_quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def with_exponent(number: float) -> str:
    """The shortest decimal. The exponent keeps an engine from reading a DECIMAL."""
    text = number_text(number)
    return text if "e" in text else f"{text}e0"
