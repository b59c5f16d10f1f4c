"""`id3fast.kernels` against plain NumPy."""

import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES

from id3fast import CompactTreeClassifier, CompactTreeRegressor, Table, kernels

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


def mixed_table(seed, n=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "few": rng.integers(0, 9, n),
            "fine": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)).astype("f4"),
            "soil": rng.choice(["clay", "loam", "peat", "sand", None], n),
            "size": pd.Categorical(rng.choice(["S", "XL", "M"], n), ["S", "M", "L", "XL"], True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 40, n), "D"),
            "town": rng.integers(0, [3, 70_000][seed % 2], n).astype(str),
            "empty": np.full(n, np.nan),
        }
    )
    return frame, rng


def bins_of(table, frame, name):
    values, cells = kernels.bins(table, name), frame[name]
    if isinstance(values, tuple):
        return np.array([values.index(one) if one in values else len(values) for one in cells])
    if name == "fine":
        cells = cells.to_numpy().astype(str).astype(float)
    if name == "day":
        cells = cells.to_numpy().astype("M8[us]").astype(float)
    return np.array([len(values) if one != one else (values < one).sum() for one in cells])


@pytest.mark.parametrize("seed", range(24))
def test_histograms_equal_numpy(seed):
    frame, rng = mixed_table(seed, [300, 1500][seed % 3 == 0])
    table, n = Table(frame), len(frame)
    nodes = [rng.integers(0, n, size).astype(rng.choice(["u2", "i4", ">i8"])) for size in (n, 0, 7)]
    weights = [None, rng.integers(0, 3, n), rng.random(n).astype("f4")][seed % 3]
    columns = [None, ["soil", 1, "town"]][seed // 2 % 2]
    labels = rng.integers(0, 3, n).astype(rng.choice(["i1", "u4", "i8"]))
    values = rng.normal(size=(n, seed % 4 + 1))
    for target, by_row in [
        ({"labels": labels}, np.eye(3)[labels]),
        ({"labels": labels == 1}, np.eye(2)[1 * (labels == 1)]),
        ({"labels": labels.tolist(), "n_classes": 5}, np.eye(5)[labels]),
        ({"values": values}, np.c_[np.ones(n), values]),
        ({"values": values[::-1, 0]}, np.c_[np.ones(n), values[::-1, 0]]),
    ]:
        counted = kernels.histograms(table, rows=nodes, weights=weights, columns=columns, **target)
        assert counted.columns == (["soil", "fine", "town"] if columns else list(frame))
        by_row = by_row * (1 if weights is None else weights[:, None])
        for name in counted.columns:
            expected = np.zeros((3, len(kernels.bins(table, name)) + 1, by_row.shape[1]))
            bins = bins_of(table, frame, name)
            for node, rows in enumerate(nodes):
                np.add.at(expected[node], bins[rows], by_row[rows])
            np.testing.assert_allclose(counted[name], expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_the_three_steps_give_the_compact_trees_root(seed):
    frame, rng = mixed_table(seed, 250)
    planted = [
        frame.few > 3,
        frame.fine > 0.3,
        frame.soil.isin(["clay", "sand"]),
        frame["size"] > "M",
        frame.day > "2024-01-09",
        frame.fine.isna(),
        frame.soil.isna(),
        ~(frame.fine > 0),
    ][seed % 8].to_numpy()
    frame, signal = frame.drop(columns="town"), planted + rng.normal(0, 0.3, len(frame))
    table, options = Table(frame), {"max_leaves": 2, "max_depth": 1, "min_leaf": 5}
    if seed % 3:
        y = np.digitize(signal, [0.5, 1.2][: seed % 3])
        counted, model = kernels.histograms(table, labels=y), CompactTreeClassifier(**options)
        model.set_params(objective="log_loss")

        def loss(rows):
            return len(rows) * entropy(np.bincount(y[rows]))
    else:
        y = 1e6 + signal
        counted, model = kernels.histograms(table, values=y), CompactTreeRegressor(**options)

        def loss(rows):
            return len(rows) * y[rows].var()

    [split] = kernels.best_splits(counted, min_leaf=5)
    [(left, right)] = kernels.partition(table, [split])
    leaves = model.fit(frame, y).apply(frame)
    assert {tuple(left), tuple(right)} == {tuple(np.flatnonzero(leaves == k)) for k in (1, 2)}
    assert split.gain == pytest.approx(loss(np.arange(250)) - loss(left) - loss(right))


def test_a_split_holds_values_and_suits_any_table():
    frame, rng = mixed_table(0, 2000)
    table, rows = Table(frame), rng.integers(0, 2000, 900)
    cases = {
        kernels.Split("fine", 0.1234): frame.fine.astype(float) <= 0.1234,
        kernels.Split("fine", -99, missing_left=True): frame.fine.isna(),
        kernels.Split(0, 99): frame.few < 99,
        kernels.Split("soil", None, ("peat", "silt"), True): ~frame.soil.isin(
            ["clay", "loam", "sand"]
        ),
        kernels.Split("size", categories=("S", "XL")): frame["size"] != "M",
        kernels.Split("empty", 0): frame.few < 0,
        None: frame.few >= 0,
    }
    parts = kernels.partition(table, list(cases), rows=[rows] * len(cases))
    for (left, right), goes_left in zip(parts, cases.values(), strict=True):
        np.testing.assert_array_equal(left, rows[goes_left.to_numpy()[rows]])
        np.testing.assert_array_equal(right, rows[~goes_left.to_numpy()[rows]])


def test_a_float32_means_its_decimal_and_a_missing_cell_needs_no_kind():
    for cells, n_left in (np.float32([0.3, 0.7]), 1), ([None, None], 0):
        [(left, _)] = kernels.partition(Table({"a": cells}), [kernels.Split("a", 0.3)])
        assert len(left) == n_left


def test_a_newton_step_finds_a_rare_event_whatever_the_scale_of_its_weights():
    rng = np.random.default_rng(29)
    x = rng.random(1000)
    y, table = (
        rng.random(1000) < np.where(x > 0.8, 0.08, 0.005),
        Table({"x": x, "noise": x * 1e6 % 2 < 1}),
    )
    for scale in 1e-9, y.var(), 1e9:
        hessians = np.full(1000, scale)
        counted = kernels.histograms(table, values=(y - y.mean()) / hessians, weights=hessians)
        [split] = kernels.best_splits(counted)
        [(left, right)] = kernels.partition(table, [split])
        assert split.column == "x"
        assert split.gain == pytest.approx(
            sum((y - y.mean())[one].sum() ** 2 / hessians[one].sum() for one in (left, right))
        )
        assert list(counted) == ["x", "noise"]


def test_the_spread_of_a_nodes_values_is_pooled_over_its_blocks_of_rows():
    values = 1e9 + np.arange(3000.0)
    counted = kernels.histograms(Table({"x": values % 2}), values=values)
    assert counted._squares == pytest.approx([3000 * values.var()])


def test_empty_and_pure_nodes_have_no_split():
    table, nodes = Table({"x": [1, 2, 3]}), [[], [0, 1], [0, 1, 2]]
    for target in {"labels": [0, 0, 1]}, {"values": [0.1, 0.1, 7]}:
        splits = kernels.best_splits(kernels.histograms(table, rows=nodes, **target))
        assert splits[:2] == [None, None]
        assert splits[2][:2] == ("x", 2)
        assert kernels.best_splits(kernels.histograms(table, rows=[], **target)) == []
    [(left, right)] = kernels.partition(table, splits[2:], rows=[[]])
    assert len(left) == len(right) == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"table": CODES}, "table must be an id3fast.Table"),
        ({"labels": None}, "either labels or values"),
        ({"labels": np.int8([0, -1, 1]), "n_classes": 300}, "one is negative"),
        ({"labels": -LABELS}, "labels must be from 0"),
        ({"labels": LABELS * 2**40}, "labels must be from 0"),
        ({"labels": LABELS * 2**24}, "pass the limit of 33,554,432"),
        ({"labels": LABELS / 2}, "labels must be a 1-dimensional array of integers"),
        ({"labels": LABELS[:2]}, "has 3 rows, but labels has 2"),
        ({"n_classes": 1}, "labels must be from 0 to 0"),
        ({"n_classes": 2.5}, "n_classes must be"),
        ({"rows": [np.array([3])]}, "rows must be positions from 0 to 2"),
        ({"rows": [np.int8([-1])]}, "rows must be positions"),
        ({"rows": [np.array([2**32])]}, "rows must be positions"),
        ({"rows": [LABELS > 0]}, "array of integers"),
        ({"rows": [0, 1]}, r"pass \[rows\]"),
        ({"rows": LABELS}, r"pass \[rows\]"),
        ({"weights": [1, -1, 1]}, "weights has -1.0 in row 1"),
        ({"weights": [1, 1]}, "weights has 2"),
        ({"labels": None, "values": [1, 2, np.nan]}, "values has nan in row 2"),
        ({"labels": None, "values": ["a"] * 3}, "values must be an array of numbers"),
        ({"columns": ["z"]}, "columns has 'z'"),
        ({"columns": []}, "columns must be"),
    ],
)
def test_bad_arguments_of_histograms_are_named(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kernels.histograms(
            **{"table": Table(CODES), "labels": LABELS, "rows": [np.arange(3)]} | changes
        )


def test_bad_splits_are_named():
    table = Table({"x": [1, 2], "soil": ["clay", "sand"]})
    for splits, message in [
        ([kernels.Split("x")], "'x' is numeric"),
        ([kernels.Split("x", np.nan)], "needs a threshold"),
        ([kernels.Split("soil", 1)], "holds categories"),
        ([kernels.Split("soil", categories="clay")], "a list of them"),
        ([None, None], "a list of 1"),
        (["x"], "kernels.Split"),
    ]:
        with pytest.raises(ValueError, match=message):
            kernels.partition(table, splits)
    with pytest.raises(ValueError, match="rows must be positions"):
        kernels.partition(table, [None], rows=[[2]])
    with pytest.raises(ValueError, match="one value"):
        kernels.best_splits(kernels.histograms(table, values=np.eye(2)))


def test_matrices_of_codes_need_no_compiled_kernels(monkeypatch):
    expected = kernels.count_tables(CODES, LABELS, weights=[1, 2, 3])
    monkeypatch.setattr(kernels._codes, "HAVE_NATIVE", False)
    for table, other in zip(
        kernels.count_tables(CODES, LABELS, weights=[1, 2, 3]), expected, strict=True
    ):
        np.testing.assert_array_equal(table, other)
    assert kernels.gains(CODES * 2**40, LABELS) == pytest.approx(kernels.gains(CODES, LABELS))
    assert list(kernels.partition(codes=CODES, column=1)) == [0, 2]


def test_the_gini_example_finds_scikit_learns_tree():
    peer = pytest.importorskip("sklearn.tree").DecisionTreeClassifier
    rng = np.random.default_rng(0)
    X = rng.integers(0, 50, (3000, 4))
    y = ((X[:, 0] > 20) & (X[:, 1] + rng.normal(0, 9, 3000) < X[:, 2])) ^ (rng.random(3000) < 0.1)
    _, leaves = runpy.run_path(EXAMPLES / "gini.py")["grow"](Table(X), y.astype(int), 3)
    theirs = peer(max_depth=3).fit(X, y).apply(X)
    assert {tuple(rows) for rows in leaves} == {
        tuple(np.flatnonzero(theirs == k)) for k in set(theirs)
    }
    output = subprocess.check_output([sys.executable, EXAMPLES / "gini.py"], text=True)
    assert "late_payments" in output


def test_the_forest_example_beats_one_of_its_trees():
    output = subprocess.check_output([sys.executable, EXAMPLES / "forest.py"], text=True)
    one, many = (float(line.split()[2]) for line in output.splitlines())
    assert many > one + 0.05
    assert many > 0.75
