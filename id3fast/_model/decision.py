"""The decision at a leaf: from class weights to probabilities, and from those to a class.

Probabilities within CLASS_TIE of a row's highest are tied. They come out equal, and the class
that sorts first wins. With costs the class is the cheapest: expected costs within CLASS_TIE times
the largest cost are tied, and again the first class wins.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from .._base.types import CLASS_TIE, Array, Floats

if TYPE_CHECKING:
    from ..tree import Tree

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


def node_probabilities(tree: Tree, nodes: Array) -> Floats:
    """[node, class], for rows whose paths end at those nodes."""
    if tree._decision.smoothing:
        return tree._smoothed.take(nodes, axis=0)
    return level_ties(tree.class_weights(nodes) / tree.weight[nodes, None])


def smoothed_probabilities(tree: Tree) -> Floats:
    """[node, class], from the root down. Read it as `tree._smoothed`, which keeps it."""
    smoothing, keeps_majority = tree._decision.smoothing, tree._decision.keeps_majority
    smoothing *= tree._decision.row_weight
    totals, costs = tree.weight[:, None], _relative_costs(tree._decision, tree.n_classes)
    result = tree.class_weights(np.arange(tree.n_nodes)) / totals
    for start, stop in pairwise(np.cumsum(np.bincount(tree.depth)).tolist()):
        own, above = result[start:stop], result[tree.parent[start:stop]]
        # The parent's pull, against 1 for the node. The floor keeps it finite.
        pull = smoothing / np.maximum(totals[start:stop], smoothing * _LEAST_SHARE)
        if keeps_majority:
            merits = (own, above) if costs is None else (-own @ costs, -above @ costs)
            pull = np.minimum(pull, _overturning_pull(*merits) / 2)
        result[start:stop] = (own + pull * above) / (1 + pull)
    return level_ties(result)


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


def log_losses(tree: Tree) -> Floats:
    """[node, class]: the loss of a row of that class there. Probability 0 counts as 1e-15."""
    return -np.log(np.maximum(node_probabilities(tree, np.arange(tree.n_nodes)), 1e-15))


def choose_labels(probabilities: Floats, decision: Decision) -> Array:
    """The class of each row of levelled probabilities, as a position among the classes."""
    if (costs := _relative_costs(decision, probabilities.shape[1])) is None:
        merits = probabilities
    else:
        expected = probabilities @ costs
        merits = expected <= expected.min(axis=1, keepdims=True) + CLASS_TIE
    labels: Array = merits.argmax(axis=1)
    return labels


def node_labels(tree: Tree) -> Array:
    """`choose_labels` of every node's probabilities, if possible with no table of them."""
    if tree._decision.smoothing:
        return choose_labels(tree._smoothed, tree._decision).astype(np.int32)
    if tree._decision.costs is not None:
        n_pieces = tree.n_nodes * tree.n_classes // _CELLS_AT_ONCE + 1
        pieces = np.array_split(np.arange(tree.n_nodes), n_pieces)
        labels = [choose_labels(node_probabilities(tree, one), tree._decision) for one in pieces]
        joined: Array = np.concatenate(labels, dtype=np.int32)
        return joined
    first, n_classes = tree.class_start[:-1], np.diff(tree.class_start)
    shares = tree.class_weight / np.repeat(tree.weight, n_classes)
    tied = shares >= np.repeat(np.maximum.reduceat(shares, first), n_classes) - CLASS_TIE
    return np.minimum.reduceat(np.where(tied, tree.class_index, np.int32(tree.n_classes)), first)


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
