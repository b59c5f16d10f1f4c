"""MySQL and MariaDB, under any collation, character set and `sql_mode`."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

from ...._base.errors import Subject
from ...._base.words import printable
from ..literals import has_zone, single_quoted
from .base import Dialect, Unwritable, no_durations, without_zone

_UTF8 = "_utf8mb4"  # before a literal: its bytes are UTF-8, whatever the connection says


class MySql(Dialect):
    quote = "`"
    double_type = "DOUBLE"

    def name_key(self, name: str) -> object:
        return name.lower()

    def text_cell(self, name: str) -> str:
        # The default collations ignore case, and most of them spaces at the end.
        return f"CAST(CONVERT({name} USING utf8mb4) AS BINARY)"

    def classes(self, values: Sequence[Any], subject: Subject) -> list[str]:
        literals = super().classes(values, subject)
        if not any(one.startswith(_UTF8) for one in literals):
            return literals
        # Results of different collations can't share a CASE.
        return [_UTF8 + one.removeprefix(_UTF8) for one in literals]

    def text(self, text: str) -> str:
        # What a backslash means depends on `sql_mode`, and in MariaDB so does ''.
        if not text or "\\" in text or printable(text) != text:
            return f"{_UTF8} X'{text.encode().hex().upper()}'"
        return _UTF8 * (not text.isascii()) + single_quoted(text)

    def exact_double(self, number: float) -> str:
        if math.isinf(number):
            raise Unwritable("it has infinity as a value, which MySQL can't hold")
        return self.double(number)

    def moment(self, value: dt.date | dt.time) -> str:
        return super().moment(without_zone(value)) + " /* UTC */" * has_zone(value)

    def duration(self, span: dt.timedelta) -> str:
        raise no_durations("MySQL")

    def best_label(self, scores: Sequence[str], labels: Sequence[str], prefix: str) -> str:
        # In MariaDB, no other table in a subquery can see the row's cells.
        place, score, listed = f"{prefix}place", f"{prefix}score", ",\n".join(scores)
        columns = f"COLUMNS ({place} FOR ORDINALITY, {score} DOUBLE PATH '$')"
        table = f"JSON_TABLE(JSON_ARRAY(\n{listed}\n), '$[*]' {columns}) AS {prefix}scores"
        # RAND turns off MariaDB's cache of subqueries, in which 'a' and 'A' are one key.
        return self._best_row(f"{table}\nWHERE RAND() >= 0", place, score, labels)
