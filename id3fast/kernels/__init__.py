"""The compact tree's own three steps, for other learners: count, score and partition.

A node is an array of positions of rows in a `Table`, and a call takes a list of nodes. Every
argument is checked, none is changed, and other threads run meanwhile.

Examples
--------
>>> from id3fast import Table, kernels
>>> table = Table({"soil": ["clay", "sand", "clay", None], "warmth": [12, 25, 14, 23]})
>>> counted = kernels.histograms(table, labels=[0, 1, 0, 1])
>>> counted["soil"][0].tolist()
[[2.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
>>> splits = kernels.best_splits(counted)
>>> kernels.partition(table, splits)
[(array([0, 2]), array([1, 3]))]
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from numbers import Real
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from .._base.backend import choose_backend, native
from .._base.errors import InputError, InputTypeError, Subject, bad_option
from .._base.types import Array, Floats
from .._encoding.columns import readable
from .._encoding.decimals import as_decimals, last_float32s
from .._encoding.roles import column_position, is_whole
from .._encoding.sources import read_table
from .._encoding.tables import encode_table
from .._learn.binary.bins import Bins, bin_table, recoded, with_declared_values
from .._learn.binary.splits import roundest_between, split_of
from .._model.options import CompactOptions
from ..table import Table
from ._codes import MOST_SUMS, count_tables, gains, partition_by_code

__all__ = [
    "Histograms", "Split", "best_splits", "bins", "count_tables", "gains", "histograms",
    "partition",
]  # fmt: skip


class Split(NamedTuple):
    """Which of a node's rows go left. It holds values, so it applies to other tables too.

    Attributes
    ----------
    column : str or int
    threshold : float or None
        In a numeric column, the cells up to this. Times are microseconds, from 1970 for dates.
    categories : tuple
        In any other column, these values.
    missing_left : bool
        Whether missing cells do.
    gain : float
        From `best_splits`: the fall in entropy, in bits times the weight, or in squared error.
    """

    column: str | int
    threshold: float | None = None
    categories: Collection[Any] = ()
    missing_left: bool = False
    gain: float = math.nan


class _BinnedTable:
    """A `Table` as the kernels take it. Every column's last bin is for missing cells."""

    def __init__(self, table: Table) -> None:
        choose_backend("native")
        encoded = encode_table(read_table(table), "auto")
        encoded = recoded(encoded, with_declared_values(encoded.schema))
        found, cells, *_ = bin_table(encoded, None, CompactOptions(max_leaves=1))
        self.schema, self.names, self.n_rows = found.schema, table.columns, len(table)
        self.positions: dict[Any, int] = {name: j for j, name in enumerate(self.names)}
        self.bins = Bins(self.schema, [one._replace(any_missing=True) for one in found.columns])
        numbers = [
            None if one.edges is None else encoded.cells(j) for j, one in enumerate(found.columns)
        ]
        self.native = native.BinnedTable(
            list(cells), self.bins.n_values, numbers, range(len(cells))
        )
        self.no_target = native.Target(
            np.zeros(len(table), np.int32),
            1,
            None,
            by_class=False,
            is_exact=True,
            counts_rows=False,
        )
        self.all_rows = np.arange(len(table))
        self.n_bins = self.bins.n_values
        self.edges = {j: one.edges for j, one in enumerate(found.columns) if one.edges is not None}
        for j in encoded.float32_columns:  # whose cells mean their decimals
            self.edges[j] = as_decimals(self.edges[j].astype(np.float32))
        if not any(name.isdecimal() for name in self.names):  # where 3 could mean either
            self.positions.update({j: j for j in range(len(self.names))})

    def position(self, column: Any, option: str) -> int:
        known = self.positions.get(column) if type(column) in (str, int, np.int64) else None
        return column_position(column, self.schema, option) if known is None else known

    def chosen(self, columns: Any) -> list[int]:
        if isinstance(columns, str) or not hasattr(columns, "__len__") or not len(columns):
            raise bad_option("columns", "a list of names or positions", columns, or_none=True)
        return [self.position(one, "columns") for one in columns]

    def nodes(self, rows: Any) -> list[ArrayLike]:
        if rows is None:
            return [self.all_rows]
        nodes: list[Any] = list(rows) if hasattr(rows, "__len__") else [None]
        if nodes and not hasattr(nodes[0], "__len__"):
            raise InputError("rows must be a list of nodes; for one, pass [rows]", option="rows")
        return nodes


