"""The compact tree's rows, in the partitions of a Dask table.

Workers keep nothing. In each pass one bins its partition, replays the splits so far, and answers
as `LocalRows` does in memory. The answers are histograms, which add up.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats, code_dtype
from ..._encoding.tables import encode_column_like
from ..._model.model import Model
from ..._model.options import CompactOptions
from ..binary import bins as binning
from ..binary.folds import N_FOLDS, Groups
from ..binary.growth import Grower
from ..binary.learner import grow_and_prune, model_of
from ..binary.numbers import NodeSums
from ..binary.rows import BinnedRows, LocalRows, Shape, Totals, weight_step
from . import messages
from .passes import Partition, Passes
from .rows import read_partition, table_changed
from .survey import Survey

_ROUNDING = 1e-6  # the most that two sums of the same weights differ by, as a share of them
_PASSES_AHEAD = 8  # a guess for the sake of progress: a tree's depth shows only at its end


def learn_compact(passes: Passes, survey: Survey, options: CompactOptions) -> Model:
    bins = _find_bins(passes, survey, options.max_bins)
    survey = survey.with_class_scales(options.class_scales)
    n_trees = 1 + N_FOLDS * options.uses_folds(float(survey.class_weights.sum()))
    rows = PartitionedRows(passes, _Replay(survey, bins, options, [[] for _ in range(n_trees)]))
    grown, pruning, _ = grow_and_prune(Grower(rows, bins, options, n_trees=n_trees).grow, options)
    return model_of(grown, pruning, bins, survey.classes, options)


def _find_bins(passes: Passes, survey: Survey, max_bins: int) -> binning.Bins:
    schema, columns = binning.with_declared_values(survey.schema), []
    samples = [numbers[~np.isnan(numbers)] for numbers in survey.numbers]
    large, weights = {j: one for j, one in enumerate(samples) if len(one) > max_bins}, {}
    if large:
        passes.n_left = _PASSES_AHEAD
        sums = passes.reduce("finding the bins", passes.map(_weigh_samples, survey, large), _add)
        if sums is None or not all(one.any() for one in sums):
            raise table_changed()
        weights = dict(zip(large, sums, strict=True))
    for j, (n_codes, sample) in enumerate(zip(survey.n_codes, samples, strict=True)):
        any_missing = n_codes > len(survey.schema.categories[j]) + len(sample)
        if schema.kinds[j] == "nominal":
            own = binning.nominal_bins(schema, j, n_distinct=n_codes, any_missing=any_missing)
        else:
            edges = native.edges_by_mass(sample, weights[j], max_bins) if j in large else sample
            own = binning.numeric_bins(len(sample), any_missing, edges)
        columns.append(own)
    return binning.Bins(schema, columns)


def _weigh_samples(
    partition: Partition, survey: Survey, samples: dict[int, Floats]
) -> list[Floats] | None:
    if (found := read_partition(partition, survey)) is None:
        return None
    (source, _, weights), sums = found, []
    for j, sample in samples.items():
        cells = encode_column_like(source.column(j), survey.schema, j, watched=False).cells
        ranks = binning.bins_of_numbers(cells, sample, np.dtype(np.uint16))
        sums.append(native.weigh_positions(ranks, weights, len(sample)))
    return sums


def _add(answers: list[list[Any]]) -> list[Any]:
    return [reduce(operator.add, parts) for parts in zip(*answers, strict=True)]


class _Replay(NamedTuple):
    """All that a worker needs to bring a partition's rows to their nodes."""

    survey: Survey
    bins: binning.Bins
    options: CompactOptions
    splits: list[list[dict[str, Any]]]  # so far, by tree: that of all rows, then any folds'


