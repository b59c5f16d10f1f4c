"""With no options, a planted tree is found and noise is not, however the rows come."""

import numpy as np
import pandas as pd
import pytest
from cli_runner import fail, succeed
from helpers import EXAMPLES, assert_same_tree, public_table
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import id3fast
from id3fast import (
    C45Classifier,
    CompactTreeClassifier,
    CompactTreeRegressor,
    ID3Classifier,
    InputError,
    InputWarning,
)

pytestmark = pytest.mark.filterwarnings("error::id3fast.InputWarning")
each_seed = pytest.mark.parametrize("seed", range(4))
each_learner = pytest.mark.parametrize(
    "learner", [CompactTreeClassifier, C45Classifier, ID3Classifier]
)


def fit(X, y, weights=None, **options):
    return CompactTreeClassifier(**options).fit(X, y, weights)


def planted(seed, n_rows=2000):
    """Three leaves get 80%."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6))
    return X, ((X[:, 0] > 0) & (X[:, 1] > -1)) ^ (rng.random(n_rows) < 0.2)


def few_valued(seed, n_rows=5000):
    """Two leaves get 60%."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (n_rows, 5))
    return X, (X[:, 0] > 1) ^ (rng.random(n_rows) < 0.4)


def loans():
    return id3fast.read(EXAMPLES / "loans.csv")


def splits(model):
    return [rule.when for rule in model.rules()]


def grouped(X, y):
    counts = pd.DataFrame(X).assign(y=y).value_counts(dropna=False).reset_index()
    return counts.iloc[:, :-2], counts["y"], counts["count"]


WEIGHTS = {
    "log-normal": lambda rng, n: rng.lognormal(size=n),
    "whole": lambda rng, n: rng.integers(500, 1501, n),
    "small whole": lambda rng, n: rng.integers(1, 6, n),
    "sum of 1": lambda rng, n: rng.dirichlet(np.full(n, 5)),
}
REPEATS = {
    "twice": lambda rng, n: np.arange(2 * n) // 2,
    "ten times": lambda rng, n: np.arange(10 * n) % n,
    "a join": lambda rng, n: np.repeat(np.arange(n), rng.integers(1, 12, n)),
    "bootstrap": lambda rng, n: rng.integers(0, n, n),
}


@pytest.mark.parametrize("weight", [1.001, 1000, 1e-3])
def test_equal_weights_change_nothing_but_the_counts(weight):
    X, y = loans()
    plain, model = fit(X, y), fit(X, y, np.full(len(y), weight))
    assert (model.get_n_leaves(), model.weighting_) == (4, "relative")
    assert splits(model) == splits(plain)
    np.testing.assert_allclose(model.tree_.weight, plain.tree_.weight * weight)
    np.testing.assert_allclose(model.predict_proba(X), plain.predict_proba(X))
    np.testing.assert_allclose(model.path_, plain.path_)


@each_learner
@pytest.mark.parametrize("factor", [1e-3, 7.3, 1e40 / 3])
def test_only_the_ratios_of_fractional_weights_matter(learner, factor):
    X, y = loans()
    weights = np.random.default_rng(0).lognormal(size=len(y))
    weights /= weights.mean()
    options = {"weighting": "relative"} if factor > 1e20 else {}  # Such floats are all whole.
    model, scaled = learner().fit(X, y, weights), learner(**options).fit(X, y, weights * factor)
    assert model.get_n_leaves() > 1
    assert splits(scaled) == splits(model) == splits(learner().fit(X, y, weights / len(y)))
    np.testing.assert_allclose(scaled.tree_.weight, model.tree_.weight * factor)
    np.testing.assert_allclose(scaled.predict_proba(X), model.predict_proba(X))


@each_seed
@pytest.mark.parametrize("weigh", WEIGHTS.values(), ids=WEIGHTS)
def test_planted_under_survey_weights(weigh, seed):
    model = fit(*planted(seed), weigh(np.random.default_rng(seed), 2000))
    assert model.get_n_leaves() in (3, 4)
    assert model.score(*planted(99, 50_000)) >= 0.785
    assert np.nanmin([point.cv_loss for point in model.path_]) > 0.15


