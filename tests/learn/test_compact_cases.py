"""Compact trees that can be worked by hand, and the edges of what `fit` takes."""

import datetime as dt
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import fit_quietly

from id3fast import CompactTreeClassifier, InputError


def fit(cells, y, backend, weights=None, **options):
    model = CompactTreeClassifier(backend=backend, **{"max_leaves": 2} | options)
    return fit_quietly(model, pd.DataFrame({"x": cells}), list(y), weights)


def predict(model, cells):
    return "".join(model.predict_one([cell]) for cell in cells)


def test_a_declared_value_with_no_rows_follows_its_neighbours(backend):
    sizes = ["xxs", "xs", "s", "m", "l", "xl", "xxl", "3xl", "4xl"]
    cells = pd.Categorical(["xs", "m", "3xl", "3xl", "3xl"], sizes, ordered=True)
    model = fit(cells, "ppqqq", backend)
    assert list(model.categories_[0]) == sorted(sizes)
    assert predict(model, sizes) == "ppppppqqq"  # "xl" is as near to both, and takes the lower.


def test_ordered_values_are_cut_in_their_order_and_others_are_grouped(backend):
    cells, y = ["low", "mid", "high"] * 2, "pqp" * 2
    ordered = pd.Categorical(cells, cells[:3], ordered=True)
    assert fit(cells, y, backend, max_leaves=3).get_n_leaves() == 2
    assert fit(ordered, y, backend, max_leaves=3).get_n_leaves() == 3


@pytest.mark.parametrize(
    "known",
    [
        [1.5] * 3,
        [1.5, np.inf, -2],
        ["a"] * 3,
        list("abc"),
        pd.Categorical(list("abc"), ordered=True),
    ],
)
def test_a_test_of_only_missingness(known, backend):
    model = fit(pd.Series(known).reindex(range(5)), "pppqq", backend)
    assert predict(model, [*known, None]) == "pppq"
    assert model.tree_.sides.saw_missing.tolist() == [1, 0, 0]


@pytest.mark.parametrize("side", "pq")
def test_missing_takes_the_side_that_it_resembles_or_else_the_heavier(side, backend):
    other = "pq".replace(side, "")
    weights = [3 if label == other else 1 for label in "pq"]
    assert predict(fit([1.0, 2.0, None], "pq" + side, backend, [*weights, 1]), [None]) == side
    assert predict(fit([1.0, 2.0], "pq", backend, weights), [None]) == other
    assert predict(fit(["a", "b"], "pq", backend, weights), [None, "new"]) == other * 2


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.1, 0.2, 0.15),
        (0.11, 0.38, 0.2),
        (4.0, 5.0, 4.0),
        (-1.0, 0.0, -1.0),
        (4.0, 7.0, 5.0),
        (-300.0, 700.0, 0.0),
        (-3.0, 700.0, 500.0),
        (987.0, 1800.0, 1500.0),
        (-np.inf, -7.0, -10.0),
        (72.0, np.inf, 100.0),
        (1.0, 1 + 2**-52, 1.0),
        (1e308, 1.7e308, 1.5e308),
        (dt.datetime(1970, 1, 2), dt.datetime(1970, 1, 3), 86_400e6),
        (dt.datetime(1970, 1, 2, 21), dt.datetime(1970, 1, 3, 5), 2 * 86_400e6),
    ],
)
def test_thresholds(low, high, expected, backend):
    model = fit([low, high], "pq", backend)
    assert model.tree_.threshold[0] == expected
    assert predict(model, [low, high]) == "pq"


@pytest.mark.parametrize(
    ("options", "a", "b"),
    [
        ({"smoothing": 0}, 1, 0),
        ({"objective": "log_loss"}, (18 + 10 * 0.9) / 28, 10 * 0.9 / 12),
        # The root would draw level at the weight of 2.5 rows, so it gets half of that.
        ({"objective": "accuracy"}, (18 + 10 * 0.9) / 28, 1.25 * 0.9 / 3.25),
    ],
)
def test_smoothing(options, a, b, backend):
    model = fit(["a", "b"], "pq", backend, [18, 2], **options)
    found = model.predict_proba({"x": ["a", "b"]})
    np.testing.assert_allclose(found, [[a, 1 - a], [b, 1 - b]])
    assert predict(model, "ab") == ("pp" if b > 0.5 else "pq")


@pytest.mark.parametrize(("smoothing", "expected"), [(10, "q"), (0, "p")])
def test_the_parent_settles_a_tie_if_it_counts(smoothing, expected, backend):
    model = fit(list("aabb"), "pqqq", backend, smoothing=smoothing).with_leaves(2)
    assert predict(model, "a") == expected
    assert model.classes_[model.predict_proba({"x": ["a"]}).argmax()] == expected


def test_lookahead_finds_what_no_one_test_shows(backend):
    a, b, _ = np.indices((2, 2, 20)).reshape(3, -1).astype(float)
    y = a != b
    X = {"decoy": np.where(np.arange(80) % 20 < 6, ~y, y) * 1.0, "a": a, "b": b}
    scores = [
        CompactTreeClassifier(max_leaves=4, lookahead=n, backend=backend).fit(X, y).score(X, y)
        for n in (0, 4)
    ]
    assert scores[0] < scores[1] == 1


