"""Reads a text column as numbers, dates or durations, in one notation throughout.

Every notation that fits all the cells so far stays in the running, so the one that is left at
the end doesn't depend on where the chunks ended.
"""

import contextlib
from collections.abc import Sequence
from itertools import compress, takewhile

import numpy as np

from .._base.backend import HAVE_NATIVE, native
from .._base.errors import InputError
from .._base.phrases import Phrase, as_phrase, keyword
from .._base.types import Array
from .._encoding.columns import Indexed, Plain
from .chunks import Chunk, Place, first_line_of
from .notations import (
    CODE,
    DOUBTFUL_YEARS,
    MISSING_WORDS,
    POINT_CURRENCIES,
    SIGN,
    Notation,
    QuantityKind,
    Spelling,
    narrowest,
)
from .options import setting

_MOST_MARKERS = 3  # More different texts than this among numbers aren't all ways to say missing.
_CELLS_TRIED = 64  # to rule a notation out quickly

Readings = dict[Notation, Plain]  # Notations that agree share one column.


class Quantities:
    def __init__(
        self,
        quantity: QuantityKind,
        spelling: Spelling,
        place: Place,
        other_way: str | Phrase = "",
        *,
        may_be_missing: bool = True,
    ) -> None:
        """`other_way` ends the advice about a cell that can't be read."""
        self.quantity, self._spelling = quantity, spelling
        self._place, self._other_way, self._may_be_missing = place, other_way, may_be_missing
        self.notations = list(quantity.notations)  # those that fit all cells so far
        self.missing_words: set[str] = set()
        self.code: tuple[str, int] | None = None  # the first cell like 007, and its line
        self._missing = MISSING_WORDS | spelling.missing
        self._missing_numbers: list[float] = []  # as with a marker of -999
        for text in spelling.missing:
            with contextlib.suppress(ValueError):
                self._missing_numbers.append(float(text))
        # The first cell on which two notations differ: its line, text and two meanings
        self._disputes: dict[tuple[Notation, Notation], tuple[int, str, str]] = {}
        self._first_text: str | None = None
        self._doubtful_years: dict[Notation, tuple[str, int]] = {}  # the first cell and its line
        self.sign = spelling.sign or ""  # of a currency or percent

    def read_chunk(self, chunk: Chunk, column: int) -> Readings:
        return self.read_decimals(chunk, column) or self.read(chunk.texts(column), chunk.lines)

    def read(self, column: Indexed, lines: range | Array) -> Readings:
        """The cells in each notation that still fits."""
        texts, index, missing = column.values, column.index, None
        if not self._missing.isdisjoint(texts):
            self._note_missing(texts)
            present = ~np.fromiter(map(self._missing.__contains__, texts), bool, len(texts))
            texts, missing = list(compress(texts, present.tolist())), ~present[index]
            index = (np.cumsum(present) - 1)[index[~missing]]
        self._first_text = self._first_text or next(iter(texts), None)
        parsed = self._parse(texts)
        if not parsed:
            text, complaint, option = self._unreadable(texts)
            raise self._place.error(text, first_line_of(text, column, lines), complaint, option)
        self.notations = list(parsed)
        self._note_disputes(parsed, texts, column, lines)
        if self.quantity.kind == "number":
            self._check_signs(texts, column, lines)
            if self.code is None and (code := next(filter(CODE.fullmatch, texts), None)):
                self.code = code, first_line_of(code, column, lines)
        elif self._spelling.first_year is None:
            for notation in (one for one in parsed if "%y" in (one.name or "")):
                first, stop = DOUBTFUL_YEARS
                for at in np.flatnonzero((parsed[notation] >= first) & (parsed[notation] < stop))[
                    :1
                ]:
                    found = texts[at], first_line_of(texts[at], column, lines)
                    self._doubtful_years.setdefault(notation, found)
        utc = self.quantity.kind == "utc_datetime"
        distinct = {id(values): values for values in parsed.values()}
        columns = {key: Plain(values.take(index), missing, utc) for key, values in distinct.items()}
        return {notation: columns[id(values)] for notation, values in parsed.items()}

    def choose(self, *, points_may_group: bool = False) -> Notation:
        """The notation of the cells so far, unless they can be read in two ways."""
        notations, may_group = self.notations, points_may_group or self.sign not in ("", "%")
        if self.sign and self.sign in POINT_CURRENCIES and notations[0].name == ".":
            notations = notations[:1]
        elif may_group and notations[0].rank > 0 and self._spelling.decimal is None:
            notations = [one for one in notations if not one.strict] or notations
        best, *rivals = [one for one in notations if one.rank == notations[0].rank]
        for rival in rivals:
            self.check_alike(best, rival)
        if best in self._doubtful_years:
            complaint = "may be in either century. Name the earliest year that two digits mean, "
            advice = "such as " + keyword("first_year", 1930) + self._other_way
            raise self._place.error(*self._doubtful_years[best], complaint + advice, "first_year")
        return best

    def check_alike(self, one: Notation, other: Notation) -> None:
        if (dispute := self._disputes.get((one, other))) is not None:
            line, text, meanings = dispute
            option = self.quantity.option
            choices = setting(option, one.name or "") + " or " + setting(option, other.name or "")
            complaint = f"may be {meanings}. Choose with " + choices + self._other_way
            if one.rank == other.rank == 0:  # Both were given.
                complaint = (
                    as_phrase(f"may be {meanings}. Write it as year-month-day") + self._other_way
                )
            raise self._place.error(text, line, complaint, option)

    def shown_name(self, notation: Notation) -> str | None:
        """The notation's name, unless the cells would read the same in the other one."""
        rivals = [one for one in self.notations if one.name != notation.name]
        if self.quantity.kind == "number" and rivals:
            return notation.name if (notation, rivals[0]) in self._disputes else None
        return notation.name if self._first_text or self.quantity.kind == "number" else None

    def _check_signs(self, texts: Sequence[str], column: Indexed, lines: range | Array) -> None:
        for sign in dict.fromkeys(SIGN.findall("".join(texts))):
            # Beside training's 0.12, a cell of 12% could be either number.
            if (self.sign or sign) != sign or (sign == "%" and self._spelling.sign == ""):
                text = next(text for text in texts if sign in text)
                others = f"the sign {self.sign}" if self.sign else "no sign"
                complaint = f"has the sign {sign}, where the column has had {others}. Convert it"
                line = first_line_of(text, column, lines)
                raise self._place.error(text, line, as_phrase(complaint) + self._other_way, None)
            self.sign = sign

    def _note_missing(self, texts: Sequence[str]) -> None:
        self.missing_words |= (MISSING_WORDS - self._spelling.missing).intersection(texts)

    def read_decimals(self, chunk: Chunk, column: int) -> Readings | None:
        """A short cut, where the cells are plain numbers that all the notations read alike."""
        cells = chunk.bytes_of(column)
        if cells is None or self.quantity.kind != "number" or not HAVE_NATIVE:
            return None
        numbers, integral = native.parse_decimals(cells[:, None].view(np.uint8))
        notations = self.notations
        if not integral and any(one.name != "." for one in notations):
            # A point that can't group thousands rules out decimal commas.
            points = cells[np.flatnonzero(numbers > np.floor(numbers))[:_CELLS_TRIED]].tolist()
            texts = [cell.decode().strip() for cell in points]
            notations = [one for one in notations if one.name == "." or all(map(one.reads, texts))]
            if {one.name for one in notations} != {"."}:
                return None
        others = np.isnan(numbers)
        for marker in self._missing_numbers:
            others |= numbers == marker
        missing = None
        if others.any():
            words = chunk.take(others).texts(column).values
            if not self._missing.issuperset(words):
                return None
            self._note_missing(words)
            numbers, missing = numbers[~others], others
        self.notations = notations
        found = Plain(narrowest(numbers.astype(np.int64)) if integral else numbers, missing)
        return dict.fromkeys(notations, found)

    def _parse(self, texts: Sequence[str]) -> dict[Notation, Array]:
        parsed: dict[Notation, Array] = {}
        strict = None  # the reading in a notation that a later one extends
        for notation in self.notations:
            with contextlib.suppress(ValueError):
                extends = notation.extends_strict and strict is not None
                parsed[notation] = strict if extends else notation.parse(texts)  # type: ignore[assignment]
                strict = parsed[notation] if notation.strict else strict
        return parsed

    def _note_disputes(
        self,
        parsed: dict[Notation, Array],
        texts: Sequence[str],
        column: Indexed,
        lines: range | Array,
    ) -> None:
        for one, ours in parsed.items():
            for other, theirs in parsed.items():
                if ours is theirs or (one, other) in self._disputes:
                    continue
                for at in np.flatnonzero((ours != theirs) & (ours == ours))[:1]:
                    meanings = f"{_shown(ours[at])} or {_shown(theirs[at])}"
                    line = first_line_of(texts[at], column, lines)
                    self._disputes[one, other] = line, texts[at], meanings

    def _unreadable(self, texts: Sequence[str]) -> tuple[str, Phrase, str | None]:
        """The culprit, the complaint, and an option that would help."""
        quantity = self.quantity
        strays = [text for text in texts if not quantity.resembles(text)]
        strays = [text for text in strays if not quantity.notations[0].reads(text)]
        if strays:
            text, fault = strays[0], f"is not {quantity.noun}"
        else:  # The culprit is where the notation that gets furthest stops.
            text = texts[max(len(list(takewhile(one.reads, texts))) for one in self.notations)]
            fault = f"can't be read as {quantity.noun} in the way of the other cells"
        if not self._may_be_missing:
            return text, as_phrase(f"{fault}. Correct it"), None
        advice, option = ", or list it in " + keyword("missing"), "missing"
        if quantity.option == "date_format" and not any(
            one.reads(self._first_text or text) for one in quantity.notations
        ):
            advice, option = ", or give its format in " + keyword("date_format"), "date_format"
        elif len(strays) > _MOST_MARKERS and self._other_way:
            return text, as_phrase(f"{fault}. Correct such cells") + self._other_way, None
        return text, f"{fault}. Correct it" + advice + self._other_way, option


def read_one(text: str, quantity: QuantityKind, spelling: Spelling) -> object:
    """One cell by itself. Raises ValueError if it has no reading, or two."""
    quantities = Quantities(quantity, spelling, Place("", ""))
    with contextlib.suppress(InputError):
        readings = quantities.read(Indexed([text], np.zeros(1, int)), range(1))
        return readings[quantities.choose()].cells.item()
    raise ValueError(text)


def _shown(value: np.generic) -> str:
    return str(value.item()).removesuffix(".0")
