"""What the nodes of a regression tree answer: their means, shrunk toward their parents'.

A node's parent counts as `smoothing` more rows, times how noisy the node's own rows are. So a large
leaf whose rows all agree keeps its mean, and a leaf of few or scattered rows moves most.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .leaves import Decision
from .monotone import pooled
from .structure import Structure, frozen

LOSSES = ("squared_error", "poisson")
NUMBER_ARRAYS = ("weight", "mean", "mean_loss")
_LEAST_RATE = 1e-15  # of the root's
_MOST_PULL = 1e300
# So few rows can agree by chance, or because the search chose them to. The second is between whole
# numbers, so that rounding decides nothing.
_FEW_ROWS, _ENOUGH_ROWS = 8, 30.5
# Unless they agree far from the rest, as 7 rows of 200 ± 1 do among zeros. One group of n rows in
# _LUCK has a variance that is _LUCK ** (2 / (n - 1)) times too low. Whole numbers can agree
# exactly, so a variance counts as at least a share of the root's.
_LUCK, _LEAST_SPREAD = 1e4, 0.01


class Means(NamedTuple):
    """By node."""

    weight: Floats
    mean: Floats
    mean_loss: Floats  # of answering that mean: the variance, or the mean Poisson deviance

    def losses(self, answers: Floats, loss: str) -> Floats:
        return self.weight * (self.mean_loss + deviance(self.mean, answers, loss))


def deviance(actual: Floats, answers: Floats | float, loss: str) -> Floats:
    if loss != "poisson":
        return np.square(actual - answers)
    ratios = np.ones(np.shape(actual))
    np.divide(actual, answers, out=ratios, where=(actual > 0) & (answers > 0))
    return np.maximum(2 * (actual * np.log(ratios) - (actual - answers)), 0)


def as_judged(answers: Floats, loss: str) -> Floats:
    """By node. With no smoothing a rate may be 0, and an event there would lose infinitely much."""
    return np.maximum(answers, _LEAST_RATE * answers[0]) if loss == "poisson" else answers


def shrunk(child_start: Array, means: Means, decision: Decision, loss: str) -> Floats:
    """Of a binary tree, in which node k > 0 is the child of split number (k - 1) // 2."""
    weight, mean, mean_loss = means
    values = mean.copy()
    if not decision.smoothing:
        return values
    parents = np.flatnonzero(child_start[1:] > child_start[:-1]).repeat(2)
    n_rows, tiny = weight[1:] / decision.row_weight, np.finfo(float).tiny
    with np.errstate(over="ignore", under="ignore"):
        left = mean_loss[1:]  # of the parent's loss, after its split
        if loss == "poisson":  # A node with no events has no loss, but is as noisy as its sibling.
            left = (left * (weight[1:] / weight[parents])).reshape(-1, 2).sum(axis=1).repeat(2)
        noise = left / np.maximum(mean_loss[parents], tiny)
        doubt = (_FEW_ROWS / np.maximum(n_rows, 1)) ** 4 * (n_rows < _ENOUGH_ROWS)
        if loss != "poisson":
            spread = np.maximum(left, _LEAST_SPREAD * mean_loss[0])
            spread *= _LUCK ** (2 / np.maximum(n_rows - 1, 0.5))
            gap = np.square(mean[1:] - mean[parents])
            doubt = np.minimum(doubt, spread / np.maximum(gap, tiny))
        noise = np.minimum(noise + doubt, 1)
        if loss == "poisson":  # This is large where events are rare, and then rows tell little.
            noise *= mean_loss[parents] / np.maximum(mean[parents], tiny)
        pull = np.minimum(decision.smoothing * noise / np.maximum(n_rows, tiny), _MOST_PULL)
    share, start = pull / (1 + pull), 1
    while start < len(values):
        stop = child_start.item(start)
        level, above = slice(start, stop), slice(start - 1, stop - 1)
        values[level] += share[above] * (values[parents[above]] - mean[level])
        start = stop
    return values


@dataclass(frozen=True, eq=False)
class NumberLeaves:
    """Each node has an answer of its own, so its `label` is its number."""

    structure: Structure
    weight: Floats
    mean: Floats
    mean_loss: Floats
    loss: str
    decision: Decision

    def __post_init__(self) -> None:
        own = vars(self)
        own.update({name: frozen(own[name], np.float64) for name in NUMBER_ARRAYS})

    @property
    def means(self) -> Means:
        return Means(self.weight, self.mean, self.mean_loss)

    def joined(self, others: Sequence[Any]) -> NumberLeaves:
        arrays = map(np.concatenate, zip(*(one.means for one in (self, *others)), strict=True))
        return replace(self, **dict[str, Any](zip(NUMBER_ARRAYS, arrays, strict=True)))

    def take(self, nodes: Array, structure: Structure) -> NumberLeaves:
        weight, mean, mean_loss = (one[nodes] for one in self.means)
        return NumberLeaves(structure, weight, mean, mean_loss, self.loss, self.decision)

    @property
    def impurity(self) -> Floats:
        """In units of the root's mean loss."""
        scaled: Floats = self.weight * (self.mean_loss / (self.mean_loss[0] or 1.0))
        return scaled

    @cached_property
    def label(self) -> Array:
        return frozen(np.arange(len(self.weight)), np.int32)

    @cached_property
    def value(self) -> Floats:
        values = shrunk(self.structure.child_start, self.means, self.decision, self.loss)
        if self.decision.monotone:
            values = pooled(self.structure, values, self.weight, self.decision.monotone)
        return frozen(values)
