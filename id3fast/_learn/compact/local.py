"""The compact tree's rows, in memory."""

from __future__ import annotations

import threading

import numpy as np

from ..._base.backend import native
from ..._base.threads import map_stoppable
from ..._base.types import Array, Floats, Progress
from ..._encoding.tables import Table
from ..._encoding.targets import Training, scaled_weights
from ..._model.policy import Policy
from ..._model.splits import cells_of
from ...tree import Tree
from ..batches import batch_of_codes
from .bins import bin_table, recoded, with_declared_values
from .folds import N_FOLDS, deal
from .growth import Grower, Sketch
from .lookahead import plan_ahead
from .tests import decoded, extremes


class LocalRows:
    """`BinnedRows`. Threads take a fold each."""

    def __init__(
        self, training: Training, policy: Policy, *, n_threads: int, progress: Progress | None
    ) -> None:
        self._training, self._policy = training, policy
        self._n_threads, self._progress = n_threads, progress
        self._table = recoded(training.table, with_declared_values(training.table.schema))
        self.bins, self._codes = bin_table(self._table, policy.max_bins)
        self.classes = training.classes

    def grow(self) -> Sketch:
        return self._grow(self._root(self._training.row_weights, self._n_threads), None)

    def grow_ahead(self, n_leaves: int) -> Sketch:
        root, n_classes = self._root(self._training.row_weights, self._n_threads), len(self.classes)
        grower = Grower(root.layout, self.bins, self._policy, native.StopCheck())
        plan = plan_ahead(
            grower,
            root,
            n_columns=len(self.bins.columns),
            n_classes=n_classes,
            n_leaves=n_leaves,
        )
        return grower.grow(root, n_classes, most_leaves=self._policy.most_grown_leaves, plan=plan)

    def grow_folds(self) -> list[tuple[Tree, Floats]]:
        labels, n_classes = self._training.labels, len(self.classes)
        dealt = deal(self._codes, labels, self._training.row_weights, n_classes)
        scales = self._training.class_scales

        def grow_fold(fold: int, stop: threading.Event | None) -> tuple[Tree, Floats] | None:
            if self._progress:
                self._progress((fold + 1) / (N_FOLDS + 1))
            kept, held_out = dealt.kept(fold), dealt.held_out(fold)
            if not (kept.any() and len(rows := np.flatnonzero(held_out))):
                return None
            tree, _ = decoded(self._grow(self._root(kept, 1), stop), self.bins)
            stops = leaves_of(tree, self._table.take(rows))
            cells = stops * n_classes + labels[rows].astype(np.intp)
            own = scaled_weights(held_out[rows], labels[rows], scales)
            weights = np.bincount(cells, own, tree.n_nodes * n_classes)
            return tree, weights.reshape(-1, n_classes).astype(np.float64, copy=False)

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
        )

    def _grow(self, root: native.Batch, stop: threading.Event | None) -> Sketch:
        grower = Grower(root.layout, self.bins, self._policy, native.StopCheck(stop))
        return grower.grow(root, len(self.classes), most_leaves=self._policy.most_grown_leaves)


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
    return [extremes(leaves, cells_of(table, column), tree.n_nodes) for column in columns]
