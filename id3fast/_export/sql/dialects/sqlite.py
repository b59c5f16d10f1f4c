"""SQLite, which has no NaN, and keeps times as text."""

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction

from ...._encoding.schema import Kind
from ..literals import with_exponent
from .base import Dialect, digits_of_bound, no_durations, without_zone

_STEP_BITS = 62  # the largest power of two that is an integer literal
_EXACT_POWERS_OF_TEN = 22  # as doubles


class Sqlite(Dialect):
    quote = "`"  # In double quotes, a name that matches no column would pass for text.
    character_function = "CHAR"
    integer_bits = 63

    def time_cell(self, name: str, kind: Kind) -> str:
        if kind != "utc_datetime":
            return f"REPLACE({name}, 'T', ' ')"
        # DATETIME applies the zone. It would round the fraction of a second, so that goes around.
        zone = f"LTRIM(SUBSTR({name}, 20), '.0123456789')"
        fraction = f"SUBSTR({name}, 20, LENGTH({name}) - 19 - LENGTH({zone}))"
        return f"DATETIME(SUBSTR({name}, 1, 19) || {zone}) || {fraction}"

    time_category_cell = time_cell

    def time_key(self, time: str) -> str:
        return f"RTRIM({time}, ' :.0')"  # Writers differ in how many zeros end a time.

    def time_bound(self, moment: dt.datetime, nanoseconds: int | None) -> str:
        return f"'{digits_of_bound(moment, nanoseconds or 0)}'"

    def boolean(self, value: bool) -> str:
        return str(int(value))  # TRUE would name a column, if there were one of that name.

    def exact_double(self, number: float) -> str:
        return double_for_sqlite(number)

    def moment(self, value: dt.date | dt.time) -> str:
        return f"'{without_zone(value)}'"

    def duration(self, span: dt.timedelta) -> str:
        raise no_durations("SQLite")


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
