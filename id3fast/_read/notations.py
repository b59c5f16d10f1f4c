"""The ways in which numbers, dates and durations are written."""

import datetime as dt
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse, repeat
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._encoding.schema import EPOCH, Kind
from .options import ReadOptions

Parse = Callable[[Sequence[str]], Array]  # raises ValueError unless it can read every text


# These mean missing. Among categories, some of their other cases are words of their own.
_WORDS = ("NA", "N/A", "NaN", "NaT", "Null", "?", "#N/A", "<NA>", "\\N")
MISSING_WORDS = frozenset(form for word in _WORDS for form in (word, word.lower(), word.upper()))
MISSING_CATEGORIES = MISSING_WORDS - {"NAT", "nat", "NAN", "\\n"}
# Years that two digits give by POSIX's rule, but that Excel puts a century earlier
DOUBTFUL_YEARS = np.datetime64("2030"), np.datetime64("2069")
CODE = re.compile(r"0\d+|\d{20,}")  # leading zeros, or more digits than a number keeps
# For a model that has times of day as times on 1 January 1900, as `strptime` gives them
DATED_CLOCK = "1900"

_REMEMBERED, _GIVEN, _STRICT, _GUESSED = range(-1, 3)  # the ranks of notations


@dataclass(frozen=True)
class Spelling:
    """What the options, the first rows and any model say of a column's cells."""

    missing: frozenset[str] = frozenset([""])
    decimal: str | None = None
    date_format: tuple[str, ...] | None = None
    first_year: int | None = None
    points_may_group: bool = False  # whether 1.234 may be above a thousand
    remembered: str | None = None  # the name of the notation that training had
    sign: str | None = None  # that training's numbers had, or "" if none

    def told(self, options: ReadOptions) -> "Spelling":
        return replace(
            self,
            decimal=options.decimal or self.decimal,
            date_format=tuple(options.date_format) if options.date_format else None,
            first_year=options.first_year,
        )


class Notation(NamedTuple):
    parse: Parse
    name: str | None = None  # a decimal mark or a format, as options and models give it
    remark: str = ""  # for the report of how a column was read
    rank: int = _GUESSED  # The lowest that fits wins. Equals must agree.
    strict: bool = False  # whether it is how programs write: 1234.5, or 2024-01-31
    extends_strict: bool = False  # whether it reads all that the strict one does, and alike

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


@lru_cache(256)  # A wide file asks once for each column.
def quantity_kind(kind: Kind, spelling: Spelling) -> QuantityKind:
    if kind == "number":
        quantity = _numbers(spelling)
    elif kind == "duration":
        quantity = _durations(spelling)
    else:
        quantity = _dates(kind == "utc_datetime", spelling)
    return quantity._replace(notations=sorted(quantity.notations, key=attrgetter("rank")))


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

POINT_CURRENCIES = "$£¥₹₩"  # whose amounts are written with decimal points
SIGN = re.compile(f"[{POINT_CURRENCIES}€₽₺₪%]")
# -$5, $-5, ($3.00), $(3.00), (3.00), 29,85 € and 12%. Parentheses mean minus, as in accounts.
_SIGNED = re.compile(
    rf"(?=.*(?:{SIGN.pattern}|[.,].*\)))([-+\u2212]?)(\(?)(?:{SIGN.pattern}\s?)?(\(?)"
    rf"({_NUMBER.pattern})(?:\s?{SIGN.pattern})?(\)?)"
)


def resembles_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def _bare(text: str) -> str:
    """A number without its sign of a currency or percent. Other text stays."""
    if found := _SIGNED.fullmatch(text):
        minus, outer, inner, number, closed = found.groups()
        if len(outer + inner) == len(closed):
            return minus + "-" * len(closed) + number
    return text


def _signed(parse: Parse) -> Parse:
    def parse_bare(texts: Sequence[str]) -> Array:
        whole = "".join(texts)
        return parse(list(map(_bare, texts)) if "(" in whole or SIGN.search(whole) else texts)

    return parse_bare


def has_comma_numbers(texts: Iterable[str]) -> bool:
    return any(map(_COMMA_NUMBER.fullmatch, texts))


def _parse_plain(texts: Sequence[str]) -> Array:
    if "_" in "".join(texts):  # Python would read the code 1_2 as twelve.
        raise ValueError
    try:
        integers = np.fromiter(map(int, texts), np.int64, len(texts))
    except (ValueError, OverflowError):
        return np.fromiter(map(float, texts), np.float64, len(texts))
    return narrowest(integers)


def narrowest(integers: Array) -> Array:
    narrow = integers.astype(np.int16)
    return narrow if np.array_equal(narrow, integers) else integers


