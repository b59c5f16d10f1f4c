"""Finds a table's independent observations, and deals them to the inner folds.

Cross-validation must never test an observation on itself, or it rewards a tree for memorising.
So identical rows stay together, unless the table is of a kind whose rows repeat by nature; and a
row stays whole, unless its weight counts such repeats. docs/algorithm.md has the main rules.

    rows                                  repeats   observations
    2,000 measured rows, each twice       copies    2,000, each of weight 2
    the same, and 600 rows of all zeros   copies    2,000, and 150 of weight 4
    2,000 rows of four 3-valued columns   natural   2,000
    32 cells of a table of counts         natural   the sum of the counts
    4,000 rows of age, sex and region     natural   about 4,000, as the target's dispersion shows
    the same, each twice                  both      about 4,000, each of weight 2
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._model.options import FEWEST_FOR_FOLDS
from .bins import SAMPLE_SIZE, BinnedColumns, ColumnBins

N_FOLDS = 5

# Signs that repeats are natural
_COVERED_SHARE = 0.25  # of all combinations of the values occur
_MANY_REPEATS = 5  # of each row on average, in every class. Resampling gives under 2.
_FEW = 100  # distinct rows. A numeric column with more values is a measurement, which won't recur.
_MIXED_SHARE = 0.02  # of the distinct rows occur with several classes, as no copy does
# Of a table of counts less a column: the pairs of a row and a class that occur, and how often
_FULL_SHARE, _MOST_ROWS_A_CELL = 0.75, 20
# Of a group's repeats, the most that the target's dispersion may leave to be copies, and the
# degrees of freedom that it needs to say so
_MOST_COPIED_SHARE, _FEWEST_DEGREES = 0.25, 30
_TELLING_SIZE = 1.25  # rows a group. With fewer, little is lost by taking all repeats for copies.
# Among copies, a group is divided only if it has over twice the rows of 9 groups in 10.
_USUAL_QUANTILE, _FEWEST_GROUPS = 0.9, 10  # The second is what a class needs, to have its own.

_MOST_DRAWS = 64  # for one group of identical rows
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, whose multiples spread evenly


class Folds(NamedTuple):
    """By entry. That is a row, or where weights count repeats, the part of one in a fold."""

    of_entry: Array  # uint8
    # Of the observation that the entry is in, or of each one in it. Both are None where all are 1.
    observation_weights: Floats | None
    weights: Floats | None
    rows: Array | None = None  # None where each entry is its row


class Groups:
    """The rows, grouped by their cells and their class. Nothing depends on their order."""

    def __init__(self, columns: BinnedColumns, labels: Array, n_classes: int) -> None:
        self._label_mask, bins = np.uint64((1 << n_classes.bit_length()) - 1), columns.bins
        self._row_keys = _hashed_rows(columns, len(labels))  # with the label in the low bits
        self._row_keys &= ~self._label_mask
        self._row_keys |= labels
        keys = np.sort(self._row_keys)
        changes = keys[1:] ^ keys[:-1]
        self._n_groups = 1 + int(np.count_nonzero(changes))
        self._n_distinct = n_distinct = 1 + int(np.count_nonzero(changes > self._label_mask))
        self._sorted_keys, self._changes = keys, changes
        self._columns, self._targets = columns, labels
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

    @classmethod
    def of_numbers(cls, columns: BinnedColumns, words: Array, n_distinct: int) -> "Groups":
        """A numeric target is one more column, in which equal `words` stand for equal numbers."""
        own = ColumnBins(0, False, min(n_distinct, SAMPLE_SIZE + 1), edges=np.empty(0))
        bins = replace(columns.bins, columns=[*columns.bins.columns, own])
        cells, numbers, ranks = columns.cells, columns.numbers, columns.ranks
        wider = BinnedColumns(bins, [*cells, words], [*numbers, None], [*ranks, None])
        groups = cls(wider, np.zeros(len(words), np.uint8), 1)
        groups._columns, groups._targets = columns, words
        return groups

    def are_counted_by(self, whole_weights: Floats) -> bool:
        """Whether this looks like a table of counts, and not like a weighted sample."""
        if self._n_groups < len(whole_weights):
            # Such a table less a column is still a grid: each cell has each class, about as often.
            _, keys, n_rows = self._listed(only_repeated=False)
            n_classes = len(np.unique(keys & self._label_mask))
            is_full = len(keys) >= _FULL_SHARE * self._n_distinct * n_classes
            return bool(is_full and 4 * n_rows.var() <= n_rows.mean() <= _MOST_ROWS_A_CELL)
        n_mixed = len(
            np.unique(self._sorted_keys[1:][self._changes <= self._label_mask] | self._label_mask)
        )
        is_mixed = n_mixed >= _MIXED_SHARE * self._n_distinct
        return bool(is_mixed or self._is_covered or whole_weights.mean() < 2)

    def _listed(self, *, only_repeated: bool) -> tuple[Array, Array, Array]:
        """Some groups: their rows end to end, their keys, and their numbers of rows."""
        rows, keys = None, self._row_keys
        if only_repeated:  # A table of their top bits finds them, with a few others.
            is_wanted = np.zeros(1 << 16, bool)
            is_wanted[self._sorted_keys[1:][self._changes == 0] >> np.uint64(48)] = True
            rows = np.flatnonzero(is_wanted.take((keys >> np.uint64(48)).view(np.int64)))
            keys = keys[rows]
        order = keys.argsort()
        keys = keys[order]
        starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
        n_rows = np.append(starts[1:], len(keys)) - starts
        return order if rows is None else rows[order], keys[starts], n_rows

    def deal(self, weights: Floats | None, weighting: str, salt: int = 0) -> tuple[Folds, float]:
        """The folds, and the number of observations.

        Where repeats are natural, another `salt` deals the same rows to other folds.
        """
        are_counts = weights is not None and weighting == "counts"
        # A group that isn't listed is one row and one observation, which is the usual case.
        rows, keys, n_rows = self._listed(only_repeated=not are_counts)
        starts, own = (
            n_rows.cumsum() - n_rows,
            np.ones(len(rows)) if weights is None else weights[rows],
        )
        totals = np.add.reduceat(own, starts)
        sizes = np.ceil(totals * (1 - 1e-12)) if are_counts else n_rows.astype(np.float64)
        labels, multiple = (keys & self._label_mask).astype(np.intp), self._common_multiple(sizes)
        if are_natural := self._are_natural(sizes / multiple, labels, n_rows):
            row_keys, n_each = self._row_keys + np.uint64(salt), sizes / multiple
        else:  # A row's classes share a fold, or each would be judged by the other.
            row_keys, multiple = self._row_keys & ~self._label_mask, 1
            n_each = np.ceil(sizes / self._most_copies(sizes, labels, n_rows))
            if (by_chance := self._n_by_dispersion(rows, starts, sizes)) is not None:
                row_keys, n_each = self._row_keys + np.uint64(salt), np.maximum(n_each, by_chance)
        keys, n_observations = row_keys[rows[starts]], n_each.sum() + self._n_groups - len(keys)
        if not are_counts:
            of_row = _draw_folds(row_keys, 0).astype(np.uint8)
            each = own * multiple if are_natural else np.repeat(totals / n_each, n_rows)
            observation_weights = weights
            if (each != own).any():
                observation_weights = np.ones(len(of_row)) if weights is None else weights.copy()
                observation_weights[rows] = each
            if n_each.max(initial=1) == 1:
                return Folds(of_row, observation_weights, weights), n_observations
        # [fold, group]: the rows in the folds up to that one
        ends = np.ceil(_fold_ends(keys, n_each) * sizes / n_each)
        ends[-1] = sizes
        if are_counts:  # A group's first row takes all its weight.
            parts = np.diff(ends, axis=0, prepend=0) * (totals / sizes)
            folds, groups = parts.nonzero()
            entries = (totals / n_each)[groups], parts[folds, groups], rows[starts[groups]]
            return Folds(folds.astype(np.uint8), *entries), n_observations
        groups = np.repeat(np.arange(len(keys)), n_rows)
        places = np.arange(len(rows)) - starts[groups]
        if own.min() < own.max():  # A row's place in its group must owe nothing to its weight.
            draws = _draw(~keys[groups], places // multiple)
            rows = rows[np.lexsort([own, groups])][np.lexsort([draws, groups])]
        of_row[rows] = (ends[:-1, groups] <= places).sum(axis=0)
        return Folds(of_row, observation_weights, weights), n_observations

    def _common_multiple(self, sizes: Floats) -> int:
        """How many times a noisy table that had repeats of its own has been copied whole."""
        if not max(self._n_distinct + 1, _FEW) <= self._n_groups == len(sizes):
            return 1
        if not 2 <= sizes.min() < sizes.max() <= 2**53:
            return 1
        return int(np.gcd.reduce(sizes.astype(np.int64)))

    def _n_unlisted(self, labels: Array, n_rows: Array) -> Array:
        """By class: the groups of one row that are not among those with these labels."""
        in_all = np.bincount((self._row_keys & self._label_mask).view(np.int64))
        unlisted: Array = in_all - np.bincount(labels, n_rows, len(in_all)).astype(np.intp)
        return unlisted

    def _are_natural(self, sizes: Floats, labels: Array, n_rows: Array) -> bool:
        if self._are_surely_natural or not self._may_be_natural:
            return self._are_surely_natural
        unlisted = self._n_unlisted(labels, n_rows)
        beyond = np.bincount(labels, sizes - _MANY_REPEATS, len(unlisted))
        return bool((beyond >= (_MANY_REPEATS - 1) * unlisted).all())

    def _n_by_dispersion(self, rows: Array, starts: Array, sizes: Floats) -> Floats | None:
        """By listed group: its observations, if the target shows that most repeats are by chance.

        Rows that are alike by chance each draw their own target, and copies share one. So in the
        table of distinct rows by target, chi-squared over its degrees of freedom is about 1 for
        natural repeats, and k for k copies of each. A real effect only raises it.
        """
        n_single = self._n_groups - len(sizes)
        if (mean_size := (sizes.sum() + n_single) / self._n_groups) < _TELLING_SIZE:
            return None
        weights = np.ones(len(self._targets))  # A group's first row takes all its size.
        weights[rows], weights[rows[starts]] = 0, sizes
        firsts = np.flatnonzero(weights)
        own, shares, degrees = weights[firsts], np.square(weights[firsts]), 1
        for keys in _hashed_rows(self._columns, len(weights)), self._targets:
            distinct, places = np.unique(keys[firsts], return_inverse=True)
            shares /= np.bincount(places, own)[places]
            degrees *= len(distinct) - 1
        if degrees < _FEWEST_DEGREES:
            return None
        # Rounded, so that the order of the sum decides nothing
        dispersion = max(round(float(own.sum() * (shares.sum() - 1) / degrees), 5), 1)
        if dispersion - 1 >= _MOST_COPIED_SHARE * (mean_size - 1):
            return None
        # A rare target, such as an amount, doesn't recur by chance. `places` are the targets'.
        is_common = np.bincount(places)[places[firsts.searchsorted(rows[starts])]] >= _FEWEST_GROUPS
        return np.where(is_common, np.floor(sizes / dispersion + 0.5), 1)

    def _most_copies(self, sizes: Floats, labels: Array, n_rows: Array) -> Floats | float:
        """By group: the most rows that an observation may have. One class may be oversampled."""
        if sizes.max(initial=0) <= 2:
            return 2.0

        def usual(ascending: Floats, starts: Array, n_listed: Array, n_unlisted: Array) -> Floats:
            places = (_USUAL_QUANTILE * (n_listed + n_unlisted - 1)).astype(int) - n_unlisted
            return np.where(places < 0, 1, ascending.take(starts + places, mode="clip"))

        unlisted = self._n_unlisted(labels, n_rows)
        listed = np.bincount(labels, minlength=len(unlisted))
        by_class = usual(
            sizes[np.lexsort([sizes, labels])], listed.cumsum() - listed, listed, unlisted
        )
        overall = usual(np.sort(sizes), np.zeros(1, int), listed.sum(), unlisted.sum())
        most: Floats = 2 * np.maximum(by_class * (listed + unlisted >= _FEWEST_GROUPS), overall)
        return most[labels]


def _hashed_rows(columns: BinnedColumns, n_rows: int) -> Array:
    """A number counts by its rank if that is known, so a float32 frame and its CSV agree."""
    varying = []
    lists = columns.bins.columns, columns.cells, columns.numbers, columns.ranks
    for one, codes, numbers, ranks in zip(*lists, strict=True):
        if one.n_distinct > 1 and numbers is not None and ranks is None:
            known = np.where(np.isnan(numbers), np.nan, numbers.astype(np.float64) + 0.0)
            varying.append(native.mixed_bits(known.view(np.uint64)))
        elif one.n_distinct > 1 and codes is not None:
            varying.append(codes if ranks is None else ranks)
    factors = _draw(np.zeros(len(varying), np.uint64), np.arange(len(varying))) | np.uint64(1)
    return native.hash_rows(varying, factors, n_rows)


def _draw(keys: Array, number: int | Array) -> Array:
    """A random word for that observation of each group."""
    steps = (np.atleast_1d(number).astype(np.uint64) + np.uint64(1)) * np.uint64(_GOLDEN)
    return native.mixed_bits(keys + steps)


def _draw_folds(keys: Array, number: int) -> Array:
    words = _draw(keys, number)
    words -= words // np.uint64(N_FOLDS) * np.uint64(N_FOLDS)  # NumPy's % is much slower.
    return words.view(np.int64)


def _fold_ends(keys: Array, sizes: Floats) -> Floats:
    """[fold, group]: how many of a group's observations are in the folds up to that one.

    Each draws its own fold. A large group makes only 64 draws, and their departure from an even
    deal is scaled to what all would give: 16 of 64 in a fold stands for 1,280 + 32 of 6,400.
    """
    counts, active = np.zeros((N_FOLDS, len(keys))), np.arange(len(keys))
    for number in range(int(min(sizes.max(), _MOST_DRAWS))):
        active = active[sizes[active] > number]
        counts[_draw_folds(keys[active], number), active] += 1
    ends, large = np.cumsum(counts, axis=0), np.flatnonzero(sizes > _MOST_DRAWS)
    even = np.arange(1, N_FOLDS + 1)[:, None] / N_FOLDS
    departure = np.sqrt(sizes[large] / _MOST_DRAWS) * (ends[:, large] - _MOST_DRAWS * even)
    ends[:, large] = np.rint(sizes[large] * even + departure)
    return ends
