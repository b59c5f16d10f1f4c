"""From rows to a compact tree of the right size."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from ..._base.backend import native
from ..._base.threads import map_stoppable, map_tasks
from ..._base.types import Array, Progress
from ..._encoding.targets import Training
from ..._model.learner import NodeSample, Scores
from ..._model.model import Model, PathLosses
from ..._model.options import CompactOptions
from ...tree import Tree
from ..weights import are_whole
from .bins import Bins, bin_table, recoded, with_declared_values
from .folds import N_FOLDS, Folds, Groups
from .growth import Grower, Grown
from .lookahead import Lookahead
from .numbers import TargetScale
from .rows import BinnedRows, LocalRows, weight_step
from .size import Pruning, choose_pruning, path_of
from .splits import finished, split_of


def grow_and_prune(
    grow: Callable[[int], list[Grown]], options: CompactOptions, n_threads: int = 1
) -> tuple[Grown, Pruning, int]:
    """`grow` gives the tree of up to so many leaves, and then any folds' trees.

    Returns the tree, its pruning, and the stage at which it stopped growing.
    """
    loss = math.inf
    for most_leaves in options.stages:
        grown, *others = grow(most_leaves)
        folds = [one for one in others if all(part and part.weight(0) for part in one.totals)]
        has_folds = others and grown.n_leaves > 1
        pruning = choose_pruning(grown, folds if has_folds else None, options, n_threads)
        before, loss = loss, 0.0 if pruning.trials is None else pruning.trials[1].min()
        gain = (before - loss) / pruning.path.weight
        if grown.n_leaves < most_leaves or options.has_room(pruning.size, most_leaves, gain):
            break
    return grown, pruning, most_leaves


def model_of(
    grown: Grown, pruning: Pruning, bins: Bins, classes: Array, options: CompactOptions
) -> Model:
    path, decision = pruning.path, options.changed(objective=pruning.objective).decision
    losses = np.array([path.losses, *pruning.cv_losses()]) / path.weight * path.unit
    return Model(
        bins.schema,
        classes,
        finished(grown, bins, decision, path.subtree(pruning.size)),
        shares_missing=False,
        objective=pruning.objective,
        weighting=options.weighting,
        losses=PathLosses(losses[0], losses[1], losses[2], pruning.least_leaf_cost()),
        grown=cache(partial(finished, grown, bins, decision)),
    )


class BinaryLearner:
    """A `Learner`. Threads take a tree each: that of all the rows, or that of a fold."""

    def __init__(self, training: Training, options: CompactOptions, n_threads: int) -> None:
        table = recoded(training.table, with_declared_values(training.table.schema))
        self._training, self._options, self._n_threads = training, options, n_threads
        self._columns = bin_table(table, training.row_weights, options, n_threads)
        self._bins = self._columns.bins

    def fit(self, progress: Progress | None = None) -> Model:
        (options, folds), bins = self._settle(), self._bins
        binned = self._binned(options, folds)
        root = binned.at_root()
        root.histograms()  # A fold's is this less its own rows'.
        sources = map_tasks(
            partial(LocalRows, binned, root), range(N_FOLDS * bool(folds)), self._n_threads
        )
        growers = [Grower(one, bins, options) for one in (LocalRows(binned, root), *sources)]

        def grow(most_leaves: int) -> list[Grown]:
            def grow_one(at: int, stop: threading.Event | None) -> Grown:
                if progress:
                    done = options.stages.index(most_leaves) + at / len(growers)
                    progress(done / len(options.stages))
                return growers[at].grow(most_leaves, stop)[0]

            return map_stoppable(grow_one, range(len(growers)), self._n_threads)

        grown, pruning, most_leaves = grow_and_prune(grow, options, self._n_threads)
        if options.lookahead and grown.n_leaves > 1:
            options, budget = options.changed(objective=pruning.objective), options.max_leaves
            ahead = self._grow(binned, None, options, most_leaves, budget or pruning.size)
            path, leaf_cost, old = path_of(ahead, options), pruning.leaf_cost, pruning.size
            size = (
                path.size_within(budget) if budget else path.sizes_at(np.array([leaf_cost])).item()
            )
            saving = pruning.path.losses[old - 1] - path.losses[size - 1] + leaf_cost * (old - size)
            least = options.least_saving(pruning.path.losses[old - 1], path.weight)
            if saving > least + path.tolerance:
                grown, pruning = ahead, pruning._replace(path=path, size=size)
        return model_of(grown, pruning, bins, self._training.classes, options)

    def best_splits(self, node: NodeSample | None, **changed_options: Any) -> Scores:
        rows = self._all_rows.at_root(node and node.rows)
        finder = self._bins.finder(self._options.changed(**changed_options))
        histograms = rows.histograms()
        found = finder.best_by_column(histograms).records()
        splits = native.Splits([{**one, "first_child": 1} for one in found])
        finder.refine(splits, rows.value_histograms(splits))
        weight, [winner] = histograms.weight(0), finder.best_splits(histograms).records()
        return Scores(
            [split_of(one, self._bins) if one["column"] >= 0 else None for one in splits.records()],
            [one["score"] / weight for one in found],
            winner["column"] if winner["column"] >= 0 else None,
        )

    def grow(self, node: NodeSample, most_leaves: int, n_ahead: int) -> Tree:
        options = self._options.below(node.depth)
        grown = self._grow(self._all_rows, node.rows, options, most_leaves, n_ahead)
        return finished(grown, self._bins, options.decision)

    def _grow(
        self,
        binned: BinnedRows,
        rows: Array | None,
        options: CompactOptions,
        most_leaves: int,
        n_ahead: int,
    ) -> Grown:
        plan = Lookahead(binned, self._bins, options).plan(rows, n_ahead) if n_ahead > 1 else None
        source = LocalRows(binned, binned.at_root(rows))
        return Grower(source, self._bins, options, plan=plan).grow(most_leaves)[0]

    def _settle(self) -> tuple[CompactOptions, Folds | None]:
        """What the weights mean, and the folds if they are to choose the size."""
        weights, n_rows = self._training.row_weights, len(self._training.table)
        total = n_rows if weights is None else float(weights.sum())
        if (weighting := self._options.weighting) == "auto":
            are_counts = weights is None or (
                are_whole(weights) and self._groups.are_counted_by(weights)
            )
            weighting = "counts" if are_counts else "relative"
        options = self._options.for_rows(weighting, total_weight=total, n_rows=n_rows)
        if options.max_leaves is not None:  # Then Dask must give the same tree.
            return options, None
        folds, n_observations = self._groups.deal(weights, weighting)
        options = options.for_observations(n_observations, total)
        return options, folds if options.uses_folds(total) else None

    @cached_property
    def _groups(self) -> Groups:
        if self._options.loss:  # Ranks are the same in any unit.
            values, ranks = np.unique(self._training.labels, return_inverse=True)
            return Groups.of_numbers(self._columns, ranks.astype(np.uint32), len(values))
        # A class whose rows all have weight 0 must change nothing.
        labels, n_classes = self._training.labels, len(self._training.classes)
        ranks = np.cumsum(self._training.class_totals() > 0) - 1
        if ranks[-1] + 1 < n_classes:
            labels, n_classes = ranks.astype(labels.dtype)[labels], ranks.item(-1) + 1
        return Groups(self._columns, labels, n_classes)

    @cached_property
    def _all_rows(self) -> BinnedRows:
        return self._binned(self._options, None)

    def _binned(self, options: CompactOptions, folds: Folds | None) -> BinnedRows:
        training, weights = self._training, self._training.row_weights
        least = 1.0 if weights is None else float(weights.min())
        step = weight_step(training.total_weight, least, options)
        rows = training.labels, len(training.classes), weights
        scale = TargetScale.of(training.labels, weights, options.loss) if options.loss else None
        return BinnedRows(self._columns, *rows, options, step=step, scale=scale, folds=folds)