def _marked(decimal: str, grouping: str) -> Parse:
    pattern = re.compile(_number_pattern(decimal, grouping))
    plain = str.maketrans(decimal + "\u2212", ".-", grouping)

    def parse(texts: Sequence[str]) -> Array:
        # What Python reads with no mark at all, such as "inf", fits either notation.
        for odd in filterfalse(pattern.fullmatch, texts):
            if not set(odd).isdisjoint(decimal + grouping):
                raise ValueError
        return _parse_plain(list(map(str.translate, texts, repeat(plain))))

    return parse


_PLAIN = Notation(_signed(_parse_plain), ".", rank=_STRICT, strict=True)
_POINT = Notation(_signed(_marked(".", "," + _SPACES)), ".", extends_strict=True)
_COMMA = Notation(_signed(_marked(",", "." + _SPACES)), ",", "decimal commas")


def _numbers(spelling: Spelling) -> QuantityKind:
    notations = [_POINT, _COMMA] if spelling.points_may_group else [_PLAIN, _POINT, _COMMA]
    if spelling.decimal is not None:
        notations = [_COMMA] if spelling.decimal == "," else [_PLAIN, _POINT]
    elif spelling.remembered in (".", ","):
        notations = [
            one._replace(rank=_REMEMBERED) if one.name == spelling.remembered else one
            for one in (_PLAIN, _POINT, _COMMA)
        ]
    return QuantityKind(
        "number",
        "a number",
        lambda text: resembles_number(text) or resembles_number(_bare(text)),
        notations,
        "decimal",
    )


# Dates

_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_ISO_LOCAL = re.compile(f"{_ISO_DAY}(?:{_ISO_TIME})?")
_ISO_ZONED = re.compile(rf"{_ISO_DAY}{_ISO_TIME} ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)")
_MONTH = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _MONTH_NUMBER, _YEAR = r"(?:[0-2]?\d|3[01])", "(?:0[1-9]|1[0-2])", r"(?:19|20)\d\d"
# What looks like a date, whether or not any format below reads it
_DATE_SHAPES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?", r"\d\d?[-/.]\d\d?[-/.]\d{4}", r"\d\d?/\d\d?/\d\d",
    r"[0-3]\d[-.][0-3]\d[-.]\d\d", r"\d{4}年\d\d?月(?:\d\d?日)?",
    f"{_YEAR}[-/]{_MONTH_NUMBER}", f"{_MONTH_NUMBER}[-/]{_YEAR}",
    f"{_YEAR}[- ]{_MONTH}(?:[- ]{_DAY})?",
    rf"(?:{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?)?{_MONTH}[-/, ]{{0,2}}\d\d(?:\d\d)?",
    rf"{_MONTH} {_DAY}(?:st|nd|rd|th)?,? (?:[\d:]+ (?:[A-Z]+ )?)?\d{{4}}",
)  # fmt: skip
_ANY_DATE = re.compile(
    rf"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{'|'.join(_DATE_SHAPES)})"
    r"(?:,?[T :]\d\d?:\d\d[\d:.]*(?: ?(?i:[ap]m))?(?: ?[A-Z]{1,5}| ?[-+][\d:]{2,5})?)?"
)
_DAY_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y",
    "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d%b%Y", "%d%b%y", "%b %d, %Y",
    "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%A, %B %d, %Y", "%A, %d %B %Y", "%a, %d %b %Y",
    "%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%Y年%m月",
)  # fmt: skip
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p")
_TIME_FORMATS = ("", *(f" {clock}" for clock in _CLOCKS), ":%H:%M:%S")  # The last is SAS's.


def _parse_iso(texts: Sequence[str]) -> Array:
    _check_all(_ISO_LOCAL, texts)
    return np.array(texts, "M8[us]" if ":" in "".join(texts) else "M8[D]")


def _parse_iso_zoned(texts: Sequence[str]) -> Array:
    _check_all(_ISO_ZONED, texts)
    texts = [text.replace("UTC", "Z").replace("GMT", "Z") for text in texts]
    return _in_utc(list(map(dt.datetime.fromisoformat, texts)))


def _in_utc(moments: list[dt.datetime]) -> Array:
    elapsed: Array = np.array(moments, object) - np.array(EPOCH.replace(tzinfo=dt.UTC), object)
    return elapsed.astype("m8[us]").view("M8[us]")


def _strptime(formats: Sequence[str], first_year: int | None) -> Callable[[str], dt.datetime]:
    """Cells may differ in which of the formats they use."""
    turns = deque(formats)  # The last one that worked comes first.

    def parse(text: str) -> dt.datetime:
        for _ in formats:
            try:
                moment = dt.datetime.strptime(text, turns[0])
            except (ValueError, re.error):
                turns.rotate(-1)
                continue
            if first_year is None or "%y" not in turns[0]:
                return moment
            return moment.replace(year=first_year + (moment.year - first_year) % 100)
        raise ValueError

    return parse


