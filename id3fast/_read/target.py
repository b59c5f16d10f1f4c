"""Reads a file's target as amounts, where it holds those and not classes."""

import numpy as np

from .._base.errors import InputError
from .._base.phrases import Phrase, keyword
from .._base.types import Array
from .._base.words import quoted
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.kinds import inspect_column
from .._encoding.suspects import MOST_CLASS_CODES
from .cell_kinds import KindChoice
from .chunks import Chunk, Place
from .notations import CODE, MISSING_WORDS, Spelling, quantity_kind
from .roles import FEW_CLASS_CODES, Roles
from .text_column import ColumnPlan, TextColumn, joined_lines

_AS_CLASSES = Phrase("list the column in categorical=", "use --task classification")


class TextTarget(TextColumn):
    """Gathered as categories, since only the whole column shows which it is."""

    def __init__(self, place: Place, spelling: Spelling, plan: ColumnPlan) -> None:
        super().__init__(place, spelling, plan)
        self._all_lines: list[range | Array] = []

    def add(self, chunk: Chunk, column: int) -> None:
        super().add(chunk, column)
        self._all_lines.append(chunk.lines)

    def amounts(self, roles: Roles, *, points_may_group: bool) -> Plain | None:
        quantity, missing = quantity_kind("number", self._spelling), self._spelling.missing
        texts = [text for text in self._codes if text not in missing and text not in MISSING_WORDS]
        if roles.task != "regression":
            n_numbers = sum(map(bool, map(quantity.resembles, texts)))
            # A stray word among very many numbers is a mistake, which reading them will name.
            are_numbers = n_numbers == len(texts) or n_numbers > max(
                len(texts) / 2, MOST_CLASS_CODES
            )
            if roles.task == "classification" or not are_numbers or any(map(CODE.fullmatch, texts)):
                return None
        plan = ColumnPlan(KindChoice(quantity), other_way=", or " + _AS_CLASSES)
        twin = TextColumn(self._place, self._spelling, plan)
        assert twin._quantities is not None
        cells = Indexed(list(self._codes), np.concatenate(self._coded))
        try:
            twin._parsed.append(twin._quantities.read(cells, joined_lines(self._all_lines)))
            numbers = twin.finish(points_may_group=points_may_group).column
        except InputError:
            if roles.task == "regression" or len(texts) > FEW_CLASS_CODES:
                raise
            return None
        return amounts_in(numbers, roles)


def amounts_in(column: Column, roles: Roles) -> Plain | None:
    """Of a column that has a type. Missing cells are marked as such."""
    kind, numbers, _ = inspect_column(column)
    if kind != "number" or not isinstance(numbers, Plain):
        if roles.task == "regression":
            raise InputError(
                f"the target, {quoted(roles.target_name)}, holds no numbers, which a regression "
                "needs. Choose another with " + keyword("target"),
                column=roles.target_name,
                option="target",
            )
        return None
    cells = numbers.cells.astype(np.float64) if numbers.cells.dtype == object else numbers.cells
    is_known = cells == cells
    values = np.unique(cells[is_known])
    if not roles.is_regression(len(values), has_fractions=bool((values != np.rint(values)).any())):
        return None
    return Plain(cells[is_known], numbers.spread(~is_known, True))
