"""What `to_sql` writes when no dialect is named: text that SQLite and DuckDB both read exactly.

Programs compare and store this text, so it doesn't change.
"""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from ...._base.errors import Subject
from ..literals import double_for_sqlite, single_quoted
from .base import Dialect, Unwritable
from .duckdb import DuckDb


class Unnamed(Dialect):
    integer_bits = 127  # DuckDB's
    hex_for_nuls = True

    time_cell = DuckDb.time_cell
    time_bound = DuckDb.time_bound

    def check_times(self, values: Sequence[Any], subject: Subject) -> None:
        pass

    def missing(self, name: str, *, may_be_nan: bool) -> list[str]:
        if not may_be_nan:
            return [f"{name} IS NULL"]
        # Where NaN is stored it is above every number, even when negated.
        return [f"({name} IS NULL OR {name} > 0 AND -1e0 * {name} > 0)"]

    def known(self, missing: str) -> str:
        return f"NOT {missing}"

    def number_bound(self, name: str, operator: str, threshold: float) -> str:
        return self.double_bound(name, operator, threshold)

    def boolean(self, value: bool) -> str:
        # SQLite would take a bare TRUE for a column of that name.
        return f"CAST({int(value)} AS BOOLEAN)"

    def text(self, text: str) -> str:
        if "\0" in text:
            raise Unwritable(f"{text!r} has a NUL")
        return single_quoted(text)

    def exact_double(self, number: float) -> str:
        return double_for_sqlite(number)

    def moment(self, value: dt.date | dt.time) -> str:
        return f"'{value}'"  # Untyped, since SQLite keeps times as text.
