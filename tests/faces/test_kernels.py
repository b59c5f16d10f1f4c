"""`id3fast.kernels` against plain NumPy."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import EXAMPLES

from id3fast import kernels

CODES, LABELS = np.array([[0, 2], [1, 2], [1, 0]]), np.array([0, 1, 1])


def entropy(counts):
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log2(shares)).sum()


@pytest.mark.parametrize("seed", range(30))
def test_counts_gains_and_parts_equal_numpy(seed, simd):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, [1, 2, 5, 17, 100], (400, 5)) * rng.choice([1, 1, 3], 5)
    codes = codes.astype(rng.choice(["u2", "i4", ">i8"]), order=rng.choice(["C", "F"]))
    labels = rng.integers(0, rng.choice([1, 2, 7]), 400) * rng.choice([1, 2])
    rows = [None, rng.integers(0, 400, 150)][seed % 2]
    weights = [None, rng.integers(0, 3, 400) / 4, None][seed % 3]
    picked = np.arange(400) if rows is None else rows
    tables = kernels.count_tables(
        codes, labels, rows=rows, weights=weights, n_values=300, n_classes=13
    )
    gains = kernels.gains(codes, labels, rows=rows, weights=weights)
    ratios = kernels.gains(codes, labels, rows=rows, weights=weights, criterion="gain_ratio")
    for j, table in enumerate(tables):
        expected = np.zeros((300, 13))
        np.add.at(
            expected, (codes[picked, j], labels[picked]), 1 if weights is None else weights[picked]
        )
        np.testing.assert_array_equal(table, expected)
        gain = entropy(expected.sum(0)) + entropy(expected.sum(1)) - entropy(expected)
        assert gains[j] == pytest.approx(gain, abs=1e-12)
        assert ratios[j] * entropy(expected.sum(1)) == pytest.approx(gain, abs=1e-12)
        parts = kernels.partition(codes, j, rows=rows)
        assert list(parts) == sorted(set(codes[picked, j]))
        for code, part in parts.items():
            np.testing.assert_array_equal(part, picked[codes[picked, j] == code])


def test_tables_reach_the_largest_code():
    tables = kernels.count_tables(CODES.tolist(), LABELS.tolist())
    assert [table.tolist() for table in tables] == [[[1, 0], [0, 2]], [[0, 1], [0, 0], [1, 1]]]
    assert kernels.partition(CODES, 0, rows=[]) == {}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"codes": CODES - 1}, "column 0 of codes holds -1"),
        ({"codes": CODES / 2}, "codes must be a 2-dimensional array of integers"),
        ({"codes": CODES[0]}, "codes must be a 2-dimensional"),
        ({"codes": CODES * 2**40}, "the limit is 33,554,432"),
        ({"labels": -LABELS}, "labels holds -1"),
        ({"labels": LABELS[:2]}, "codes has 3 rows, but labels has 2"),
        ({"rows": [3]}, "rows must be positions from 0 to 2"),
        ({"rows": [-1]}, "rows must be positions"),
        ({"rows": []}, "empty"),
        ({"weights": [1, -1, 1]}, "in row 1"),
        ({"n_values": 2}, "n_values gives a size of 2, so 2 is out of range"),
        ({"n_values": [3]}, "n_values has 1 sizes, but needs 2"),
        ({"n_classes": 1}, "n_classes gives a size of 1"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        kernels.count_tables(**{"codes": CODES, "labels": LABELS} | changes)


def test_bad_column_and_criterion():
    with pytest.raises(ValueError, match="column must be a position below 2, not 2"):
        kernels.partition(CODES, 2)
    with pytest.raises(ValueError, match="criterion must be"):
        kernels.gains(CODES, LABELS, criterion="gini")


def test_the_forest_example_beats_one_of_its_trees():
    output = subprocess.check_output([sys.executable, EXAMPLES / "forest.py"], text=True)
    one, many = (float(line.split()[2]) for line in output.splitlines())
    assert many > one + 0.05
    assert many > 0.75