def _formatted(form: str, rank: int, first_year: int | None) -> Notation:
    """One of the usual formats of a day also takes a time after it."""
    formats = [form + time for time in _TIME_FORMATS] if form in _DAY_FORMATS else [form]
    parse_one, is_iso = _strptime(formats, first_year), form == _DAY_FORMATS[0]

    def parse_any(text: str) -> object:
        return _parse_iso([text])[0] if is_iso and _ISO_LOCAL.fullmatch(text) else parse_one(text)

    def parse(texts: Sequence[str]) -> Array:
        if "%z" in form:
            return _in_utc(list(map(parse_one, texts)))
        times = np.array(list(map(parse_any, texts)), "M8[us]")
        days = times.astype("M8[D]")
        return days if np.array_equal(days, times) else times

    return Notation(parse, form, form, rank, extends_strict=is_iso)


def _formats(spelling: Spelling, wanted: Callable[[str], bool]) -> dict[str, int]:
    """The ranks of the formats that were given, or else of the one that training had."""
    if given := list(filter(wanted, spelling.date_format or ())):
        return dict.fromkeys(given, _GIVEN)
    known = spelling.remembered or ""
    return {known: _REMEMBERED} if "%" in known and wanted(known) else {}


def _or_read_by(pattern: re.Pattern[str], notations: list[Notation]) -> Callable[[str], object]:
    if not notations:
        return pattern.fullmatch
    return lambda text: pattern.fullmatch(text) or any(one.reads(text) for one in notations)


def _dates(zoned: bool, spelling: Spelling) -> QuantityKind:
    ranks = _formats(spelling, lambda form: zoned == ("%z" in form) and not is_clock(form))
    if spelling.remembered == DATED_CLOCK and not zoned:
        ranks = ranks or _formats(spelling, is_clock)
    known = [_formatted(form, rank, spelling.first_year) for form, rank in ranks.items()]
    iso = Notation(_parse_iso_zoned if zoned else _parse_iso, rank=_STRICT, strict=True)
    notations = [*known, iso]
    if not zoned and _GIVEN not in ranks.values():
        others = filterfalse(ranks.__contains__, _DAY_FORMATS)
        notations += [_formatted(form, _GUESSED, spelling.first_year) for form in others]
    resembles = _or_read_by(_ISO_ZONED if zoned else _ANY_DATE, known)
    kind: Kind = "utc_datetime" if zoned else "datetime"
    noun = "a date and time with a zone" if zoned else "a date"
    return QuantityKind(kind, noun, resembles, notations, "date_format")


# Durations as pandas writes them, and times of day as durations since midnight

_ANY_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?: ?(?i:[ap]m))?"
_DURATION = re.compile(r"(-?\d{1,8}) days?(?:,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?))?")


def _parse_durations(texts: Sequence[str]) -> Array:
    _check_all(_DURATION, texts)
    parts = [found.groups("0") for found in map(_DURATION.fullmatch, texts) if found]
    days, hours, minutes, seconds = np.array(parts, float).reshape(-1, 4).T
    whole_minutes = ((days * 24 + hours) * 60 + minutes).astype(np.int64)
    microseconds: Array = whole_minutes * 60_000_000 + np.rint(seconds * 1e6).astype(np.int64)
    return microseconds.view("m8[us]")


def is_clock(form: str) -> bool:
    return bool(form) and set(re.findall("%(.)", form)) <= set("HIMSfp")


def _clock(form: str, rank: int) -> Notation:
    """One of the usual formats takes the others too."""
    parse_one = _strptime([form, *_CLOCKS] if form in _CLOCKS else [form], None)

    def parse(texts: Sequence[str]) -> Array:
        since: Array = np.array(list(map(parse_one, texts)), "M8[us]") - np.datetime64("1900")
        return since

    return Notation(parse, form, f"since midnight, {form}", rank)


def _durations(spelling: Spelling) -> QuantityKind:
    clocks = [_clock(form, rank) for form, rank in _formats(spelling, is_clock).items()]
    resembles = _or_read_by(re.compile(f"{_DURATION.pattern}|{_ANY_CLOCK}"), clocks)
    notations = [
        *(clocks or [_clock(_CLOCKS[0], _GUESSED)]),
        Notation(_parse_durations, rank=_STRICT),
    ]
    return QuantityKind(
        "duration", "a duration or a time of day", resembles, notations, "date_format"
    )
