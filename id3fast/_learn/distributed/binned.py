"""A worker's part in the compact tree's passes: it bins a partition, and sums what they ask for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats
from ..._encoding.tables import Table
from ..._encoding.targets import scaled_weights
from ...tree import Tree
from ..compact.bins import Bins, code_rows, mixed_bits, recoded
from ..compact.folds import Folds, Groups
from ..compact.local import leaves_of
from ..compact.tests import extremes
from .counts import Counts, add_counts, count_codes
from .passes import Partition
from .rows import Encoded, encode_partition, table_changed
from .survey import Survey


class Coding(NamedTuple):
    """What every partition is read by."""

    survey: Survey
    bins: Bins
    weighting: str

    def rows_of(self, partition: Partition) -> Encoded | None:
        rows = encode_partition(partition, self.survey)
        return rows and rows._replace(table=recoded(rows.table, self.bins.schema))

    def codes_of(self, table: Table) -> Array:
        """Refuses a number that the survey would have given a bin."""
        codes = code_rows(table, self.bins)
        numeric = [(j, one) for j, one in enumerate(self.bins.columns) if one.edges is not None]
        for (column, one), cells in zip(numeric, table.numbers.T, strict=True):
            if not one.any_missing and np.isnan(cells.min()):
                raise table_changed()
            if one.is_exact:
                values = self.survey.numbers[column].take(codes[:, column], mode="clip")
                if not np.array_equal(values, cells, equal_nan=True):
                    raise table_changed()
        return codes


class Asked(NamedTuple):
    """A tree so far, and the leaves of it that a pass is about."""

    fold: int | None  # the one that the tree is grown without
    tree: Tree
    positions: Array  # by node of the tree: its position in the pass's list, or -1


class Extremes(NamedTuple):
    weights: Floats  # by node, of the rows that stop there
    by_column: Floats


def count_nodes(
    partition: Partition, coding: Coding, trees: Sequence[Asked], columns: range
) -> Counts | None:
    if (rows := coding.rows_of(partition)) is None:
        return None
    codes = coding.codes_of(rows.table)
    dealt = _deal(rows, coding, codes) if any(one.fold is not None for one in trees) else None
    parts = []
    for fold, tree, positions in trees:
        nodes = positions[leaves_of(tree, rows.table)]
        weights = rows.weights if dealt is None or fold is None else dealt.kept(fold)
        wanted = np.flatnonzero(nodes >= 0 if weights is None else (nodes >= 0) & (weights > 0))
        if len(wanted):
            counts = count_codes(
                codes.T[columns.start : columns.stop].take(wanted, axis=1).T,
                coding.bins.n_values[columns.start : columns.stop],
                first_column=columns.start,
                nodes=nodes[wanted],
                labels=rows.labels[wanted],
                weights=weights[wanted] if weights is not None and coding.survey.weighted else None,
            )
            parts.append(counts)
    return add_counts(parts).scaled(coding.survey.class_scales) if parts else None


def count_held_out(partition: Partition, coding: Coding, trees: dict[int, Tree]) -> Counts | None:
    """Each fold's `Fold.at_leaves`, with keys of (fold, power - 1, node, label)."""
    if (rows := coding.rows_of(partition)) is None:
        return None
    dealt, parts = _deal(rows, coding, coding.codes_of(rows.table)), []
    whole = scaled_weights(dealt.observation_weights, rows.labels, coding.survey.class_scales)
    for fold, tree in trees.items():
        weights = dealt.held_out(fold)
        if len(own := np.flatnonzero(weights)):
            stops, ones = leaves_of(tree, rows.table.take(own)), np.ones(len(own), np.int64)
            for power, sums in enumerate([weights[own], weights[own] * whole[own]]):
                keys = np.stack([fold * ones, power * ones, stops, rows.labels[own]], 1)
                parts.append(add_counts([Counts(keys.astype(np.int32), ones, sums)]))
    return add_counts(parts).scaled(coding.survey.class_scales) if parts else None


def _deal(rows: Encoded, coding: Coding, codes: Array) -> Folds:
    """Each partition judges its own repeats. Copies meet in a fold wherever they are."""
    groups = Groups(rows.table, coding.bins, codes, rows.labels, len(coding.survey.classes))
    # Natural repeats in other partitions are other observations, and must draw their own folds.
    total = codes.sum(dtype=np.uint64) + rows.labels.sum(dtype=np.uint64)
    salt = mixed_bits(np.array([total], np.uint64)).item()
    return groups.deal(rows.weights, coding.weighting, salt)[0]


def find_extremes(
    partition: Partition, coding: Coding, tree: Tree, columns: list[int]
) -> Extremes | None:
    if (rows := coding.rows_of(partition)) is None:
        return None
    scaled = scaled_weights(rows.weights, rows.labels, coding.survey.class_scales)
    leaves = leaves_of(tree, rows.table)
    weights = np.bincount(leaves, scaled, tree.n_nodes)
    found = [extremes(leaves, rows.table.cells(column), tree.n_nodes) for column in columns]
    return Extremes(weights.astype(np.float64), np.array(found))


def join_extremes(parts: list[Extremes]) -> Extremes:
    weights, by_column = zip(*parts, strict=True)
    return Extremes(np.sum(weights, axis=0), np.max(by_column, axis=0))
