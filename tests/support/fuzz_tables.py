"""Fuzzes the kernels through the public functions, and compares them with the oracle."""

import copy
import csv
import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from fuzz_inputs import (
    ODD_VALUES,
    mutate_bytes,
    never_refused,
    random_array,
    random_columns,
    random_options,
    random_weights,
)
from helpers import assert_same_tree

import id3fast
from id3fast import _native, kernels
from id3fast.estimators import _ESTIMATORS

MOST_ORACLE_ROWS = 70
TEXTS = [
    "", " ", "?", "NA", "0", "-0", "007", "1.5", "1,5", "-.5", "1.", "1e5", "1e", "1e999", "1e-999",
    "-", "1.2.3", " 12", "12 ", "0x1p3", "1.5e+3x", "inf", "nan", "9" * 15, "9" * 16,
    "1." + "3" * 40, "2020-01-31", "31/01/20", "10:30", "é", '"', "a\nb", "\0", "abcdefgh",
    "abcdefghi", "x" * 300,
]  # fmt: skip


def random_matrix(rng):
    """Codes, labels and weights."""
    n_rows, n_columns = rng.choice([0, 1, 2, 9, 33, 130, 600]), rng.choice([0, 1, 3, 17, 70])
    codes = random_array(rng, (n_rows, n_columns), rng.choice([1, 2, 4, 16, 17, 120]))
    labels = random_array(rng, (n_rows,), rng.choice([1, 2, 2, 3, 50]))
    return codes, labels, random_array(rng, (n_rows,), 4) if rng.random() < 0.3 else None


def fuzz_counts(rng):
    """The functions of `id3fast.kernels`."""
    codes, labels, weights = random_matrix(rng)
    n_rows, n_columns = (*codes.shape, 0, 0)[:2]
    rows = rng.choice([None, None, random_array(rng, (rng.randrange(40),), n_rows)])
    action = rng.randrange(3)
    if action == 0:
        parts = kernels.partition(codes, rng.randrange(-1, n_columns + 1), rows=rows)
        assert sum(map(len, parts.values())) == len(codes if rows is None else rows)
    elif action == 1:
        assert np.isfinite(kernels.gains(codes, labels, rows=rows, weights=weights)).all()
    else:
        sizes = {name: rng.choice([None] * 60 + ODD_VALUES) for name in ("n_values", "n_classes")}
        tables = kernels.count_tables(codes, labels, rows=rows, weights=weights, **sizes)
        assert tables[0].sum() == tables[-1].sum()


def fuzz_matrices(rng):
    """Fits on a matrix of any type and layout, with weights and costs that may be extreme."""
    codes, labels, weights = random_matrix(rng)
    if weights is not None and weights.dtype.kind in "iu" and rng.random() < 0.5:
        weights = weights * rng.choice([5e-324, 1e-300, 1e-9, 1e15, 1e70])
    algorithm = rng.choice(["compact", "c45", "id3", "compact"])
    options = random_options(rng, algorithm, np.arange(2)) | {
        "class_weight": rng.choice([None, "balanced", {0: rng.choice([3, 1e-90, 1e90])}]),
        "costs": rng.choice([None, None, {(0, 1): rng.choice([0, 1e-6, 4]), (1, 1): 0.5}]),
        "categorical": rng.choice(["all", "auto"]),
    }
    if algorithm == "compact":  # which would be slow on noise
        options["max_depth"] = rng.choice([2, 6])
    model = _ESTIMATORS[algorithm](**options).fit(codes, labels, weights)
    with never_refused():
        if algorithm == "compact":
            size = rng.choice(model.path_).n_leaves
            assert model.with_leaves(size).get_n_leaves() == size
        model = pickle.loads(pickle.dumps(model))
    probabilities = model.predict_proba(random_array(rng, (40, model.n_features_in_), 20))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def fuzz_numbers(rng):
    """Regressions on targets and weights that may be extreme."""
    codes, labels, weights = random_matrix(rng)
    if weights is not None and weights.dtype.kind in "iu" and rng.random() < 0.5:
        weights = weights * rng.choice([1e-90, 1e-9, 1e15, 1e70])
        weights = weights * np.resize([1, rng.choice([1, 1e-8, 1e-200])], weights.shape)
    levels = [rng.choice([0, 0, 1, 3, 0.1, -2, 1e12, 1e12 + 1, 1e-90, 1e100]) for _ in range(5)]
    y, column = np.resize(levels, np.shape(labels)), rng.choice([None, {0: 1}, {0: -1}])
    model = id3fast.CompactTreeRegressor(
        loss=rng.choice(["squared_error", "poisson"]),
        max_leaves=rng.choice([None, 2, 9]),
        lookahead=rng.choice([0, 0, 2]),
        max_depth=rng.choice([2, 6]),
        smoothing=rng.choice([0, 10, 1e90]),
        max_bins=rng.choice([3, 255]),
        monotone=column,
    ).fit(codes, y, weights)
    with never_refused():
        size = rng.choice(model.path_).n_leaves
        values = pickle.loads(pickle.dumps(model.with_leaves(size))).tree_.value
        assert model.to_text()
    margin = 1e-12 * np.abs(y).max()
    assert y.min() - margin <= values.min() <= values.max() <= y.max() + margin


