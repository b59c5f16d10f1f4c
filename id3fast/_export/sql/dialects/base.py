"""Names, values and conditions in standard SQL."""

import datetime as dt
import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...._base.errors import Subject
from ...._base.types import CLASS_TIE
from ...._base.words import number_text, printable
from ...._encoding.decimals import last_float32s
from ...._encoding.schema import Kind
from ...._encoding.values import part_of_microsecond
from ..literals import (
    family,
    has_zone,
    is_unicode,
    refusal,
    single_quoted,
    sql_value,
    with_exponent,
)

_MICROSECOND = dt.timedelta(microseconds=1)


class Unwritable(Exception):
    """Says why the engine can't hold a value. `Dialect.literal` adds whose value it is."""


class Cell(NamedTuple):
    """A tested column, as SQL."""

    name: str
    value: str  # the same, but NULL for a gap that the engine keeps as text
    kind: Kind  # for categories, the kind that they would have as numbers or times
    is_boolean: bool


class Dialect:
    quote = '"'
    double_type = "DOUBLE PRECISION"
    character_function = "CHR"
    integer_bits = 126  # 38 digits
    most_blend_characters = 2_000_000  # not counting indents. Near it, DuckDB plans for long.
    # Up to this, a blend repeats its sums to choose a class, which suits a generated column.
    most_repeated_characters = 100_000
    ignored_in_names = "in case"
    text_type = "TEXT"
    greatest = "GREATEST"

    def identifier(self, name: str) -> str:
        if not name or "\0" in name or not is_unicode(name):
            reason = "its name is empty, or has a NUL or a lone surrogate; rename it"
            raise refusal(Subject(name), reason)
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def name_key(self, name: str) -> object:
        """Equal for names that the engine takes for one."""
        return name.encode(errors="surrogatepass").lower()  # It ignores ASCII case.

    def without_gaps(self, name: str, gaps: Sequence[str]) -> str:
        """A cell, or NULL if the engine kept one of those texts for a file's missing cell."""
        return name

    def check(self, cell: Cell, column: str) -> tuple[str, str] | None:
        """A WHEN and its THEN, which stop the query at a cell that the tests would misread."""
        return None

    def missing(self, name: str, *, may_be_nan: bool) -> list[str]:
        """Conditions, any of which makes a cell missing."""
        return [f"{name} IS NULL", *(self.nan(name) if may_be_nan else ())]

    def nan(self, name: str) -> list[str]:
        """The same for NaN; none if the engine doesn't store it. If it does, NaN is greatest."""
        return []

    def known(self, missing: str) -> str:
        """The opposite of a condition made from `missing`."""
        if missing.endswith(" IS NULL"):
            return missing.removesuffix("NULL") + "NOT NULL"
        return f"NOT {missing}"

    def text_cell(self, name: str) -> str:
        """A cell of text, such that it equals only the very same text."""
        return name

    def number_cell(self, name: str) -> str:
        return name

    def decimal_cell(self, name: str) -> str:
        """A number as the decimal that it prints as: a 32-bit 0.3 is otherwise above 0.3."""
        return f"CAST(CAST({name} AS {self.text_type}) AS {self.double_type})"

    def boolean_cell(self, name: str) -> str:
        return name

    def category(self, cell: Cell, value: Any, of_family: type, subject: Subject) -> list[str]:
        """All that a cell of this category may equal."""
        return [self.literal(value, of_family, subject)]

    def time_cell(self, name: str, kind: Kind) -> str:
        """A cell of dates or times, such that it compares rightly with a `time_bound`."""
        return name

    def time_category_cell(self, name: str, kind: Kind) -> str:
        """The same, for comparing with a `moment`."""
        return name

    def time_key(self, time: str) -> str:
        """Of a cell or a `moment`: what is equal if they are the same time."""
        return time

    def check_times(self, values: Sequence[Any], subject: Subject) -> None:
        """Refuse categories or classes that an engine would round, or take for one another."""
        if any(map(part_of_microsecond, values)):
            raise refusal(subject, "it holds times with a part of a microsecond; round them")
        times = (one for one in map(sql_value, values) if isinstance(one, dt.date))
        if len({(isinstance(one, dt.datetime), has_zone(one)) for one in times}) > 1:
            reason = "it mixes dates, times or times with a zone; convert them to one of those"
            raise refusal(subject, reason)

    def number_bound(self, cell: Cell, operator: str, threshold: float, *, is_float32: bool) -> str:
        """`operator` is "<=" or ">". With `is_float32`, the threshold already suits float32."""
        if threshold == -math.inf:  # Not every engine has infinity.
            operator, threshold = "<" if operator == "<=" else ">=", -sys.float_info.max
        # Quarters of this size are exact in every type that the column may have, even float32.
        if abs(threshold) < 2**20 and (threshold * 4).is_integer():
            return f"{self.number_cell(cell.value)} {operator} {number_text(threshold + 0.0)}"
        bound = self.double_bound if is_float32 else self.decimal_bound
        return bound(cell, operator, threshold)

    def decimal_bound(self, cell: Cell, operator: str, threshold: float) -> str:
        """Right for a 32-bit column too, though training had doubles."""
        if not parts_a_single(threshold):
            return self.double_bound(cell, operator, threshold)
        return f"{self.decimal_cell(cell.value)} {operator} {self.exact_double(threshold)}"

    def double_bound(self, cell: Cell, operator: str, threshold: float) -> str:
        # An engine may compare a large integer exactly, where `predict` first rounds it.
        name = cell.value
        number = f"CAST({name} AS {self.double_type})" if abs(threshold) >= 2**53 else name
        return f"{number} {operator} {self.exact_double(threshold)}"

    def time_bound(self, moment: dt.datetime, nanoseconds: int) -> str:
        """The last time that goes left. `nanoseconds` follow its microseconds."""
        return self.moment(moment)

    def classes(self, values: Sequence[Any], subject: Subject) -> list[str]:
        """Literals that can be the results of one CASE."""
        self.check_times(values, subject)
        values = list(map(sql_value, values))
        of_family = family(values, subject)
        return [self.literal(value, of_family, subject) for value in values]

    def literal(self, value: Any, of_family: type, subject: Subject) -> str:
        try:
            return self.boolean(value) if of_family is bool else self._literal(value)
        except Unwritable as reason:
            raise refusal(subject, str(reason)) from None

    def _literal(self, value: Any) -> str:
        if isinstance(value, str):
            if not is_unicode(value):
                raise Unwritable(f"{value!r} has a lone surrogate")
            return self.text(value)
        if isinstance(value, dt.timedelta):
            return self.duration(value)
        if isinstance(value, dt.date | dt.time):
            return self.moment(value)
        if isinstance(value, Decimal) and value.is_finite():
            return f"{value:f}"
        if not isinstance(value, int):
            return self.exact_double(float(value))
        if not -(2**self.integer_bits) <= value < 2**self.integer_bits:
            reason = f"it holds an integer of more than {self.integer_bits} bits"
            raise Unwritable(reason + "; convert it to text")
        return str(int(value))

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def text(self, text: str) -> str:
        """Control characters are spelled out, since editors and shells change or obey them."""
        if printable(text) == text:
            return single_quoted(text)
        pieces = []
        for is_safe, run in groupby(text, lambda char: printable(char) == char):
            if is_safe:
                pieces.append(single_quoted("".join(run)))
            else:
                pieces += [f"{self.character_function}({ord(char)})" for char in run]
        return f"({' || '.join(pieces)})"

    def double(self, number: float) -> str:
        """Of the double's type, and right to within the last bit."""
        return with_exponent(number)

    def exact_double(self, number: float) -> str:
        if math.isinf(number):
            return f"CAST('{'-' * (number < 0)}Infinity' AS {self.double_type})"
        return self.double(number)

    def moment(self, value: dt.date | dt.time) -> str:
        if isinstance(value, dt.time):
            return f"TIME '{without_zone(value)}'"
        if not isinstance(value, dt.datetime):
            return f"DATE '{value}'"
        if value.tzinfo is None:
            return f"TIMESTAMP '{value}'"
        return f"TIMESTAMP WITH TIME ZONE '{without_zone(value)}+00:00'"

    def duration(self, span: dt.timedelta) -> str:
        return f"INTERVAL '{span // _MICROSECOND} microseconds'"

    def best_label(self, scores: Sequence[str], labels: Sequence[str], prefix: str) -> str | None:
        """The label of the first score that ties for the highest; None if the engine has no way.

        The engine must work out each score once. Names of the expression's own start with `prefix`.
        """
        rows = ",\n".join(f"({place}, {score})" for place, score in enumerate(scores, 1))
        table = f"(VALUES\n{rows}\n) AS {prefix}scores"
        order = f"column2 >= MAX(column2) OVER () - {self.tie} DESC, column1"
        arms = "".join(f"  WHEN {at} THEN {label}\n" for at, label in enumerate(labels, 1))
        return f"CASE (SELECT column1 FROM {table}\nORDER BY {order} LIMIT 1)\n{arms}END"

    @property
    def tie(self) -> str:
        return self.double(CLASS_TIE)


def parts_a_single(threshold: float) -> bool:
    """Whether some float32 is on one side of the threshold, and its decimal on the other."""
    with np.errstate(over="ignore", under="ignore"):
        last = np.float32(last_float32s(np.array([threshold])).item())
        following = np.nextafter(last, np.float32(np.inf))
    # A threshold that is exactly a float32 comes from cells that were widened, as SQL widens them.
    return not float(last) <= threshold <= float(following)


def without_zone(value: dt.date | dt.time) -> dt.date | dt.time:
    """In UTC, if it had a zone."""
    if isinstance(value, dt.datetime) and value.tzinfo is not None:
        return value.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(value, dt.time) and value.tzinfo is not None:
        raise Unwritable("it holds times of day with a zone; convert them to text")
    return value


def digits_of_bound(moment: dt.datetime, nanoseconds: int) -> str:
    """Every digit is written, so that times kept as text sort rightly however many they have."""
    moment = moment.replace(tzinfo=None)
    return f"{moment.isoformat(' ', 'microseconds')}{nanoseconds:03}"


def no_durations(engine: str) -> Unwritable:
    return Unwritable(f"{engine} has no type for durations; train on a number of seconds")
