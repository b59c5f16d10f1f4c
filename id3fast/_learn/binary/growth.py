"""The recursion of the compact tree: count histograms, find their best splits, partition rows."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import NamedTuple

from ..._base.backend import native
from ..._model.options import MOST_LEAVES, CompactOptions
from .bins import Bins
from .rows import RowSource, Shape, Totals


class Grown(NamedTuple):
    """A tree before pruning. Its splits are still of bins."""

    tree: native.GrownTree
    shape: Shape
    totals: Totals

    @property
    def n_leaves(self) -> int:
        return len(self.shape.nodes) // 2 + 1


class Grower:
    """Grows the trees of a source together. Each call goes on from the last."""

    def __init__(
        self,
        rows: RowSource,
        bins: Bins,
        options: CompactOptions,
        *,
        n_trees: int = 1,
        plan: native.Splits | None = None,
    ) -> None:
        depth = -1 if options.max_depth is None else min(int(options.max_depth), 2 * MOST_LEAVES)
        self._rows, self._finder = rows, bins.finder(options)
        self._trees = [native.GrownTree(depth, plan, options.seed) for _ in range(n_trees)]
        self._has_roots = False

    def grow(self, most_leaves: int, stop: threading.Event | None = None) -> list[Grown]:
        rows, trees, at_most = self._rows, self._trees, self._rows.most_splits(most_leaves)
        if not self._has_roots:
            self._search([None] * len(trees))
            self._has_roots = True
        while any(batches := [tree.next_splits(most_leaves, at_most) for tree in trees]):
            native.StopCheck(stop).check()
            if any(splits.any_coarse for splits in batches):
                for k, values in enumerate(rows.value_histograms(batches)):
                    self._finder.refine(batches[k], values)
                    trees[k].update(batches[k])
            rows.partition(batches)
            self._search(batches)
        shapes = [Shape(*tree.shape(most_leaves)) for tree in trees]
        return list(map(Grown, trees, shapes, rows.totals(shapes)))

    def _search(self, parents: Sequence[native.Splits | None]) -> None:
        """Give each tree the best splits of its new nodes."""
        best = [native.Splits()] * len(parents)
        for histograms in self._rows.histograms(parents):
            best = list(map(self._finder.best_splits, histograms, best, self._trees))
        for tree, splits in zip(self._trees, best, strict=True):
            tree.offer(splits)
