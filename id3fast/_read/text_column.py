"""Gathers one column of a text file for training, and keeps codes or numbers, not the text."""

from itertools import count, filterfalse
from typing import NamedTuple

import numpy as np

from .._base.phrases import Phrase, as_phrase, keyword
from .._base.types import Array, code_dtype
from .._base.words import quoted
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.sources import Source
from .categories import tidied, typed
from .cell_kinds import KindChoice, choose_kind
from .chunks import Chunk, Place, joined
from .notations import MISSING_CATEGORIES, Spelling, quantity_kind
from .quantities import Quantities, Readings

# Up to this many distinct texts, the kind stays open: a later cell may yet show that 2, 3 and 4
# were categories. Standard input can't be read twice, so past it the kind is final.
_MOST_UNDECIDED_TEXTS = 4096
# Each step costs some microseconds a column, so a wide file's short chunks are taken together.
_FEWEST_ROWS_AT_ONCE = 2 * _MOST_UNDECIDED_TEXTS


class ColumnPlan(NamedTuple):
    """What the options and the file say of a column before its cells are read."""

    choice: KindChoice | None = None  # None leaves the kind to the cells
    as_typed: bool = False  # whether its categories are vouched for, and stay as they are
    other_way: str | Phrase = ""  # ends the advice about a cell that can't be read
    fewest_rows: int = 0  # that the kind is judged by
    may_be_missing: bool = True  # whether to suggest calling a bad cell missing


class Gathered(NamedTuple):
    column: Column
    remarks: list[str | Phrase]  # on how it was read
    notation: str | None = None
    sign: str = ""
    missing_words: frozenset[str] = frozenset()  # such as NA, that it had and read as missing