def random_edit(rng, model, X, y, weights):
    """A function that edits that model, or its twin."""
    node, column = rng.randrange(model.tree_.n_nodes), rng.choice(list(X))
    excluded = rng.choice([[], [column]])
    return rng.choice([
        lambda one: one.collapse(node),
        lambda one: one.split(node, column, X, y, sample_weight=weights),
        lambda one: one.collapse(0).regrow(0, X, y, exclude=excluded, sample_weight=weights),
        lambda one: one.regrow(node, X, y, exclude=excluded, sample_weight=weights),
        lambda one: copy.copy(one).prune(X, y[::-1], weights),
    ])  # fmt: skip


def reloaded(model, backend):
    copy.copy(model).set_params(backend=backend).save("fuzzed")
    return id3fast.load("fuzzed")


def assert_same_answers(model, X):
    """From a whole table, from single rows, and from the oracle after a trip through a file."""
    classes, probabilities, stops = model.predict(X), model.predict_proba(X), model.apply(X)
    head = {name: cells[:MOST_ORACLE_ROWS] for name, cells in X.items()}
    oracle, rows = reloaded(model, "python"), slice(MOST_ORACLE_ROWS)
    np.testing.assert_array_equal(stops[rows], oracle.apply(head))
    np.testing.assert_array_equal(classes[rows], oracle.predict(head))
    np.testing.assert_allclose(probabilities[rows], oracle.predict_proba(head), atol=1e-9)
    for at in range(min(len(stops), 3)):
        row = {name: np.asarray(cells)[at] for name, cells in X.items()}
        assert model.predict_one(row) == classes[at]
        np.testing.assert_allclose(model.predict_proba_one(row), probabilities[at], atol=1e-9)


def fuzz_columns(rng):
    """Fits, edits and asks a tree of a table with columns of any type."""
    n_rows = rng.choice([1, 2, 9, 33, 33, 70, 70, 600, 600, 600, 5000])
    whole, y = random_columns(rng, 2 * n_rows)
    X, y = {name: cells[:n_rows] for name, cells in whole.items()}, y[:n_rows]
    algorithm, weights = rng.choice(["compact", "c45", "id3", "compact"]), random_weights(rng, y)
    kind, options = _ESTIMATORS[algorithm], random_options(rng, algorithm, y)
    model = kind(**options).fit(X, y, weights)
    unseen = {name: cells[n_rows:] for name, cells in whole.items()}
    assert_same_answers(model, unseen)
    if algorithm == "compact":
        size = rng.choice(model.path_).n_leaves
        assert model.with_leaves(size).get_n_leaves() == size
    # The training rows must give the tree's counts, so this may not be refused.
    with never_refused():
        found = model.candidates(X, y, rng.randrange(model.tree_.n_nodes), sample_weight=weights)
    assert len(found) == len(X)
    edit = random_edit(rng, model, X, y, weights)
    if n_rows <= MOST_ORACLE_ROWS:
        oracle = kind(**options, backend="python").fit(X, y, weights)
        assert_same_tree(model, oracle)
        assert_same_tree(edit(model), edit(oracle))
    else:
        assert_same_answers(edit(model), unseen)


def fuzz_large(rng):
    """Enough cells for threads, several batches, sampled bins and the short cuts of raising."""
    generator = np.random.default_rng(rng.getrandbits(32))
    X = generator.integers(0, rng.choice([3, 40, 10**6]), (32_000, 16))
    y = ((X[:, :3] / X.max()).sum(axis=1) + generator.normal(0, 0.3, len(X))).round().astype(int)
    y %= rng.choice([2, 3])
    if X.max() > 40 or rng.random() < 0.5:
        X = np.where(generator.random(X.shape) < rng.choice([0, 0.01]), np.nan, X / 10)
        X = X.astype(rng.choice(["f4", "f8"]), order=rng.choice("CF"))
    algorithm, weights = rng.choice(["compact", "c45", "id3"]), random_weights(rng, y)
    options = random_options(rng, algorithm, y) | {"max_depth": 7}
    alone, threaded = (
        _ESTIMATORS[algorithm](**options, n_jobs=n_jobs).fit(X, y, weights) for n_jobs in (1, 3)
    )
    assert_same_tree(threaded, alone)
    if algorithm != "c45":  # which shares rows
        tree, counts = alone.tree_, alone._model.counts.weight
        reached = np.bincount(threaded.apply(X), weights, tree.n_nodes)
        np.testing.assert_allclose(reached, np.where(tree.feature < 0, counts, 0))