@each_seed
@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize("repeat", REPEATS.values(), ids=REPEATS)
def test_planted_with_repeated_rows(repeat, decimals, seed):
    (X, y), rows = planted(seed), repeat(np.random.default_rng(seed), 2000)
    model = fit(X[rows].round(decimals), y[rows])
    assert model.get_n_leaves() in (3, 4)
    assert model.score(*planted(99, 50_000)) >= 0.77


@pytest.mark.parametrize("way", [*WEIGHTS, *REPEATS])
def test_noise_under_weights_and_repeats(way):
    sizes = []
    for rng in map(np.random.default_rng, range(12)):
        X, y = rng.normal(size=(1000, 6)), rng.integers(0, 2, 1000)
        rows = REPEATS[way](rng, 1000) if way in REPEATS else slice(None)
        weights = WEIGHTS[way](rng, 1000) if way in WEIGHTS else None
        sizes.append(fit(X[rows], y[rows], weights).get_n_leaves())
    assert sum(size <= 4 for size in sizes) >= 10
    assert sorted(sizes)[-2] <= 12  # About one table in 100 passes the folds by chance.


@each_seed
def test_a_rare_class_repeated(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 6))
    y = rng.random(2000) < np.where(X[:, 0] > 1, 0.4, 0.02)
    rows = np.repeat(np.arange(2000), np.where(y, 9, 1))
    model = fit(X[rows], y[rows])
    assert model.get_n_leaves() == 2
    assert model.tree_.threshold[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("weigh", WEIGHTS.values(), ids=WEIGHTS)
def test_min_leaf_counts_rows_under_relative_weights(weigh, backend):
    X, y = planted(0, 300)
    weights = weigh(np.random.default_rng(0), 300)
    model = fit(X, y, weights, min_leaf=20, max_leaves=64, backend=backend)
    sizes = np.unique(model.with_leaves(len(model.path_)).apply(X), return_counts=True)[1]
    assert 20 <= sizes.min() < 25


def test_adaboost_on_adult():
    X, y = public_table("adult")
    codes = {name: pd.factorize(cells)[0] for name, cells in X.items() if cells.dtype == object}
    frame, rows = pd.DataFrame(X | codes).to_numpy(), np.arange(len(y)) % 5 > 0
    categorical = [j for j, name in enumerate(X) if name in codes]
    booster = AdaBoostClassifier(CompactTreeClassifier(categorical=categorical), n_estimators=20)
    assert booster.fit(frame[rows], y[rows]).score(frame[~rows], y[~rows]) >= 0.85


@pytest.mark.parametrize("max_leaves", [None, 6])
@pytest.mark.parametrize(
    "table",
    [
        few_valued(0, 1500),
        (few_valued(1, 30_000)[0][:, :2], few_valued(1, 30_000)[1]),
        tuple(one[REPEATS["bootstrap"](np.random.default_rng(0), 2000)] for one in planted(0)),
        ([[k % 7] for k in range(300)], [k % 7 > 2 for k in range(300)]),
    ],
    ids=["few values", "large counts", "a few copies", "no noise"],
)
def test_a_count_of_3_is_three_rows(table, max_leaves):
    counted, plain = (
        fit(*grouped(*table), max_leaves=max_leaves),
        fit(*table, max_leaves=max_leaves),
    )
    assert counted.weighting_ == "counts"
    assert_same_tree(counted, plain)
    np.testing.assert_allclose(counted.path_, plain.path_)


def test_the_titanic_as_counts():
    """Dawson's counts of adults (1995), by class and sex: (died, survived)."""
    counts = {
        ("1st", "m"): (118, 57), ("2nd", "m"): (154, 14), ("3rd", "m"): (387, 75),
        ("crew", "m"): (670, 192), ("1st", "f"): (4, 140), ("2nd", "f"): (13, 80),
        ("3rd", "f"): (89, 76), ("crew", "f"): (3, 20),
    }  # fmt: skip
    X, y, weights = [cells for cells in counts for _ in "ny"], list("ny" * 8), [*counts.values()]
    model, rows = fit(X, y, np.ravel(weights)), np.repeat(np.arange(16), np.ravel(weights))
    assert model.weighting_ == "counts"
    assert_same_tree(model, fit([X[at] for at in rows], [y[at] for at in rows]))
    assert model.predict([("1st", "f"), ("1st", "m")]).tolist() == ["y", "n"]


@pytest.mark.parametrize("form", ["text", "numbers", "counts"])
def test_keys_with_a_class_each(form):
    keys, classes = np.arange(1200) % 60, np.random.default_rng(0).integers(0, 3, 60)
    X = pd.DataFrame({"key": keys, "name": keys * 7 % 60})
    X = X if form == "numbers" else X.astype(str).radd("k")
    model = fit(*grouped(X, classes[keys])) if form == "counts" else fit(X, classes[keys])
    assert model.score(X, classes[keys]) == 1


@each_seed
@pytest.mark.parametrize("way", ["plain", "twice", "log-normal", "whole"])
def test_planted_in_columns_of_few_values(way, seed):
    X, y = few_valued(seed)
    rows = REPEATS["twice"](None, 5000) if way == "twice" else slice(None)
    weights = WEIGHTS[way](np.random.default_rng(seed), 5000) if way in WEIGHTS else None
    model = fit(X[rows], y[rows], weights)
    assert splits(model) == ["x0 <= 1", "x0 > 1"]
    assert model.score(*few_valued(99, 50_000)) == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    ("cells", "most"),
    [(lambda rng: rng.normal(size=(1000, 8)), 3), (lambda rng: rng.integers(0, 3, (2000, 4)), 10)],
)
def test_few_tables_of_noise_get_a_large_tree(cells, most):
    sizes = []
    for rng in map(np.random.default_rng, range(100)):
        X = cells(rng)
        sizes.append(fit(X, rng.integers(0, 2, len(X))).get_n_leaves())
    assert np.count_nonzero(np.array(sizes) >= 10) <= most
    assert sizes.count(1) >= 70


BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
CLASSIC = id3fast.create_data_set()[0]


@pytest.mark.parametrize(
    "table",
    [
        (BITS, list("abcd")),
        (BITS, [0, 1, 1, 0]),
        id3fast.read(EXAMPLES / "weather-nominal.csv"),
        id3fast.read(EXAMPLES / "weather-numeric.csv"),
        ([row[:-1] for row in CLASSIC], [row[-1] for row in CLASSIC]),
    ],
)
def test_a_tiny_table_is_fitted(table, backend):
    assert fit(*table, backend=backend).score(*table) == 1


def test_the_report_says_that_a_table_was_too_small_for_folds():
    assert "too few different rows" in succeed("fit", EXAMPLES / "weather-nominal.csv").err
    assert "too few" not in succeed("fit", EXAMPLES / "loans.csv").err


def risks(seed, n_rows=3000):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    return {"x": x}, rng.random(n_rows) < np.where(x > 1, 0.3, 0.01)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("n_rows", [1000, 5000])
def test_a_risk_below_one_half_is_found(n_rows, seed):
    model = fit(*risks(seed, n_rows))
    assert (model.get_n_leaves(), model.objective_) == (2, "log_loss")
    low, high = model.predict_proba({"x": [0, 2]})[:, 1]
    assert (low, high) == (pytest.approx(0.01, abs=0.01), pytest.approx(0.3, abs=0.1))


