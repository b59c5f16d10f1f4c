"""Monotone constraints, by brute force over grids of rows."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_nodes
from sklearn.isotonic import IsotonicRegression

from id3fast import CompactTreeClassifier, CompactTreeRegressor, InputError
from id3fast._model.monotone import pooled

GRADES = ["poor", "fair", "good", "fine", "best"]
AXES = {
    "debt": [*np.arange(-1, 9.0), np.nan],
    "age": [*np.arange(-1, 7.0), np.nan],
    "grade": [*GRADES, None],
    "town": ["a", "b", "c", "d", "unseen", None],
}
GRID = pd.DataFrame(itertools.product(*AXES.values()), columns=list(AXES))


def wavy(seed, n_rows=400):
    """Rows whose target goes up and down with every column."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, [8, 6, 5, 4], (n_rows, 4))
    y = sum(rng.normal(size=(8, 8))[codes[:, j], codes[:, j - 1]] for j in range(4))
    X = pd.DataFrame(
        {
            "debt": codes[:, 0] * 1.0,
            "age": codes[:, 1] * 1.0,
            "grade": pd.Categorical.from_codes(codes[:, 2], GRADES, ordered=True),
            "town": np.array(list("abcd"))[codes[:, 3]],
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), y + rng.normal(0, 0.3, n_rows)


def breaches(model, monotone):
    if hasattr(model, "classes_"):
        event = list(model.classes_).index(model.event)
        answers = [model.predict_proba(GRID)[:, event], 1.0 * (model.predict(GRID) == model.event)]
    else:
        answers = [model.predict(GRID)]
    n_found = 0
    for answer, (name, direction) in itertools.product(answers, monotone.items()):
        cube = answer.reshape(list(map(len, AXES.values())))
        known = np.moveaxis(cube, list(AXES).index(name), 0)[:-1]
        n_found += np.count_nonzero(direction * np.diff(known, axis=0) < 0)
    return n_found


def job(seed):
    (X, y), rng = wavy(seed), np.random.default_rng(seed)
    monotone = {name: int(rng.choice([-1, 1])) for name in ["grade", "debt", "age"][: 1 + seed % 3]}
    options = {
        "max_leaves": [None, 12, 40][rng.integers(3)],
        "lookahead": int(rng.choice([0, 0, 3])),
        "smoothing": int(rng.choice([0, 10, 300])),
        "max_bins": int(rng.choice([4, 255])),
    }
    if seed % 2:
        loss = rng.choice(["squared_error", "poisson"])
        return CompactTreeRegressor(loss=str(loss), **options), X, y - y.min(), monotone
    options["class_weight"] = "balanced" if rng.random() < 0.3 else None
    options["costs"] = {("bad", "good"): 3} if rng.random() < 0.3 else None
    model = CompactTreeClassifier(event=str(rng.choice(["bad", "good"])), **options)
    return model, X, np.where(y > np.median(y), "bad", "good"), monotone


@pytest.mark.parametrize("seed", range(48))
def test_it_holds_for_every_row_and_through_every_change(seed):
    model, X, y, monotone = job(seed)
    assert breaches(model.fit(X, y).with_leaves(40), monotone) > 0
    model.set_params(monotone=monotone).fit(X, y)
    large = model.with_leaves(len(model.path_))
    forced = large.collapse(0).split(0, "town", X, y, groups=["a"]).set_params(max_leaves=20)
    changed = [
        *(model.with_leaves(size) for size in range(2, len(model.path_), 9)),
        large.collapse(1),
        forced.regrow(0, X, y, exclude=["debt"] * (seed % 4 == 0)),
        pickle.loads(pickle.dumps(large)),
        model.with_leaves(len(model.path_)).prune(X[::2], y[::2]),
    ]
    assert [breaches(one, monotone) for one in (model, large, *changed)] == [0] * (len(changed) + 2)


@pytest.mark.parametrize("seed", range(18))
def test_the_oracle_agrees(seed):
    model, X, y, monotone = job(seed)
    weights = 10.0 ** np.linspace(0, -9, 120) if seed % 3 == 0 else None
    model.set_params(monotone=monotone, max_leaves=8)
    oracle = type(model)(**{**model.get_params(), "backend": "python"})
    assert_same_nodes(*(one.fit(X[:120], y[:120], weights) for one in (model, oracle)))


@pytest.mark.parametrize("seed", range(10))
def test_along_one_column_pooling_is_isotonic_regression(seed):
    rng = np.random.default_rng(seed)
    x, y = np.arange(30.0)[:, None], rng.normal(size=30)
    weights, direction = rng.uniform(1, 5, 30), int(rng.choice([-1, 1]))
    model = CompactTreeRegressor(max_leaves=30, smoothing=0).fit(x, y, weights)
    tree = model.tree_
    found = pooled(tree, tree.value, tree.weight, [(0, direction)])[model.apply(x)]
    expected = IsotonicRegression(increasing=direction > 0).fit(x, y, weights).predict(x)
    np.testing.assert_allclose(found, expected)


def test_a_true_constraint_costs_nothing():
    rng = np.random.default_rng(0)
    X = rng.random((6000, 3))
    y = X[:, 0] - X[:, 1] + rng.normal(0, 0.2, 6000)
    free, bound = (
        CompactTreeRegressor(monotone=monotone).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for monotone in (None, {0: 1, 1: -1})
    )
    assert bound > free - 0.005 > 0.7


def falling():
    X = pd.DataFrame({"debt": np.arange(200.0) % 10, "owns": np.arange(200) % 3 == 0})
    X["grade"] = pd.Categorical.from_codes(np.arange(200) % 10 // 2, GRADES, ordered=True)
    return X, 1 * (X["debt"] < 4) | X["owns"]


def test_candidates_say_what_was_forbidden_and_a_forced_split_is_refused():
    X, y = falling()
    model = CompactTreeClassifier(max_leaves=4, monotone={"debt": 1, "grade": 1, "owns": 1}).fit(
        X, y
    )
    reasons = {one.column: one.reason for one in model.candidates(X, y)}
    assert reasons["debt"] == reasons["grade"] == "monotone forbids it"
    assert model.tree_.feature[0] == 1
    for column, how in ("debt", {}), ("debt", {"threshold": 2}), ("grade", {"groups": GRADES[2:]}):
        with pytest.raises(InputError, match=f"'{column}' is in monotone, and the two sides"):
            model.split(0, column, X, y, **how)
    with pytest.raises(InputError, match="must be the lower values and the higher ones"):
        model.split(0, "grade", X, y, groups=["good"])
    model = CompactTreeClassifier(monotone={"grade": -1}).fit(X, y)
    risks = model.split(0, "grade", X, y, groups=GRADES[2:]).predict_proba(X)[:, 1]
    assert risks[X["debt"] < 4].min() > 0.9 > 0.5 > risks[X["debt"] >= 4].max()


def test_missing_cells_are_outside_the_order():
    x = np.tile([1, 2, np.nan], 50)[:, None]
    for direction, y in itertools.product((1, -1), (np.isnan(x[:, 0]), ~np.isnan(x[:, 0]))):
        assert CompactTreeClassifier(monotone={0: direction}).fit(x, y).score(x, y) == 1


@pytest.mark.parametrize(
    ("options", "classes", "complaint"),
    [
        ({"monotone": {"town": 1}}, [0, 1], "'town' has categories in no order"),
        ({"monotone": {"dept": 1}}, [0, 1], "monotone has 'dept', which is neither"),
        ({"monotone": {"debt": 2}}, [0, 1], "1 for rising"),
        ({"monotone": {"debt": 1, 0: -1}}, [0, 1], "two directions"),
        ({"monotone": [1, 0]}, [0, 1], "a dict such as"),
        ({"monotone": {"debt": 1}}, ["bad", "good"], "Name it with event="),
        ({"monotone": {"debt": 1}}, [1, 2], "Name it with event="),
        ({"monotone": {"debt": 1}, "event": "a"}, list("abcd"), "needs two classes"),
        ({"event": "Bad"}, ["bad", "good"], "event names 'Bad', which is not a class"),
    ],
)
def test_a_constraint_that_means_nothing_is_refused(options, classes, complaint):
    with pytest.raises(InputError, match=complaint):
        CompactTreeClassifier(**options).fit(wavy(0)[0], np.resize(classes, 400))
