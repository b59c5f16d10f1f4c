"""Users' values as Python expressions. Nothing else of theirs reaches the source."""

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from ..._base.errors import Subject
from ..._encoding.values import is_pandas_range, part_of_microsecond, plain, python_values

_MOST_DECIMAL_BITS = 2000  # Python may be set to read no integer of more than 640 digits.


class Literals:
    """Writes values, and notes the `modules` that they need."""

    def __init__(self) -> None:
        self.modules: set[str] = set()

    def category(self, value: Any, subject: Subject) -> str:
        """A pandas interval or period becomes what the source's `_standard` makes of one."""
        if is_pandas_range(value) and hasattr(value, "closed"):
            value = value.left, value.right, value.closed
        elif is_pandas_range(value):
            value = str(value), value.freqstr
        return self.write(value, subject)

    def label(self, value: Any) -> str:
        subject = Subject(argument="the classes")
        return self.write(str(value) if is_pandas_range(value) else value, subject)

    def write(self, value: Any, subject: Subject) -> str:
        if isinstance(value, np.datetime64 | np.timedelta64):
            [converted] = python_values(np.array([value]))
            value = value if isinstance(converted, int) else converted
        value = value if isinstance(value, str) else plain(value)
        if value is None or isinstance(value, bool):
            return repr(value)
        # The base type's `repr` escapes whatever isn't printable; a subclass's may be anything.
        if isinstance(value, str):
            return str.__repr__(value)
        if isinstance(value, bytes):
            return bytes.__repr__(value)
        if isinstance(value, int):
            return hex(value) if value.bit_length() > _MOST_DECIMAL_BITS else int.__repr__(value)
        if isinstance(value, float) and not math.isnan(value):
            return double(value)
        if isinstance(value, tuple | frozenset):
            items = [self.write(item, subject) for item in value]
            if isinstance(value, frozenset):
                return f"frozenset([{', '.join(sorted(items))}])"
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        for kind in Decimal, Fraction, UUID:
            if isinstance(value, kind):
                self.modules.add(kind.__module__)
                return f"{kind.__module__}.{kind.__name__}({kind.__str__(value)!r})"
        if (time := _standard_time(value)) is not None:
            self.modules.add("datetime")
            return repr(time)
        raise subject.error(
            f"can't be written in Python: the standard library has no equal of {value!r}; "
            "convert such values to text"
        )


def double(number: float) -> str:
    return float.__repr__(number) if math.isfinite(number) else f"float('{float(number)}')"


def _standard_time(value: Any) -> dt.date | dt.time | dt.timedelta | None:
    """An equal time of one of `datetime`'s own types, in UTC if it has a zone."""
    if part_of_microsecond(value):
        return None
    if isinstance(value, dt.datetime):
        value = value.astimezone(dt.UTC) if value.tzinfo else value
        return dt.datetime.combine(value.date(), value.timetz())
    if isinstance(value, dt.date):
        return dt.date(value.year, value.month, value.day)
    if isinstance(value, dt.timedelta):
        return dt.timedelta(value.days, value.seconds, value.microseconds)
    return dt.time.fromisoformat(value.isoformat()) if isinstance(value, dt.time) else None
