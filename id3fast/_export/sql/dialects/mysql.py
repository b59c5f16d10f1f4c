"""MySQL and MariaDB, under any collation, character set and `sql_mode`."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...._base.errors import Subject
from ...._base.words import printable
from ...._encoding.decimals import last_float32s
from ..literals import has_zone, single_quoted
from .base import Cell, Dialect, Unwritable, no_durations, parts_a_single, without_zone

_UTF8 = "_utf8mb4"  # before a literal: its bytes are UTF-8, whatever the connection says
_FLOAT_DIGITS = 6  # that the server prints of a FLOAT


class MySql(Dialect):
    quote = "`"
    double_type = "DOUBLE"
    text_type = "CHAR"
    most_repeated_characters = 10_000_000  # MariaDB takes a query of 16 MB.

    def name_key(self, name: str) -> object:
        return name.lower()

    def check(self, cell: Cell, column: str) -> tuple[str, str] | None:
        if cell.kind != "utc_datetime":
            return None
        # A TIMESTAMP reads in the connection's zone and a DATETIME doesn't, and no expression can
        # tell which it has. Nor can one raise an error, but an overflow's message quotes its cause.
        shifted = f"{cell.name} <> CONVERT_TZ({cell.name}, @@time_zone, '+00:00')"
        message = self.text("Times with a zone need the time_zone of the connection set to +00:00")
        return f"EXP(LENGTH({message}) * 99 * ({shifted})) < 0", "NULL"

    def decimal_bound(self, cell: Cell, operator: str, threshold: float) -> str:
        printed, bound = self.decimal_cell(cell.value), self.exact_double(threshold)
        if float(f"{threshold:.{_FLOAT_DIGITS}g}") == threshold:
            return f"{printed} {operator} {bound}"
        last = last_float32s(np.array([threshold])).item()
        if not (parts_a_single(threshold) and math.isfinite(last)):
            return self.double_bound(cell, operator, threshold)
        # Only a FLOAT changes by being printed.
        return f"{cell.value} {operator} IF({printed} = {cell.value}, {bound}, {self.double(last)})"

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

    def best_label(self, scores: Sequence[str], labels: Sequence[str], prefix: str) -> None:
        # Only JSON_TABLE could do it, and MariaDB leaves a generated column that has one NULL.
        return None
