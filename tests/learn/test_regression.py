"""The regressor: against the oracle, scikit-learn and planted truths."""

import decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from cli_runner import fail, succeed
from helpers import assert_same_nodes, fit_quietly, houses, random_table
from sklearn.metrics import mean_poisson_deviance, mean_squared_error, r2_score
from sklearn.tree import DecisionTreeRegressor

from id3fast import CompactTreeClassifier, CompactTreeRegressor, InputError, InputWarning


def random_job(seed):
    X, y = random_table(seed, most_rows=120)
    rng = np.random.default_rng(seed)
    y = y + rng.choice([0, 1]) * rng.lognormal(0, 1, len(y)).round(rng.choice([0, 6]))
    weights = [None, None, rng.integers(1, 4, len(y)), rng.uniform(0.1, 3, len(y))][rng.integers(4)]
    numeric = [name for name, cells in X.items() if cells.dtype == float]
    choices = {
        "loss": ["squared_error", "squared_error", "poisson"],
        "max_leaves": [None, 3, 8],
        "lookahead": [0, 0, 0, 3],
        "min_leaf": [1, 1, 4],
        "max_depth": [None, None, 3],
        "smoothing": [10, 10, 0],
        "max_bins": [255, 6],
        "monotone": [None, {name: int(rng.choice([-1, 1])) for name in numeric[:2]}],
    }
    return X, y, weights, {name: own[rng.integers(len(own))] for name, own in choices.items()}


def assert_same(found, expected):
    assert_same_nodes(found, expected)
    np.testing.assert_allclose(found.tree_.value, expected.tree_.value, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("seed", range(120))
def test_the_oracle_gives_the_same_tree_and_edits(seed):
    X, y, weights, options = random_job(seed)
    ours, oracle = (
        fit_quietly(CompactTreeRegressor(backend=backend, **options), X, y, weights)
        for backend in ("native", "python")
    )
    assert_same(ours, oracle)
    np.testing.assert_allclose(ours.path_, oracle.path_, rtol=1e-7, atol=1e-9)
    np.testing.assert_allclose(ours.predict(X), oracle.predict(X), rtol=1e-9, atol=1e-12)
    size = (len(ours.path_) + 1) // 2
    assert_same(ours.with_leaves(size), oracle.with_leaves(size))
    found, expected = (one.candidates(X, y, sample_weight=weights) for one in (ours, oracle))
    assert [one[:2] for one in found] == [one[:2] for one in expected]
    assert_same(*(one.collapse(0).regrow(0, X, y, sample_weight=weights) for one in (ours, oracle)))
    assert_same(*(one.with_leaves(size).prune(X, np.roll(y, 1) + y) for one in (ours, oracle)))


@pytest.mark.parametrize("seed", range(60))
def test_the_order_of_the_rows_and_the_unit_change_nothing(seed):
    X, y, weights, options = random_job(seed)
    y, order = y.round(), np.random.default_rng(0).permutation(len(y))
    model = fit_quietly(CompactTreeRegressor(**options), X, y, weights)
    shuffled = {name: cells[order] for name, cells in X.items()}, y[order]
    twin = CompactTreeRegressor(**options, n_jobs=2)
    fit_quietly(twin, *shuffled, None if weights is None else weights[order])
    assert_same(twin, model)
    if weights is None:
        assert twin.tree_.mean.tolist() == model.tree_.mean.tolist()
    offsets = (0, 0, 0) if options["loss"] == "poisson" else (0, -7, 1e12)
    for unit, offset in zip((1e-60, 0.1, 1), offsets, strict=True):
        assert_same_nodes(fit_quietly(twin, X, y * unit + offset, weights), model)
        np.testing.assert_allclose((twin.tree_.value - offset) / unit, model.tree_.value, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_planted_prices_are_found(seed):
    X, y, truth = houses(seed=seed)
    model = CompactTreeRegressor().fit(X, y)
    assert model.get_n_leaves() == 4
    assert model.tree_.threshold[0] == 100
    assert np.abs(model.predict(X) - truth).max() < 2000
    assert model.feature_importances_[2:].tolist() == [0, 0]


def test_a_step_with_no_noise_is_exact_even_near_1e12():
    x = np.random.default_rng(0).lognormal(0, 3, 20_000)
    y = 1e12 + (x > 15) * 0.25 + (x > 0.01)
    model = CompactTreeRegressor().fit(x[:, None], y)
    assert model.get_n_leaves() == 3
    assert np.abs(model.predict(x[:, None]) - y).max() < 1e-3
    assert "1000000000001.25 (" in model.to_text()


@pytest.mark.parametrize("backend", ["native", "python"])
@pytest.mark.parametrize("levels", [[2, 4, 50_000], [0.2, 0.4, 5000], [1, 2, 1_000_000]])
def test_a_small_step_is_found_beside_a_huge_one(levels, backend):
    model = CompactTreeRegressor(backend=backend).fit(
        {"x": np.arange(300) // 10}, np.repeat(levels, 100)
    )
    assert [str(rule).split(" then ")[1] for rule in model.rules()] == [
        f"{one} (coverage 100)" for one in levels
    ]


def test_a_claim_rate_is_found_under_exposures():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 40_000), "noise": rng.random(40_000)})
    exposure, rate = rng.uniform(0.05, 1, len(X)), np.where(X["age"] <= 25, 0.3, 0.08)
    claims = rng.poisson(rate * exposure)
    model = CompactTreeRegressor(loss="poisson").fit(X, claims / exposure, exposure)
    assert [rule.when for rule in model.rules()] == ["age <= 25", "age > 25"]
    np.testing.assert_allclose(model.predict(X), rate, rtol=0.08)
    assert model.predict(X) @ exposure == pytest.approx(claims.sum(), rel=0.01)


