"""The training rows as the three kernel steps take them, and their source in memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._encoding.targets import scaled_weights
from ..._model.options import CompactOptions
from .bins import BinnedColumns
from .folds import Folds
from .numbers import NodeSums, TargetScale, exact_step

_FEWEST_STEPS = 2**24  # in the least weight, for it to be rounded


class Shape(NamedTuple):
    """A tree among the nodes of a `GrownTree`."""

    nodes: Array  # breadth first
    child_start: Array  # by position among those


class Totals(NamedTuple):
    """At each node of a `Shape`: the class weights from `NodeRows.totals`, or a number's sums."""

    training: native.Histograms | NodeSums
    held_out: native.Histograms | NodeSums | None = None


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
    step = exact_step(total)
    return step if least * min(options.class_scales or [1]) >= _FEWEST_STEPS * step else None


class BinnedRows:
    """`weights` lack the class scales. `step` is from `weight_step`. Numbers have a `scale`."""

    def __init__(
        self,
        columns: BinnedColumns,
        labels: Array,
        n_classes: int,
        weights: Floats | None,
        options: CompactOptions,
        *,
        step: float | None,
        scale: TargetScale | None = None,
        folds: Folds | None = None,
        counted: range | None = None,
    ) -> None:
        (bins, cells, numbers, _, by_row), scales = columns, options.class_scales
        if folds is not None:
            weights = folds.weights
            if (rows := folds.rows) is not None:
                labels, by_row = labels[rows], None
                cells, numbers = (
                    [one if one is None else one[rows] for one in each] for each in (cells, numbers)
                )
            self.fold_of_row = folds.of_entry
            self.observation_weights = scaled_weights(folds.observation_weights, labels, scales)
        self.weights, self.n_classes = scaled_weights(weights, labels, scales), n_classes
        self.table = native.BinnedTable(
            list(cells), bins.n_values, list(numbers), counted or range(len(cells)), by_row
        )
        is_exact = step is not None or self.weights is None
        by_class, amounts, values = scale is None and (n_classes > 2 or not is_exact), None, None
        if self.weights is not None or scale is not None:
            amounts, own = np.zeros((len(labels), 2)), self.weights
            if own is not None and step is not None:
                own = np.rint(own / step) * step
            amounts[:, 0] = 1 if own is None else own
            if scale is not None:
                values, labels = (
                    (labels - scale.centre) / scale.unit,
                    np.zeros(len(labels), np.int32),
                )
                products = values if own is None else own * values
                amounts[:, 1] = scale.rounded(products) if is_exact else products
            elif not by_class:
                np.multiply(amounts[:, 0], labels, out=amounts[:, 1])
        self._scale = scale
        self.target = native.Target(
            labels.astype(np.int32, copy=False),
            n_classes or 1,
            amounts,
            by_class=by_class,
            is_exact=is_exact,
            counts_rows=options.counts_leaf_rows,
            values=values,
            loss=options.loss or "entropy",
        )

    def totals(
        self, rows: native.NodeRows, shape: Shape, *, held_out: bool = False
    ) -> native.Histograms | NodeSums:
        if self._scale is not None:
            return NodeSums(rows.sums(*shape, self.weights), self._scale)
        return rows.totals(*shape, self.weights, self.observation_weights if held_out else None)

    def at_root(self, rows: Array | None = None) -> native.NodeRows:
        numbers = None if rows is None else rows.astype(np.int32, copy=False)
        return native.NodeRows(self.table, self.target, numbers)


class LocalRows:
    """A `RowSource` of one tree. It is grown without the rows of `fold`, if that is given."""

    def __init__(self, binned: BinnedRows, root: native.NodeRows, fold: int | None = None) -> None:
        self._binned, self._training, self._held_out = binned, root, None
        if fold is not None:
            self._training, self._held_out = root.hold_out(binned.fold_of_row, fold)

    def most_splits(self, most_leaves: int) -> int:
        """With a sixteenth, few are wasted, and Python's share of the time is small."""
        return most_leaves // 16 + 1

    def histograms(self, splits: Sequence[native.Splits | None]) -> list[list[native.Histograms]]:
        return [[self._training.histograms(splits[0])]]

    def value_histograms(self, splits: Sequence[native.Splits]) -> list[native.Histograms]:
        return [self._training.value_histograms(splits[0])]

    def partition(self, splits: Sequence[native.Splits]) -> None:
        self._training.partition(splits[0])
        if self._held_out is not None:
            self._held_out.partition(splits[0])

    def totals(self, shapes: Sequence[Shape]) -> list[Totals]:
        [shape], binned, held_out = shapes, self._binned, None
        if self._held_out is not None:
            held_out = binned.totals(self._held_out, shape, held_out=True)
        return [Totals(binned.totals(self._training, shape), held_out)]
