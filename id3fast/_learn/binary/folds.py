"""Finds a table's independent observations, and deals them to the inner folds.

Cross-validation must never test an observation on itself, or it rewards a tree for memorising.
So identical rows stay together, unless the table is of a kind whose rows repeat by nature; and a
row stays whole, unless its weight counts such repeats. docs/algorithm.md gives the rules.

    rows                                  repeats   observations
    2,000 measured rows, each twice       copies    2,000, each of weight 2
    the same, and 600 rows of all zeros   copies    2,000, and 150 of weight 4
    2,000 rows of four 3-valued columns   natural   2,000
    32 cells of a table of counts         natural   the sum of the counts
"""

import math
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats
from ..._model.options import FEWEST_FOR_FOLDS
from .bins import BinnedColumns, mixed_bits

N_FOLDS = 5

# Signs that repeats are natural
_COVERED_SHARE = 0.25  # of all combinations of the values occur
_MANY_REPEATS = 5  # of each row on average, in every class. Resampling gives under 2.
_FEW = 100  # distinct rows. A numeric column with more values is a measurement, which won't recur.
_MIXED_SHARE = 0.02  # of the distinct rows occur with several classes, as no copy does
# Among copies, a group is divided only if it has over twice the rows of 9 groups in 10.
_USUAL_QUANTILE, _FEWEST_GROUPS = 0.9, 10  # The second is what a class needs, to have its own.

_MOST_DRAWS = 64  # for one group of identical rows
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, whose multiples spread evenly


class Folds(NamedTuple):
    """By entry. That is a row, or where weights count repeats, the part of one in a fold."""

    of_entry: Array  # uint8
    observation_weights: Floats  # of the observation that the entry is in, or of each one in it
    weights: Floats | None  # None where all are 1
    rows: Array | None = None  # None where each entry is its row


