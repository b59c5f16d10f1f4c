"""The training rows as the three kernel steps take them, and their source in memory."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._encoding.targets import scaled_weights
from ..._model.options import CompactOptions
from .bins import BinnedColumns
from .folds import Folds

_EXACT_BITS = 52  # of a double, which a sum of rounded weights may fill
_FEWEST_STEPS = 2**24  # in the least weight, for it to be rounded


class Shape(NamedTuple):
    """A tree among the nodes of a `GrownTree`."""

    nodes: Array  # breadth first
    child_start: Array  # by position among those


class Totals(NamedTuple):
    """The class weights at each node of a `Shape`, as `NodeRows.totals` gives them."""

    training: native.Histograms
    held_out: native.Histograms | None = None


class RowSource(Protocol):
    """The rows of some trees, in memory or on Dask. Each list has an item for each tree."""

    def most_splits(self, most_leaves: int) -> int:
        """How many nodes of a tree to split at a time. Some may turn out not to be needed."""

    def histograms(
        self, splits: Sequence[native.Splits | None]
    ) -> Iterable[list[native.Histograms]]:
        """Those of the splits' children, or for None of the root; some columns at a time."""

    def value_histograms(self, splits: Sequence[native.Splits]) -> list[native.Histograms]: ...

    def partition(self, splits: Sequence[native.Splits]) -> None: ...

    def totals(self, shapes: Sequence[Shape]) -> list[Totals]: ...


def weight_step(total: float, least: float, options: CompactOptions) -> float | None:
    """Sums of its multiples never round, so they subtract, and any order gives the same.

    None if the least `sample_weight` would lose too much by becoming such a multiple.
    """
    step = math.ldexp(1, math.frexp(1.1 * total)[1] - _EXACT_BITS)
    return step if least * min(options.class_scales or [1]) >= _FEWEST_STEPS * step else None


class BinnedRows:
    """`weights` lack the class scales. `step` is from `weight_step`."""

    def __init__(
        self,
        columns: BinnedColumns,
        labels: Array,
        n_classes: int,
        weights: Floats | None,
        options: CompactOptions,
        *,
        step: float | None,
        folds: Folds | None = None,
        counted: range | None = None,
    ) -> None:
        (bins, cells, numbers, _), scales = columns, options.class_scales
        if folds is not None:
            weights = folds.weights
            if (rows := folds.rows) is not None:
                labels = labels[rows]
                cells, numbers = (
                    [one if one is None else one[rows] for one in each] for each in (cells, numbers)
                )
            self.fold_of_row = folds.of_entry
            self.observation_weights = scaled_weights(folds.observation_weights, labels, scales)
        self.weights, self.n_classes = scaled_weights(weights, labels, scales), n_classes
        self.table = native.BinnedTable(
            list(cells), bins.n_values, list(numbers), counted or range(len(cells))
        )
        is_exact = step is not None or self.weights is None
        by_class, amounts = n_classes > 2 or not is_exact, None
        if self.weights is not None:
            amounts = np.zeros((len(labels), 2))
            amounts[:, 0] = self.weights if step is None else np.rint(self.weights / step) * step
            if not by_class:
                np.multiply(amounts[:, 0], labels, out=amounts[:, 1])
        self.target = native.Target(
            labels.astype(np.int32),
            n_classes,
            amounts,
            by_class=by_class,
            is_exact=is_exact,
            counts_rows=options.counts_leaf_rows,
        )

    def at_root(self, rows: Array | None = None) -> native.NodeRows:
        numbers = None if rows is None else rows.astype(np.int32, copy=False)
        return native.NodeRows(self.table, self.target, numbers)


class LocalRows:
    """A `RowSource` of one tree. It is grown without the rows of `fold`, if that is given."""

    def __init__(self, binned: BinnedRows, root: native.NodeRows, fold: int | None = None) -> None:
        self._binned, self.kept, self._held_out = binned, root, None
        if fold is not None:
            self.kept, self._held_out = root.hold_out(binned.fold_of_row, fold)

    def most_splits(self, most_leaves: int) -> int:
        """With a sixteenth, few are wasted, and Python's share of the time is small."""
        return most_leaves // 16 + 1

    def histograms(self, splits: Sequence[native.Splits | None]) -> list[list[native.Histograms]]:
        return [[self.kept.histograms(splits[0])]]

    def value_histograms(self, splits: Sequence[native.Splits]) -> list[native.Histograms]:
        return [self.kept.value_histograms(splits[0])]

    def partition(self, splits: Sequence[native.Splits]) -> None:
        self.kept.partition(splits[0])
        if self._held_out is not None:
            self._held_out.partition(splits[0])

    def totals(self, shapes: Sequence[Shape]) -> list[Totals]:
        binned, held_out = self._binned, None
        if self._held_out is not None:
            held_out = self._held_out.totals(*shapes[0], binned.weights, binned.observation_weights)
        return [Totals(self.kept.totals(*shapes[0], binned.weights), held_out)]
