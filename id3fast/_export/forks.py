"""A tree as plain look-ups, and its weights as shares, for the exports that run elsewhere."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._base.types import Floats
from .._model.model import Model
from ..tree import Tree

SHARED = -1  # in place of a node: the row goes down every branch


class Fork(NamedTuple):
    """The node that each cell goes to from a test. The test's own node means that it stops there.

    A known cell's key is its category's code, or else 1 above the threshold and 0 up to it.
    """

    column: int
    threshold: float | None  # None for a nominal column
    by_key: dict[int, int]
    other: int
    missing: int


def forks_of(model: Model) -> dict[int, Fork]:
    """By node. The thresholds are those that `predict` compares doubles with."""
    routed = model.for_routing()
    return {node: _fork(routed, node) for node in np.flatnonzero(model.tree.feature >= 0).tolist()}


def _fork(model: Model, node: int) -> Fork:
    branching = model.conditions.at(node)
    threshold = None if branching.is_nominal else math.inf
    by_key: dict[int, int] = {}
    other = missing = node
    for branch in branching.branches:
        above, up_to = branch.interval or (None, None)
        if above is not None:
            threshold, by_key[1] = above, branch.child
        elif up_to is not None:
            threshold, by_key[0] = up_to, branch.child
        elif branch.interval or branch.is_complement:
            other = branch.child
        else:
            by_key.update(dict.fromkeys(branch.codes, branch.child))
        if branch.takes_missing:
            missing = branch.child
    return Fork(
        branching.column, threshold, by_key, other, SHARED if branching.shares_missing else missing
    )


def tested_codes(forks: Iterable[Fork]) -> dict[int, list[int]]:
    """For each tested column, in order, the codes that its tests name. Others act as unseen."""
    codes: dict[int, set[int]] = {}
    for fork in forks:
        codes.setdefault(fork.column, set()).update(fork.by_key if fork.threshold is None else ())
    return {column: sorted(codes[column]) for column in sorted(codes)}


def branch_shares(tree: Tree) -> Floats:
    """For each node, the part that it takes of a row that its parent shares."""
    parents, weights = tree.parent[1:], tree.weight[1:]
    return np.append(1.0, weights / np.bincount(parents, weights)[parents])


def class_fractions(tree: Tree) -> Floats:
    """`tree.class_weight` as parts of each node's weight."""
    return tree.class_weight / np.repeat(tree.weight, np.diff(tree.class_start))
