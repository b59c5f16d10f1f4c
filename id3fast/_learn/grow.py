"""Grows a tree from rows in memory: the recursion, with the kernels as its source of counts."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .._base.backend import native
from .._base.types import Progress
from .._encoding.tables import Table
from .._encoding.targets import Training
from .._model.arrays import TreeArrays
from .._model.policy import Policy
from ..tree import Tree
from .batches import root_batch, split_policy
from .recursion import recurse
from .thresholds import place_thresholds

# About the size of a second-level cache. Much smaller batches spend their time in Python.
BATCH_BYTES = 1_200_000


@dataclass(slots=True)
class _Children:
    """Those from `first` up to `stop` among the children that splitting a batch gave."""

    parents: native.Batch
    splits: native.Splits
    first: int
    stop: int


class LocalCounts:
    """A `CountSource` whose batches hold their rows."""

    def __init__(
        self,
        layout: native.Layout,
        policy: native.SplitPolicy,
        report: Callable[[float], None] | None,
        stop: threading.Event | None,
    ) -> None:
        stop_check = native.StopCheck(stop)
        self.splitter = native.Splitter(native.Scorer(layout, policy, stop_check))
        self.partitioner = native.Partitioner(layout, stop_check)
        self.most_entries = max(BATCH_BYTES // layout.entry_bytes, 1)
        self.report = report

    def split(
        self, batch: native.Batch, *, last_level: bool
    ) -> tuple[native.Splits, list[_Children]]:
        splits = self.splitter.split(batch, last_level=last_level)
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


def grow(
    training: Training, policy: Policy, *, n_threads: int = 1, progress: Progress | None = None
) -> Tree:
    """`progress` gets the share of the rows that are now in leaves."""
    root = [root_batch(training, shares_missing=policy.shares_missing, n_threads=n_threads)]
    arrays = grow_forest(
        root,
        training.table,
        policy,
        total_weight=training.total_weight,
        n_threads=n_threads,
        report=progress and _reporter(training.total_weight, progress),
    )
    return Tree(len(training.classes), *arrays, None, policy.decision)


def grow_forest(
    first: list[native.Batch],
    table: Table,
    policy: Policy,
    *,
    total_weight: float,
    n_threads: int = 1,
    report: Callable[[float], None] | None = None,
) -> TreeArrays:
    """A forest with a root for each node of the first batch.

    That batch comes in a list, which is emptied so that its memory can be freed early.
    `total_weight` is that of all the training rows.
    """
    roots, layout = native.roots_of(first[0]), first[0].layout
    for_kernels = split_policy(
        policy,
        table.schema.n_categories,
        total_weight=total_weight,
        n_classes=first[0].n_root_classes,
    )
    make_source = partial(LocalCounts, layout, for_kernels, report)
    splits = recurse(first.pop(), make_source, max_depth=policy.max_depth, n_threads=n_threads)
    arrays, cuts = native.assemble([roots, *splits])
    forest = TreeArrays(*arrays)
    if len(cuts):
        nodes, below, above = cuts.T
        forest.threshold[nodes] = place_thresholds(
            table, policy, columns=forest.feature[nodes], rows_below=below, rows_above=above
        )
    return forest


def _reporter(total: float, progress: Progress) -> Callable[[float], None]:
    settled, lock = 0.0, threading.Lock()

    def report(weight: float) -> None:
        nonlocal settled
        with lock:
            settled += weight
            progress(min(settled / total, 1.0))

    return report
