"""Cuts a grown tree back, with the kernels."""

import numpy as np

from ._backend import native
from ._encoding.targets import Training
from ._settings import Settings
from ._tree import Tree
from ._types import Floats

_WEIGHTLESS = 1e-6  # J48 takes a lighter branch for an empty one


def prune(tree: Tree, settings: Settings, training: Training | None = None) -> Tree:
    """Collapse and prune as the settings say. Only subtree raising needs the rows."""
    if not settings.j48 and settings.pruning is None:
        return tree
    pruner = native.Pruner(tree)
    if settings.j48:
        pruner.collapse()
    if settings.pruning is not None:
        from statistics import NormalDist  # slow to import

        confidence = float(np.float32(settings.confidence))  # as Weka holds it
        z = -NormalDist().inv_cdf(min(confidence, 0.5))
        if settings.subtree_raising:
            assert training is not None
            table = training.table
            rows = native.Rows(table.codes, table.numbers, table.schema.n_categories)
            any_missing = any(table.has_missing())
            arena = native.Arena(
                rows, training.labels, training.weights, any_missing, tree.n_classes
            )
            pruner.prune_and_raise(confidence, z, arena, any_missing)
        else:
            pruner.prune(confidence, z)
    return Tree(tree.n_classes, *pruner.arrays(_WEIGHTLESS if settings.j48 else 0))


def reduce_errors(tree: Tree, hits_as_leaf: Floats, hits_stopping: Floats) -> Tree:
    pruner = native.Pruner(tree)
    pruner.reduce_errors(hits_as_leaf, hits_stopping)
    return Tree(tree.n_classes, *pruner.arrays(0))
