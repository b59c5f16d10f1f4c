"""The decision at a leaf: from class weights to probabilities, and from those to a class.

Probabilities within CLASS_TIE of a row's highest are tied. They come out equal, and the class
that sorts first wins.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.types import CLASS_TIE, Array, Floats

if TYPE_CHECKING:
    from ..tree import Tree


class Decision(NamedTuple):
    # The weight with which a node's parent's probabilities count beside its own rows
    smoothing: float = 0.0
    # Whether a node is smoothed less where that would overturn its own majority
    keeps_majority: bool = False
    # By class: the factor that `class_weight` put on its rows' weights
    class_scales: tuple[float, ...] | None = None
    # (actual, predicted, cost), as positions among the classes. Other errors cost 1.
    costs: tuple[tuple[int, int, float], ...] | None = None


MAJORITY = Decision()
_LEAST_SHARE = 1e-300


def node_probabilities(tree: Tree, nodes: Array) -> Floats:
    """[node, class], for rows whose paths end at those nodes."""
    if tree._decision.smoothing:
        return tree._smoothed.take(nodes, axis=0)
    return level_ties(tree.class_weights(nodes) / tree.weight[nodes, None])


def smoothed_probabilities(tree: Tree) -> Floats:
    """[node, class], from the root down. Read it as `tree._smoothed`, which keeps it."""
    smoothing, keeps_majority = tree._decision.smoothing, tree._decision.keeps_majority
    totals = tree.weight[:, None]
    result = tree.class_weights(np.arange(tree.n_nodes)) / totals
    for start, stop in pairwise(np.cumsum(np.bincount(tree.depth)).tolist()):
        own, above = result[start:stop], result[tree.parent[start:stop]]
        # The parent's pull, against 1 for the node. The floor keeps it finite.
        pull = smoothing / np.maximum(totals[start:stop], smoothing * _LEAST_SHARE)
        if keeps_majority:
            pull = np.minimum(pull, _overturning_pull(own, above) / 2)
        result[start:stop] = (own + pull * above) / (1 + pull)
    return level_ties(result)


def _overturning_pull(own: Floats, above: Floats) -> Floats:
    """[node, 1]: how hard the parent must pull to overturn the majority. It settles a tie."""
    top = own.max(axis=1, keepdims=True)
    favoured = np.where(own >= top - CLASS_TIE, above, -1.0).max(axis=1, keepdims=True)
    pulls = np.full(own.shape, np.inf)
    np.divide(top - own, above - favoured, out=pulls, where=above > favoured)
    least: Floats = pulls.min(axis=1, keepdims=True)
    return least


def log_losses(tree: Tree) -> Floats:
    """[node, class]: the loss of a row of that class there. Probability 0 counts as 1e-15."""
    return -np.log(np.maximum(node_probabilities(tree, np.arange(tree.n_nodes)), 1e-15))


def choose_labels(probabilities: Floats) -> Array:
    """The class of each row of levelled probabilities, as a position among the classes."""
    labels: Array = probabilities.argmax(axis=1)
    return labels


def node_labels(tree: Tree) -> Array:
    """`choose_labels` of every node's probabilities, if possible with no table of them."""
    if tree._decision.smoothing:
        return choose_labels(tree._smoothed).astype(np.int32)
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
