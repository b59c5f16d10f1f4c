"""The recursion: split a batch of nodes, then grow their children.

The stack of batches is explicit, so depth never meets the interpreter's limit.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any, Protocol, TypeAlias

import numpy as np

from ._backend import native
from ._batches import make_rules, root_batch
from ._encoding.tables import Table
from ._encoding.targets import Training
from ._settings import Settings
from ._threads import run_tasks
from ._tree import Tree
from ._types import Array, Floats

Progress: TypeAlias = Callable[[float], None]  # takes the share of the rows now in leaves
_Group: TypeAlias = "tuple[native.Batch, native.Splits, int, int]"

# About the size of a second-level cache. Much smaller batches spend their time in Python.
BATCH_BYTES = 1_200_000


class Splitter(Protocol):
    """One thread's way of splitting batches, wherever their rows are."""

    def split(self, batch: Any, last_level: bool) -> tuple[Any, Sequence[Any]]:
        """The nodes' splits, and groups of the children that may split, left to right."""

    def load(self, group: Any) -> Sequence[tuple[int, Any]]:
        """A group as one or more batches, each with the position of its first node."""


@dataclass(slots=True)
class _Step:
    """The splits of one batch, and the steps that split its children."""

    splits: Any
    below: list[tuple[tuple[int, ...], _Step]] = field(default_factory=list)


# A group or a batch, its depth, the step above it, and its place below that step:
# (group,) for a group, and (group, first node) for a batch.
_Task: TypeAlias = tuple[Any, int, _Step, tuple[int, ...]]


def recurse(
    root: Any,
    make_splitter: Callable[[threading.Event | None], Splitter],
    max_depth: int | None,
    n_threads: int = 1,
) -> list[Any]:
    """Every batch's splits, by depth and from left to right, whatever order they ran in."""

    def make_worker(stop: threading.Event | None) -> Callable[[_Task], Sequence[_Task]]:
        splitter = make_splitter(stop)

        def work(task: _Task) -> Sequence[_Task]:
            batch, depth, above, place = task
            if len(place) == 1:
                batches = splitter.load(batch)
                if len(batches) > 1:
                    return [(one, depth, above, (*place, first)) for first, one in batches]
                [(_, batch)] = batches
            splits, groups = splitter.split(batch, depth + 1 == max_depth)
            step = _Step(splits)
            above.below.append((place, step))
            return [(group, depth + 1, step, (k,)) for k, group in enumerate(groups)]

        return work

    steps = [_Step(None)]
    tasks: list[_Task] = [] if max_depth == 0 else [(root, 0, steps[0], (0, 0))]
    del root  # A batch is freed once its children have their rows.
    run_tasks(tasks, make_worker, n_threads)
    for step in steps:
        steps.extend(below for _, below in sorted(step.below, key=itemgetter(0)))
        step.below.clear()
    return [step.splits for step in steps[1:]]


class _KernelSplitter:
    def __init__(
        self,
        layout: native.Layout,
        rules: native.Rules,
        report: Callable[[float], None] | None,
        stop: threading.Event | None,
    ) -> None:
        pulse = native.Pulse(stop)
        self.searcher, self.mover = (
            native.Searcher(layout, rules, pulse),
            native.Mover(layout, pulse),
        )
        self.most_entries = max(BATCH_BYTES // layout.entry_bytes, 1)
        self.report = report

    def split(self, batch: native.Batch, last_level: bool) -> tuple[native.Splits, list[_Group]]:
        splits = self.searcher.search(batch, last_level)
        if self.report:
            self.report(splits.settled)
        # Shared rows multiply, so a group of children is never larger than their parents.
        ranges = splits.groups(max(batch.n_entries, self.most_entries))
        return splits, [(batch, splits, first, stop) for first, stop in ranges]

    def load(self, group: _Group) -> list[tuple[int, native.Batch]]:
        batch = self.mover.partition(*group)
        if batch.n_entries <= self.most_entries:
            return [(0, batch)]
        # The stack takes the last first: the small ones stop holding the common buffer soonest.
        return sorted(batch.slices(self.most_entries), key=lambda piece: -piece[1].n_entries)


def grow(
    training: Training, settings: Settings, n_threads: int = 1, progress: Progress | None = None
) -> Tree:
    root = [root_batch(training, settings.j48, n_threads)]
    rules = make_rules(settings, training, root[0])
    report = progress and _reporter(training, progress)
    arrays = grow_forest(root, rules, training.table, settings, n_threads, report)
    return Tree(len(training.classes), *arrays)


def grow_forest(
    first: list[native.Batch],
    rules: native.Rules,
    table: Table,
    settings: Settings,
    n_threads: int = 1,
    report: Callable[[float], None] | None = None,
) -> tuple[Array, ...]:
    """The arrays of a `Tree`, with a root for each node of the first batch.

    That batch comes in a list, which is emptied so that its memory can be freed early.
    """
    roots = native.roots_of(first[0])
    make_splitter = partial(_KernelSplitter, first[0].layout, rules, report)
    splits = recurse(first.pop(), make_splitter, settings.max_depth, n_threads)
    arrays, cuts = native.assemble([roots, *splits])
    if len(cuts):
        feature, threshold = arrays[:2]
        nodes, rows_below, rows_above = cuts.T
        threshold[nodes] = _thresholds(table, settings, feature[nodes], rows_below, rows_above)
    return arrays


def _reporter(training: Training, progress: Progress) -> Callable[[float], None]:
    total = len(training.table) if training.weights is None else training.weights.sum()
    settled, lock = 0.0, threading.Lock()

    def report(weight: float) -> None:
        nonlocal settled
        with lock:
            settled += weight
            progress(min(settled / total, 1.0))

    return report


def midpoints(below: Array, above: Array) -> Floats:
    """A threshold that separates each pair, or infinity where `above` is NaN."""
    below, above = below.astype(np.float64), above.astype(np.float64)
    with np.errstate(invalid="ignore", under="ignore"):
        middle = below / 2 + above / 2
    between = np.where((below <= middle) & (middle < above), middle, below)
    # Adding zero turns -0.0, which depends on the order of the rows, into 0.0.
    thresholds: Floats = np.where(np.isnan(above), np.inf, between) + 0.0
    return thresholds


def _thresholds(
    table: Table, settings: Settings, columns: Array, rows_below: Array, rows_above: Array
) -> Floats:
    numbers = table.numbers
    sources = np.cumsum([kind != "nominal" for kind in table.schema.kinds])[columns] - 1
    above = np.where(rows_above < 0, np.nan, numbers[rows_above, sources])
    below = numbers[rows_below, sources].astype(np.float64)
    thresholds = midpoints(below, above)
    if not settings.j48:
        return thresholds
    # J48 lowers each threshold to a value of the whole column. One that only rounding puts
    # above the midpoint counts too, as 0.561 does between 0.557 and 0.565.
    with np.errstate(all="ignore"):
        generous = thresholds + (np.abs(below) + np.abs(above)) * 1e-15
    reach = np.where(generous < above, generous, thresholds)
    for source in np.unique(sources):
        values = np.sort(numbers[:, source]).astype(np.float64, copy=False)
        cuts = sources == source
        thresholds[cuts] = values[np.searchsorted(values, reach[cuts], "right") - 1] + 0.0
    return thresholds
