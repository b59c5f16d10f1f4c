"""Every column as codes, in the order in which it may be cut.

Bins follow from a column's distinct values alone, so they are the same for any order, weights or
partitions of the rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats, code_dtype
from ..._encoding.schema import Schema
from ..._encoding.tables import Table
from ..._encoding.values import sorted_values
from ..._model.policy import MOST_BINS, Policy

SAMPLE_SIZE = MOST_BINS  # distinct values of a column, from which its edges are taken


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

    def scorer(
        self, layout: native.Layout, policy: Policy, stop_check: native.StopCheck
    ) -> native.BinaryScorer:
        are_counts = policy.weighting == "counts"
        return native.BinaryScorer(
            layout,
            ordered=[one.is_ordered for one in self.columns],
            missing=[one.n_known if one.any_missing else -1 for one in self.columns],
            min_leaf=policy.min_leaf if policy.counts_leaf_rows or are_counts else 0,
            counts_rows=policy.counts_leaf_rows,
            row_weight=policy.row_weight,
            stop_check=stop_check,
        )


def with_declared_values(schema: Schema) -> Schema:
    """Ordered categories that no row has become categories too, so that they can take a side."""
    categories = list(schema.categories)
    for column, order in schema.orders.items():
        categories[column] = tuple(sorted_values(order))
    return replace(schema, categories=tuple(categories)) if schema.orders else schema


def recoded(table: Table, schema: Schema) -> Table:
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


def mixed_bits(words: Array) -> Array:
    """A hash of each uint64, one to one: the finaliser of SplitMix64."""
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    mixed: Array = words ^ words >> np.uint64(31)
    return mixed


def sample_distinct(cells: Array) -> Floats:
    """A column's least value, and the SAMPLE_SIZE others of least hash; ascending.

    The sample of joined samples is that of the joined columns.
    """
    values = cells[~np.isnan(cells)].astype(np.float64, copy=False) + 0.0
    if len(values) == 0:
        return values
    hashes, share = mixed_bits(values.view(np.uint64)), 2 * SAMPLE_SIZE / len(values)
    while True:
        found = np.unique(values[hashes < np.uint64(share * 2**64)] if share < 1 else values)
        if len(found) > SAMPLE_SIZE or share >= 1:
            break
        share *= 4
    least = values.min()
    found = found[found > least]
    if len(found) > SAMPLE_SIZE:
        keys = mixed_bits(found.view(np.uint64))
        found = found[keys <= np.partition(keys, SAMPLE_SIZE - 1)[SAMPLE_SIZE - 1]]
    return np.append(least, found)


def numeric_bins(sample: Floats, *, any_missing: bool, max_bins: int) -> ColumnBins:
    """Each bin takes as many of the sampled values."""
    n_distinct = len(sample) + any_missing
    if len(sample) <= max_bins:
        return ColumnBins(len(sample), any_missing, n_distinct, edges=sample)
    places = np.arange(1, max_bins) * len(sample) // max_bins - 1
    if max_bins >= 16:  # The least value is often a zero that many rows have.
        places[0] = 0
    return ColumnBins(
        max_bins, any_missing, n_distinct, edges=np.append(sample[places], np.inf), is_exact=False
    )


def nominal_bins(schema: Schema, column: int, *, n_distinct: int, any_missing: bool) -> ColumnBins:
    codes = np.argsort(schema.ranks[column]) if column in schema.orders else None
    return ColumnBins(len(schema.categories[column]), any_missing, n_distinct, codes=codes)


def bin_table(table: Table, max_bins: int) -> tuple[Bins, Array]:
    """The bins of a table in memory, and its cells' codes."""
    schema, n_values, columns = table.schema, table.n_values, []
    ranks: list[native.Ranks | None] = []
    for column, kind in enumerate(schema.kinds):
        if kind == "nominal":
            any_missing, n_distinct = table.codes_missing[column], n_values[column]
            if column in schema.orders:  # Some of its categories may have no rows.
                n_distinct = len(np.unique(table.cells(column)))
            columns.append(
                nominal_bins(schema, column, n_distinct=n_distinct, any_missing=any_missing)
            )
            continue
        cells = table.numbers[:, len(ranks)]
        found = native.rank_column(table.numbers, len(ranks), SAMPLE_SIZE, native.StopCheck())
        ranks.append(found)
        if found is None:
            sample, any_missing = sample_distinct(cells), bool(np.isnan(cells.min()))
        else:
            sample, any_missing = cells[found.rows()].astype(np.float64) + 0.0, found.any_missing
        columns.append(numeric_bins(sample, any_missing=any_missing, max_bins=max_bins))
    bins = Bins(schema, columns)
    return bins, code_rows(table, bins, ranks)


def code_rows(table: Table, bins: Bins, ranks: list[native.Ranks | None] | None = None) -> Array:
    """[row, column]. `ranks`, by numeric column, spare searching the edges for each cell."""
    if not any(one.is_ordered for one in bins.columns):
        return table.codes
    dtype = code_dtype(max(bins.n_values))
    out = np.empty((len(table), len(bins.columns)), dtype, order="F")
    nominal, source = iter(table.codes.T), 0
    for one, cells in zip(bins.columns, out.T, strict=True):
        if one.edges is None:
            known = next(nominal)
            order = None if one.codes is None else np.append(np.argsort(one.codes), one.n_known)
            cells[:] = known if order is None else order[known]
            continue
        if ranks and (found := ranks[source]) is not None:
            of_rank = np.searchsorted(one.edges, table.numbers[found.rows(), source])
            found.look_up(np.append(of_rank, one.n_known).astype(dtype), cells)
        elif one.n_known:
            native.find_bins(table.numbers, source, one.edges, cells)
        else:
            cells[:] = 0
        source += 1
    return out
