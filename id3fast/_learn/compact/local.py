"""The compact tree's rows, in memory."""

from __future__ import annotations

import threading
from functools import cached_property

import numpy as np

from ..._base.backend import native
from ..._base.threads import map_stoppable
from ..._base.types import Array, Floats, Progress
from ..._encoding.tables import Table
from ..._encoding.targets import Training, scaled_weights
from ..._model.policy import Policy
from ...tree import Tree
from ..batches import batch_of_codes
from ..weights import are_whole
from .bins import bin_table, recoded, with_declared_values
from .folds import N_FOLDS, Groups
from .growth import Grower, Sketch
from .lookahead import plan_ahead
from .size import Fold
from .tests import decoded, extremes


class LocalRows:
    """`BinnedRows`. Threads take a fold each."""

    def __init__(
        self, training: Training, policy: Policy, *, n_threads: int, progress: Progress | None
    ) -> None:
        self._training, self._n_threads, self._progress = training, n_threads, progress
        self._table = recoded(training.table, with_declared_values(training.table.schema))
        self.bins, self._codes = bin_table(self._table, policy.max_bins)
        self.classes = training.classes
        weights, n_rows, weighting = training.row_weights, len(self._table), policy.weighting
        total = n_rows if weights is None else float(weights.sum())
        if weighting == "auto":
            are_counts = weights is None or (
                are_whole(weights) and self._groups.are_counted_by(weights)
            )
            weighting = "counts" if are_counts else "relative"
        self.policy = policy.for_rows(weighting, total_weight=total, n_rows=n_rows)
        if policy.max_leaves is None:  # With a budget, Dask must give the same tree.
            self._folds, n_observations = self._groups.deal(weights, weighting)
            self.policy = self.policy.for_observations(n_observations, total)

    @cached_property
    def _groups(self) -> Groups:
        # A class whose rows all have weight 0 must change nothing.
        ranks = np.cumsum(self._training.class_totals() > 0) - 1
        labels = ranks[self._training.labels]
        return Groups(self._table, self.bins, self._codes, labels, ranks.item(-1) + 1)

    def grow(self, most_leaves: int) -> Sketch:
        root = self._root(self._training.row_weights, self._n_threads)
        return self._grow(root, most_leaves, None)

    def grow_ahead(self, most_leaves: int, n_leaves: int, objective: str) -> Sketch:
        root, n_classes = self._root(self._training.row_weights, self._n_threads), len(self.classes)
        policy = self.policy.with_options(objective=objective)
        grower = Grower(root.layout, self.bins, policy, native.StopCheck())
        plan = plan_ahead(
            grower,
            root,
            n_columns=len(self.bins.columns),
            n_classes=n_classes,
            n_leaves=n_leaves,
        )
        return grower.grow(root, n_classes, most_leaves=most_leaves, plan=plan)

    def grow_folds(self, most_leaves: int) -> list[Fold]:
        labels, n_classes = self._training.labels, len(self.classes)
        scales, stages = self._training.class_scales, self.policy.stages

        def grow_fold(fold: int, stop: threading.Event | None) -> Fold | None:
            if self._progress:
                stage = stages.index(most_leaves)
                self._progress((stage + (fold + 1) / (N_FOLDS + 1)) / len(stages))
            kept, held_out = self._folds.kept(fold), self._folds.held_out(fold)
            if not (kept.any() and len(rows := np.flatnonzero(held_out))):
                return None
            tree, _ = decoded(self._grow(self._root(kept, 1), most_leaves, stop), self.bins)
            stops = leaves_of(tree, self._table.take(rows))
            cells = stops * n_classes + labels[rows].astype(np.intp)
            own = scaled_weights(held_out[rows], labels[rows], scales)
            whole = scaled_weights(self._folds.observation_weights[rows], labels[rows], scales)
            sums = [np.bincount(cells, one, tree.n_nodes * n_classes) for one in (own, own * whole)]
            return Fold(tree, np.array(sums, np.float64).reshape(2, -1, n_classes))

        return [one for one in map_stoppable(grow_fold, range(N_FOLDS), self._n_threads) if one]

    def find_extremes(self, tree: Tree, columns: list[int]) -> list[Floats]:
        return table_extremes(tree, self._table, columns)

    def _root(self, weights: Floats | None, n_threads: int) -> native.Batch:
        return batch_of_codes(
            self._codes,
            self.bins.n_values,
            labels=self._training.labels,
            n_classes=len(self.classes),
            weights=weights,
            n_threads=n_threads,
            class_scales=self._training.class_scales,
            may_repeat=not self.policy.counts_leaf_rows,
        )

    def _grow(self, root: native.Batch, most_leaves: int, stop: threading.Event | None) -> Sketch:
        grower = Grower(root.layout, self.bins, self.policy, native.StopCheck(stop))
        return grower.grow(root, len(self.classes), most_leaves=most_leaves)


def leaves_of(tree: Tree, table: Table) -> Array:
    """Each row's leaf. The thresholds are raw cells, so float32 needs none of a model's care."""
    router = native.Router(
        tree,
        thresholds=tree.threshold,
        n_categories=table.schema.n_categories,
        shares_missing=False,
    )
    leaves = np.empty(len(table), np.int64)
    router.route(router.read_rows(table.for_kernels()), 0, leaves, native.StopCheck())
    return leaves


def table_extremes(tree: Tree, table: Table, columns: list[int]) -> list[Floats]:
    leaves = leaves_of(tree, table)
    return [extremes(leaves, table.cells(column), tree.n_nodes) for column in columns]
