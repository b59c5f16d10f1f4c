"""Gathers one column of a text file for training, and keeps codes or numbers, not the text."""

from itertools import count, filterfalse

import numpy as np

from .._base.types import Array, code_dtype
from .._base.words import quoted
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.sources import n_rows_of
from .cell_kinds import KindChoice, choose_kind, typed_categories, warn_of_near_duplicates
from .chunks import CellError, first_line_of
from .notations import Spelling
from .quantities import Quantities

# Up to this many distinct texts, the kind stays open: a later cell may yet show that 2, 3 and 4
# were categories. Standard input can't be read twice, so past it the kind is final.
_MOST_UNDECIDED_TEXTS = 4096


class TextColumn:
    def __init__(
        self, name: str, label: str, spelling: Spelling, choice: KindChoice | None
    ) -> None:
        """`choice` is the kind that the options demand, if any."""
        self._name, self._label, self._spelling = name, label, spelling
        self._remarks: list[str] = []
        self._codes: dict[str, int] = {}
        self._coded: list[Array] = []
        self._lines: list[range | Array] = []  # of `_coded`, while the kind is open
        self._quantities: Quantities | None = None
        self._parsed: list[Plain] = []
        self._decided = False
        if choice is not None:
            self._settle(choice)

    def add(self, column: Indexed, lines: range | Array) -> None:
        if self._quantities is not None:
            self._parse(self._quantities, column, lines)
            return
        codes, texts = self._codes, column.values
        new = list(filterfalse(codes.__contains__, dict.fromkeys(texts)))
        codes.update(zip(new, count(len(codes))))
        lookup = np.fromiter(map(codes.__getitem__, texts), code_dtype(len(codes)), len(texts))
        self._coded.append(lookup[column.index])
        if not self._decided:
            self._lines.append(lines)
            if len(codes) > _MOST_UNDECIDED_TEXTS:
                self._decide()

    def finish(self, *, fractions: bool = True) -> tuple[Column, list[str]]:
        """The column, and remarks on how it was read. See `typed_categories` for `fractions`."""
        if not self._decided:
            self._decide()
        if self._quantities is None:
            return self._categories(fractions), self._remarks
        remarks = [self._quantities.notations[0].remark]
        if words := sorted(self._quantities.missing_words):
            remarks.append(f"{', '.join(map(quoted, words))} read as missing")
        return _joined(self._parsed), remarks

    def _categories(self, fractions: bool) -> Indexed:
        texts = list(filterfalse(self._spelling.missing.__contains__, self._codes))
        warn_of_near_duplicates(self._name, texts)
        values = dict(zip(texts, typed_categories(texts, fractions=fractions), strict=True))
        return Indexed(list(map(values.get, self._codes)), np.concatenate(self._coded))

    def _decide(self) -> None:
        texts = list(self._codes)
        counts = sum(np.bincount(codes, minlength=len(texts)) for codes in self._coded)
        self._settle(choose_kind(self._name, texts, np.asarray(counts), self._spelling))
        if self._quantities is not None:
            self._parse(self._quantities, Indexed(texts, np.concatenate(self._coded)), *self._lines)
            self._codes, self._coded = {}, []
        self._lines = []

    def _settle(self, choice: KindChoice) -> None:
        self._decided, self._remarks = True, [choice.remark]
        if choice.quantity is not None:
            other_way = ", or list the column in --categorical"
            self._quantities = Quantities(choice.quantity, self._spelling, other_way)

    def _parse(self, quantities: Quantities, column: Indexed, *lines: range | Array) -> None:
        try:
            self._parsed.append(quantities.read(column))
        except CellError as error:
            line = first_line_of(error.text, column, np.concatenate(lines))
            raise error.at(self._label, line, self._name) from None


def _joined(parts: list[Plain]) -> Plain:
    cells = np.concatenate([part.cells for part in parts])
    if all(part.missing is None for part in parts):
        return Plain(cells, None, parts[0].utc)
    masks = [
        np.zeros(n_rows_of(part), bool) if part.missing is None else part.missing for part in parts
    ]
    return Plain(cells, np.concatenate(masks), parts[0].utc)
