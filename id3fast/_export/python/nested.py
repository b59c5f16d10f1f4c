"""A small tree as nested `if`s.

Every block returns, so there is no `elif`, which Python's compiler would count as nesting.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..._model.model import Model
from ..._model.wording import Wording, threshold_value
from ..forks import SHARED, Fork
from .literals import double


class _Arm(NamedTuple):
    condition: str
    target: int
    remark: str = ""


class Nested:
    """`categories` has the source of each tested column's values by code, `labels` the classes'."""

    def __init__(
        self,
        model: Model,
        forks: dict[int, Fork],
        categories: dict[int, dict[int, str]],
        labels: list[str],
    ) -> None:
        self.model, self.forks, self.categories, self.labels = model, forks, categories, labels
        self.wording = Wording(model)

    def lines(self, node: int = 0, known: frozenset[int] = frozenset()) -> Iterator[str]:
        """`known` columns can't be missing here."""
        if (fork := self.forks.get(node)) is None:
            yield self._answer(node)
            return
        cell = f"row[{str.__repr__(self.model.schema.name(fork.column))}]"
        can_miss = fork.column not in known
        if fork.threshold is None:
            arms, last = self._nominal_arms(node, fork, cell), fork.other
        else:
            arms, last = self._numeric_arms(fork, cell), fork.by_key.get(1, fork.other)
        for arm in _with_missing(arms, last, fork, cell) if can_miss else arms:
            yield f"if {arm.condition}:{arm.remark}"
            yield from self._block(node, arm.target, known)
        if last == node:
            yield f"{self._answer(node)}  # no branch takes the cell"
        elif arms or (can_miss and fork.missing != last):
            yield "else:"
            yield from self._block(node, last, known)
        else:
            yield from self.lines(last, known)

    def _block(self, node: int, target: int, known: frozenset[int]) -> Iterator[str]:
        fork = self.forks[node]
        if target == SHARED:
            yield "    return _blend(row)"
        elif target == node:
            yield f"    {self._answer(node)}"
        else:
            inside = known if target == fork.missing else known | {fork.column}
            yield from (f"    {line}" for line in self.lines(target, inside))

    def _answer(self, node: int) -> str:
        return f"return {self.labels[self.model.leaves.label[node]]}"

    def _nominal_arms(self, node: int, fork: Fork, cell: str) -> list[_Arm]:
        groups: dict[int, list[str]] = {child: [] for child in self.wording.children(node)}
        for code in self.wording.in_order(fork.column, list(fork.by_key)):
            groups[fork.by_key[code]].append(self.categories[fork.column][code])
        return [
            _Arm(
                f"{cell} in {{{', '.join(group)}}}" if group[1:] else f"{cell} == {group[0]}", child
            )
            for child, group in groups.items()
            if group
        ]

    def _numeric_arms(self, fork: Fork, cell: str) -> list[_Arm]:
        assert fork.threshold is not None
        if not fork.by_key:
            return []
        time = threshold_value(fork.threshold, self.model.schema.kinds[fork.column])
        remark = "" if isinstance(time, float) else f"  # {time}"
        return [_Arm(f"{cell} <= {double(fork.threshold)}", fork.by_key.get(0, fork.other), remark)]


def _with_missing(arms: list[_Arm], last: int, fork: Fork, cell: str) -> Iterator[_Arm]:
    """The arms, changed so that a missing cell goes its way and no subtree is written twice."""
    if fork.missing != last and all(arm.target != fork.missing for arm in arms):
        yield _Arm(f"{cell} is None", fork.missing)
    for arm in arms:
        if arm.target == fork.missing:
            yield arm._replace(condition=f"{cell} is None or {arm.condition}")
        elif fork.missing == last and fork.threshold is not None:
            yield arm._replace(condition=f"{cell} is not None and {arm.condition}")
        else:
            yield arm