_binned_tables: WeakKeyDictionary[Table, _BinnedTable] = WeakKeyDictionary()


def _binned(table: Any) -> _BinnedTable:
    """The first call on a table finds its bins, which then live as long as it does."""
    if not isinstance(table, Table):
        raise InputTypeError(
            f"table must be an id3fast.Table, not a {type(table).__name__}", option="table"
        )
    if (found := _binned_tables.get(table)) is None:
        found = _binned_tables[table] = _BinnedTable(table)
    return found


class Histograms:
    """Sums by node and bin: what `histograms` returns.

    ``counted["age"]`` is one column's part of `sums`. Its last bin is for missing cells.

    Attributes
    ----------
    sums : ndarray of float64, shape (n_nodes, n_bins, n_sums)
        With the bins of `columns` end to end.
    """

    def __init__(
        self,
        sums: Floats,
        squares: list[float] | None,
        sizes: list[int] | None,
        table: _BinnedTable,
        columns: Sequence[int],
    ) -> None:
        self.sums, self._squares, self._table, self._columns = sums, squares, table, columns
        self._sizes = sizes

    @property
    def columns(self) -> list[str]:
        """list of str: those that were counted."""
        return [self._table.names[j] for j in self._columns]

    @cached_property
    def _spans(self) -> dict[int, slice]:
        n_bins = self._table.n_bins
        ends = accumulate(n_bins[j] for j in self._columns)
        return {j: slice(end - n_bins[j], end) for j, end in zip(self._columns, ends, strict=True)}

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, column: str | int) -> Floats:
        if (position := self._table.position(column, "the index")) not in self._spans:
            raise Subject(self._table.names[position]).error("is not among those counted")
        return self.sums[:, self._spans[position]]


def bins(table: Table, column: str | int) -> Floats | tuple[Any, ...]:
    """What a column's bins hold, apart from the last, which is for missing cells.

    Parameters
    ----------
    table : id3fast.Table
    column : str or int

    Returns
    -------
    ndarray of float64, or tuple
        For a numeric column, the greatest cell that each of up to 255 bins takes. For any other,
        each bin's category.
    """
    binned = _binned(table)
    own = binned.bins.columns[position := binned.position(column, "column")]
    if own.edges is not None:
        return binned.edges[position].copy()
    return binned.schema.orders.get(position, binned.schema.categories[position])


def histograms(
    table: Table,
    *,
    labels: ArrayLike | None = None,
    values: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    rows: Sequence[ArrayLike] | None = None,
    columns: Sequence[str | int] | None = None,
    n_classes: int | None = None,
) -> Histograms:
    """Step 1: sum each node's rows by bin.

    Parameters
    ----------
    table : id3fast.Table
    labels : array-like of int, shape (n_rows,), optional
        Each row's class, from 0. The sums are then the weights of the classes.
    values : array-like of float, shape (n_rows,) or (n_rows, k), optional
        Or else numbers of either sign, such as gradients. The first sum is then the weight, and
        the others are those of the weight times each value.
    weights : array-like of float, shape (n_rows,), optional
        Each at least 0. By default, 1.
    rows : list of array-like of int, optional
        Each node's rows. They may repeat, or be none. By default, one node of all the rows.
    columns : list of str or int, optional
        By default, all.
    n_classes : int, optional
        By default, enough for the largest label in those rows, and at least 2.

    Returns
    -------
    Histograms
    """
    binned = _binned(table)
    if (labels is None) == (values is None):
        raise InputError("give either labels or values", option="labels")
    if n_classes is not None and not (
        (type(n_classes) is int or is_whole(n_classes)) and 0 < n_classes < MOST_SUMS
    ):
        raise bad_option("n_classes", f"a whole number from 1 to {MOST_SUMS - 1:,}", n_classes)
    chosen = None if columns is None else binned.chosen(columns)
    if values is not None:
        values = _floats(values, "values", binned.n_rows, 2).reshape(binned.n_rows, -1)
    if weights is not None:
        weights = _floats(weights, "weights", binned.n_rows, 1)
    nodes = binned.nodes(rows)
    found = native.count_nodes(
        binned.native, chosen, None, nodes, labels, n_classes, values, weights, MOST_SUMS
    )
    return Histograms(*found, binned, chosen or range(len(binned.names)))