class PartitionedRows:
    """A `RowSource`. One pass serves all its trees."""

    def __init__(self, passes: Passes, replay: _Replay) -> None:
        self._passes, self._replay, n_classes = passes, replay, len(replay.survey.classes)
        # By column, the most cells that a node's histogram has. Two classes share theirs.
        self._n_cells = np.array(replay.bins.n_values) * (n_classes if n_classes > 2 else 1)

    def most_splits(self, most_leaves: int) -> int:
        """All that wait, as long as a message holds the children's largest column."""
        n_trees, most_cells = len(self._replay.splits), messages.COUNT_BYTES // messages.CELL_BYTES
        if n_trees * self._replay.survey.n_rows <= most_cells:
            return most_leaves
        return int(np.clip(most_cells // (2 * n_trees * self._n_cells.max()), 1, most_leaves))

    def histograms(
        self, splits: Sequence[native.Splits | None]
    ) -> Iterator[list[native.Histograms]]:
        records = [None if one is None else one.records() for one in splits]
        n_nodes = [
            1 if own is None else sum(2 * (not one["is_last"]) for one in own) for own in records
        ]
        n_cells = np.minimum(np.outer(n_nodes, self._n_cells), self._replay.survey.n_rows)
        sizes, title = messages.CELL_BYTES * n_cells, f"counting {sum(n_nodes)} nodes"
        for columns in messages.column_ranges(sizes, self._replay.bins.schema) * any(n_nodes):
            found = self._ask(title, "histograms", splits, columns)
            if (own := records[0]) is None:
                expected = [self._replay.survey.class_weights.sum()]
            else:
                expected = _weights_of_children([one for one in own if not one["is_last"]])
            _check(list(map(found[0].weight, range(len(found[0])))), expected)
            yield found

    def value_histograms(self, splits: Sequence[native.Splits]) -> list[native.Histograms]:
        return self._ask("placing the thresholds", "value_histograms", splits)

    def partition(self, splits: Sequence[native.Splits]) -> None:
        grown = [old + new.records() for old, new in zip(self._replay.splits, splits, strict=True)]
        self._replay = self._replay._replace(splits=grown)

    def totals(self, shapes: Sequence[Shape]) -> list[Totals]:
        found = iter(self._ask("counting the leaves", "totals", shapes, n_left=1))
        totals = [Totals(next(found)), *map(Totals, found, found)]
        survey, own = self._replay.survey, totals[0].training
        by_class: Array
        if isinstance(own, NodeSums):
            by_node = own.means().weight
            by_class = by_node[:1]
        else:
            starts, cells = own.arrays(0)
            root, weights = cells[: starts[1]], np.append(cells["weight"], 0)
            by_class = np.bincount(root["label"], root["weight"], len(survey.classes))
            by_node = np.add.reduceat(weights, starts[:-1]) * (np.diff(starts) > 0)
        _check(by_class, survey.class_weights)
        splits = {one["node"]: one for one in self._replay.splits[0]}
        inner = shapes[0].nodes[np.diff(shapes[0].child_start) > 0].tolist()
        _check(by_node[1:], _weights_of_children([splits[node] for node in inner]))
        return totals

    def _ask(
        self,
        title: str,
        step: str,
        arguments: Sequence[Any],
        counted: range | None = None,
        n_left: int = _PASSES_AHEAD,
    ) -> list[native.Histograms]:
        self._passes.n_left = n_left
        parts = self._passes.map(_answer, self._replay, step, arguments, counted)
        sums: list[native.Histograms] | None = self._passes.reduce(title, parts, _add)
        if sums is None:
            raise table_changed()
        return sums


def _weights_of_children(splits: list[dict[str, Any]]) -> list[float]:
    return [one[side] for one in splits for side in ("first_weight", "second_weight")]


def _check(found: Array | list[float], expected: Array | list[float]) -> None:
    if not np.allclose(found, expected, rtol=_ROUNDING, atol=0):
        raise table_changed()


def _answer(
    partition: Partition, replay: _Replay, step: str, arguments: list[Any], counted: range | None
) -> list[native.Histograms] | None:
    """What that method of `RowSource` gives for one partition, as one list."""
    splits = [one for own in replay.splits for one in own]
    if step == "value_histograms":
        splits += [one for own in arguments for one in own.records()]
    used = {one["column"] for one in splits}
    counted = counted or range(first := min(used, default=0), first + 1)
    if (binned := _bin_partition(partition, replay, used.union(counted), counted)) is None:
        return None
    found: list[native.Histograms] = []
    for at, argument in enumerate(arguments):
        rows = LocalRows(binned, binned.at_root(), at - 1 if at else None)
        rows.partition([native.Splits(replay.splits[at])])
        [answer] = getattr(rows, step)([argument])
        found += (
            [answer] if step == "value_histograms" else [one for one in answer if one is not None]
        )
    return found


def _bin_partition(
    partition: Partition, replay: _Replay, wanted: set[int], counted: range
) -> BinnedRows | None:
    """Only the `wanted` columns are read, unless the folds must be dealt."""
    survey, bins, options, by_tree = replay
    if (found := read_partition(partition, survey)) is None:
        return None
    (source, labels, weights), has_folds, folds = found, len(by_tree) > 1, None
    dtype, n_columns = code_dtype(max(bins.n_values) + 1), len(bins.columns)
    cells: list[Array | None] = [None] * n_columns
    numbers, ranks = cells.copy(), cells.copy()
    for j in range(n_columns) if has_folds else wanted:
        own, raw = bins.columns[j], np.zeros(len(labels), np.uint8)
        if j not in bins.schema.identifiers:
            raw = encode_column_like(source.column(j), bins.schema, j, watched=False).cells
        if own.edges is None and raw.max() >= own.n_known + own.any_missing:
            raise table_changed()
        cells[j] = codes = binning.bins_of_cells(raw, own, dtype)
        if not own.is_exact:
            numbers[j], sample = raw, survey.numbers[j][: own.n_distinct - own.any_missing]
            if has_folds and len(sample) <= binning.SAMPLE_SIZE:
                ranks[j] = binning.bins_of_numbers(raw, sample, np.dtype(np.uint16))
        if own.edges is not None:  # Refuse a number that the survey would have given a bin.
            meant = survey.numbers[j].take(codes, mode="clip") if own.is_exact else raw
            if not np.array_equal(meant, raw, equal_nan=own.any_missing):
                raise table_changed()
    columns, n_classes = binning.BinnedColumns(bins, cells, numbers, ranks), len(survey.classes)
    if has_folds:
        # Each partition judges its own repeats, and copies meet in a fold wherever they are.
        # Natural repeats in other partitions are other observations, and draw their own folds.
        words = native.mixed_bits((labels + 0.0).view(np.uint64)) if survey.scale else labels
        total = sum(int(one.sum(dtype=np.uint64)) for one in (words, *cells) if one is not None)
        salt = native.mixed_bits(np.array([total % 2**64], np.uint64)).item()
        if survey.scale:
            groups = Groups.of_numbers(columns, words, len(np.unique(words)))
        else:
            groups = Groups(columns, labels, n_classes)
        folds = groups.deal(weights, options.weighting, salt)[0]
    step = weight_step(float(survey.class_weights.sum()), survey.least_weight, options)
    return BinnedRows(
        columns,
        labels,
        n_classes,
        weights,
        options,
        step=step,
        scale=survey.scale,
        folds=folds,
        counted=counted,
    )
