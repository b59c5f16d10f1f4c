"""The best binary test of some binned rows: the most bits gained, less the bits to state it."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from ..._model.policy import Policy
from ..nodes import Branch, Example, Routes, Test, Weights, class_weights

TIE = 1e-10  # bits, for each unit of weight
WEIGHT_TIE = 1e-9  # of a weight
MOST_ORDERS = 20

Levels: TypeAlias = dict[Branch, Weights]  # the bins that a node has, ascending; missing is last


class Scored(NamedTuple):
    test: Test
    score: float


class Wanted(NamedTuple):
    """A column to search, and a third of its cuts from 1, or 0 for all."""

    column: int
    third: int = 0


class Search:
    def __init__(self, examples: list[Example], is_ordered: list[bool], policy: Policy) -> None:
        self.examples, self.is_ordered = examples, is_ordered
        self.min_leaf, self.row_weight = policy.min_leaf * (1 - WEIGHT_TIE), policy.row_weight
        self.counts_rows = policy.weighting == "relative"  # for `min_leaf`
        self.weights = class_weights(examples)
        self.weight = sum(self.weights.values())
        self.tolerance = TIE * self.weight

    def best(self) -> Scored | None:
        best = None
        for column in range(len(self.is_ordered)):
            found = self.best_of(Wanted(column))
            if found and (best is None or found.score > best.score + self.tolerance):
                best = found
        return best

    def best_of(self, wanted: Wanted) -> Scored | None:
        if len(self.weights) < 2:
            return None
        levels, is_ordered = self._levels(wanted.column), self.is_ordered[wanted.column]
        best: tuple[list[Branch], int] | None = None
        most, rows = -math.inf, Counter(example.row[wanted.column] for example in self.examples)
        for order, fewest in self._orders(levels, is_ordered=is_ordered):
            sizes = [rows[one] if self.counts_rows else sum(levels[one].values()) for one in order]
            before, after = [0.0, *accumulate(sizes)], [*accumulate(reversed(sizes))][::-1]
            for n_first, gain in self._cuts([levels[level] for level in order], wanted):
                if min(before[n_first], after[n_first]) < self.min_leaf:
                    continue
                if n_first >= fewest and gain > most + self.tolerance:
                    best, most = (order, n_first), gain
        if best is None:
            return None
        n_cuts = len(levels) - 1
        charge = math.log2(n_cuts) if is_ordered or n_cuts == 1 else n_cuts
        order, n_first = best
        sides = order[:n_first], order[n_first:]
        return Scored(self._test(wanted.column, levels, sides), most - charge * self.row_weight)

    def _levels(self, column: int) -> Levels:
        groups: dict[Branch, list[Example]] = {}
        for example in self.examples:
            groups.setdefault(example.row[column], []).append(example)
        ascending = sorted(groups, key=lambda level: (level is None, level))
        return {level: class_weights(groups[level]) for level in ascending}

    def _orders(self, levels: Levels, *, is_ordered: bool) -> Iterator[tuple[list[Branch], int]]:
        """The orders to cut, each with the fewest levels that side 0 may have."""
        ascending = list(levels)
        if is_ordered or len(levels) <= 2:
            yield ascending, 1
            if None in levels:  # Missing alone against the rest has been tried.
                yield [None, *ascending[:-1]], 2
            return
        labels = sorted(self.weights)
        if len(labels) == 2:  # Either class gives the same cuts, and the best is among them.
            del labels[1]
        labels.sort(key=lambda label: -_share(self.weights, label))
        for label in labels[:MOST_ORDERS]:
            shares = {level: _share(weights, label) for level, weights in levels.items()}
            yield sorted(ascending, key=shares.__getitem__), 1

    def _cuts(self, order: list[Weights], wanted: Wanted) -> Iterator[tuple[int, float]]:
        """Each number of levels on side 0, with its gain in bits over all the rows."""
        before = [0.0, *accumulate(sum(weights.values()) for weights in order)]
        below, above, whole = dict.fromkeys(self.weights, 0.0), {**self.weights}, bits(self.weights)
        for n_first, weights in enumerate(order[:-1], 1):
            for label, weight in weights.items():
                below[label] += weight
                above[label] -= weight
            if self.is_ordered[wanted.column]:
                third = math.ceil(3 * (before[n_first] / self.weight - WEIGHT_TIE))
            else:
                third = math.ceil(3 * n_first / (len(order) - 1))
            if wanted.third in (0, third):
                yield n_first, whole - bits(below) - bits(above)

    def _test(self, column: int, levels: Levels, sides: tuple[list[Branch], list[Branch]]) -> Test:
        first, second = (sum(sum(levels[level].values()) for level in side) for side in sides)
        heavier = int(second > first * (1 + WEIGHT_TIE))
        missing = int(None in sides[1]) if None in levels else heavier
        known = [[level for level in side if level is not None] for side in sides]
        rest = heavier if all(known) else 1 - missing  # A test may be only of missingness.
        routes = Routes(frozenset(), rest, missing, saw_missing=None in levels)
        if not self.is_ordered[column]:
            return Test(column, None, routes._replace(group=frozenset(known[1 - rest])))
        # A bin that the node lacks takes the side of the nearer one that it has.
        return Test(column, (known[0][-1] + known[1][0]) / 2 if known[1] else math.inf, routes)


def bits(weights: Weights) -> float:
    """The entropy of some rows, times their weight."""
    present = [weight for weight in weights.values() if weight > 0]
    total = sum(present)
    return sum(weight * (math.log2(total) - math.log2(weight)) for weight in present)


def _share(weights: Weights, label: int) -> int:
    """In whole steps, so that rounding can't decide an order."""
    return int(weights.get(label, 0.0) / sum(weights.values()) * 2**36 + 0.5)
