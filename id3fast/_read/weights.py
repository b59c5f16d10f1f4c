"""Reads a column of weights, in which every row that has a class needs a usable number."""

from collections.abc import Callable
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from .._base.errors import InputError, Subject
from .._base.types import MAX_TOTAL_WEIGHT, Array, Floats
from .._base.words import number_text, quoted
from .._encoding.columns import Column, Plain
from .._encoding.factorize import code_column, factorize
from .._encoding.values import is_missing
from .cell_kinds import KindChoice
from .chunks import Chunk, Place
from .notations import Spelling, quantity_kind
from .text_column import ColumnPlan, TextColumn, joined_lines

_Refusal: TypeAlias = Callable[[int, str], InputError]  # from a position, and what is wrong there


class TextWeights(TextColumn):
    """Read as any column of numbers is, but it keeps the lines, to name that of a bad weight."""

    def __init__(self, place: Place, spelling: Spelling) -> None:
        choice = KindChoice(quantity_kind("number", spelling))
        super().__init__(place, spelling, ColumnPlan(choice, may_be_missing=False))
        self._all_lines: list[range | Array] = []

    def add(self, chunk: Chunk, column: int) -> None:
        super().add(chunk, column)
        self._all_lines.append(chunk.lines)

    def weights(self, has_class: Array, *, points_may_group: bool) -> Floats:
        """Those of the rows that the mask marks."""
        column = self.finish(points_may_group=points_may_group).column
        refusal = _refusal(self._place, "line", joined_lines(self._all_lines))
        return _checked(column, has_class, refusal)[has_class]


def typed_weights(column: Column, has_class: Array, place: Place, first_row: int = 1) -> Floats:
    """A weight a row, from a file that has types. Only the rows that the mask marks are checked."""
    rows = range(first_row, first_row + len(has_class))
    return _checked(column, has_class, _refusal(place, "row", rows))


def check_total(total: float, place: Place) -> None:
    if not 1 / MAX_TOTAL_WEIGHT <= total <= MAX_TOTAL_WEIGHT:
        bounds = f"{1 / MAX_TOTAL_WEIGHT:g} and {MAX_TOTAL_WEIGHT:g}"
        raise InputError(
            f"{place.label}, column {quoted(place.column)}: the weights add up to {total:g}; "
            + (f"scale that to between {bounds}" if total else "some must be positive"),
            column=place.column,
            option="weight",
        )


def _refusal(place: Place, unit: str, numbers: range | Array) -> _Refusal:
    def refuse(at: int, fault: str) -> InputError:
        return InputError(
            f"{place.label}, {unit} {numbers[at]}, column {quoted(place.column)}: {fault}",
            column=place.column,
            row=int(numbers[at]),
            option="weight",
        )

    return refuse


def _checked(column: Column, wanted: Array, refuse: _Refusal) -> Floats:
    weights = _numbers(column, wanted, refuse)
    for at in np.flatnonzero(wanted & ~((weights >= 0) & (weights <= MAX_TOTAL_WEIGHT)))[:1]:
        if np.isnan(weights[at]):
            raise refuse(int(at), "the weight is missing. Fill it in; 0 leaves the row out")
        shown = number_text(weights[at])
        raise refuse(int(at), f"a weight must be from 0 to {MAX_TOTAL_WEIGHT:g}, not {shown}")
    return weights


def _numbers(column: Column, wanted: Array, refuse: _Refusal) -> Floats:
    """With NaN for a missing cell."""
    if isinstance(column, Plain) and column.cells.dtype.kind in "biuf":
        return column.spread(column.cells.astype(np.float64), np.nan)
    found = factorize(column, Subject(argument="the column of weights"))
    values = [np.nan if is_missing(value) else value for value in found.values]
    index = code_column(found, range(len(values)))
    is_number = np.array([isinstance(value, int | float | Decimal) for value in values], bool)
    for at in np.flatnonzero(wanted & ~is_number[index])[:1]:
        value = values[index[at]]
        fault = f"{quoted(str(value))} is of type {type(value).__name__}, and not a number"
        raise refuse(int(at), fault)
    numbers = [value if ok else np.nan for value, ok in zip(values, is_number, strict=True)]
    return np.array(numbers, np.float64).take(index)
