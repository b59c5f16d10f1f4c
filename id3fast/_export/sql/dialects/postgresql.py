"""PostgreSQL, which reads every decimal as a NUMERIC, and whose text has no NULs."""

import datetime as dt

from ...._base.words import number_text, printable
from ..literals import single_quoted
from .base import Dialect, Unwritable

_NAME_BYTES = 63


class PostgreSql(Dialect):
    ignored_in_names = f"after {_NAME_BYTES} bytes"

    def name_key(self, name: str) -> object:
        return name.encode(errors="surrogatepass")[:_NAME_BYTES].decode(errors="ignore")

    def nan(self, name: str) -> list[str]:
        return [f"{name} = 'NaN'::float8"]

    def decimal_cell(self, name: str) -> str:
        return f"{name}::text::float8"

    def text(self, text: str) -> str:
        if "\0" in text:
            raise Unwritable(f"{text!r} has a NUL, which PostgreSQL's text can't hold")
        if "\\" not in text and printable(text) == text:
            return single_quoted(text)
        # Only in this form does a backslash mean the same under every setting.
        escaped = (
            char if printable(char) == char else f"\\U{ord(char):08X}"
            for char in text.replace("\\", "\\\\")
        )
        return "E" + single_quoted("".join(escaped))

    def double(self, number: float) -> str:
        return f"{number_text(number)}::float8"

    def duration(self, span: dt.timedelta) -> str:
        # Before version 15 each field is 32 bits. Every sign is given, or one may apply to all.
        return f"INTERVAL '{span.days:+} days +{span.seconds}.{span.microseconds:06} seconds'"
