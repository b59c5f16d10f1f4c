"""Cuts a grown tree back, with the kernels."""

from __future__ import annotations

import numpy as np

from ..._base.backend import native
from ..._encoding.decimals import as_decimals
from ..._encoding.targets import Training
from ..._model.conditions import thresholds_for_cells
from ..._model.options import C45Options, MultiwayOptions
from ...tree import Tree


def prune(tree: Tree, options: MultiwayOptions, training: Training | None = None) -> Tree:
    """Collapse and prune as the options say, by the tree's costs. Only raising needs the rows."""
    collapses = isinstance(options, C45Options)  # each subtree that has no fewer errors than a leaf
    if not collapses and options.pruning is None:
        return tree
    # Raising sends the training cells down the tree, so it needs thresholds that suit them.
    float32_columns = (
        training.table.float32_columns if training and options.subtree_raising else frozenset()
    )
    linked = native.LinkedTree(
        tree._with(threshold=thresholds_for_cells(tree, float32_columns))
        if float32_columns
        else tree
    )
    pruner = native.Pruner(linked, tree._leaves.decision.costs_in_units(tree.n_classes))
    if collapses:
        pruner.collapse()
    if options.pruning is not None:
        from statistics import NormalDist  # slow to import

        confidence = float(np.float32(options.confidence))  # as Weka holds it
        z = -NormalDist().inv_cdf(min(confidence, 0.5))
        if options.subtree_raising:
            assert training is not None
            native.Raiser(pruner, *_arenas(tree, training)).prune(confidence, z)
        else:
            pruner.prune(confidence, z)
    pruned = Tree(tree.n_classes, *linked.flatten(options.tolerance), decision=options.decision)
    if not float32_columns:
        return pruned
    # C4.5 snaps each threshold to a cell, whose decimal gives it back.
    thresholds, moved = pruned.threshold.copy(), np.isin(pruned.feature, list(float32_columns))
    thresholds[moved] = as_decimals(thresholds[moved].astype(np.float32))
    return pruned._with(threshold=thresholds)


def _arenas(tree: Tree, training: Training) -> tuple[native.RowArena, native.RowArena]:
    """The rows that miss no tested column, and the others."""
    table, missing = training.table.for_kernels(), training.table.has_missing()
    tested = np.unique(tree.feature[tree.feature >= 0]).tolist() if any(missing) else []
    columns = [column for column in tested if missing[column]]
    gaps = table.find_gaps(columns) if columns else None
    shared = table, training.labels, training.weights, tree.n_classes, gaps
    return native.RowArena(*shared, gappy=False), native.RowArena(*shared, gappy=True)
