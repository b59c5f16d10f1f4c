"""ID3's counts of rows by node, column, code and class, which add up across partitions."""

import math
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats, code_dtype
from ..._encoding.targets import scaled_weights
from ..multiway.batches import batch_of_nodes
from .passes import Partition
from .rows import Frontier, table_changed


class Counts(NamedTuple):
    """Only cells that have rows are listed."""

    keys: Array  # int32 rows of (column, node, code, label), distinct and sorted once summed
    n_rows: Array
    weights: Floats

    def take(self, which: Array | slice) -> "Counts":
        return Counts(self.keys[which], self.n_rows[which], self.weights[which])

    def of_column(self, column: int) -> "Counts":
        """Once summed: the cells whose keys start with that number."""
        return self.take(slice(*np.searchsorted(self.keys[:, 0], [column, column + 1])))


def count_partition(partition: Partition, frontier: Frontier, columns: range) -> Counts | None:
    if (rows := frontier.rows_of(partition)) is None:
        return None
    survey = frontier.survey
    n_codes = [survey.n_codes[j] for j in columns]
    codes = np.empty((len(rows.nodes), len(columns)), code_dtype(max(n_codes)), order="F")
    nominal, numeric = iter(rows.codes.T), iter(rows.numbers.T)
    for j, kind in enumerate(survey.schema.kinds):
        cells = next(nominal if kind == "nominal" else numeric)
        if j in columns:
            codes[:, j - columns.start] = (
                cells if kind == "nominal" else _ranks(cells, survey.numbers[j])
            )
    present, batch = batch_of_nodes(
        n_codes,
        codes=codes,
        numbers=np.empty((len(codes), 0)),
        nodes=rows.nodes,
        labels=rows.labels,
        weights=rows.weights,
    )
    found, sums = native.count_cells(batch)
    node, column, code, label, n_rows = found.T
    keys = np.stack([column + columns.start, present[node], code, label], axis=1, dtype=np.int32)
    weights = scaled_weights(sums, label, survey.class_scales)
    return add_counts([Counts(keys, n_rows, weights)])


def _ranks(cells: Array, distinct: Floats) -> Array:
    ranks = np.searchsorted(distinct, cells)
    if not len(distinct) or not np.array_equal(
        distinct.take(ranks, mode="clip"), cells, equal_nan=True
    ):
        raise table_changed()
    return ranks


def add_counts(parts: list[Counts]) -> Counts:
    keys, n_rows, weights = map(np.concatenate, zip(*parts, strict=True))
    shape = [int(one.max(initial=0)) + 1 for one in keys.T]
    if math.prod(shape) < 2**63:  # One key sorts much sooner, above all in parts that are sorted.
        packed = np.ravel_multi_index(tuple(keys.T), shape)
        order = np.argsort(packed, kind="stable")
        starts = run_starts(packed[order, None])
    else:
        order = np.lexsort(keys.T[::-1])
        starts = run_starts(keys[order])
    return Counts(
        keys[order[starts]],
        np.add.reduceat(n_rows[order], starts, dtype=np.int64),
        np.add.reduceat(weights[order], starts),
    )


def run_starts(keys: Array) -> Array:
    """Where each stretch of equal rows starts."""
    return np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