def fuzz_wide_codes(rng):
    """One column's many categories make every column's bins 32 bits wide.

    No table has the 2**32 values that would make them 64.
    """
    generator, n_rows = np.random.default_rng(rng.getrandbits(32)), 4500
    n_values, dtype = rng.choice([2**16, 2**16 + 1, 70_000]), rng.choice(["f4", "f8"])
    grades = generator.choice([-1, 0, 255, 256, n_values - 1], n_rows)
    # The first has few enough values to be ranked, and the second too many.
    numbers = [generator.integers(0, 300, n_rows) / 300, generator.random(n_rows)]
    y = (grades > 255) + sum(cells > rng.uniform(0.3, 0.7) for cells in numbers)
    X = {"grade": pd.Categorical.from_codes(grades, range(n_values), ordered=True)}
    for name, cells in zip(("few", "many"), numbers, strict=True):
        gaps = generator.random(n_rows) < rng.choice([0, 0.02])
        X[name] = np.where(gaps, np.nan, cells).astype(dtype)
    options = {"max_leaves": 8, "max_depth": 3, "max_bins": rng.choice([16, 300])}
    model, oracle = (
        id3fast.CompactTreeClassifier(**options, backend=backend).fit(X, y)
        for backend in ("native", "python")
    )
    assert_same_tree(model, oracle)
    assert set(model.tree_.feature.tolist()) == {-1, 0, 1, 2}


def fuzz_partitions(rng):
    """A Dask table gives the tree that it would in memory."""
    import dask
    import dask.dataframe as dd

    X, y = random_columns(rng, rng.choice([2, 33, 300]))
    X = pd.DataFrame({name: native_order(cells) for name, cells in X.items()})
    algorithm, weights = rng.choice(["id3", "compact"]), random_weights(rng, y)
    options = random_options(rng, algorithm, y) | {"max_depth": 3}
    if algorithm == "compact":
        options["lookahead"] = 0
    kind = _ESTIMATORS[algorithm]
    expected = kind(**options).fit(X, y, weights)
    if algorithm == "compact":  # which on Dask doesn't guess what whole weights mean
        options["weighting"] = expected.weighting_
    settings = {"dataframe.convert-string": False, "id3fast.task-bytes": rng.choice([1, 5000])}
    with dask.config.set(settings, scheduler="synchronous"), never_refused():
        table = dd.from_pandas(X.assign(y=y, weight=1 if weights is None else weights), 3)
        found = kind(**options).fit(table[list(X)], table["y"], table["weight"])
    if options.get("max_leaves", 1) is None:  # Each partition deals its own folds.
        found = found.with_leaves(expected.get_n_leaves())
    assert_same_tree(found, expected)


def native_order(cells):
    """pandas takes no other byte order."""
    return cells.astype(cells.dtype.newbyteorder("=")) if isinstance(cells, np.ndarray) else cells


def random_texts(rng, n_rows):
    digits = rng.choice([1, 3, 15])
    make = rng.choice([
        lambda: str(rng.randrange(-(10**digits), 10**digits)),
        lambda: f"{rng.uniform(-9, 9):.{digits}f}",
        lambda: repr(rng.uniform(-9, 9) * 10.0 ** rng.randrange(-320, 300)),
        lambda: "".join(rng.choices("ab", k=rng.choice([1, 7, 8, 9, 16, 17]))),
        lambda: "".join(rng.choices("0123456789.-+eE ", k=rng.randrange(7))),
    ])  # fmt: skip
    share = rng.choice([0, 0, 0.02, 0.5])
    return [rng.choice(TEXTS) if rng.random() < share else make() for _ in range(n_rows)]


def check_text_kernels(texts):
    """Against `float` and a dict. The reader never gives them a zero within a cell."""
    cells = [text.replace("\0", "").encode() for text in texts]
    padded = np.array(cells, f"S{max(map(len, cells)) // 8 * 8 + 8}")[:, None].view(np.uint8)
    first_rows, index = _native.factorize_padded(padded)
    assert [cells[row] for row in first_rows] == list(dict.fromkeys(cells))
    assert [cells[row] for row in first_rows[index]] == cells
    numbers, _ = _native.parse_decimals(padded)
    for cell, number in zip(cells, numbers.tolist(), strict=True):
        assert np.isnan(number) or number == float(cell), cell


def fuzz_text_file(rng):
    n_rows = rng.choice([1, 5, 40, 300])
    columns = [random_texts(rng, n_rows) for _ in range(rng.choice([1, 2, 4]))]
    for texts in columns:
        check_text_kernels(texts)
    buffer = io.StringIO()
    writer = csv.writer(
        buffer, delimiter=rng.choice(",,;\t"), lineterminator=rng.choice(["\n", "\r\n"])
    )
    writer.writerow([*(f"x{j}" for j in range(len(columns))), "y"])
    writer.writerows(zip(*columns, rng.choices("pq", k=n_rows), strict=True))
    data = buffer.getvalue().encode()
    Path("fuzzed.csv").write_bytes(mutate_bytes(data, rng) if rng.random() < 0.3 else data)
    X, y = id3fast.read("fuzzed.csv")
    model = id3fast.ID3Classifier(max_depth=3).fit(X, y)
    again, _ = id3fast.read("fuzzed.csv", like=model)
    if len(again) == len(X):  # or else some rows have no class
        np.testing.assert_array_equal(model.apply(again), model.apply(X))
