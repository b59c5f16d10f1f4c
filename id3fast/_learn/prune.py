"""Cuts a grown tree back, with the kernels."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._base.backend import native
from .._base.types import Array, Floats
from .._encoding.decimals import as_decimals
from .._encoding.targets import Training
from .._model.draft import Draft
from .._model.node_tests import thresholds_for_cells
from .._model.policy import Policy
from ..tree import Tree


def prune(tree: Tree, policy: Policy, training: Training | None = None) -> Tree:
    """Collapse and prune as the policy says, by the tree's costs. Only raising needs the rows."""
    if not policy.collapses and policy.pruning is None:
        return tree
    # Raising sends the training cells down the tree, so it needs thresholds that suit them.
    singles = training.table.singles if training and policy.subtree_raising else frozenset()
    draft = Draft(replace(tree, threshold=thresholds_for_cells(tree, singles)) if singles else tree)
    pruner = native.Pruner(draft.nodes, tree._decision.costs_in_units(tree.n_classes))
    if policy.collapses:
        pruner.collapse()
    if policy.pruning is not None:
        from statistics import NormalDist  # slow to import

        confidence = float(np.float32(policy.confidence))  # as Weka holds it
        z = -NormalDist().inv_cdf(min(confidence, 0.5))
        if policy.subtree_raising:
            assert training is not None
            native.Raiser(pruner, *_arenas(tree, training)).prune(confidence, z)
        else:
            pruner.prune(confidence, z)
    pruned, _ = draft.to_tree(least_weight=policy.tolerance)
    if not singles:
        return pruned
    # Such a policy snaps each threshold to a cell, whose decimal gives it back.
    thresholds, moved = pruned.threshold.copy(), np.isin(pruned.feature, list(singles))
    thresholds[moved] = as_decimals(thresholds[moved].astype(np.float32))
    return replace(pruned, threshold=thresholds)


def _arenas(tree: Tree, training: Training) -> tuple[native.RowArena, native.RowArena]:
    """The rows that miss no tested column, and the others."""
    table, missing = training.table.for_kernels(), training.table.has_missing()
    tested = np.unique(tree.feature[tree.feature >= 0]).tolist() if any(missing) else []
    columns = [column for column in tested if missing[column]]
    gaps = table.find_gaps(columns) if columns else None
    shared = table, training.labels, training.weights, tree.n_classes, gaps
    return native.RowArena(*shared, gappy=False), native.RowArena(*shared, gappy=True)


def reduce_errors(
    tree: Tree, hits_as_leaf: Floats, hits_stopping: Floats, *, rounding: float
) -> tuple[Tree, Array]:
    """From `Router.count_hits`: the pruned tree, and the old number of each of its nodes."""
    draft = Draft(tree)
    native.Pruner(draft.nodes).reduce_errors(hits_as_leaf, hits_stopping, rounding)
    return draft.to_tree()
