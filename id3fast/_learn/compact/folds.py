"""Finds a table's independent observations, and deals them to the inner folds.

Cross-validation must never test an observation on itself, or it rewards a tree for memorising.
So identical rows stay together, unless the table is of a kind whose rows repeat by nature; and a
row stays whole, unless its weight counts such repeats. docs/algorithm.md gives the rules.

    rows                                 repeats       observations
    2,000 measured rows, each twice      copies        2,000, each of weight 2
    5,000 rows of five 4-valued columns  natural       5,000
    32 cells of a table of counts        natural       the sum of the counts
"""

import math
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats
from ..._encoding.tables import Table
from ..._model.policy import FEWEST_FOR_FOLDS
from .bins import Bins, mixed_bits

N_FOLDS = 5

# Signs that repeats are natural
_MIXED_SHARE = 0.02  # of the distinct rows occur with several classes, as no copy does
_COVERED_SHARE = 0.25  # of all combinations of the values occur
_MANY_REPEATS = 5  # of each row on average, in every class. Resampling gives under 2.
_MEASURED_VALUES = 100  # A numeric column with more is a measurement, and so rows don't recur.
_FEWEST_FOR_MULTIPLE = 100  # groups. The sizes of fewer could share a factor by design.

_MOST_DRAWS = 64  # for one group of identical rows
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, whose multiples spread evenly


class Folds(NamedTuple):
    """By row. Either `of_row` or `parts` is given."""

    observation_weights: Floats  # of the observation that the row is in, or of each one in it
    weights: Floats
    of_row: Array | None = None  # its fold
    parts: Floats | None = None  # [fold, row]: its weight there

    def held_out(self, fold: int) -> Floats:
        return self.weights * (self.of_row == fold) if self.parts is None else self.parts[fold]

    def kept(self, fold: int) -> Floats:
        if self.parts is None:
            return self.weights * (self.of_row != fold)
        kept: Floats = np.delete(self.parts, fold, axis=0).sum(axis=0)
        return kept


class Groups:
    """The rows, grouped by their cells and their class. Nothing depends on their order."""

    def __init__(self, table: Table, bins: Bins, codes: Array, labels: Array, n_classes: int):
        n_bits = np.uint64(n_classes.bit_length())
        keys = _hashed_rows(table, bins, codes) >> n_bits << n_bits | labels.astype(np.uint64)
        self._order = np.argsort(keys)
        keys = keys[self._order]
        self._starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        self._keys, self._labels = keys[self._starts], labels[self._order[self._starts]]
        self._n_rows = np.diff(self._starts, append=len(keys))
        cells = self._keys >> n_bits
        classes_each = np.diff(np.flatnonzero(np.r_[True, cells[1:] != cells[:-1], True]))
        n_distinct, self._n_mixed = len(classes_each), int(np.count_nonzero(classes_each > 1))
        numeric = [one.n_distinct for one in bins.columns if one.edges is not None]
        self._is_measured = max(numeric, default=0) > _MEASURED_VALUES
        varying = [one.n_distinct for one in bins.columns if one.n_distinct > 1]
        if n_distinct in numeric and n_distinct >= FEWEST_FOR_FOLDS:  # Its values never recur.
            is_covered = False
        elif set(varying) == {n_distinct}:  # one key under several names
            is_covered = True
        else:
            is_covered = sum(map(math.log, varying)) <= math.log(n_distinct / _COVERED_SHARE) + 1e-9
        self._may_recur = self._n_mixed >= _MIXED_SHARE * n_distinct or (
            is_covered and not self._is_measured
        )

    def __len__(self) -> int:
        return len(self._keys)

    def are_counted_by(self, whole_weights: Floats) -> bool:
        """Whether this looks like a table of counts: a row for each group, and repeats or 1s."""
        mostly_ones = 2 * np.count_nonzero(whole_weights == 1) > len(whole_weights)
        return len(self) == len(whole_weights) and bool(self._may_recur or mostly_ones)

    def deal(self, weights: Floats | None, weighting: str, salt: int = 0) -> tuple[Folds, float]:
        """The folds, and the number of observations.

        Where repeats are natural, another `salt` deals the same rows to other folds.
        """
        are_counts = weights is not None and weighting == "counts"
        weights = np.ones(len(self._order)) if weights is None else weights
        totals = np.add.reduceat(weights[self._order], self._starts)
        sizes = totals if are_counts else self._n_rows.astype(np.float64)
        multiple = self._common_multiple(sizes)
        if not self._are_natural(sizes / multiple):
            of_group = _draw(self._keys, 0) % np.uint64(N_FOLDS)
            return Folds(self._by_row(totals), weights, self._by_row(of_group)), len(self)
        keys = self._keys + np.uint64(salt)
        n_each = np.ceil(sizes / multiple * (1 - 1e-12))
        ends = _fold_ends(keys, n_each)
        if are_counts:  # A group's first row takes all its weight.
            firsts, each = self._order[self._starts], totals / n_each
            parts = np.zeros((N_FOLDS, len(weights)))
            parts[:, firsts] = np.diff(ends, axis=0, prepend=0) * each
            return Folds(self._by_row(each), weights, parts=parts), totals.sum() / multiple
        places = self._places(keys, weights, multiple)
        of_row = sum(self._by_row(end) <= places for end in ends[:-1])
        return Folds(weights * multiple, weights, np.asarray(of_row)), len(weights) / multiple

    def _common_multiple(self, sizes: Floats) -> int:
        """How many times a noisy table that had repeats of its own has been copied whole."""
        if not self._n_mixed or len(self) < _FEWEST_FOR_MULTIPLE or sizes.min() == sizes.max():
            return 1
        if sizes.min() < 2 or sizes.max() > 2**53 or (sizes % 1).any():
            return 1
        return int(np.gcd.reduce(sizes.astype(np.int64)))

    def _are_natural(self, sizes: Floats) -> bool:
        if self._may_recur or self._is_measured:
            return self._may_recur
        labels = self._labels.astype(np.intp)
        return bool((np.bincount(labels, sizes) >= _MANY_REPEATS * np.bincount(labels)).all())

    def _places(self, keys: Array, weights: Floats, multiple: int) -> Array:
        """By row: its observation's place in its group, in an order that owes nothing to weight."""
        groups = np.repeat(np.arange(len(self)), self._n_rows)
        ranks, order = (np.arange(len(groups)) - self._starts[groups]) // multiple, self._order
        if weights.min() < weights.max():
            order = order[np.lexsort([weights[order], groups])]
            order = order[np.lexsort([_draw(~keys[groups], ranks.astype(np.uint64)), groups])]
        places = np.empty_like(ranks)
        places[order] = ranks
        return places

    def _by_row(self, by_group: Array) -> Array:
        result = np.empty(len(self._order), by_group.dtype)
        result[self._order] = np.repeat(by_group, self._n_rows)
        return result


def _hashed_rows(table: Table, bins: Bins, codes: Array) -> Array:
    """Where a bin has several values, they count as float32: a frame and its CSV agree on those."""
    keys = np.zeros(len(codes), np.uint64)
    for column, one in enumerate(bins.columns):
        if one.n_distinct < 2:
            continue
        keys *= np.uint64(_GOLDEN)
        keys += codes[:, column]
        if not one.is_exact:
            with np.errstate(all="ignore"):
                cells = table.cells(column).astype(np.float32) + np.float32(0)
            cells[np.isnan(cells)] = 0
            keys += cells.view(np.uint32).astype(np.uint64) << np.uint64(16)
        keys ^= keys >> np.uint64(32)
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
