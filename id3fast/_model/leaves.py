"""What a tree's nodes answer: from class weights to probabilities, and from those to a class.

Probabilities within CLASS_TIE of a row's highest are tied. They come out equal, and the class
that sorts first wins. With costs the class is the cheapest: expected costs within CLASS_TIE times
the largest cost are tied, and again the first class wins.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base.types import CLASS_TIE, Array, Floats
from .monotone import pooled
from .structure import Structure, by_depth, frozen, ranges, starts_of

CLASS_TYPES = {"class_start": np.int64, "class_index": np.int32, "class_weight": np.float64}

Cost: TypeAlias = tuple[int, int, float]  # (actual, predicted, cost), by position among the classes

MOST_SCALE = 1e100  # of a class's weight, and of a cost
MOST_COSTED_CLASSES = 1024  # since the costs fill a matrix
# Of the largest cost to the least. With more, the margin for ties would hide the least.
MOST_COST_RATIO = 1e6


class Decision(NamedTuple):
    # The rows that a node's parent counts as: p = (counts + smoothing * parent_p) / (n + smoothing)
    smoothing: float = 0.0
    # Whether a node is smoothed less where that would overturn its own majority, or with costs
    # its own cheapest class
    keeps_majority: bool = False
    # By class: the factor that `class_weight` put on its rows' weights
    class_scales: tuple[float, ...] | None = None
    # Ascending. Other errors cost 1, and other right answers 0.
    costs: tuple[Cost, ...] | None = None
    # The weight that counts as one row. Under relative weights, it is their mean.
    row_weight: float = 1.0
    # (column, 1 or -1), ascending: a number, or the probability of class 1, never falls (or rises)
    monotone: tuple[tuple[int, int], ...] = ()
    event: int | None = None  # the class of interest, if one was named
    cutoff: float | None = None  # The event is the answer from this probability up.

    @property
    def adjusts_shares(self) -> bool:
        """Whether a node's probabilities may differ from its own classes' shares."""
        return bool(self.smoothing or self.monotone)

    def cost_matrix(self, n_classes: int) -> Floats:
        """[actual, predicted]"""
        matrix = 1 - np.eye(n_classes)
        for actual, predicted, cost in self.costs or ():
            matrix[actual, predicted] = cost
        return matrix

    def cost_unit(self, n_classes: int) -> float:
        """The least cost but 0. Pruning counts in these, so only the ratios of costs matter."""
        if self.costs is None:
            return 1.0
        matrix = self.cost_matrix(n_classes)
        return float(matrix[matrix > 0].min())

    def costs_in_units(self, n_classes: int) -> Floats | None:
        """`cost_matrix` as pruning takes it; None without costs."""
        if self.costs is None:
            return None
        return self.cost_matrix(n_classes) / self.cost_unit(n_classes)


MAJORITY = Decision()
_LEAST_SHARE = 1e-300
_CUTOFF_TIE = 1e-12  # so that 3 rows in 10 reach 0.3, however the division rounds
_CELLS_AT_ONCE = 1 << 20  # nodes times classes


def fault_of_costs(costs: tuple[Cost, ...], n_classes: int) -> str | None:
    """What is wrong with them as a whole, if anything."""
    if n_classes > MOST_COSTED_CLASSES:
        return f"there are {n_classes:,} classes, and the limit is {MOST_COSTED_CLASSES:,}"
    matrix = Decision(costs=costs).cost_matrix(n_classes)
    if not matrix.any():
        return "every cost is 0"
    least, most = matrix[matrix > 0].min(), matrix.max()
    if not 1 / MOST_SCALE <= least <= most <= MOST_SCALE:
        return f"a cost must be 0, or from {1 / MOST_SCALE:g} to {MOST_SCALE:g}"
    if most > least * MOST_COST_RATIO * (1 + CLASS_TIE):
        return (
            f"the largest cost, {most:g}, is more than {MOST_COST_RATIO:,.0f} times the least, "
            f"{least:g}. An error that is not listed costs 1"
        )
    return None


@dataclass(frozen=True, eq=False)
class ClassLeaves:
    """Every node's class weights, as `id3fast.tree.Tree` describes them. Any node may be a leaf.

    Routing and drafts use only `weight`, `label`, `joined` and `take`.
    """

    structure: Structure
    n_classes: int
    class_start: Array
    class_index: Array
    class_weight: Floats
    decision: Decision = MAJORITY

    def __post_init__(self) -> None:
        own = vars(self)
        own.update({name: frozen(own[name], dtype) for name, dtype in CLASS_TYPES.items()})

    def joined(self, others: Sequence[Any]) -> ClassLeaves:
        """With their nodes after its own, to `take` from."""
        pieces = [self, *others]
        return replace(
            self,
            class_start=starts_of(np.concatenate([np.diff(one.class_start) for one in pieces])),
            class_index=np.concatenate([one.class_index for one in pieces]),
            class_weight=np.concatenate([one.class_weight for one in pieces]),
        )

    def take(self, nodes: Array, structure: Structure) -> ClassLeaves:
        """Those nodes, as the nodes of another structure."""
        sizes, entries = self._entries(nodes)
        taken = starts_of(sizes), self.class_index[entries], self.class_weight[entries]
        return ClassLeaves(structure, self.n_classes, *taken, self.decision)

    def _entries(self, nodes: Array) -> tuple[Array, Array]:
        first = self.class_start[:-1][nodes]
        sizes = self.class_start[1:][nodes] - first
        return sizes, ranges(first, sizes)

    def class_weights(self, nodes: Array) -> Floats:
        """[node, class]"""
        (sizes, entries), dense = self._entries(nodes), np.zeros((len(nodes), self.n_classes))
        places = np.repeat(np.arange(len(nodes)), sizes), self.class_index[entries]
        dense[places] = self.class_weight[entries]
        return dense

    @cached_property
    def weight(self) -> Floats:
        return frozen(np.add.reduceat(self.class_weight, self.class_start[:-1]))

    @cached_property
    def errors(self) -> Floats:
        wrong = self.class_index != np.repeat(self.label, np.diff(self.class_start))
        return frozen(np.add.reduceat(self.class_weight * wrong, self.class_start[:-1]))

    @property
    def impurity(self) -> Floats:
        """Each node's entropy, times its weight."""
        own, weight = self.class_weight * np.log2(self.class_weight), self.weight
        bits: Floats = weight * np.log2(weight) - np.add.reduceat(own, self.class_start[:-1])
        return bits

    def as_counted(self) -> ClassLeaves:
        """As people count the rows: by `sample_weight` alone. The classes stay as they are."""
        if (scales := self.decision.class_scales) is None:
            return self
        counts = nearly_whole(self.class_weight / np.take(scales, self.class_index))
        counted = replace(self, class_weight=counts)
        vars(counted)["label"] = self.label
        return counted

    def probabilities(self, nodes: Array) -> Floats:
        """[node, class], for rows whose paths end at those nodes."""
        if self.decision.adjusts_shares:
            return self._smoothed.take(nodes, axis=0)
        return level_ties(self.class_weights(nodes) / self.weight[nodes, None])

    @cached_property
    def _smoothed(self) -> Floats:
        shares = np.concatenate(list(self._smoothed_by_depth()))
        if self.decision.monotone and self.n_classes == 2:
            risks = pooled(self.structure, shares[:, 1], self.weight, self.decision.monotone)
            shares = level_ties(np.column_stack([1 - risks, risks]))
        return shares

    def _smoothed_by_depth(self) -> Iterator[Floats]:
        smoothing = self.decision.smoothing * self.decision.row_weight
        costs, first_above = _relative_costs(self.decision, self.n_classes), 0
        result = np.empty((0, self.n_classes))
        for nodes in by_depth(self.structure):
            totals = self.weight[nodes, None]
            own = self.class_weights(np.arange(nodes.start, nodes.stop)) / totals
            if nodes.start and smoothing:
                above = result[self.structure.parent[nodes] - first_above]
                # The parent's pull, against 1 for the node. The floor keeps it finite.
                pull = smoothing / np.maximum(totals, smoothing * _LEAST_SHARE)
                if self.decision.keeps_majority:
                    merits = (own, above) if costs is None else (-own @ costs, -above @ costs)
                    pull = np.minimum(pull, _overturning_pull(*merits) / 2)
                own = (own + pull * above) / (1 + pull)
            result, first_above = own, nodes.start
            yield level_ties(own.copy())

    @cached_property
    def label(self) -> Array:
        """`choose_labels` of every node's probabilities, with no table of them all."""
        if self.decision.smoothing and not self.decision.monotone:
            pieces = self._smoothed_by_depth()
        elif self.decision.monotone or self.decision.costs or self.decision.cutoff is not None:
            n_pieces = len(self.weight) * self.n_classes // _CELLS_AT_ONCE + 1
            pieces = map(self.probabilities, np.array_split(np.arange(len(self.weight)), n_pieces))
        else:
            first, sizes = self.class_start[:-1], np.diff(self.class_start)
            shares = self.class_weight / np.repeat(self.weight, sizes)
            tied = shares >= np.repeat(np.maximum.reduceat(shares, first), sizes) - CLASS_TIE
            tied_classes = np.where(tied, self.class_index, np.int32(self.n_classes))
            return frozen(np.minimum.reduceat(tied_classes, first))
        labels = [choose_labels(piece, self.decision) for piece in pieces]
        return frozen(np.concatenate(labels), np.int32)