def best_splits(histograms: Histograms, *, min_leaf: float = 1) -> list[Split | None]:
    """Step 2: each node's best split by the compact tree's rules, with a cut between two bins.

    Parameters
    ----------
    histograms : Histograms
        Of labels, for the most information gain; or of one value, for the least squared error.
        A column pays for its number of values. Weights are relative: a node's mean one is a row.
    min_leaf : float, default 1
        The least weight on a side, in such rows.

    Returns
    -------
    list of Split or None
        None where a node's target doesn't vary, or no column divides it.
    """
    if not isinstance(histograms, Histograms):
        raise InputTypeError("best_splits takes the result of histograms", option="histograms")
    binned, positions = histograms._table, histograms._columns
    n_bins = [binned.n_bins[j] for j in positions]
    if histograms._squares is not None and histograms.sums.shape[2] != 2:
        raise InputError(
            "best_splits takes histograms of one value. For a Newton step, count "
            "values=gradients / hessians with weights=hessians",
            option="histograms",
        )
    if not (isinstance(min_leaf, int | Real) and 0 <= min_leaf < math.inf):
        raise bad_option("min_leaf", "a finite number of at least 0", min_leaf)
    finder = native.SplitFinder(
        ordered=[binned.bins.columns[j].is_ordered for j in positions],
        coarse=[False] * len(positions),
        missing=[n - 1 for n in n_bins],
        min_leaf=min_leaf,
        counts_rows=False,
        row_weight=1,
    )
    sums, squares, sizes = histograms.sums, histograms._squares, histograms._sizes
    row_weights = [1.0] * len(sums)
    if sizes is not None:
        weights = sums[:, : n_bins[0], : None if squares is None else 1].sum(axis=(1, 2))
        means = np.where(weights > 0, weights / np.maximum(sizes, 1), 1)
        sums, row_weights = sums / means[:, None, None], means.tolist()
        squares = squares and (squares / means).tolist()
    splits: list[Split | None] = []
    found = finder.best_splits(native.histograms_of(sums, n_bins, squares)).records()
    for record, row_weight in zip(found, row_weights, strict=True):
        unit = row_weight * (1 if squares is None else 2 * math.log(2) * record["dispersion"])
        own = {**record, "column": positions[record["column"]], "gain": unit * record["gain"]}
        splits.append(_split_of(own, binned) if record["column"] >= 0 else None)
    return splits


def _split_of(record: dict[str, Any], binned: _BinnedTable) -> Split:
    column, low, high = record["column"], record["low"], record["high"]
    name, own, gain = binned.names[column], binned.bins.columns[column], record["gain"]
    if own.edges is None:  # The group goes left, so that an unseen value takes the heavier side.
        split, categories = split_of(record, binned.bins), binned.schema.categories[column]
        group = tuple(categories[code] for code in split.group or ())
        return Split(name, None, group, split.missing != split.rest, gain)
    edges = binned.edges[column]
    threshold = math.inf if high == own.n_known else edges.item(low)
    if own.is_exact and high < own.n_known:
        threshold = roundest_between(threshold, edges.item(high), binned.schema.kinds[column])
    return Split(name, threshold, (), not record["missing"], gain)


