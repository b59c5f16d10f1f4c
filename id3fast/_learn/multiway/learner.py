"""Grows ID3 and C4.5 from rows in memory: the recursion, with the kernels as its source."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats, Progress
from ..._encoding.targets import Training
from ..._model.learner import NodeSample, Scores
from ..._model.model import Model
from ..._model.options import MultiwayOptions
from ..._model.structure import Split
from ...tree import Tree
from .batches import root_batch, split_rules
from .pruning import prune
from .recursion import recurse
from .thresholds import Thresholds

# About the size of a second-level cache. Much smaller batches spend their time in Python.
BATCH_BYTES = 1_200_000
_FEWEST_FOR_THREADS = 10_000  # rows at an edited node. Fewer grow before a thread has started.


class MultiwayLearner:
    """A `Learner`. Its weights are in rows, as `weights.in_rows` gives them."""

    def __init__(self, training: Training, options: MultiwayOptions, n_threads: int) -> None:
        self._whole, self._options, self._n_threads = training, options, n_threads
        self._thresholds = Thresholds(training.table, options)

    def fit(self, progress: Progress | None = None) -> Model:
        whole = self._whole
        report = progress and _reporter(whole.total_weight, progress)
        tree = self._grow(whole, None, self._options, self._n_threads, report)
        return Model(whole.table.schema, whole.classes, tree, self._options.shares_missing)

    def grow(self, node: NodeSample, most_leaves: int, n_ahead: int) -> Tree:
        n_threads = self._n_threads if len(node.rows) >= _FEWEST_FOR_THREADS else 1
        options = self._options.below(node.depth)
        return self._grow(node.of(self._whole), node.rows, options, n_threads, None)

    def best_splits(self, node: NodeSample | None, **changed_options: Any) -> Scores:
        options, own = self._options.changed(**changed_options), self._whole
        root = root_batch(node.of(own) if node else own, shares_missing=options.shares_missing)
        rules = self._rules(options, root, is_whole=node is None)
        table = native.Scorer(root.layout, rules, native.StopCheck()).score(root)
        gains, split_infos, ends = table[0, :, 0], table[0, :, 1], table[0, :, 2:].astype(np.intp)
        cut = np.flatnonzero((gains > -np.inf) & (ends[:, 0] >= 0))
        placed = self._thresholds.place(cut, ends[cut], node and node.rows)
        thresholds = dict(zip(cut.tolist(), placed.tolist(), strict=True))
        splits = [
            Split(column, thresholds.get(column)) if gain > -np.inf else None
            for column, gain in enumerate(gains.tolist())
        ]
        [winner] = native.choose_columns(rules, table).tolist()
        return Scores(splits, gains.tolist(), winner if winner >= 0 else None, split_infos.tolist())

    def _grow(
        self,
        own: Training,
        rows: Array | None,
        options: MultiwayOptions,
        n_threads: int,
        report: Callable[[float], None] | None,
    ) -> Tree:
        """`own` has those `rows` of the whole table."""
        root = [root_batch(own, shares_missing=options.shares_missing, n_threads=n_threads)]
        rules = self._rules(options, root[0], is_whole=rows is None)
        place = partial(self._thresholds.place, rows=rows)
        arrays = grow_forest(root, rules, place, options.max_depth, n_threads, report)
        return prune(Tree(len(own.classes), *arrays, decision=options.decision), options, own)

    def _rules(
        self, options: MultiwayOptions, root: native.Batch, *, is_whole: bool
    ) -> native.SplitRules:
        whole = self._whole
        return split_rules(
            options,
            whole.table.schema.n_categories,
            total_weight=whole.total_weight,
            n_classes=root.n_root_classes if is_whole else self._n_classes,
        )

    @cached_property
    def _n_classes(self) -> int:
        return int(np.count_nonzero(self._whole.class_totals()))


def grow_forest(
    first: list[native.Batch],
    rules: native.SplitRules,
    place_thresholds: Callable[[Array, Array], Floats],
    max_depth: int | None,
    n_threads: int = 1,
    report: Callable[[float], None] | None = None,
) -> tuple[Array, ...]:
    """The arrays of a forest with a root for each node of the first batch.

    That batch comes in a list, which is emptied so that its memory can be freed early.
    """
    roots, make_source = (
        native.roots_of(first[0]),
        partial(LocalCounts, first[0].layout, rules, report),
    )
    splits = recurse(first.pop(), make_source, max_depth=max_depth, n_threads=n_threads)
    arrays, cuts = native.assemble([roots, *splits])
    if len(cuts):
        feature, threshold, nodes = *arrays[:2], cuts[:, 0]
        threshold[nodes] = place_thresholds(feature[nodes], cuts[:, 1:])
    return arrays


@dataclass(slots=True)
class _Children:
    """Those from `first` up to `stop` among the children that splitting a batch gave."""

    parents: native.Batch
    splits: native.BatchSplits
    first: int
    stop: int


class LocalCounts:
    """A `CountSource` whose batches hold their rows."""

    def __init__(
        self,
        layout: native.Layout,
        rules: native.SplitRules,
        report: Callable[[float], None] | None,
        stop: threading.Event | None,
    ) -> None:
        stop_check = native.StopCheck(stop)
        self.splitter = native.Splitter(native.Scorer(layout, rules, stop_check))
        self.partitioner = native.Partitioner(layout, stop_check)
        self.most_entries = max(BATCH_BYTES // layout.entry_bytes, 1)
        self.report = report

    def split(
        self, batch: native.Batch, *, at_max_depth: bool
    ) -> tuple[native.BatchSplits, list[_Children]]:
        splits = self.splitter.split(batch, at_max_depth=at_max_depth)
        if self.report:
            self.report(splits.settled)
        # Shared rows multiply, so a group of children is never larger than their parents.
        ranges = splits.groups(max(batch.n_entries, self.most_entries))
        return splits, [_Children(batch, splits, first, stop) for first, stop in ranges]

    def load(self, group: _Children) -> list[tuple[int, native.Batch]]:
        batch = self.partitioner.partition(group.parents, group.splits, group.first, group.stop)
        if batch.n_entries <= self.most_entries:
            return [(0, batch)]
        # The stack takes the last first: the small ones stop holding the common buffer soonest.
        return sorted(batch.slices(self.most_entries), key=lambda piece: -piece[1].n_entries)


def _reporter(total: float, progress: Progress) -> Callable[[float], None]:
    settled, lock = 0.0, threading.Lock()

    def report(weight: float) -> None:
        nonlocal settled
        with lock:
            settled += weight
            progress(min(settled / total, 1.0))

    return report
