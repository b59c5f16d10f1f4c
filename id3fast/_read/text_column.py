"""Gathers one column of a text file for training, and keeps codes or numbers, not the text."""

from itertools import count, filterfalse
from typing import NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.phrases import Phrase, as_phrase, keyword
from .._base.types import Array, code_dtype
from .._base.words import quoted
from .._encoding.columns import Column, Indexed
from .cell_kinds import KindChoice, choose_kind, typed_categories, warn_of_categories
from .chunks import Chunk, Place, joined
from .notations import Spelling
from .quantities import Quantities, Readings

# Up to this many distinct texts, the kind stays open: a later cell may yet show that 2, 3 and 4
# were categories. Standard input can't be read twice, so past it the kind is final.
_MOST_UNDECIDED_TEXTS = 4096


class ColumnPlan(NamedTuple):
    """What the options and the file say of a column before its cells are read."""

    choice: KindChoice | None = None  # None leaves the kind to the cells
    as_typed: bool = False  # whether its categories are vouched for, and need no warnings
    other_way: str | Phrase = ""  # ends the advice about a cell that can't be read
    fewest_rows: int = 0  # that the kind is judged by
    may_be_missing: bool = True  # whether to suggest calling a bad cell missing


class Gathered(NamedTuple):
    column: Column
    remarks: list[str | Phrase]  # on how it was read
    notation: str | None = None


class TextColumn:
    def __init__(self, place: Place, spelling: Spelling, plan: ColumnPlan) -> None:
        self._place, self._spelling, self._plan = place, spelling, plan
        self._choice: KindChoice | None = None
        self._codes: dict[str, int] = {}
        self._coded: list[Array] = []
        self._lines: list[range | Array] = []  # of `_coded`, while the kind is open
        self._quantities: Quantities | None = None
        self._parsed: list[Readings] = []
        if plan.choice is not None:
            self._settle(plan.choice)

    def add(self, chunk: Chunk, column: int) -> None:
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
                self.decide()

    def decide(self) -> None:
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

    def texts(self) -> Indexed:
        """A column of categories as typed, with None for missing."""
        missing = self._spelling.missing
        values = [None if text in missing else text for text in self._codes]
        return Indexed(values, np.concatenate(self._coded))

    def finish(self, *, points_may_group: bool) -> Gathered:
        """After `decide`. `points_may_group` says that another column has decimal commas."""
        assert self._choice is not None
        if (quantities := self._quantities) is None:
            return Gathered(self._categories(), [self._choice.remark])
        notation = quantities.choose(points_may_group=points_may_group)
        quantities.warn_of_century(notation)
        if quantities.code is not None and self._plan.choice is None:
            self._warn_of_late_code(*quantities.code)
        remarks: list[str | Phrase] = [notation.remark]
        if words := sorted(quantities.missing_words):
            remarks.append(f"{', '.join(map(quoted, words))} read as missing")
        column = joined([readings[notation] for readings in self._parsed])
        return Gathered(column, remarks, quantities.shown_name(notation))

    def _categories(self) -> Indexed:
        column = self.texts()
        texts = [text for text in column.values if text is not None]
        if not self._plan.as_typed:
            warn_of_categories(self._place.column, texts)
        values = dict(zip(texts, typed_categories(texts), strict=True))
        return Indexed(list(map(values.get, column.values)), column.index)

    def _settle(self, choice: KindChoice) -> None:
        self._choice = choice
        if choice.quantity is not None:
            self._quantities = Quantities(
                choice.quantity,
                self._spelling,
                self._place,
                as_phrase(self._plan.other_way),
                may_be_missing=self._plan.may_be_missing,
            )

    def _warn_of_late_code(self, text: str, line: int) -> None:
        warn(
            f"column {quoted(self._place.column)} is read as numbers, but {quoted(text)} on line "
            f"{line} looks like a code. List it in "
            + keyword("numeric") + " or " + keyword("categorical"),
            column=self._place.column, row=line, option="numeric",
        )  # fmt: skip


def joined_lines(parts: list[range | Array]) -> range | Array:
    first, last = int(parts[0][0]), int(parts[-1][-1])
    if last - first + 1 == sum(map(len, parts)):
        return range(first, last + 1)
    return np.concatenate(
        [np.arange(one.start, one.stop) if isinstance(one, range) else one for one in parts]
    )