def nearly_whole(weights: Floats) -> Floats:
    """Scaling and scaling back must not leave 2.9999999999999996."""
    whole = np.rint(weights)
    return np.where(np.abs(weights - whole) <= 1e-9 * whole, whole, weights)


def _relative_costs(decision: Decision, n_classes: int) -> Floats | None:
    """As shares of the largest, so that CLASS_TIE suits them."""
    if decision.costs is None:
        return None
    matrix = decision.cost_matrix(n_classes)
    shares: Floats = matrix / matrix.max()
    return shares


def _overturning_pull(own: Floats, above: Floats) -> Floats:
    """[node, 1]: how hard the parent must pull to overturn the best class. It settles a tie.

    The arguments are merits by class: probabilities, or negated expected costs.
    """
    top = own.max(axis=1, keepdims=True)
    favoured = np.where(own >= top - CLASS_TIE, above, -np.inf).max(axis=1, keepdims=True)
    pulls = np.full(own.shape, np.inf)
    np.divide(top - own, above - favoured, out=pulls, where=above > favoured)
    least: Floats = pulls.min(axis=1, keepdims=True)
    return least


def choose_labels(probabilities: Floats, decision: Decision) -> Array:
    """The class of each row of levelled probabilities, as a position among the classes."""
    if decision.cutoff is not None and (event := decision.event) is not None:
        others = np.where(np.arange(probabilities.shape[1]) == event, -1, probabilities)
        reaches = probabilities[:, event] >= decision.cutoff * (1 - _CUTOFF_TIE)
        return np.where(reaches, event, others.argmax(axis=1))
    if (costs := _relative_costs(decision, probabilities.shape[1])) is None:
        merits = probabilities
    else:
        expected = probabilities @ costs
        merits = expected <= expected.min(axis=1, keepdims=True) + CLASS_TIE
    labels: Array = merits.argmax(axis=1)
    return labels


def level_ties(probabilities: Floats) -> Floats:
    """Make the classes that tie for a row's maximum exactly equal."""
    best = probabilities.max(axis=1, keepdims=True, initial=0)
    tied = probabilities >= best - CLASS_TIE
    if not (nearly := tied & (probabilities != best)).any():
        return probabilities
    uneven = np.flatnonzero(nearly.any(axis=1))
    rows, tied = probabilities[uneven], tied[uneven]
    mean = (rows * tied).sum(axis=1, keepdims=True) / tied.sum(axis=1, keepdims=True)
    probabilities[uneven] = np.where(tied, mean, rows)
    return probabilities
