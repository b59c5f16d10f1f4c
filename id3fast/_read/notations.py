"""The ways in which numbers, dates and durations are written."""

import datetime as dt
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._encoding.schema import EPOCH, Kind

Parse = Callable[[Sequence[str]], Array]  # raises ValueError unless it can read every text


@dataclass(frozen=True)
class Spelling:
    """What the options and the first rows say of a file's cells."""

    missing: frozenset[str] = frozenset([""])
    decimal: str | None = None
    date_format: str | None = None
    points_may_group: bool = False  # whether 1.234 may be above a thousand


class Notation(NamedTuple):
    parse: Parse
    remark: str = ""  # for the report of how a column was read
    decisive: bool = False  # whether what it can read has no other reading

    def reads(self, text: str) -> bool:
        try:
            self.parse([text])
        except ValueError:
            return False
        return True


class QuantityKind(NamedTuple):
    """The notations of one kind of column."""

    kind: Kind
    noun: str
    resembles: Callable[[str], object]
    notations: Sequence[Notation]
    option: str = ""  # chooses among the notations


def quantity_kind(kind: Kind, spelling: Spelling) -> QuantityKind:
    if kind == "number":
        return _numbers(spelling)
    if kind == "duration":
        return QuantityKind(kind, "a duration", _DURATION.fullmatch, [Notation(_parse_durations)])
    return _dates(kind == "utc_datetime", spelling.date_format)


def _check_all(pattern: re.Pattern[str], texts: Sequence[str]) -> None:
    if not all(map(pattern.fullmatch, texts)):
        raise ValueError


# Numbers


def _number_pattern(decimal: str, grouping: str) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+|\d+)"
    return rf"[-+\u2212]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_SPACES = " \xa0\u202f'\u2019"  # and Swiss apostrophes
_NUMBER = re.compile(f"{_number_pattern('.', ',' + _SPACES)}|{_number_pattern(',', '.' + _SPACES)}")
_COMMA_NUMBER = re.compile(r"-?[\d.]+,\d+")
NUMBER_WITH_UNIT = re.compile(rf"([^\w\s-]?) ?(?:{_NUMBER.pattern})\s?(\D{{0,12}})")


def resembles_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def has_comma_numbers(texts: Iterable[str]) -> bool:
    return any(map(_COMMA_NUMBER.fullmatch, texts))


def _parse_plain(texts: Sequence[str]) -> Array:
    if "_" in "".join(texts):  # Python would read the code 1_2 as twelve.
        raise ValueError
    try:
        integers = np.fromiter(map(int, texts), np.int64, len(texts))
    except (ValueError, OverflowError):
        return np.fromiter(map(float, texts), np.float64, len(texts))
    narrow = integers.astype(np.int16)
    return narrow if np.array_equal(narrow, integers) else integers


def _marked(decimal: str, grouping: str) -> Parse:
    pattern = re.compile(rf"{_number_pattern(decimal, grouping)}|[-+]?(?i:inf(?:inity)?)")
    plain = str.maketrans(decimal + "\u2212", ".-", grouping)

    def parse(texts: Sequence[str]) -> Array:
        _check_all(pattern, texts)
        return _parse_plain(list(map(str.translate, texts, repeat(plain))))

    return parse


_PLAIN = Notation(_parse_plain, decisive=True)
_POINT = Notation(_marked(".", "," + _SPACES))
_COMMA = Notation(_marked(",", "." + _SPACES), "decimal commas")


def _numbers(spelling: Spelling) -> QuantityKind:
    if spelling.decimal is not None:
        notations = [_COMMA] if spelling.decimal == "," else [_PLAIN, _POINT]
    else:
        notations = [_POINT, _COMMA] if spelling.points_may_group else [_PLAIN, _POINT, _COMMA]
    return QuantityKind(
        "number", "a number", resembles_number, notations, "--decimal . or --decimal ,"
    )


# Dates

_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_ISO_LOCAL = re.compile(f"{_ISO_DAY}(?:{_ISO_TIME})?")
_ISO_ZONED = re.compile(rf"{_ISO_DAY}{_ISO_TIME} ?(?:Z|[-+]\d\d(?::?\d\d)?)")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ANY_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?, \d{{4}}|\d{{4}}年\d\d?月\d\d?日)"
    r"(?:[T ]\d\d?:\d\d[\d:.]*(?: [AP]M)?)?"
)
_DAY_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y",
    "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y",
    "%d-%b-%y", "%b %d, %Y", "%B %d, %Y",
)  # fmt: skip
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def _parse_iso(texts: Sequence[str]) -> Array:
    _check_all(_ISO_LOCAL, texts)
    return np.array(texts, "M8[us]" if ":" in "".join(texts) else "M8[D]")


def _parse_iso_zoned(texts: Sequence[str]) -> Array:
    _check_all(_ISO_ZONED, texts)
    return _in_utc(list(map(dt.datetime.fromisoformat, texts)))


def _in_utc(moments: list[dt.datetime]) -> Array:
    elapsed: Array = np.array(moments, object) - np.array(EPOCH.replace(tzinfo=dt.UTC), object)
    return elapsed.astype("m8[us]").view("M8[us]")


def _formatted(*formats: str) -> Notation:
    """Cells may differ in which of the formats they use."""
    turns = deque(formats)  # The last one that worked comes first.

    def parse_one(text: str) -> dt.datetime:
        for _ in formats:
            try:
                return dt.datetime.strptime(text, turns[0])
            except (ValueError, re.error):
                turns.rotate(-1)
        raise ValueError

    def parse(texts: Sequence[str]) -> Array:
        moments = list(map(parse_one, texts))
        if "%z" in formats[0]:
            return _in_utc(moments)
        times = np.array(moments, "M8[us]")
        days = times.astype("M8[D]")
        return days if np.array_equal(days, times) else times

    return Notation(parse, formats[0])


def _dates(zoned: bool, date_format: str | None) -> QuantityKind:
    pattern = _ISO_ZONED if zoned else _ANY_DATE
    notations = [Notation(_parse_iso_zoned if zoned else _parse_iso, decisive=True)]
    resembles: Callable[[str], object] = pattern.fullmatch
    if date_format is not None and zoned == ("%z" in date_format):
        given = _formatted(date_format)
        notations.insert(0, given._replace(decisive=True))
        resembles = lambda text: pattern.fullmatch(text) or given.reads(text)  # noqa: E731
    elif not zoned:
        notations += [_formatted(*(day + time for time in _TIME_FORMATS)) for day in _DAY_FORMATS]
    kind: Kind = "utc_datetime" if zoned else "datetime"
    noun = "a date and time with a zone" if zoned else "a date"
    return QuantityKind(kind, noun, resembles, notations, "--date-format")


# Durations, as pandas writes them

_DURATION = re.compile(r"(-?\d{1,8}) days?(?:,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?))?")


def _parse_durations(texts: Sequence[str]) -> Array:
    _check_all(_DURATION, texts)
    parts = [found.groups("0") for found in map(_DURATION.fullmatch, texts) if found]
    days, hours, minutes, seconds = np.array(parts, float).reshape(-1, 4).T
    whole_minutes = ((days * 24 + hours) * 60 + minutes).astype(np.int64)
    microseconds: Array = whole_minutes * 60_000_000 + np.rint(seconds * 1e6).astype(np.int64)
    return microseconds.view("m8[us]")
