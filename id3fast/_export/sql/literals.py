"""Which values SQL can hold, and the spellings of doubles that several dialects share."""

import datetime as dt
import math
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..._base.errors import InputError, Subject
from ..._base.phrases import Phrase
from ..._base.words import number_text
from ..._encoding.values import is_pandas_range

_STEP_BITS = 62  # the largest power of two that is an integer literal everywhere
_EXACT_POWERS_OF_TEN = 22  # as doubles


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


def double_for_sqlite(number: float) -> str:
    """Exactly this double, though SQLite misreads some decimals, such as many tiny ones."""
    if math.isinf(number):
        return "9e999" if number > 0 else "-9e999"
    if _reads_safely(number):
        return with_exponent(number)
    # Scaling by powers of two never rounds.
    numerator, denominator = number.as_integer_ratio()
    zeros = (numerator & -numerator).bit_length() - 1
    operator, bits = ("*", zeros) if denominator == 1 else ("/", denominator.bit_length() - 1)
    n_steps, rest = divmod(bits, _STEP_BITS)
    factors = "".join(f" {operator} {2**step}" for step in [_STEP_BITS] * n_steps + [rest])
    return f"CAST({numerator >> zeros} AS DOUBLE PRECISION){factors} /* {number!r} */"


def _reads_safely(number: float) -> bool:
    """Whether its decimal is a quotient of exact doubles that rounding twice can't sway."""
    decimal = Decimal(repr(number).removesuffix(".0"))
    _, digits, exponent = decimal.as_tuple()
    if len(digits) > 15 or not -_EXACT_POWERS_OF_TEN <= int(exponent) <= 0:
        return False
    gap = abs(number) - math.nextafter(abs(number), 0)
    return abs(Fraction(decimal) - Fraction(number)) <= 0.49 * gap