class Groups:
    """The rows, grouped by their cells and their class. Nothing depends on their order."""

    def __init__(self, columns: BinnedColumns, labels: Array, n_classes: int) -> None:
        n_bits, bins = np.uint64(n_classes.bit_length()), columns.bins
        keys = _hashed_rows(columns, len(labels)) >> n_bits << n_bits | labels.astype(np.uint64)
        self._order = np.argsort(keys)
        keys = keys[self._order]
        self._starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        self._keys, self._labels = keys[self._starts], labels[self._order[self._starts]]
        self._n_rows = np.diff(self._starts, append=len(keys))
        self._cell_keys = self._keys >> n_bits << n_bits
        changes = self._cell_keys[1:] != self._cell_keys[:-1]
        self._classes_each = np.diff(np.flatnonzero(np.r_[True, changes, True]))
        n_distinct = len(self._classes_each)
        numeric = [one.n_distinct for one in bins.columns if one.edges is not None]
        nominal = [one.n_distinct for one in bins.columns if one.edges is None]
        varying = [n for n in numeric + nominal if n > 1]
        is_measured = max(numeric, default=0) > _FEW
        # A number that never recurs doesn't show its column's range.
        is_open = is_measured or (n_distinct in numeric and n_distinct >= FEWEST_FOR_FOLDS)
        is_one_key = set(varying) == {n_distinct}  # under one name or several
        covers = sum(map(math.log, varying)) <= math.log(n_distinct / _COVERED_SHARE) + 1e-9
        has_key = max(nominal, default=0) >= _COVERED_SHARE * n_distinct
        self._is_covered = (is_one_key or covers) and not is_open
        self._are_surely_natural = self._is_covered and (is_one_key or n_distinct <= _FEW)
        self._may_be_natural = self._is_covered or (
            (has_key or n_distinct <= _FEW) and not is_measured
        )

    def __len__(self) -> int:
        return len(self._keys)

    def are_counted_by(self, whole_weights: Floats) -> bool:
        """Whether this looks like a table of counts, and not like a weighted sample."""
        n_rows, n_distinct = self._n_rows, len(self._classes_each)
        if len(self) < len(whole_weights):
            # Such a table less a column is still a grid: each cell has each class, about as often.
            is_full = len(self) >= 0.75 * n_distinct * len(np.unique(self._labels))
            return bool(is_full and 4 * n_rows.var() <= n_rows.mean() <= 20)
        is_mixed = np.count_nonzero(self._classes_each > 1) >= _MIXED_SHARE * n_distinct
        return bool(is_mixed or self._is_covered or whole_weights.mean() < 2)

    def deal(self, weights: Floats | None, weighting: str, salt: int = 0) -> tuple[Folds, float]:
        """The folds, and the number of observations.

        Where repeats are natural, another `salt` deals the same rows to other folds.
        """
        are_counts = weights is not None and weighting == "counts"
        given, weights = weights, np.ones(len(self._order)) if weights is None else weights
        totals = np.add.reduceat(weights[self._order], self._starts)
        sizes = np.ceil(totals * (1 - 1e-12)) if are_counts else self._n_rows.astype(np.float64)
        multiple = self._common_multiple(sizes)
        if are_natural := self._are_natural(sizes / multiple):
            keys, n_each = self._keys + np.uint64(salt), sizes / multiple
        else:  # A row's classes share a fold, or each would be judged by the other.
            keys, n_each, multiple = self._cell_keys, np.ceil(sizes / self._most_copies(sizes)), 1
        # [fold, group]: the rows in the folds up to that one
        ends = np.ceil(_fold_ends(keys, n_each) * sizes / n_each)
        ends[-1] = sizes
        if are_counts:  # A group's first row takes all its weight.
            parts = np.diff(ends, axis=0, prepend=0) * (totals / sizes)
            folds, groups = parts.nonzero()
            rows, each = self._order[self._starts[groups]], (totals / n_each)[groups]
            return Folds(folds.astype(np.uint8), each, parts[folds, groups], rows), n_each.sum()
        places = self._places(keys, weights, multiple)
        of_row = np.asarray(sum(self._by_row(end) <= places for end in ends[:-1]))
        each = weights * multiple if are_natural else self._by_row(totals / n_each)
        return Folds(of_row.astype(np.uint8), each, given), n_each.sum()

    def _common_multiple(self, sizes: Floats) -> int:
        """How many times a noisy table that had repeats of its own has been copied whole."""
        if len(self) == len(self._classes_each) or len(self) < _FEW:
            return 1
        if not 2 <= sizes.min() < sizes.max() <= 2**53:
            return 1
        return int(np.gcd.reduce(sizes.astype(np.int64)))

    def _are_natural(self, sizes: Floats) -> bool:
        labels = self._labels.astype(np.intp)
        are_many = (np.bincount(labels, sizes) >= _MANY_REPEATS * np.bincount(labels)).all()
        return self._are_surely_natural or bool(self._may_be_natural and are_many)

    def _most_copies(self, sizes: Floats) -> Floats:
        """By group: the most rows that an observation may have. One class may be oversampled."""
        labels = self._labels.astype(np.intp)
        n_groups = np.bincount(labels)
        by_class = sizes[np.lexsort([sizes, labels])]
        places = np.cumsum(n_groups) - n_groups + (_USUAL_QUANTILE * (n_groups - 1)).astype(int)
        usual = np.where(n_groups >= _FEWEST_GROUPS, by_class.take(places, mode="clip"), 0)
        overall = np.sort(sizes)[int(_USUAL_QUANTILE * (len(sizes) - 1))]
        most: Floats = 2 * np.maximum(usual, overall)[labels]
        return most

    def _places(self, keys: Array, weights: Floats, multiple: int) -> Array:
        """By row: its place in its group, in an order that owes nothing to its weight."""
        groups = np.repeat(np.arange(len(self)), self._n_rows)
        ranks, order = np.arange(len(groups)) - self._starts[groups], self._order
        if len(self) < len(weights) and weights.min() < weights.max():
            order = order[np.lexsort([weights[order], groups])]
            draws = _draw(~keys[groups], (ranks // multiple).astype(np.uint64))
            order = order[np.lexsort([draws, groups])]
        places = np.empty_like(ranks)
        places[order] = ranks
        return places

    def _by_row(self, by_group: Array) -> Array:
        result = np.empty(len(self._order), by_group.dtype)
        result[self._order] = np.repeat(by_group, self._n_rows)
        return result


def _hashed_rows(columns: BinnedColumns, n_rows: int) -> Array:
    """A number counts by its rank if that is known, so a float32 frame and its CSV agree."""
    keys, varying = np.zeros(n_rows, np.uint64), []
    for one, codes, numbers, ranks in zip(columns.bins.columns, *columns[1:], strict=True):
        if one.n_distinct > 1 and numbers is not None and ranks is None:
            known = np.where(np.isnan(numbers), np.nan, numbers.astype(np.float64) + 0.0)
            varying.append(mixed_bits(known.view(np.uint64)))
        elif one.n_distinct > 1 and codes is not None:
            varying.append(codes if ranks is None else ranks)
    factors = _draw(np.zeros(len(varying), np.uint64), np.arange(len(varying))) | np.uint64(1)
    for words, factor in zip(varying, factors, strict=True):
        keys += words * factor
    return mixed_bits(keys)


def _draw(keys: Array, number: int | Array) -> Array:
    """A random word for that observation of each group."""
    return mixed_bits(keys + (np.atleast_1d(np.uint64(number)) + np.uint64(1)) * np.uint64(_GOLDEN))


def _fold_ends(keys: Array, sizes: Floats) -> Floats:
    """[fold, group]: how many of a group's observations are in the folds up to that one.

    Each draws its own fold. A large group makes only 64 draws, and their departure from an even
    deal is scaled to what all would give: 16 of 64 in a fold stands for 1,280 + 32 of 6,400.
    """
    counts, active = np.zeros((N_FOLDS, len(keys))), np.arange(len(keys))
    for number in range(int(min(sizes.max(), _MOST_DRAWS))):
        active = active[sizes[active] > number]
        counts[(_draw(keys[active], number) % np.uint64(N_FOLDS)).astype(np.intp), active] += 1
    ends, large = np.cumsum(counts, axis=0), np.flatnonzero(sizes > _MOST_DRAWS)
    even = np.arange(1, N_FOLDS + 1)[:, None] / N_FOLDS
    departure = np.sqrt(sizes[large] / _MOST_DRAWS) * (ends[:, large] - _MOST_DRAWS * even)
    ends[:, large] = np.rint(sizes[large] * even + departure)
    return ends
