"""Cuts a grown tree back, with the kernels."""

import numpy as np

from .._base.backend import native
from .._base.types import Floats
from .._encoding.targets import Training
from .._model.draft import Draft
from .._model.policy import Policy
from ..tree import Tree


def prune(tree: Tree, policy: Policy, training: Training | None = None) -> Tree:
    """Collapse and prune as the policy says. Only subtree raising needs the rows."""
    if not policy.collapses and policy.pruning is None:
        return tree
    draft = Draft(tree)
    pruner = native.Pruner(draft.nodes)
    if policy.collapses:
        pruner.collapse()
    if policy.pruning is not None:
        from statistics import NormalDist  # slow to import

        confidence = float(np.float32(policy.confidence))  # as Weka holds it
        z = -NormalDist().inv_cdf(min(confidence, 0.5))
        if policy.subtree_raising:
            assert training is not None
            any_missing = any(training.table.has_missing())
            arena = native.RowArena(
                training.table.for_kernels(),
                labels=training.labels,
                weights=training.weights,
                any_missing=any_missing,
                n_classes=tree.n_classes,
            )
            pruner.prune_and_raise(confidence, z, arena, any_missing=any_missing)
        else:
            pruner.prune(confidence, z)
    return draft.to_tree(least_weight=policy.tolerance)[0]


def reduce_errors(tree: Tree, hits_as_leaf: Floats, hits_stopping: Floats) -> Tree:
    """By node, the held-out rows of its own class that reach it, and those that stop at it."""
    draft = Draft(tree)
    native.Pruner(draft.nodes).reduce_errors(hits_as_leaf, hits_stopping)
    return draft.to_tree()[0]
