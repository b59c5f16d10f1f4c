"""ID3 and C4.5 at any node of a tree, with the kernels."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._encoding.targets import Training
from ..._model.arrays import TreeArrays
from ..._model.policy import Policy
from ..._model.splits import Reach, Scores, Split
from ...tree import Tree
from ..batches import root_batch, split_policy
from ..grow import LocalCounts
from ..prune import prune
from ..recursion import recurse
from ..thresholds import place_thresholds


class MultiwayKernels:
    """A `Multiway`."""

    def __init__(self, training: Training, policy: Policy, n_threads: int) -> None:
        self._whole, self._policy = training, policy
        self._n_threads = n_threads
        self._n_classes = int(np.count_nonzero(np.bincount(training.labels)))

    def score(self, reach: Reach, policy: Policy) -> Scores:
        root = root_batch(reach.of(self._whole), shares_missing=policy.shares_missing)
        for_kernels = self._for_kernels(policy)
        table = native.Scorer(root.layout, for_kernels, native.StopCheck()).score(root)
        gains, ends = table[0, :, 0], table[0, :, 2:].astype(np.intp)
        cut = np.flatnonzero((gains > -np.inf) & (ends[:, 0] >= 0))
        placed = self._thresholds(policy, cut, _in_whole(reach, ends[cut]))
        thresholds = dict(zip(cut.tolist(), placed.tolist(), strict=True))
        found = [
            (Split(column, thresholds.get(column)), gain) if gain > -np.inf else None
            for column, gain in enumerate(gains.tolist())
        ]
        [winner] = native.choose_columns(for_kernels, table).tolist()
        return Scores(found, winner if winner >= 0 else None)

    def grow(self, reaches: list[Reach]) -> list[Tree]:
        policy, for_kernels, grown = self._policy, self._for_kernels(self._policy), []
        for reach in reaches:
            # Threads cost more to start than a small node does to grow.
            n_threads = self._n_threads if len(reach.rows) >= 10_000 else 1
            root = root_batch(
                reach.of(self._whole), shares_missing=policy.shares_missing, n_threads=n_threads
            )
            splits = recurse(
                root,
                partial(LocalCounts, root.layout, for_kernels, None),
                max_depth=None if policy.max_depth is None else policy.max_depth - reach.depth,
                n_threads=n_threads,
            )
            arrays, cuts = native.assemble([native.roots_of(root), *splits])
            cuts = cuts.reshape(-1, 3)
            grown.append((TreeArrays(*arrays), cuts[:, 0], _in_whole(reach, cuts[:, 1:])))
        # Snapping sorts whole columns, so it is done once for all the trees.
        placed = self._thresholds(
            policy,
            np.concatenate([arrays.feature[nodes] for arrays, nodes, _ in grown]),
            np.concatenate([ends for _, _, ends in grown]),
        )
        trees = []
        for reach, (arrays, nodes, _) in zip(reaches, grown, strict=True):
            arrays.threshold[nodes], placed = placed[: len(nodes)], placed[len(nodes) :]
            tree = Tree(len(self._whole.classes), *arrays, None, policy.decision)
            trees.append(prune(tree, policy, reach.of(self._whole)) if tree.n_nodes > 1 else tree)
        return trees

    def _for_kernels(self, policy: Policy) -> native.SplitPolicy:
        return split_policy(
            policy,
            self._whole.table.schema.n_categories,
            total_weight=self._whole.total_weight,
            n_classes=self._n_classes,
        )

    def _thresholds(self, policy: Policy, columns: Array, ends: Array) -> Floats:
        if len(columns) == 0:
            return np.empty(0)
        return place_thresholds(
            self._whole.table, policy, columns=columns, rows_below=ends[:, 0], rows_above=ends[:, 1]
        )


def _in_whole(reach: Reach, rows: Array) -> Array:
    """A node's own row numbers as those of the whole table; -1 stays."""
    return np.where(rows < 0, -1, reach.rows[rows])
