"""Chooses a tree's upper splits by the trees that they lead to, and not by their own gains.

A trial grows a tree below one split, prunes it to the leaves that the node may have, and refits
it (src_pyx/binary/refit.pyx). The best trial's children are then searched in the same way.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import CLASS_TIE, Array
from ..._model.options import CompactOptions
from .bins import Bins
from .growth import Grower
from .path import Path
from .rows import BinnedRows, LocalRows, Shape
from .size import path_of

_DEPTHS = 3  # that are searched, each with half the trials of the one above
_OVERGROWTH = 3  # times its leaves, to which a trial grows before it is pruned
_LAST_SWEEPS = 5  # of refitting. A trial gets one.


class _Node(NamedTuple):
    split: dict[str, Any]
    children: tuple[_Node | None, _Node | None]  # None for a leaf


class _Trial(NamedTuple):
    root: _Node | None
    loss: float
    column: int = -1  # of the split that it began with


class Lookahead:
    def __init__(self, binned: BinnedRows, bins: Bins, options: CompactOptions) -> None:
        self._binned, self._bins, self._options = binned, bins, options
        self._finder = bins.finder(options)
        costs = options.decision.costs_in_units(binned.n_classes)
        self._refitter = native.Refitter(binned.table, binned.target, self._finder, costs)

    def plan(self, rows: Array | None, n_leaves: int) -> native.Splits:
        """The splits of a good tree of up to so many leaves."""
        root = self._searched(rows, 0, n_leaves, None)
        return self._restated(rows, self._refitted(rows, root, _LAST_SWEEPS, True).root)

    def _searched(
        self, rows: Array | None, depth: int, n_leaves: int, old: _Node | None
    ) -> _Node | None:
        histograms = self._binned.at_root(rows).histograms()
        tolerance = CLASS_TIE * histograms.weight(0)
        best = old and self._refitted(rows, old, 0, True)
        candidates = self._candidates(histograms, max(self._options.lookahead >> depth, 1))
        for split in candidates if depth != self._options.max_depth else ():
            trial, margin = self._trial(rows, depth, n_leaves, split), tolerance
            # Many roots are about as good, and the tree should not change with every resample.
            if best and depth == 0 and best.column == candidates[0]["column"] != split["column"]:
                margin += self._options.error_of(best.loss, histograms.weight(0))
            if best is None or trial.loss < best.loss - margin:
                best = trial._replace(column=split["column"])
        if best is None or best.root is None or depth + 1 == _DEPTHS:
            return best and best.root
        divided = self._binned.at_root(rows)
        divided.partition(_splits_of(best.root._replace(children=(None, None))))
        first, second = (
            self._searched(own, depth + 1, len(_splits_of(child)) + 1, child)
            if child and len(own := divided.rows_at(side))
            else None
            for side, child in enumerate(best.root.children, 1)
        )
        return _Node(best.root.split, (first, second))

    def _candidates(self, histograms: native.Histograms, n: int) -> list[dict[str, Any]]:
        """Half are the best splits of the best columns. The others are of the first of those."""
        step = CLASS_TIE * histograms.weight(0)
        found = self._finder.best_by_column(histograms).records()
        found = [one for one in found if one["column"] >= 0]
        found.sort(key=lambda one: -math.floor(one["score"] / step + 0.5))
        (starts, cells), found = histograms.arrays(0), found[: (n + 1) // 2]
        n_spare, splits = n - len(found), []
        for best in found:
            splits.append(best)
            for other in (
                _others(best, cells[slice(*starts[best["column"] :][:2])])[:n_spare]
                if n_spare
                else ()
            ):
                [other] = self._restate(other, histograms)
                splits += [other] * (other["column"] >= 0)
                n_spare -= 1
        return splits

    def _restate(
        self, split: dict[str, Any], histograms: native.Histograms
    ) -> list[dict[str, Any]]:
        return native.restate(
            self._finder, native.Splits([split]), histograms, self._bins.n_values
        ).records()

    def _trial(
        self, rows: Array | None, depth: int, n_leaves: int, split: dict[str, Any]
    ) -> _Trial:
        source, plan = (
            LocalRows(self._binned, self._binned.at_root(rows)),
            _splits_of(_Node(split, (None, None))),
        )
        [grown] = Grower(source, self._bins, self._options.below(depth), plan=plan).grow(
            _OVERGROWTH * n_leaves
        )
        path = path_of(grown, self._options)
        places, sizes = path.subtree(path.size_within(n_leaves))
        root = _tree_of(grown.tree.records(grown.shape.nodes[places[sizes > 1]].tolist()))
        return self._refitted(rows, root, 1, depth == 0)

    def _refitted(
        self, rows: Array | None, root: _Node | None, n_sweeps: int, keeps_root: bool
    ) -> _Trial:
        options, splits, divided = self._options, _splits_of(root), self._binned.at_root(rows)
        source, is_split = LocalRows(self._binned, divided), np.zeros(2 * len(splits) + 1, np.int32)
        is_split[[one["node"] for one in splits.records()]] = 2
        shape = Shape(
            np.arange(len(is_split), dtype=np.int32), np.cumsum([1, *is_split], dtype=np.int32)
        )
        divided.partition(splits)
        for sweep in range(n_sweeps + 1):
            path = Path(
                shape.child_start, source.totals([shape])[0], options.decision, options.objective
            )
            if (
                sweep == n_sweeps
                or options.objective != "accuracy"
                or not self._refitter.sweep(divided, splits, path.labels, keeps_root)
            ):
                break
        return _Trial(_tree_of(splits.records()), path.losses.min())

    def _restated(self, rows: Array | None, root: _Node | None) -> native.Splits:
        """Refitting changed the rows at each node, and may have left a side with too few."""
        plan: list[dict[str, Any]] = []
        divided = self._binned.at_root(rows)
        pending = [(0, root)]
        for number, node in pending:
            if node is None or not len(own := divided.rows_at(number)):
                continue
            histograms = self._binned.at_root(own).histograms()
            [split] = self._restate(node.split, histograms)
            if split["column"] >= 0:
                splits = native.Splits(
                    [{**split, "node": number, "first_child": 2 * len(plan) + 1}]
                )
                self._finder.refine(splits, divided.value_histograms(splits))
                divided.partition(splits)
                pending += enumerate(node.children, 2 * len(plan) + 1)
                plan += splits.records()
        return native.Splits(plan)


def _others(best: dict[str, Any], cells: Array) -> list[dict[str, Any]]:
    """Given three known bins: the cuts at its quartiles, or its heaviest values alone."""
    cells = cells[cells["bin"] != best["missing_bin"]]
    bins, places = np.unique(cells["bin"], return_inverse=True)
    if len(bins) < 3:
        return []
    shares = np.bincount(places, cells["weight"] / cells["weight"].sum())
    if best["low"] < 0:
        heaviest = bins[np.argsort(-np.floor(shares / CLASS_TIE + 0.5), kind="stable")[:3]]
        return [{**best, "group": [one], "rest": 1, "missing": 1} for one in heaviest.tolist()]
    ends = np.minimum(shares.cumsum().searchsorted(np.arange(1, 4) / 4 - CLASS_TIE), len(bins) - 2)
    return [{**best, "low": bins[k], "high": bins[k + 1]} for k in sorted(set(ends.tolist()))]


def _tree_of(splits: list[dict[str, Any]]) -> _Node | None:
    """Parents come first."""
    nodes: dict[int, _Node] = {}
    for split in reversed(splits):
        first = split["first_child"]
        nodes[split["node"]] = _Node(split, (nodes.get(first), nodes.get(first + 1)))
    return nodes.get(0)


def _splits_of(root: _Node | None) -> native.Splits:
    """Numbered breadth first."""
    splits, pending = list[dict[str, Any]](), [root]
    for number, node in enumerate(pending):
        if node is not None:
            splits.append({**node.split, "node": number, "first_child": len(pending)})
            pending += node.children
    return native.Splits(splits)