@pytest.mark.parametrize("max_leaves", [None, 4])
@pytest.mark.parametrize(
    ("cells", "y"),
    [
        ([1.5], "q"),
        ([1.5, 2.5, 3.5], "qqq"),
        ([1.5] * 3, "pqq"),
        (["a"] * 3, "pqq"),
        ([np.nan] * 3, "pqq"),
        ([None] * 3, "pqq"),
        (pd.Categorical([None] * 3, ["a", "b"], ordered=True), "pqq"),
    ],
)
def test_nothing_to_learn_gives_one_leaf(cells, y, max_leaves, backend):
    model = fit(cells, y, backend, max_leaves=max_leaves, lookahead=2)
    assert predict(model, cells) == "q" * len(y)
    np.testing.assert_allclose(model.path_, [(1, y.count("p") / len(y), np.nan)])


@pytest.mark.parametrize("weights", [[1e20, 1e-3], [1e-3, 1e20]])
def test_min_leaf_holds_beside_a_much_heavier_row(weights, backend):
    assert len(fit([0.0, 1.0], "pq", backend, weights, weighting="counts").path_) == 1


@pytest.mark.parametrize("objective", ["accuracy", "log_loss"])
@pytest.mark.parametrize("min_leaf", [0, 1])
def test_weights_from_tiny_to_huge_in_one_table(objective, min_leaf, backend):
    rng = np.random.default_rng(0)
    x, weights = np.arange(40.0), 10.0 ** rng.integers(-90, 80, 40)
    weights[[3, 30]], y = 1e90, np.where((x > 20) ^ (x % 7 == 0), "q", "p")
    options = {"objective": objective, "min_leaf": min_leaf, "max_leaves": 40}
    model = fit(x, y, backend, weights, weighting="counts", **options)
    assert predict(model, [3.0, 30.0]) == "pq"
    whole = model.with_leaves(len(model.path_))
    assert whole.tree_.weight.min() >= min_leaf
    np.testing.assert_allclose(whole.predict_proba({"x": x}).sum(axis=1), 1)


BAD_OPTIONS = {
    "max_leaves": [0, 1025, 2.0, True, "8"],
    "objective": ["gini", None, ["accuracy"]],
    "lookahead": [-1, 1001, 1.5, None, True],
    "min_leaf": [-1, np.nan, np.inf, None, "1"],
    "max_depth": [-1, 1.5],
    "smoothing": [-1, np.nan, np.inf, None],
    "weighting": ["rows", None],
    "max_bins": [1, 4096, None, 16.0],
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name, values in BAD_OPTIONS.items() for value in values]
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name} must be"):
        fit([0.0, 1.0], "pq", "auto", **{name: value})


def output_of(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)


@pytest.mark.skipif(sys.platform == "win32", reason="uses an interval timer")
def test_ctrl_c_stops_a_lookahead_that_would_take_hours():
    code = """
import signal, traceback, numpy as np, id3fast
from id3fast._learn.binary import learner
def plan(*arguments, original=learner.Lookahead.plan):
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    return original(*arguments)
learner.Lookahead.plan, rng = plan, np.random.default_rng(0)
signal.signal(signal.SIGALRM, signal.default_int_handler)
model = id3fast.CompactTreeClassifier().fit([["a"]], ["earlier"])
model.set_params(max_leaves=1000, lookahead=1000)
try:
    model.fit(rng.integers(0, 30, (20_000, 100)) / 2, rng.integers(0, 2, 20_000))
except KeyboardInterrupt:
    print(model.predict_one(["a"]))
"""
    assert output_of(code) == "earlier\n"


def test_it_learns_resizes_and_prunes_without_the_extension():
    code = """
import sys, warnings
sys.modules["id3fast._native"] = None
warnings.simplefilter("ignore")
import id3fast
X, y = {"soil": list("abcd") * 9, "age": [1.5] * 24 + [9.0] * 12}, list("pqpq" * 6 + "r" * 12)
model = id3fast.CompactTreeClassifier(lookahead=2).fit(X, y)
print(model.backend_, model.score(X, y), model.with_leaves(2).get_n_leaves(), len(model.path_))
print(model.prune(X, y).predict_one(["c", 2]), model.get_n_leaves())
"""
    assert output_of(code) == "python 1.0 2 3\np 3\n"


@pytest.mark.parametrize("n_missing", [2, 20])
def test_a_test_of_only_missingness_takes_every_value_one_way(backend, n_missing):
    model = fit(list("abcd") + [None] * n_missing, "pppp" + "q" * n_missing, backend)
    assert predict(model, ["a", "new", None]) == "ppq"
    assert "x is missing: q" in model.to_text()


def test_a_leaf_of_denormal_weight_has_probabilities(backend):
    model = fit([1.0, 2, 3], "pqp", backend, [5, 5, 1e-320], max_leaves=3, min_leaf=0)
    assert model.with_leaves(len(model.path_)).predict_proba([[3.0]]).sum() == pytest.approx(1)
