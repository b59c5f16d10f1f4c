"""Grows a binary tree best first, a level at a time.

A test's priority is the least score on the way to it. The grown tree has the tests of highest
priority, and among equals the earliest, breadth first. A level can only push earlier tests out
of that set, so whatever falls outside it needn't grow on.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._model.arrays import TreeArrays, ranges
from ..._model.draft import Draft
from ..._model.policy import Policy
from ...tree import Tree
from ..recursion import recurse
from .bins import Bins

_SCORE_STEP = 1e-9  # of the root's weight; priorities are whole steps, so that rounding can't tell


class Wanted(NamedTuple):
    """Narrows the search at a node to a column, and to a third of its cuts from 1, or 0."""

    column: int
    third: int


# The tests that lookahead chose. The root is node 1, and node k has the children 2k and 2k + 1.
Plan = Mapping[int, Wanted]


class Sketch(NamedTuple):
    """A grown tree whose tests are still in codes: it has no thresholds or `sides`."""

    tree: Tree
    n_members: Array  # by test, in the order of the nodes
    members: Array  # for each test: twice each code that its node has, plus that code's side


class BestFirst:
    """The priorities of the tests found so far, in the order of their nodes."""

    def __init__(self, most_leaves: int, root_weight: float) -> None:
        self._most_tests, self._step = most_leaves - 1, _SCORE_STEP * root_weight
        self._priorities: Floats = np.empty(0)

    def admit(self, scores: Floats, ceilings: Floats) -> tuple[Floats, Array]:
        """Take a level's scores, -inf at a leaf, and the priorities of the tests above them.

        Returns each node's priority, and whether its test is among the best so far.
        """
        priorities = np.minimum(np.floor(scores / self._step + 0.5), ceilings)
        is_test, n_earlier = scores > -np.inf, len(self._priorities)
        self._priorities = np.concatenate([self._priorities, priorities[is_test]])
        is_test[is_test] = self.chosen()[n_earlier:]
        return priorities, is_test

    def chosen(self) -> Array:
        """For each test so far, whether it is among the best."""
        priorities, n_out = self._priorities, len(self._priorities) - self._most_tests
        if n_out <= 0:
            return np.ones(len(priorities), bool)
        bar = np.partition(priorities, n_out - 1)[n_out - 1]  # the highest that is left out
        chosen: Array = priorities > bar
        n_spare = self._most_tests - np.count_nonzero(chosen)
        chosen[np.flatnonzero(priorities == bar)[:n_spare]] = True
        return chosen

    def trimmed(self, sketch: Sketch) -> Sketch:
        """Without the tests that later ones pushed out."""
        if (chosen := self.chosen()).all():
            return sketch
        draft = Draft(sketch.tree)
        draft.make_leaves(np.flatnonzero(sketch.tree.feature >= 0)[~chosen])
        starts, sizes = np.cumsum(sketch.n_members) - sketch.n_members, sketch.n_members[chosen]
        return Sketch(draft.to_tree()[0], sizes, sketch.members[ranges(starts[chosen], sizes)])


class _Level(NamedTuple):
    batch: native.Batch
    ceilings: Floats  # by node: the priority of the test above it
    numbers: list[int]  # by node: its number in the plan; empty below the plan


class _Children(NamedTuple):
    parents: native.Batch
    splits: native.Splits
    span: tuple[int, int]  # of the children
    ceilings: Floats
    numbers: list[int]


class Grower:
    """A `CountSource` of binary tests. It grows one tree at a time, from batches of one layout."""

    def __init__(
        self, layout: native.Layout, bins: Bins, policy: Policy, stop_check: native.StopCheck
    ) -> None:
        self.policy = policy
        self.splitter = native.BinarySplitter(bins.scorer(layout, policy, stop_check))
        self.partitioner = native.Partitioner(layout, stop_check)

    def grow(
        self,
        root: native.Batch,
        n_classes: int,
        *,
        most_leaves: int,
        depth: int = 0,
        plan: Plan | None = None,
    ) -> Sketch:
        """`root` is a batch of one node, which has `depth` tests above it."""
        self._queue, self._plan = BestFirst(most_leaves, root.root_weight), plan or {}
        max_depth = None if self.policy.max_depth is None else self.policy.max_depth - depth
        first = _Level(root, np.array([np.inf]), [1] if plan else [])
        found = recurse(first, lambda _: self, max_depth=max_depth)
        arrays = TreeArrays(*native.assemble([native.roots_of(root), *found])[0])
        lists = [splits.list_members() for splits in found] or [(np.empty(0, np.int32),) * 2]
        members, sizes = map(np.concatenate, zip(*lists, strict=True))
        tree = Tree(n_classes, *arrays, None, self.policy.decision)
        return self._queue.trimmed(Sketch(tree, sizes[sizes > 0], members))

    def split(self, level: _Level, *, last_level: bool) -> tuple[native.Splits, list[_Children]]:
        planned = [self._plan.get(number, (-1, 0)) for number in level.numbers]
        wanted = np.array(planned, np.int32) if planned else None
        splits, scores = self.splitter.split(level.batch, last_level=last_level, wanted=wanted)
        if wanted is not None:
            scores[(wanted[:, 0] >= 0) & (scores > -np.inf)] = np.inf
        priorities, admitted = self._queue.admit(scores, level.ceilings)
        parents, sides = splits.keep_open(admitted.view(np.uint8)).T
        numbers = []
        if wanted is not None and wanted[:, 0].max() >= 0:
            pairs = zip(parents.tolist(), sides.tolist(), strict=True)
            numbers = [2 * level.numbers[parent] + side for parent, side in pairs]
        return splits, [
            _Children(level.batch, splits, span, priorities[parents], numbers)
            for span in splits.groups(level.batch.n_entries)  # so one span, or none
        ]

    def load(self, group: _Children) -> list[tuple[int, _Level]]:
        batch = self.partitioner.partition(group.parents, group.splits, *group.span)
        return [(0, _Level(batch, group.ceilings, group.numbers))]
