"""Every column as bins, in the order in which it may be cut.

Bins only find a cut's neighbourhood: `SplitFinder.refine` then moves it to the best value there.
They are the same for any order or partitions of the rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.threads import map_tasks
from ..._base.types import Array, Floats, code_dtype
from ..._encoding.schema import Schema
from ..._encoding.tables import EncodedTable
from ..._encoding.values import sorted_values
from ..._model.options import CompactOptions

# As in src_pyx/encoding/bins.pyx: the distinct values that edges come from, beside the least
SAMPLE_SIZE = 4095
_CELLS_IN_CACHE = 1 << 17


class ColumnBins(NamedTuple):
    n_known: int  # bins; the next code is for a missing cell
    any_missing: bool
    n_distinct: int  # values that rows have, with missing; of a numeric column, up to the sample's
    edges: Floats | None = None  # of a numeric column: the greatest cell that each bin takes
    is_exact: bool = True  # whether each bin holds one value
    codes: Array | None = None  # of ordered categories: each bin's code in the schema

    @property
    def is_ordered(self) -> bool:
        return self.edges is not None or self.codes is not None


@dataclass(frozen=True)
class Bins:
    schema: Schema
    columns: list[ColumnBins]

    @property
    def n_values(self) -> list[int]:
        return [one.n_known + one.any_missing for one in self.columns]

    @cached_property
    def _kinds(self) -> dict[str, list[Any]]:
        return {
            "ordered": [one.is_ordered for one in self.columns],
            "coarse": [not one.is_exact for one in self.columns],
            "missing": [one.n_known if one.any_missing else -1 for one in self.columns],
        }

    def finder(self, options: CompactOptions) -> native.SplitFinder:
        has_limit = options.counts_leaf_rows or options.weighting == "counts"
        monotone = [0] * len(self.columns)
        for column, direction in options.monotone:
            monotone[column] = direction
        return native.SplitFinder(
            **self._kinds,
            monotone=monotone,
            min_leaf=options.min_leaf if has_limit else 0,
            counts_rows=options.counts_leaf_rows,
            row_weight=options.row_weight,
            n_drawn=options.n_drawn(len(self.columns)) % len(self.columns),
        )


class BinnedColumns(NamedTuple):
    """Some rows, by column. The lists have None for a column that no step will read."""

    bins: Bins
    cells: Sequence[Array | None]  # each row's bin
    numbers: Sequence[Array | None]  # and its number, only where a bin has several
    ranks: Sequence[Array | None]  # and then its position among the sample, if that has them all
    by_row: Array | None = None  # [row, column]: the same bins, if the user's matrix has them so


def with_declared_values(schema: Schema) -> Schema:
    """Ordered categories that no row has become categories too, so that they can take a side."""
    categories = list(schema.categories)
    for column, order in schema.orders.items():
        categories[column] = tuple(sorted_values(order))
    return replace(schema, categories=tuple(categories)) if schema.orders else schema


def recoded(table: EncodedTable, schema: Schema) -> EncodedTable:
    """The table under a schema from `with_declared_values`."""
    if schema.n_categories == table.schema.n_categories:
        return table
    codes = table.codes.astype(code_dtype(max(schema.n_categories) + 1), order="F")
    nominal = [j for j, kind in enumerate(schema.kinds) if kind == "nominal"]
    for column, cells in zip(nominal, codes.T, strict=True):
        if column in schema.orders:
            new = [schema.codes[column][value] for value in table.schema.categories[column]]
            cells[:] = np.take([*new, schema.missing_code(column)], cells)
    return replace(table, schema=schema, codes=codes)


def numeric_bins(n_sampled: int, any_missing: bool, edges: Floats) -> ColumnBins:
    return ColumnBins(
        len(edges), any_missing, n_sampled + any_missing, edges, len(edges) == n_sampled
    )


def nominal_bins(schema: Schema, column: int, *, n_distinct: int, any_missing: bool) -> ColumnBins:
    codes = np.argsort(schema.ranks[column]) if column in schema.orders else None
    return ColumnBins(len(schema.categories[column]), any_missing, n_distinct, codes=codes)


def bin_table(
    table: EncodedTable, weights: Floats | None, options: CompactOptions, n_threads: int = 1
) -> BinnedColumns:
    schema, n_values, max_bins = table.schema, table.n_values, options.max_bins
    is_hashed = options.max_leaves is None or weights is not None  # by `Groups`
    dtype = code_dtype(max(*n_values, (max_bins + 1) * (table.numbers.size > 0)))
    by_row, codes = None, table.codes
    if codes.flags.c_contiguous and not codes.flags.f_contiguous:
        table = replace(table, codes=_by_column(codes))
        if codes.dtype == dtype and not table.numbers.size and not schema.orders:
            by_row = codes

    def bin_column(column: int) -> tuple[ColumnBins, Array, Array | None]:
        cells, n_distinct = table.cells(column), n_values[column]
        if n_distinct < 0:
            out = np.empty(len(cells), dtype)
            n_sampled, any_missing, edges, ranks = native.bin_numbers(
                cells, weights, max_bins, out, is_hashed
            )
            return numeric_bins(n_sampled, any_missing, edges), out, ranks
        if column in schema.orders:  # Some of its categories may have no rows.
            n_distinct = int(np.count_nonzero(np.bincount(cells)))
        any_missing = table.codes_missing[column]
        bins = nominal_bins(schema, column, n_distinct=n_distinct, any_missing=any_missing)
        return bins, bins_of_cells(cells, bins, dtype), None

    columns, cells, ranks = zip(*map_tasks(bin_column, range(len(schema)), n_threads), strict=True)
    numbers = [None if one.is_exact else table.cells(j) for j, one in enumerate(columns)]
    return BinnedColumns(Bins(schema, list(columns)), cells, numbers, ranks, by_row)


def _by_column(matrix: Array) -> Array:
    """A copy in Fortran order. A block at a time, each line of the cache is read only once."""
    copy, step = np.empty_like(matrix, order="F"), _CELLS_IN_CACHE // matrix.shape[1] + 1
    for start in range(0, len(matrix), step):
        copy[start : start + step] = matrix[start : start + step]
    return copy


def bins_of_numbers(cells: Array, edges: Floats, dtype: np.dtype[Any]) -> Array:
    """The first edge that isn't below each cell, or else the last; past that for NaN."""
    bins = np.zeros(len(cells), dtype)
    if len(edges):
        native.find_bins(cells, edges, bins)
    return bins


def bins_of_cells(cells: Array, bins: ColumnBins, dtype: np.dtype[Any]) -> Array:
    if bins.edges is not None:
        return bins_of_numbers(cells, bins.edges, dtype)
    if bins.codes is None:
        return np.ascontiguousarray(cells, dtype)
    return np.append(np.argsort(bins.codes), bins.n_known).astype(dtype).take(cells)
