"""Every column as bins, in the order in which it may be cut.

Bins only find a cut's neighbourhood: `SplitFinder.refine` then moves it to the best value there.
They are the same for any order or partitions of the rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.threads import map_tasks
from ..._base.types import Array, Floats, code_dtype
from ..._encoding.schema import Schema
from ..._encoding.tables import EncodedTable
from ..._encoding.values import sorted_values
from ..._model.options import MOST_BINS, CompactOptions

SAMPLE_SIZE = MOST_BINS  # distinct values of a column, from which its edges are taken
_ROUNDING = 1e-9  # of a bin. A value on the border of two mustn't depend on the order of a sum.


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

    def finder(self, options: CompactOptions) -> native.SplitFinder:
        has_limit = options.counts_leaf_rows or options.weighting == "counts"
        return native.SplitFinder(
            ordered=[one.is_ordered for one in self.columns],
            coarse=[not one.is_exact for one in self.columns],
            missing=[one.n_known if one.any_missing else -1 for one in self.columns],
            min_leaf=options.min_leaf if has_limit else 0,
            counts_rows=options.counts_leaf_rows,
            row_weight=options.row_weight,
        )


class BinnedColumns(NamedTuple):
    """Some rows, by column. The lists have None for a column that no step will read."""

    bins: Bins
    cells: Sequence[Array | None]  # each row's bin
    numbers: Sequence[Array | None]  # and its number, only where a bin has several
    ranks: Sequence[Array | None]  # and then its position among the sample, if that has them all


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


def sample_distinct(cells: Array) -> Floats:
    """A column's least value, and the SAMPLE_SIZE others of least hash; ascending.

    The sample of joined samples is that of the joined columns.
    """
    values = cells[~np.isnan(cells)].astype(np.float64, copy=False) + 0.0
    if len(values) == 0:
        return values
    hashes, share = native.mixed_bits(values.view(np.uint64)), 2 * SAMPLE_SIZE / len(values)
    while True:
        found = np.unique(values[hashes < np.uint64(share * 2**64)] if share < 1 else values)
        if len(found) > SAMPLE_SIZE or share >= 1:
            break
        share *= 4
    least = values.min()
    found = found[found > least]
    if len(found) > SAMPLE_SIZE:
        keys = native.mixed_bits(found.view(np.uint64))
        found = found[keys <= np.partition(keys, SAMPLE_SIZE - 1)[SAMPLE_SIZE - 1]]
    return np.append(least, found)


def numeric_bins(
    sample: Floats, weights: Floats | None, *, any_missing: bool, max_bins: int
) -> ColumnBins:
    """A sample of more than `max_bins` values needs the `weights` of the rows up to each.

    Half of a value's mass is its share of the rows, so that a common one has a bin to itself. The
    other half is the same for all, so that a long tail has many bins too. For 4 bins:

        value        0     1     2     3     9
        rows       70%   20%    5%    3%    2%
        mass       .45   .20  .125  .115   .11
        middle    .225   .55   .71   .83   .95     times 4: bins 0, 2, 2, 3, 3
    """
    n_distinct = len(sample) + any_missing
    if weights is None:
        return ColumnBins(len(sample), any_missing, n_distinct, edges=sample)
    mass = weights / weights.sum() + 1 / len(sample)
    bins = ((np.cumsum(mass) - mass / 2) * (max_bins / 2) + _ROUNDING).astype(np.intp)
    edges = np.append(sample[:-1][bins[:-1] < bins[1:]], np.inf)
    return ColumnBins(len(edges), any_missing, n_distinct, edges, is_exact=False)


def nominal_bins(schema: Schema, column: int, *, n_distinct: int, any_missing: bool) -> ColumnBins:
    codes = np.argsort(schema.ranks[column]) if column in schema.orders else None
    return ColumnBins(len(schema.categories[column]), any_missing, n_distinct, codes=codes)


def bin_table(
    table: EncodedTable, weights: Floats | None, max_bins: int, n_threads: int = 1
) -> BinnedColumns:
    schema, n_values = table.schema, table.n_values
    dtype = code_dtype(max(*n_values, (max_bins + 1) * (table.numbers.size > 0)))

    def bin_column(column: int) -> tuple[ColumnBins, Array, Array | None]:
        cells, n_distinct = table.cells(column), n_values[column]
        if n_distinct < 0:
            return _bin_numbers(cells, weights, max_bins, dtype)
        if column in schema.orders:  # Some of its categories may have no rows.
            n_distinct = int(np.count_nonzero(np.bincount(cells)))
        any_missing = table.codes_missing[column]
        bins = nominal_bins(schema, column, n_distinct=n_distinct, any_missing=any_missing)
        return bins, bins_of_cells(cells, bins, dtype), None

    columns, cells, ranks = zip(*map_tasks(bin_column, range(len(schema)), n_threads), strict=True)
    numbers = [None if one.is_exact else table.cells(j) for j, one in enumerate(columns)]
    return BinnedColumns(Bins(schema, list(columns)), cells, numbers, ranks)


def _bin_numbers(
    cells: Array, weights: Floats | None, max_bins: int, dtype: np.dtype[Any]
) -> tuple[ColumnBins, Array, Array | None]:
    if (found := native.number_values(cells, SAMPLE_SIZE)) is None:
        sample, any_missing = sample_distinct(cells), bool(np.isnan(cells.min()))
        positions = bins_of_numbers(cells, sample, np.dtype(np.uint16))
        rank_at = np.arange(len(sample) + 1)
    else:
        (values, positions), order = found, found[0].argsort()
        values, rank_at = values[order].astype(np.float64) + 0.0, np.empty(len(order), np.intp)
        n_known = int(values.searchsorted(np.nan))
        is_new = values[1:] != values[:-1]  # Both zeros get one rank, and so do all kinds of NaN.
        is_new[n_known:] = False
        rank_at[order[0]], rank_at[order[1:]] = 0, is_new.cumsum()
        sample, any_missing = values[:n_known], n_known < len(values)
        if n_known > rank_at[order[n_known - 1]] + 1:
            sample = np.unique(sample)
    if len(sample) <= max_bins:
        bins = numeric_bins(sample, None, any_missing=any_missing, max_bins=max_bins)
        return bins, _look_up(positions, rank_at.astype(dtype)), None
    sums = np.bincount(rank_at, native.weigh_positions(positions, weights, len(rank_at)))
    bins = numeric_bins(sample, sums[: len(sample)], any_missing=any_missing, max_bins=max_bins)
    assert bins.edges is not None
    bin_at = np.append(bins.edges.searchsorted(sample), bins.n_known).astype(dtype)[rank_at]
    has_ranks = len(sample) <= SAMPLE_SIZE
    ranks = _look_up(positions, rank_at.astype(np.uint16)) if has_ranks else None
    return bins, _look_up(positions, bin_at), ranks


def _look_up(positions: Array, table: Array) -> Array:
    found = np.empty(len(positions), table.dtype)
    native.look_up_positions(positions, table, found)
    return found


def bins_of_numbers(cells: Array, edges: Floats, dtype: np.dtype[Any]) -> Array:
    """The first edge that isn't below each cell, or else the last; past that for NaN."""
    bins = np.zeros(len(cells), dtype)
    if len(edges):
        native.find_bins(cells[:, None], 0, edges, bins)
    return bins


def bins_of_cells(cells: Array, bins: ColumnBins, dtype: np.dtype[Any]) -> Array:
    if bins.edges is not None:
        return bins_of_numbers(cells, bins.edges, dtype)
    if bins.codes is None:
        return np.ascontiguousarray(cells, dtype)
    return np.append(np.argsort(bins.codes), bins.n_known).astype(dtype).take(cells)
