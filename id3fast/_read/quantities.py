"""Reads a text column as numbers, dates or durations, in one notation throughout."""

import contextlib
from collections.abc import Sequence
from itertools import compress, takewhile

import numpy as np

from .._base.types import Array
from .._encoding.columns import Indexed, Plain
from .chunks import CellError
from .notations import Notation, QuantityKind, Spelling

# Among numbers or dates these can only mean missing. Among categories they are kept as typed.
_WORDS = ("NA", "N/A", "NaN", "NaT", "null", "?", "#N/A", "<NA>", "\\N")
MISSING_WORDS = frozenset(form for word in _WORDS for form in (word, word.lower(), word.upper()))


class Quantities:
    def __init__(self, quantity: QuantityKind, spelling: Spelling, other_way: str = "") -> None:
        """`other_way` ends the advice about a cell that can't be read."""
        self.quantity, self._other_way = quantity, other_way
        self.notations = quantity.notations  # those that fit all cells so far
        self.missing_words: set[str] = set()
        self._unlisted = MISSING_WORDS - spelling.missing
        self._missing = MISSING_WORDS | spelling.missing

    def read(self, column: Indexed) -> Plain:
        texts, utc = column.values, self.quantity.kind == "utc_datetime"
        if self._missing.isdisjoint(texts):
            return Plain(self._parse(texts)[column.index], None, utc)
        self.missing_words |= self._unlisted.intersection(texts)
        present = ~np.fromiter(map(self._missing.__contains__, texts), bool, len(texts))
        values = self._parse(list(compress(texts, present.tolist())))
        filled = present[column.index]
        return Plain(values[(np.cumsum(present) - 1)[column.index[filled]]], ~filled, utc)

    def _parse(self, texts: Sequence[str]) -> Array:
        readings: list[tuple[Notation, Array]] = []
        for notation in self.notations:
            with contextlib.suppress(ValueError):
                readings.append((notation, notation.parse(texts)))
                if notation.decisive:
                    return readings[-1][1]
        if not readings:
            raise self._unreadable(texts)
        values = readings[0][1]
        for _, others in readings[1:]:
            if (differ := values != others).any():
                raise self._ambiguous(texts, int(np.argmax(differ)), readings)
        self.notations = [notation for notation, _ in readings]
        return values

    def _unreadable(self, texts: Sequence[str]) -> CellError:
        quantity = self.quantity
        if (text := next((text for text in texts if self._is_stray(text)), None)) is not None:
            return CellError(
                text,
                f"is not {quantity.noun}. Correct it, or list it in --missing{self._other_way}",
            )
        # The culprit is where the notation that gets furthest stops.
        at = max(len(list(takewhile(one.reads, texts))) for one in self.notations)
        return CellError(
            texts[at],
            f"can't be read as {quantity.noun} in the way of the other cells. "
            f"Correct it, or use {quantity.option}{self._other_way}",
        )

    def _is_stray(self, text: str) -> bool:
        return not self.quantity.resembles(text) and not self.quantity.notations[0].reads(text)

    def _ambiguous(
        self, texts: Sequence[str], at: int, readings: list[tuple[Notation, Array]]
    ) -> CellError:
        meanings = " or ".join(dict.fromkeys(_shown(values[at]) for _, values in readings))
        option = self.quantity.option
        if self.quantity.kind != "number":
            option = " or ".join(f"{option} {notation.remark}" for notation, _ in readings)
        return CellError(texts[at], f"may be {meanings}. Choose with {option}{self._other_way}")


def _shown(value: np.generic) -> str:
    return str(value.item()).removesuffix(".0")
