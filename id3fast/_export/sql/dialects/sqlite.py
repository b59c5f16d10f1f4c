"""SQLite, which has no NaN, and keeps times as text."""

import datetime as dt

from ...._encoding.schema import Kind
from ..literals import double_for_sqlite
from .base import Dialect, digits_of_bound, no_durations, without_zone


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
