"""Each of the compact tree's kernel steps against a naive version."""

import itertools
import math
import pickle
from collections import defaultdict

import numpy as np
import pytest

from id3fast import _native

each_seed = pytest.mark.parametrize("seed", range(40))


class Case:
    """Column 0 is numeric with 3 values a bin, 1 is ordered, and 2 and 3 are categories."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        n, self.n_classes = rng.choice([7, 60, 900]), int(rng.choice([2, 2, 3, 40]))
        self.n_bins = [9, 5, 6, int(rng.choice([4, 300, 70_000]))]
        self.numbers = rng.integers(0, 27, n) - 10.0
        dtype = np.min_scalar_type(max(self.n_bins))
        self.bins = [rng.integers(0, size, n).astype(dtype) for size in self.n_bins]
        self.bins[0] = ((self.numbers + 10) // 3).astype(dtype)
        self.labels = rng.integers(0, self.n_classes, n).astype(np.int32)
        self.weights = rng.integers(1, 50, n) / 8 if seed % 2 else np.ones(n)
        self.by_class = self.n_classes > 2
        totals = self.weights * self.labels * (not self.by_class)
        self.target = _native.Target(
            self.labels,
            self.n_classes,
            np.c_[self.weights, totals] if seed % 2 else None,
            by_class=self.by_class,
            is_exact=seed % 3 > 0,
            counts_rows=False,
        )
        numbers = [self.numbers, None, None, None]
        self.table = _native.BinnedTable(self.bins, self.n_bins, numbers, range(4))
        self.finder = _native.SplitFinder(
            ordered=[True, True, False, False],
            coarse=[True, False, False, False],
            missing=[-1, 4, -1, -1],
            min_leaf=0,
            counts_rows=False,
            row_weight=1,
        )
        self.all = np.arange(n, dtype=np.int32)

    def at(self, rows):
        return _native.NodeRows(self.table, self.target, rows)

    def assert_counts(self, histograms, at, rows):
        starts, cells = histograms.arrays(at)
        for column, bins in enumerate(self.bins):
            sums = defaultdict(lambda: np.zeros(2))
            for row in rows:
                label = self.labels[row] * self.by_class
                sums[bins[row], label] += self.weights[row] * np.r_[1, self.labels[row] - label]
            found = cells[starts[column] : starts[column + 1]][["bin", "label", "weight", "total"]]
            assert found.tolist() == [(*key, *sums[key]) for key in sorted(sums)]

    def gain(self, sides):
        def bits(rows):
            sums = np.bincount(self.labels[rows], self.weights[rows])
            return -sum(one * math.log2(one / sums.sum()) for one in sums if one)

        return bits(self.all) - bits(sides) - bits(~sides)

    def splits_by_column(self, rows):
        """Refined, and with children."""
        found = self.finder.best_by_column(rows.histograms()).records()
        splits = _native.Splits([{**one, "first_child": 1} for one in found])
        self.finder.refine(splits, rows.value_histograms(splits))
        return [one for one in splits.records() if one["column"] >= 0]

    def sides(self, split):
        bins = self.bins[split["column"]]
        if split["column"] == 0:
            return self.numbers > split["below"]
        if split["column"] == 1:
            return np.where(bins == 4, split["missing"], bins > split["low"])
        return np.isin(bins, split["group"]) != split["rest"]


@each_seed
def test_histograms_count_add_and_pickle(seed, simd):
    case = Case(seed)
    parts = np.array_split(case.rng.permutation(case.all), 2)
    first, second = (case.at(rows).histograms() for rows in parts)
    case.assert_counts(first, 0, parts[0])
    case.assert_counts(pickle.loads(pickle.dumps(first)) + second, 0, case.all)


@each_seed
def test_a_fold_is_the_whole_less_its_rows(seed):
    case = Case(seed)
    root, folds = case.at(None), case.rng.integers(0, 5, len(case.all)).astype(np.uint8)
    root.histograms()
    kept, held_out = root.hold_out(folds, 2)
    case.assert_counts(kept.histograms(), 0, case.all[folds != 2])
    assert held_out.rows_at(0).tolist() == case.all[folds == 2].tolist()


@each_seed
def test_no_cut_or_small_group_gains_more_than_the_best_split(seed):
    case = Case(seed)
    for split in case.splits_by_column(case.at(None)):
        assert split["gain"] == pytest.approx(case.gain(case.sides(split)), abs=1e-9)
        bins, rivals = case.bins[split["column"]], []
        if split["column"] == 0:  # Between any bins, or inside the split's own
            near = case.numbers[(bins == split["low"]) | (bins == split["high"])]
            rivals = [bins > k for k in range(9)] + [case.numbers > x for x in set(near)]
        elif split["column"] == 1:
            rivals = [(bins > k) & (bins < stop) for k in range(4) for stop in (4, 5)]
        elif split["column"] == 2 and case.n_classes == 2:
            rivals = [np.array(one)[bins] for one in itertools.product([False, True], repeat=6)]
        assert max(map(case.gain, rivals), default=0) <= split["gain"] + 1e-6


@each_seed
def test_partition_keeps_the_order_and_children_are_counted(seed, simd):
    case = Case(seed)
    for split in case.splits_by_column(case.at(None)):
        rows, splits = case.at(None), _native.Splits([split])
        rows.histograms()
        rows.partition(splits)
        children = rows.histograms(splits)
        for side in (0, 1):
            expected = case.all[case.sides(split) == side]
            assert rows.rows_at(1 + side).tolist() == expected.tolist()
            case.assert_counts(children, side, expected)


@pytest.mark.parametrize(
    "change", [{"column": 4}, {"node": 3}, {"first_child": 0}, {"high": 99}, {"group": [99]}]
)
def test_a_split_out_of_range_is_refused(change):
    case = Case(1)
    split = case.splits_by_column(case.at(None))[1]
    with pytest.raises(ValueError, match="out of range"):
        case.at(None).partition(_native.Splits([split | change]))


def test_rows_and_bins_out_of_range_are_refused():
    case = Case(1)
    with pytest.raises(ValueError, match="out of range"):
        case.at(case.all + 1)
    with pytest.raises(ValueError, match="out of range"):
        _native.BinnedTable([np.array([0, 3], np.uint8)], [3], [None], range(1))
