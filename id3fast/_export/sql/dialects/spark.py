"""Spark SQL, which fills in `${...}` anywhere in a query before it reads it."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal

from ...._base.errors import Subject
from ...._base.words import number_text, printable
from ..literals import refusal
from .base import Dialect, without_zone


class Spark(Dialect):
    quote = "`"
    double_type = "DOUBLE"
    most_blend_characters = 200_000  # It compiles them to Java, and would run out of memory.
    most_repeated_characters = 0  # Its lambda needs no subquery.
    text_type = "STRING"

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise refusal(Subject(name), "Spark would take its ${ for a variable; rename it")
        return super().identifier(name)

    def name_key(self, name: str) -> object:
        return name.lower()

    def nan(self, name: str) -> list[str]:
        return [f"ISNAN({name})"]

    def text(self, text: str) -> str:
        # Two quotes would end one literal and start the next.
        text = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B")
        escaped = (char if printable(char) == char else _escape(char) for char in text)
        return f"'{''.join(escaped)}'"

    def double(self, number: float) -> str:
        return f"{number_text(number)}D"

    def moment(self, value: dt.date | dt.time) -> str:
        if not isinstance(value, dt.datetime):
            return super().moment(value)
        if value.tzinfo is None:
            return f"TIMESTAMP_NTZ '{value}'"
        return f"TIMESTAMP_LTZ '{without_zone(value)}+00:00'"

    def duration(self, span: dt.timedelta) -> str:
        seconds = Decimal(span // dt.timedelta(microseconds=1)).scaleb(-6)
        return f"INTERVAL '{seconds:f}' SECOND"

    def best_label(self, scores: Sequence[str], labels: Sequence[str], prefix: str) -> str:
        # CASE would copy the scores for each label.
        one, all_, listed = f"{prefix}score", f"{prefix}scores", ",\n".join(scores)
        tied = f"TRANSFORM({all_}, {one} -> {one} >= ARRAY_MAX({all_}) - {self.tie})"
        best = f"ARRAY({', '.join(labels)})[ARRAY_POSITION({tied}, TRUE) - 1]"
        return f"TRANSFORM(ARRAY(ARRAY(\n{listed}\n)), {all_} -> {best})[0]"


def _escape(char: str) -> str:
    return f"\\u{ord(char):04X}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08X}"
