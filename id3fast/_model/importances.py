"""How much each column matters to a tree."""

import numpy as np

from .._base.types import Floats
from ..tree import Tree


def importances(tree: Tree, n_columns: int) -> Floats:
    """Each column's share of the entropy that the tree's tests remove."""
    own = tree.class_weight * np.log2(tree.class_weight)
    info = tree.weight * np.log2(tree.weight) - np.add.reduceat(own, tree.class_start[:-1])
    removed = info - np.bincount(tree.parent[1:], info[1:], tree.n_nodes)
    gains = (tree.feature >= 0) & (removed > 1e-12 * tree.weight)
    totals = np.bincount(tree.feature[gains], removed[gains], n_columns).astype(np.float64)
    return totals / totals.sum() if totals.any() else totals
