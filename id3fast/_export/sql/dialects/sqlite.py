"""SQLite, which has no NaN, and keeps times as text.

Its shell's `.import` keeps every cell as text, and a gap as '', so no test trusts a cell's type.
"""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ...._base.errors import Subject
from ...._encoding.schema import Kind
from ..literals import with_exponent
from .base import Cell, Dialect, digits_of_bound, no_durations, without_zone

_STEP_BITS = 62  # the largest power of two that is an integer literal
_EXACT_POWERS_OF_TEN = 22  # as doubles
_BOOLEANS = {True: ["'true'", "'1'", "'1.0'"], False: ["'false'", "'0'", "'0.0'"]}


class Sqlite(Dialect):
    quote = "`"  # In double quotes, a name that matches no column would pass for text.
    character_function = "CHAR"
    integer_bits = 63
    greatest = "MAX"

    def without_gaps(self, name: str, gaps: Sequence[str]) -> str:
        listed = ", ".join(map(self.text, gaps))
        if len(gaps) > 1:
            return f"IIF({name} IN ({listed}), NULL, {name})"
        return f"NULLIF({name}, {listed})" if gaps else name

    def check(self, cell: Cell, column: str) -> tuple[str, str] | None:
        if cell.is_boolean:
            words = ", ".join(_BOOLEANS[True] + _BOOLEANS[False])
            wanted, fault = "true, false, 1, 0", f"LOWER({cell.value}) NOT IN ({words})"
        elif cell.kind == "number":
            # Beside a CAST, text becomes a number only if all of it is one.
            wanted, fault = "a plain number", f"{cell.value} <> CAST({cell.name} AS NUMERIC)"
        elif cell.kind == "utc_datetime":
            wanted = "an ISO time with Z or an offset"
            fault = f"{cell.value} NOTNULL AND {self.time_cell(cell.name, cell.kind)} IS NULL"
        elif cell.kind in ("date", "datetime"):
            wanted, fault = "an ISO date", f"{cell.value} NOT GLOB '????-??-??*'"
        else:
            return None
        # Only a trigger may RAISE, but the error for a bad JSON path quotes the path.
        message = self.text(f"column {column} needs {wanted} or NULL, not ")
        return fault, f"JSON_EXTRACT('{{}}', {message} || {cell.name})"

    def number_cell(self, name: str) -> str:
        return f"CAST({name} AS NUMERIC)"

    decimal_cell = number_cell  # It has no 32-bit floats.

    def boolean_cell(self, name: str) -> str:
        return f"LOWER({name})"

    def category(self, cell: Cell, value: Any, of_family: type, subject: Subject) -> list[str]:
        if of_family is bool:
            return _BOOLEANS[value]
        if isinstance(value, float):
            return [_as_read_in(cell, value)]
        return super().category(cell, value, of_family, subject)

    def double_bound(self, cell: Cell, operator: str, threshold: float) -> str:
        return f"CAST({cell.value} AS REAL) {operator} {_as_read_in(cell, threshold)}"

    decimal_bound = double_bound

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

    def time_bound(self, moment: dt.datetime, nanoseconds: int) -> str:
        return f"'{digits_of_bound(moment, nanoseconds)}'"

    def boolean(self, value: bool) -> str:
        return str(int(value))  # TRUE would name a column, if there were one of that name.

    def exact_double(self, number: float) -> str:
        return double_for_sqlite(number)

    def moment(self, value: dt.date | dt.time) -> str:
        return f"'{without_zone(value)}'"

    def duration(self, span: dt.timedelta) -> str:
        raise no_durations("SQLite")


def _as_read_in(cell: Cell, number: float) -> str:
    """Where SQLite may misread a cell of text, it must misread the same decimal here."""
    exact = double_for_sqlite(number)
    if math.isinf(number) or _reads_safely(number):
        return exact
    return f"IIF(TYPEOF({cell.name}) = 'text', {with_exponent(number)}, {exact})"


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
    return f"CAST({numerator >> zeros} AS DOUBLE PRECISION){factors}"


def _reads_safely(number: float) -> bool:
    """Whether its decimal is a quotient of exact doubles that rounding twice can't sway."""
    decimal = Decimal(repr(number).removesuffix(".0"))
    _, digits, exponent = decimal.as_tuple()
    if len(digits) > 15 or not -_EXACT_POWERS_OF_TEN <= int(exponent) <= 0:
        return False
    gap = abs(number) - math.nextafter(abs(number), 0)
    return abs(Fraction(decimal) - Fraction(number)) <= 0.49 * gap