def partition(
    table: Any = None,
    splits: Any = None,
    *,
    rows: Any = None,
    codes: Any = None,
    column: Any = None,
) -> Any:
    """Step 3: divide each node's rows by its split. They keep their order.

    Parameters
    ----------
    table : id3fast.Table
    splits : list of Split or None
        One for each node. With None, all its rows go left.
    rows : list of array-like of int, optional
        As for `histograms`.
    codes, column : matrix of int, and int
        In place of the first two, to divide one array of `rows` by every code of that column.

    Returns
    -------
    list of (left, right), or for `codes` a dict by ascending code
        Arrays of positions of rows.
    """
    if not isinstance(table, Table) and not isinstance(splits, list | tuple):
        return partition_by_code(
            table if codes is None else codes, splits if column is None else column, rows
        )
    binned = _binned(table)
    nodes = binned.nodes(rows)
    if isinstance(splits, Split) or not isinstance(splits, Sequence) or len(splits) != len(nodes):
        raise InputError(f"splits must be a list of {len(nodes)}, one a node", option="splits")
    parts = []
    for node, split in zip(nodes, splits, strict=True):
        own = native.checked_rows(node, binned.n_rows)
        sides = own, own[:0]
        if split is not None:
            divided = native.NodeRows(binned.native, binned.no_target, own)
            divided.partition(native.Splits([_record_of(split, binned)]))
            sides = divided.rows_at(1), divided.rows_at(2)
        parts.append((sides[0].astype(np.intp), sides[1].astype(np.intp)))
    return parts


def _record_of(split: Split, binned: _BinnedTable) -> dict[str, Any]:
    """The struct `Split` of binary.pxd."""
    if not isinstance(split, Split):
        raise bad_option("splits", "a list of kernels.Split", split)
    own = binned.bins.columns[column := binned.position(split.column, "splits")]
    subject, threshold, group = Subject(binned.names[column]), split.threshold, split.categories
    record = {**native.BLANK_SPLIT, "column": column, "first_child": 1, "rest": True}
    record.update(missing=not split.missing_left, missing_bin=own.n_known)
    if own.n_known == 0:  # Every cell is missing, so its kind is unknown.
        return record
    if own.edges is None:
        if threshold is not None or isinstance(group, str) or not isinstance(group, Collection):
            raise subject.error("holds categories, so its split needs a list of them")
        known = binned.schema.codes[column]
        codes = [known[value] for value in group if value in known]
        ranks = binned.schema.ranks.get(column)
        record["group"] = codes if ranks is None else [ranks[code] for code in codes]
    elif (
        not isinstance(threshold, float | Real)
        or math.isnan(threshold)
        or group not in ((), [], None)
    ):
        raise subject.error("is numeric, so its split needs a threshold and no categories")
    else:  # The kernel compares the cells in the threshold's own bin.
        if column in binned.schema.float32_columns:
            threshold = last_float32s(np.array([threshold], np.float64)).item()
        inside = min(int(own.edges.searchsorted(threshold)), own.n_known - 1)
        record.update(low=inside, high=inside, below=threshold)
    return record


def _floats(given: Any, name: str, n_rows: int, most_dimensions: int) -> Array:
    array = np.asarray(given)
    if not 1 <= array.ndim <= most_dimensions or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(
            f"{name} must be an array of numbers by row, but its shape is {array.shape} and it "
            f"holds {array.dtype}",
            option=name,
        )
    if len(array) != n_rows:
        raise InputError(f"the table has {n_rows} rows, but {name} has {len(array)}", option=name)
    return readable(array) if array.dtype.char in "fd" else array.astype(np.float64)