@pytest.mark.parametrize("kind", ["normal", "long tail", "counts", "copies", "weights"])
def test_noise_gets_one_leaf(kind):
    sizes = []
    for seed in range(30):
        (X, _, _), rng = houses(500, seed), np.random.default_rng(seed + 100)
        y = rng.poisson(0.3, 500) if kind == "counts" else rng.normal(size=500)
        y, rows = np.exp(1.5 * y) if kind == "long tail" else y, np.arange(500)
        rows = rows.repeat(3) if kind == "copies" else rows
        weights = rng.integers(100, 900, 500) if kind == "weights" else None
        model = CompactTreeRegressor(loss="poisson" if kind == "counts" else "squared_error")
        sizes.append(model.fit(X.iloc[rows], y[rows], weights).get_n_leaves())
    assert sizes.count(1) >= 27
    assert max(sizes) <= 4


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
@pytest.mark.parametrize("seed", range(10))
def test_the_cuts_of_one_column_are_scikit_learns(loss, seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.integers(0, 200, (400, 1)), rng.uniform(0.5, 2, 400)
    y = rng.poisson(3 + np.sin(X[:, 0] / 20) * 2) + 0.5
    ours = CompactTreeRegressor(loss=loss, max_depth=2, max_leaves=4, smoothing=0)
    theirs = DecisionTreeRegressor(criterion=loss, max_depth=2).fit(X, y, weights)
    np.testing.assert_allclose(ours.fit(X, y, weights).predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    ("loss", "metric"), [("squared_error", mean_squared_error), ("poisson", mean_poisson_deviance)]
)
def test_the_path_and_the_score_are_scikit_learns_metrics(loss, metric):
    (X, y, _), weights = houses(500), np.random.default_rng(0).uniform(1, 2, 500)
    model = CompactTreeRegressor(loss=loss).fit(X, y, weights)
    for point in model.path_[::9]:
        predicted = model.with_leaves(point.n_leaves).predict(X)
        assert point.train_loss == pytest.approx(metric(y, predicted, sample_weight=weights))
    expected = r2_score(y[:99], model.predict(X[:99]), sample_weight=weights[:99])
    assert model.score(X[:99], y[:99], weights[:99]) == pytest.approx(expected)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
@pytest.mark.parametrize("weighted", [False, True])
def test_dask_gives_the_same_tree_with_a_budget(loss, weighted):
    X, y, _ = houses()
    X.loc[::7, "area"] = np.nan
    frame = X.assign(y=y, w=np.random.default_rng(0).uniform(0, 2, len(y))).sort_values("y")
    parts, options = dd.from_pandas(frame, 3, sort=False), {"loss": loss, "monotone": {"plot": 1}}
    ours, theirs = (
        CompactTreeRegressor(max_leaves=12, **options).fit(
            one[list(X)], one["y"], one["w"] if weighted else None
        )
        for one in (parts, frame)
    )
    assert_same(ours, theirs)
    np.testing.assert_allclose(ours.predict(parts).compute(), theirs.predict(frame))
    assert ours.score(parts, parts["y"]) == pytest.approx(theirs.score(X, y))


def test_dask_chooses_a_size_by_folds():
    X, y, _ = houses()
    parts = dd.from_pandas(X.assign(y=y), 3)
    assert (
        CompactTreeRegressor().fit(parts[["area", "town", "door"]], parts["y"]).get_n_leaves() == 4
    )


def test_edits_keep_the_means_of_the_rows():
    X, y, _ = houses()
    model = CompactTreeRegressor(max_leaves=6, smoothing=0).fit(X, y)
    edited = model.split(0, "door", X, y, groups=["red"]).regrow(0, X, y)
    assert edited.get_n_leaves() == 6
    np.testing.assert_allclose(edited.predict(X), y.groupby(edited.apply(X)).transform("mean"))
    best = model.candidates(X, y)[0]
    share = r2_score(y, model.with_leaves(2).predict(X))
    assert (best.test, best.gain) == ("area <= 100", pytest.approx(share / np.log(4)))
    with pytest.raises(InputError, match="don't give the tree's means"):
        model.candidates(X, y + 1)


@pytest.mark.parametrize(
    ("y", "loss", "complaint"),
    [
        ([1, None, 2], "squared_error", "missing .* in row 1"),
        (pd.array([1, 2, None]), "squared_error", "missing .* in row 2"),
        ([1, 2, -np.inf], "squared_error", "-inf in row 2; it must be finite"),
        ([1, 10**400, 2], "squared_error", "row 1; it must be finite"),
        ([1, 2, "3"], "squared_error", "'3' in row 2, and a regression needs numbers"),
        (np.arange(3).astype("M8[D]"), "squared_error", "needs numbers"),
        ([1e-200, 0, 0], "squared_error", "another unit"),
        ([1, -2, 3], "poisson", "-2.0 in row 1; a count or a rate can't be negative"),
        ([1, 2], "poisson", "X has 3 rows, but y has 2"),
        ([1, 2, 3], "absolute", "loss must be 'squared_error' or 'poisson'"),
    ],
)
def test_a_bad_target_is_named(y, loss, complaint):
    with pytest.raises(InputError, match=complaint):
        CompactTreeRegressor(loss=loss).fit([[1], [2], [3]], y)


@pytest.mark.parametrize(
    "codes",
    [[9999], [-9999, -999], [99_999, 9999, -9999], [9_999_999, 9_999_998], np.float32([9999.99])],
)
def test_a_placeholder_in_the_target_is_refused(codes):
    X = pd.DataFrame({"x": np.arange(200)})
    y = np.where(X["x"] < 100, 22.0, 32.0)
    y[: len(codes)] = codes
    parts = dd.from_pandas(X.assign(y=y), npartitions=4)
    for table in (X, y), (parts[["x"]], parts["y"]):
        with pytest.raises(InputError, match=f"y has {codes[0]!s}, .* placeholder.* 22 to 32"):
            CompactTreeRegressor().fit(*table)
    model = CompactTreeRegressor().fit(X, y, sample_weight=abs(y) < 100)
    assert model.predict(X)[[0, -1]].tolist() == [22, 32]


def test_a_real_9999_is_not_refused_in_some_of_the_rows(tmp_path):
    frame = pd.DataFrame({"x": np.arange(200) % 50, "y": [*range(100, 199)] * 2 + [7500, 9999]})
    X, y = frame[["x"]], frame["y"]
    model = CompactTreeRegressor(max_leaves=2).fit(X, y)
    assert len(model.stability(X, y, n_resamples=20)) == 1
    assert model.evaluate((X[1::2], y[1::2])).summary[0].rows == 100
    parts = dd.from_pandas(frame.sort_values("x", key=lambda x: x % 2, ignore_index=True), 2)
    assert CompactTreeRegressor(max_leaves=2).fit(parts[["x"]], parts["y"]).get_n_leaves() == 2
    frame.to_csv(path := tmp_path / "prices.csv", index=False)
    succeed("fit", path, "--task", "regression", "--cv", "5")
    frame.drop(198).to_csv(path, index=False)
    assert "List it in --missing" in fail("fit", path, "--task", "regression")


@pytest.mark.parametrize(
    ("others", "largest"), [([99, 499], 9999), ([0, 0], 9999), ([1, 2], 10_000), ([1, 2], 999)]
)
def test_a_large_amount_is_no_placeholder(others, largest):
    y = np.repeat([*others, largest], 40)
    model = CompactTreeRegressor(smoothing=0).fit(np.repeat([1, 2, 3], 40)[:, None], y)
    assert model.predict([[3]]).tolist() == [largest]


@pytest.mark.parametrize("y", [[0] * 40, [True] * 40, [decimal.Decimal("2.5")] * 40])
@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_a_constant_target_is_one_leaf(y, loss):
    model = CompactTreeRegressor(loss=loss).fit(np.arange(40.0)[:, None], y)
    assert model.tree_.value.tolist() == [y[0]]


def test_a_classifier_that_is_given_amounts_names_the_regressor():
    X, y, _ = houses()
    for amounts in y, y.round(-2).astype(int), y + 0.5:
        with pytest.raises(InputError, match="CompactTreeRegressor"):
            CompactTreeClassifier().fit(X, amounts)
    with pytest.warns(InputWarning, match="CompactTreeRegressor"):
        CompactTreeClassifier(max_leaves=2).fit(X, y // 1000)
    for codes in np.arange(2000) % 200, (np.arange(2000) % 200 * 1000).astype(str):
        assert len(CompactTreeClassifier(max_leaves=2).fit(X, codes).classes_) == 200


@pytest.mark.parametrize("backend", ["native", "python"])
def test_a_few_rows_that_agree_far_from_the_rest_keep_their_mean(backend):
    x, noise = np.random.default_rng(0).normal(size=(2, 600))
    y = noise + 200 * (x > np.sort(x)[-8])
    model = CompactTreeRegressor(max_leaves=2, backend=backend).fit({"x": x}, y)
    assert model.predict_one([9]) == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("backend", ["native", "python"])
@pytest.mark.parametrize("sign", [1, -1])
def test_lookahead_keeps_a_cut_inside_the_first_or_the_last_bin(sign, backend):
    rng = np.random.default_rng(4)
    x, (a, b, c) = rng.lognormal(size=400), rng.integers(0, 2, (3, 400))
    X = {"x": sign * x, "a": a, "b": b, "c": c, "d": rng.normal(size=400)}
    y = 5 * (a ^ b) + rng.normal(0, 0.1, 400) + 200 * (x > np.sort(x)[-13])
    model = CompactTreeRegressor(max_leaves=5, lookahead=16, max_bins=16, backend=backend)
    assert model.fit(X, y).score(X, y) > 0.999
