"""The decision at a leaf: from class weights to probabilities, and from those to a class.

Probabilities within CLASS_TIE of a row's highest are tied. They come out equal, and the class
that sorts first wins.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._base.types import CLASS_TIE, Array, Floats

if TYPE_CHECKING:
    from ..tree import Tree


def node_probabilities(tree: Tree, nodes: Array) -> Floats:
    """[node, class], for rows whose paths end at those nodes."""
    return level_ties(tree.class_weights(nodes) / tree.weight[nodes, None])


def choose_labels(probabilities: Floats) -> Array:
    """The class of each row of levelled probabilities, as a position among the classes."""
    labels: Array = probabilities.argmax(axis=1)
    return labels


def node_labels(tree: Tree) -> Array:
    """`choose_labels` of every node's probabilities, without a table of nodes by classes."""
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