def test_pruning_and_merging_follow_the_objective(backend):
    model = fit(*risks(0, 1000), objective="log_loss", max_leaves=6, backend=backend)
    assert set(model.with_leaves(2).predict({"x": [0, 2]})) == {False}
    assert model.with_leaves(2).to_text(merge_leaves=True) == model.with_leaves(2).to_text()
    model.prune(*risks(1, 5000))
    assert 2 <= model.get_n_leaves() < 6
    assert model.tree_.threshold[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_seasons", [2, 4])
def test_regrowing_under_a_useless_split(n_seasons, backend):
    X = {"soil": ["clay"] * 20 + ["loam"] * 20, "season": [f"s{k % n_seasons}" for k in range(40)]}
    y = ["p"] * 20 + ["q"] * 20
    model = fit(X, y, backend=backend).split(0, "season", X, y, groups=["s0"]).regrow(0, X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (4, 1)


def test_regrowing_adds_no_noise():
    X, y = planted(0)
    model = fit(X, y)
    assert (
        splits(model.regrow(0, X, y)) == splits(model.collapse(0).regrow(0, X, y)) == splits(model)
    )


def test_regrowing_without_a_column_that_stays_is_refused():
    X, y = loans()
    with pytest.raises(InputError, match=r"'late_payments'.*collapse\(0\)"):
        fit(X, y).regrow(0, X, y, exclude=["late_payments"])


def test_a_threshold_is_in_the_middle_of_the_gap(backend):
    sizes, y = [*range(90, 101), *range(190, 201)], ["small"] * 11 + ["large"] * 11
    assert splits(fit({"x": sizes}, y, backend=backend)) == ["x <= 150", "x > 150"]


@pytest.mark.parametrize("option", [{"costs": {("c", "a"): 5}}, {"class_weight": {"c": 5}}])
@each_learner
def test_a_fold_may_lack_a_named_class(learner, option):
    X, y = np.arange(120)[:, None] % 3, np.array([*"ab" * 40, *"abcc" * 10])
    with pytest.warns(InputWarning, match="'c', which no row has as its class"):
        scores = cross_val_score(learner(**option), X, y, cv=TimeSeriesSplit(3))
    assert np.isfinite(scores).all()


@pytest.mark.parametrize(
    ("y", "slip"), [("ab", "A"), ("ab", "a "), ("ab", 1), ([0, 1], "1"), (["ok", "fraud"], "fruad")]
)
def test_a_slip_in_a_class_is_refused(y, slip):
    for option in {"costs": {(slip, y[0]): 5}}, {"class_weight": {slip: 5}}:
        with pytest.raises(InputError, match="which is not a class"):
            fit([[0], [1]], list(y), **option)


@pytest.mark.parametrize(
    ("learner", "option"),
    [
        (CompactTreeClassifier, "min_leaf"),
        (C45Classifier, "min_cases"),
        (ID3Classifier, "min_cases"),
    ],
)
def test_a_limit_below_1_is_a_share_of_the_rows(learner, option):
    X, y = loans()
    share, rows, none = (learner(**{option: n}).fit(X, y) for n in (0.15, 150, 0))
    assert_same_tree(share, rows)
    assert splits(share) != splits(none)


@each_learner
def test_integers_are_numbers(learner):
    X, y = np.array([[1], [2], [3], [4], [8], [9], [10]] * 3), [*"aaaabbb" * 3]
    for table in X, X.tolist(), pd.DataFrame(X), np.ma.masked_array(X):
        assert learner().fit(table, y).predict([[11]]).tolist() == ["b"]
    assert learner(categorical="all").fit(X, y).categories_ == [(1, 2, 3, 4, 8, 9, 10)]


def test_digits_as_integers():
    X, y = load_digits(return_X_y=True)
    assert_same_tree(fit(X.astype(int), y, max_leaves=30), fit(X, y, max_leaves=30))


def test_the_command_fits_the_compact_tree():
    path = EXAMPLES / "loans.csv"
    assert succeed("fit", path).out == fit(*loans()).to_text() + "\n"
    assert "it needs --algorithm c45 or id3" in fail("fit", path, "--min-cases", 5)


def test_the_public_tables_get_small_accurate_trees():
    names = "adult breast-cancer car credit-g diabetes hypothyroid kr-vs-kp mushroom nursery sick"
    scores, sizes = [], []
    for name in [*names.split(), "soybean", "splice", "tic-tac-toe", "vote"]:
        X, y = public_table(name)
        X, folds = pd.DataFrame(X), np.arange(len(y)) % 5
        models = [fit(X[folds != k], y[folds != k]) for k in range(5)]
        right = [m.predict(X[folds == k]) == y[folds == k] for k, m in enumerate(models)]
        scores.append(np.concatenate(right).mean())
        sizes.append(np.mean([model.get_n_leaves() for model in models]))
    assert np.mean(scores) >= 0.909
    assert np.exp(np.log(sizes).mean()) <= 15


@each_seed
@pytest.mark.parametrize("way", ["bootstrap", "rare class"])
def test_copies_in_a_table_that_has_repeats_of_its_own(way, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.geometric(0.4, (4000, 3)), rng.integers(0, 2, (4000, 3))])
    y = rng.random(4000) < np.where(X[:, 0] > 2, 0.6, 0.03)
    rows = rng.integers(0, 4000, 4000) if way == "bootstrap" else np.repeat(range(4000), 1 + 8 * y)
    assert fit(X[rows], y[rows]).get_n_leaves() <= 4


def test_one_common_row_among_measured_ones():
    X, y = planted(0)
    model = fit(np.vstack([X, np.full((3000, 6), -9.0)]), np.append(y, [True] * 3000))
    assert model.get_n_leaves() in (4, 5)
    assert model.predict([[-9] * 6]).item()
    assert model.score(*planted(99, 50_000)) >= 0.78


def test_counts_stay_counts_without_one_of_their_columns():
    X, y, counts = grouped(*(one[:, :3] if one.ndim > 1 else one for one in few_valued(0)))
    model = fit(X[[0, 1]], y, counts)
    assert model.weighting_ == "counts"
    assert_same_tree(model, fit(few_valued(0)[0][:, :2], few_valued(0)[1]))


@pytest.mark.parametrize("seed", range(8))
def test_noise_grows_back_as_it_was_fitted(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(200, 4)), rng.integers(0, 2, 200)
    assert splits(fit(X, y).collapse(0).regrow(0, X, y)) == splits(fit(X, y))


def test_classes_that_an_ensemble_renumbered_are_pointed_out():
    X, tree = np.arange(40.0)[:, None], CompactTreeClassifier
    with pytest.warns(InputWarning, match="names 2, .* renumbered the classes"):
        BaggingClassifier(tree(costs={(2, 1): 5}), 1).fit(X, [1] * 20 + [2] * 20)
    with pytest.raises(InputError, match=r"names 'b', .* renumbered the classes"):
        BaggingClassifier(tree(class_weight={"b": 5}), 1).fit(X, ["a"] * 20 + ["b"] * 20)
    with pytest.raises(InputError, match=r"the classes are 1, 2$"):
        tree(class_weight={"b": 5}).fit(X, [1] * 20 + [2] * 20)


def rare_claims(seed, kind, n_rows, factor=4):
    """Drivers up to 25 claim `factor` times as often. Rows with no claim repeat by chance."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 80, n_rows), "town": rng.choice([*"abc"], n_rows)})
    years = rng.uniform(0.1, 1, n_rows) if kind == "rate" else np.full(n_rows, 0.5)
    claims = rng.poisson(years * 0.08 * np.where(X["age"] <= 25, factor, 1))
    if kind == "class":
        return CompactTreeClassifier(), X, claims > 0, None
    if kind == "cost":
        return CompactTreeRegressor(), X, claims * rng.uniform(900, 1100, n_rows), None
    return CompactTreeRegressor(loss="poisson"), X, claims / years, years


@each_seed
@pytest.mark.parametrize("kind", ["class", "cost", "rate"])
@pytest.mark.filterwarnings("ignore:.*for every row")
def test_a_rare_event_among_rows_that_repeat_by_chance(kind, seed):
    model, X, y, years = rare_claims(seed, kind, 20_000)
    assert splits(model.fit(X, y, years)) == ["age <= 25", "age > 25"]
    young, counts = X["age"] <= 25, np.ones(len(X)) if years is None else years
    predicted = model.node_values_[1].flat[-1]
    assert predicted == pytest.approx(np.average(y[young], weights=counts[young]), rel=0.03)


@pytest.mark.parametrize(
    ("kind", "way"),
    [(kind, way) for kind in ("cost", "rate") for way in (*REPEATS, "a long tail")]
    # With classes, an uneven join into few cells looks just like cells with rates of their own.
    + [("class", way) for way in ("twice", "ten times", "bootstrap")],
)
@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
def test_copies_of_rows_that_repeat_by_chance(kind, way):
    def long_tail(rng, n):
        return np.repeat(np.arange(n), np.ceil(rng.lognormal(0, 1.2, n)).astype(int))

    sizes, repeat = [], REPEATS.get(way, long_tail)
    for seed in range(6):
        model, X, y, years = rare_claims(seed, kind, 1500, factor=1)
        rows = repeat(np.random.default_rng(seed), len(y))
        table = X.iloc[rows], y[rows], None if years is None else years[rows]
        sizes.append(model.fit(*table).get_n_leaves())
    assert sorted(sizes)[-2] <= 2


@pytest.mark.parametrize("kind", ["class", "cost", "rate"])
@pytest.mark.parametrize("n_copies", [1, 3])
@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
def test_the_oracle_tells_chance_from_copies_alike(kind, n_copies):
    model, X, y, years = rare_claims(n_copies, kind, 900, factor=8)
    rows = np.arange(900 * n_copies) % 900
    table = X.iloc[rows], y[rows], None if years is None else years[rows]
    oracle = clone(model).set_params(backend="python").fit(*table)
    assert model.fit(*table).to_text() == oracle.to_text()
    assert np.allclose(model.path_, oracle.path_, equal_nan=True)