class TextColumn:
    def __init__(self, place: Place, spelling: Spelling, plan: ColumnPlan) -> None:
        self._place, self._spelling, self._plan = place, spelling, plan
        self._choice: KindChoice | None = None
        self._codes: dict[str, int] = {}
        self._coded: list[Array] = []
        self._lines: list[range | Array] = []  # of `_coded`, while the kind is open
        self._quantities: Quantities | None = None
        self._parsed: list[Readings] = []
        self._waiting: list[Array] = []  # cells as bytes, with their lines
        self._waiting_lines: list[range | Array] = []
        self._n_waiting = 0
        if plan.choice is not None:
            self._settle(plan.choice)

    def add(self, chunk: Chunk, column: int) -> None:
        if (cells := chunk.bytes_of(column)) is None:
            self._take_waiting()
            return self._take(chunk, column)
        self._waiting.append(cells)
        self._waiting_lines.append(chunk.lines)
        self._n_waiting += len(cells)
        if self._n_waiting >= _FEWEST_ROWS_AT_ONCE:
            self._take_waiting()

    def _take_waiting(self, *, are_last: bool = False) -> None:
        if not self._waiting:
            return
        cells, lines = Plain(np.concatenate(self._waiting)), joined_lines(self._waiting_lines)
        chunk = Chunk(Source(None, len(lines), 1, lambda _: cells), lines)
        self._waiting, self._waiting_lines, self._n_waiting = [], [], 0
        if self._choice is not None or self._coded or not self._take_as_numbers(chunk, are_last):
            self._take(chunk, 0)

    def _take_as_numbers(self, chunk: Chunk, is_all: bool) -> bool:
        """A short cut past `choose_kind`, if the first rows are plain numbers and settle it."""
        choice = KindChoice(quantity_kind("number", self._spelling))
        quantities = self._quantities_of(choice)
        if self._spelling.date_format or not (readings := quantities.read_decimals(chunk, 0)):
            return False
        numbers = next(iter(readings.values())).cells
        if len(numbers) == 0 or not (is_all or len(np.unique(numbers)) > _MOST_UNDECIDED_TEXTS):
            return False
        self._choice, self._quantities, self._parsed = choice, quantities, [readings]
        return True

    def _take(self, chunk: Chunk, column: int) -> None:
        if self._quantities is not None:
            self._parsed.append(self._quantities.read_chunk(chunk, column))
            return
        codes, cells = self._codes, chunk.texts(column)
        texts = cells.values
        new = list(filterfalse(codes.__contains__, dict.fromkeys(texts)))
        codes.update(zip(new, count(len(codes))))
        lookup = np.fromiter(map(codes.__getitem__, texts), code_dtype(len(codes)), len(texts))
        self._coded.append(lookup.take(cells.index))
        if self._choice is None:
            self._lines.append(chunk.lines)
            many = len(codes) > _MOST_UNDECIDED_TEXTS
            if many and sum(map(len, self._coded)) >= self._plan.fewest_rows:
                self._decide()

    def close(self) -> None:
        """After the last chunk."""
        self._take_waiting(are_last=True)
        self._decide()

    def _decide(self) -> None:
        """Settle the kind, by the same rows wherever the chunks ended."""
        if self._choice is not None:
            return
        texts, index = list(self._codes), np.concatenate(self._coded)
        judged, cells = texts, index
        if len(texts) > _MOST_UNDECIDED_TEXTS:
            firsts = np.sort(np.unique(index, return_index=True)[1])
            end = max(firsts[_MOST_UNDECIDED_TEXTS] + 1, self._plan.fewest_rows)
            used, cells = np.unique(index[:end], return_inverse=True)
            judged = [texts[at] for at in used]
        self._settle(choose_kind(self._place.column, judged, cells, self._spelling))
        if self._quantities is not None:
            lines = joined_lines(self._lines)
            self._parsed.append(self._quantities.read(Indexed(texts, index), lines))
            self._codes, self._coded = {}, []
        self._lines = []

    def has_decimal_commas(self) -> bool:
        found = self._quantities
        return found is not None and all(one.name == "," for one in found.notations)

    def categories(self) -> tuple[Indexed, list[str | Phrase]]:
        """The texts, with None for missing, and remarks on how they were tidied."""
        missing = self._spelling.missing
        values = [None if text in missing else text for text in self._codes]
        column = Indexed(values, np.concatenate(self._coded))
        return (column, []) if self._plan.as_typed else tidied(column, self._place)

    def finish(self, *, points_may_group: bool) -> Gathered:
        """After `close`. `points_may_group` says that another column has decimal commas."""
        assert self._choice is not None
        if (quantities := self._quantities) is None:
            column, remarks = self.categories()
            values = typed(column, as_typed=self._plan.as_typed)
            words = MISSING_CATEGORIES.intersection(self._codes)
            return Gathered(values, [self._choice.remark, *remarks], missing_words=words)
        notation = quantities.choose(points_may_group=points_may_group or self._looks_grouped())
        if quantities.code is not None and self._plan.choice is None:
            complaint = "looks like a code, among thousands of numbers. List the column in "
            options = keyword("numeric") + " or " + keyword("categorical")
            raise self._place.error(*quantities.code, complaint + options, "numeric")
        remarks = [notation.remark, quantities.sign and f"in {quantities.sign}"]
        if words := frozenset(quantities.missing_words):
            remarks.append(f"{', '.join(map(quoted, sorted(words)))} read as missing")
        numbers = joined([readings[notation] for readings in self._parsed])
        return Gathered(numbers, remarks, quantities.shown_name(notation), quantities.sign, words)

    def _looks_grouped(self) -> bool:
        """As 800, 950 and 1.200 do: few programs print 800 and 1.200 in one column."""
        assert self._quantities is not None
        first, last = self._quantities.notations[0], self._quantities.notations[-1]
        if (first.name, last.name) != (".", ",") or not first.strict:
            return False
        plain, grouped = (joined([one[n] for one in self._parsed]).cells for n in (first, last))
        marked, bare = plain != grouped, np.abs(plain[plain == grouped].astype(float))
        if not (marked.any() and len(bare)):
            return False
        are_small = np.median(np.abs(plain[marked])) < bare.max() / 10 and bare.max() >= 100
        return bool(are_small or (grouped[marked] % 10 == 0).any())

    def _settle(self, choice: KindChoice) -> None:
        self._choice = choice
        if choice.quantity is not None:
            self._quantities = self._quantities_of(choice)

    def _quantities_of(self, choice: KindChoice) -> Quantities:
        assert choice.quantity is not None
        other_way, may_be_missing = as_phrase(self._plan.other_way), self._plan.may_be_missing
        return Quantities(
            choice.quantity, self._spelling, self._place, other_way, may_be_missing=may_be_missing
        )


def joined_lines(parts: list[range | Array]) -> range | Array:
    first, last = int(parts[0][0]), int(parts[-1][-1])
    if last - first + 1 == sum(map(len, parts)):
        return range(first, last + 1)
    return np.concatenate(
        [np.arange(one.start, one.stop) if isinstance(one, range) else one for one in parts]
    )
