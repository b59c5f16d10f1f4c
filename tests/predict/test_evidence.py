"""`evaluate`, `with_cutoff` and `stability`, against SciPy, scikit-learn and plain counting."""

import pickle
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from cli_runner import Terminal, fail, succeed
from exported import assert_onnx_agrees, assert_python_agrees
from helpers import EXAMPLES, houses
from scipy import stats
from sklearn import metrics

import id3fast
from id3fast import (
    C45Classifier,
    CompactTreeClassifier,
    CompactTreeRegressor,
    ID3Classifier,
    InputError,
    InputWarning,
)

LOANS = EXAMPLES / "loans.csv"


@pytest.fixture(scope="module")
def loans():
    X, y = id3fast.read(LOANS)
    return X[:600], y[:600], X[600:], y[600:]


@pytest.fixture(scope="module")
def risk(loans):
    return CompactTreeClassifier(event="bad", objective="log_loss", max_leaves=8).fit(*loans[:2])


@pytest.mark.parametrize("kind", [CompactTreeClassifier, C45Classifier, ID3Classifier])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_classifiers_figures(loans, kind, weighted):
    model, (X, y) = kind().fit(*loans[:2]), loans[2:]
    w = np.random.default_rng(0).uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    report = model.evaluate((X, y, w) if weighted else (X, y))
    risks, is_bad, stops = model.predict_proba(X)[:, 0], y == "bad", model.apply(X)
    false, true, _ = metrics.roc_curve(is_bad, risks, sample_weight=w)
    assert report.event == "bad"
    assert report.summary[0][1:6] == pytest.approx(
        [
            400,
            metrics.accuracy_score(y, model.predict(X), sample_weight=w),
            metrics.roc_auc_score(is_bad, risks, sample_weight=w),
            np.abs(true - false).max(),
            metrics.log_loss(is_bad, risks, sample_weight=w),
        ]
    )
    scores = metrics.recall_score, metrics.precision_score
    flagged = model.predict(X) == "bad"
    assert report.summary[0][-3:] == pytest.approx(
        [*(f(is_bad, flagged, sample_weight=w) for f in scores), np.average(flagged, weights=w)]
    )
    assert sum(one.rows for one in report.leaves) == 400
    whens = {rule.node: rule.when for rule in model.rules() if not rule.otherwise}
    assert whens.items() <= {one.node: one.when for one in report.leaves}.items()
    for leaf in report.leaves:
        if not (here := stops == leaf.node).any():
            assert (leaf.rows, np.isnan(leaf.value), leaf.outside) == (0, True, False)
            continue
        rate, n = (
            np.average(is_bad[here], weights=w[here]),
            w[here].sum() ** 2 / (w[here] ** 2).sum(),
        )
        expected = [here.sum(), w[here].sum(), rate, np.average(risks[here], weights=w[here])]
        assert [leaf.rows, leaf.weight, leaf.value, leaf.predicted] == pytest.approx(expected)
        assert leaf.lift == pytest.approx(rate / np.average(is_bad, weights=w))
        assert leaf.outside == (not leaf.low - 1e-9 <= leaf.predicted <= leaf.high + 1e-9)
        for end in leaf.low, leaf.high:  # Wilson's ends are where the score test is just passed.
            assert n * (rate - end) ** 2 == pytest.approx(stats.chi2.ppf(0.95, 1) * end * (1 - end))
        if not weighted:
            ends = stats.binomtest(is_bad[here].sum(), leaf.rows).proportion_ci(method="wilson")
            assert (leaf.low, leaf.high) == pytest.approx(ends)


def test_a_regressors_figures():
    model, (X, y, _) = CompactTreeRegressor(max_leaves=40).fit(*houses()[:2]), houses(300, seed=1)
    report, predicted = model.evaluate({"later": (X, y)}), model.predict(X)
    scores = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    assert report.summary[0][2:5] == pytest.approx([score(y, predicted) for score in scores])
    assert {0, 1, 2} <= {one.rows for one in report.leaves}
    for leaf in report.leaves:
        own = y[model.apply(X) == leaf.node]
        assert leaf.predicted == model.tree_.value[leaf.node]
        if len(own) < 2:
            assert np.isnan([leaf.low, leaf.high]).all()
        else:
            ends = stats.ttest_1samp(own, 0).confidence_interval()
            assert (leaf.value, leaf.low, leaf.high) == pytest.approx([own.mean(), *ends], rel=1e-8)


def test_a_leaf_with_no_claims_has_an_interval():
    X = {"age": [20, 60] * 100}
    model = CompactTreeRegressor(loss="poisson").fit(X, [2, 0] * 99 + [2, 1])
    leaf = model.evaluate((X, [2, 0] * 100)).leaves[1]
    assert (leaf.value, leaf.low, leaf.outside) == (0, 0, False)
    assert leaf.high == pytest.approx(stats.chi2.ppf(0.975, 2) / 2 / 100)


@pytest.mark.parametrize("n_events", [1, 2, 5])
@pytest.mark.parametrize("unit", [1, 1000])
def test_few_events_get_poissons_upper_limit(n_events, unit):
    X, rows = {"age": np.zeros(1000)}, np.arange(1000)
    model = CompactTreeRegressor(loss="poisson").fit(X, unit * (rows < 3))
    [leaf] = model.evaluate((X, unit * (rows < n_events))).leaves
    exact = stats.chi2.ppf(0.975, 2 * n_events + 2) / 2 / 1000
    assert (leaf.high, leaf.outside) == (pytest.approx(unit * exact, rel=0.01), False)


def test_many_classes_drift_and_counts():
    X, y = {"soil": list("aaaabbbbcc")}, list("pppqqqqqrr")
    model = ID3Classifier().fit(X, y)
    later = {"soil": list("aabbbbbbcc")}, list("pqqqqqqsrr")
    with pytest.warns(InputWarning, match="never saw in 1 row, such as row 7"):
        report = model.evaluate({"training": (X, y), "later": later})
    assert [one.value for one in report.leaves[3:]] == pytest.approx([1 / 2, 5 / 6, 1])
    assert [one.lift for one in report.leaves[3:]] == pytest.approx([5, 5 / 6 / 0.6, 5])
    assert [one.psi for one in report.summary] == pytest.approx([0, 0.2 * np.log(2 * 1.5)])
    assert np.isnan(report.summary[0].auc)
    with pytest.raises(InputError, match="event="):
        report.plot()
    assert [one.value for one in model.evaluate((X, y), event="q").leaves] == [1 / 4, 1, 0]
    counted = model.set_params(weighting="counts").evaluate((X, y, [3] * 10))
    repeated = model.evaluate(({"soil": X["soil"] * 3}, y * 3))
    assert [one.low for one in counted.leaves] == [one.low for one in repeated.leaves]


def test_a_report_prints_makes_frames_and_draws(risk, loans):
    report = risk.evaluate({"training": loans[:2], "$later\x1b": loans[2:]})
    for frame in pd.DataFrame(report.leaves), pl.DataFrame(report.leaves):
        assert (len(frame), list(frame.columns)[:3]) == (16, ["sample", "node", "when"])
    assert pd.DataFrame(report.summary)["rows"].tolist() == [600, 400]
    text = str(pickle.loads(pickle.dumps(report)))
    assert "\x1b" not in text
    head, *rows = text.split("\n\n")[1].splitlines()[1:]
    assert [row[head.index("when") :] for row in rows] == [rule.when for rule in risk.rules()]
    rows, found = (figure := report.plot()).axes[0].lines[1].get_data()
    figure.canvas.draw()
    plt.close(figure)
    risks, is_bad = risk.predict_proba(loans[2])[:, 0], loans[3] == "bad"
    top = risks == risks.max()
    assert (rows[1], found[1]) == pytest.approx((top.mean(), is_bad[top].sum() / is_bad.sum()))


@pytest.mark.parametrize("samples", [{}, "x", ([], [], [], []), {"a": None}])
def test_what_is_no_sample(risk, samples):
    with pytest.raises(InputError, match="samples must be"):
        risk.evaluate(samples)


@pytest.mark.parametrize("recall", [0.1, 0.5, 0.8, 0.9])
def test_a_cutoff_is_the_highest_that_has_the_recall(risk, loans, recall):
    X, y = loans[2:]
    decided, risks = risk.with_cutoff(recall=recall, X=X, y=y), risk.predict_proba(X)[:, 0]
    assert (decided.predict(X) == "bad").tolist() == (risks >= decided.cutoff_).tolist()
    assert metrics.recall_score(y, decided.predict(X), pos_label="bad") >= recall
    assert (risks > decided.cutoff_)[y == "bad"].mean() < recall
    assert risk.cutoff_ is None


def test_every_form_follows_a_cutoff(risk, loans, tmp_path):
    import duckdb

    X, decided = loans[2].to_dict(), risk.with_cutoff(0.12)
    expected = np.where(risk.predict_proba(X)[:, 0] >= 0.12, "bad", "good").tolist()
    assert expected != risk.predict(X).tolist()
    decided.save(tmp_path / "m.json", keep_grown=True)
    loaded = id3fast.load(tmp_path / "m.json")
    for twin in decided, loaded.with_leaves(8), pickle.loads(pickle.dumps(decided)):
        assert twin.predict(X).tolist() == list(map(twin.predict_one, loans[2])) == expected
    assert loaded.collapse(1).cutoff_ == loaded.prune(*loans[2:]).cutoff_ == 0.12
    assert_python_agrees(decided, X)
    assert_onnx_agrees(decided, X)
    answers = duckdb.from_df(loans[2].to_pandas()).select(decided.to_sql(dialect="duckdb"))
    assert [one for (one,) in answers.fetchall()] == expected
    n_bad = sum(rule.label == "bad" for rule in decided.rules())
    assert decided.to_text().count(": bad") == decided.to_dot().count("predicts bad") == n_bad
    assert "from a probability of 12% up" in decided.to_dot()
    assert "the cut-off of 12%" in str(decided.explain(loans[2][0]))


def test_a_cutoff_that_cannot_be_had(risk, loans):
    X, y = loans[2:]
    for arguments, complaint in [
        ({"probability": 0}, "above 0 and at most 1"),
        ({"recall": 95, "X": X, "y": y}, "such as 0.95"),
        ({"recall": 0.9}, "with X= and y="),
        ({"probability": 0.5, "recall": 0.9, "X": X, "y": y}, "either"),
        ({"recall": 0.9, "X": X[y == "good"], "y": y[y == "good"]}, "no row of y is an event"),
    ]:
        with pytest.raises(InputError, match=complaint):
            risk.with_cutoff(**arguments)
    with pytest.raises(InputError, match="event="):
        CompactTreeClassifier().fit(X, y).with_cutoff(0.1)
    with pytest.warns(InputWarning, match="no row gets 'bad'"):
        risk.with_cutoff(1)
    sure = CompactTreeClassifier(smoothing=0).fit([[0], [1]], [0, 1])
    with pytest.raises(InputError, match="The most is 50%"):
        sure.with_cutoff(recall=0.9, X=[[0], [1]], y=[1, 1])


def test_planted_splits_recur_and_those_on_noise_do_not(monkeypatch):
    X, y, _ = houses(600)
    X = X.assign(**{f"n{j}": np.random.default_rng(j).random(600) for j in range(8)})
    model = CompactTreeRegressor(max_leaves=5).fit(X, y)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    found = model.stability(X, y, n_resamples=300)
    assert "refitting" in terminal.getvalue()
    assert [(one.column, one.recurs) for one in found[:3]] == [("area", 1), *[("town", 1)] * 2]
    assert (found[0].low, found[1].low) == (100, None)
    assert found[3].recurs < 0.5
    assert model.stability(X, y, n_resamples=9) == model.stability(X, y, n_resamples=9)
    with pytest.raises(InputError, match="needs all 12 columns"):
        model.stability(X[sorted({one.column for one in found})], y)


@pytest.mark.parametrize("kind", [CompactTreeClassifier, C45Classifier, ID3Classifier])
def test_stability_for_every_classifier(loans, kind):
    X, y, weights = *loans[:2], np.linspace(0, 2, 600)
    model = kind(max_depth=2).fit(X, y, weights)
    root = model.stability(X, y, n_resamples=20, sample_weight=weights)[0]
    assert (root.column, root.recurs > 0.5, root.low < 2) == ("late_payments", True, True)


def test_the_path_has_a_band_of_standard_errors(loans):
    model = CompactTreeClassifier().fit(*loans[:2])
    [band] = (figure := pickle.loads(pickle.dumps(model)).plot_path()).axes[0].collections
    plt.close(figure)
    corners, loss = band.get_paths()[0].vertices, model.path_[0].cv_loss
    assert np.ptp(corners[corners[:, 0] == 1, 1]) == pytest.approx(
        2 * (loss * (1 - loss) / 600) ** 0.5
    )


def test_the_commands(tmp_path):
    succeed("fit", LOANS, "-o", path := tmp_path / "m.json")
    model, frame = id3fast.load(path), pd.read_csv(LOANS).assign(w=np.arange(1000) % 3 / 2)
    frame.to_csv(other := tmp_path / "later.csv", sep=";", decimal=",", index=False)
    samples = {str(name): (frame, frame["risk"]) for name in (LOANS, other)}
    result = succeed("evaluate", path, LOANS, other, "-o", tmp_path / "page.html")
    assert result.out.strip() == str(model.evaluate(samples))
    assert "95% interval" in (tmp_path / "page.html").read_text()
    expected = model.evaluate({str(other): (frame, frame["risk"], frame["w"])}, event="good")
    assert succeed("evaluate", path, other, "--weight=w", "--event=good").out.strip() == str(
        expected
    )
    assert "no column is named 'nope'" in fail("evaluate", path, LOANS, "--target=nope")
    lines = succeed("predict", path, LOANS, "--leaf").out.split()
    assert [line.split(",")[1] for line in lines] == ["leaf", *map(str, model.apply(frame))]
    assert succeed("export", path, "--format=html").out == model.to_html()


def test_evaluate_takes_the_weights_of_the_fit(tmp_path):
    frame, path = pd.read_csv(LOANS), tmp_path / "m.json"
    frame.assign(w=1 + 9.5 * (frame["late_payments"] > 1)).to_csv(
        table := tmp_path / "w.csv", index=False
    )
    succeed("fit", table, "--weight=w", "-o", path)
    assert (
        succeed("evaluate", path, table).out == succeed("evaluate", path, table, "--weight=w").out
    )
    assert "lacks training's weights, 'w'" in succeed("evaluate", path, LOANS).err


def test_a_renamed_class_is_refused(risk, loans):
    with pytest.raises(InputError, match=f"never saw in {(loans[3] == 'bad').sum()} rows"):
        risk.evaluate((loans[2], np.where(loans[3] == "bad", "default", "good")))


def test_grouped_claims_signed_targets_and_rows_that_agree():
    X = {"age": [20, 60]}
    rates = CompactTreeRegressor(loss="poisson", smoothing=0).fit(X, [0.2, 0.1], [480.5, 1240])
    leaf = rates.evaluate((X, [0.2, 0.1], [480.5, 1240])).leaves[1]
    exact = stats.chi2.ppf([0.025, 0.975], [2 * 124, 2 * 125]) / 2 / 1240
    assert (leaf.low, leaf.high) == pytest.approx(exact, rel=1e-3)
    X, y = {"age": [20, 60] * 10}, [-1, 1.5] * 10
    leaves = CompactTreeRegressor().fit(X, y).evaluate((X, y)).leaves
    assert [(np.isnan(one.lift), one.outside) for one in leaves] == [(True, False)] * 2


def test_stability_matches_columns_as_predict_does_and_cuts_ordered_categories():
    X, y, _ = houses(600)
    X = X[["plot", "area"]]
    model = CompactTreeRegressor(max_leaves=2, monotone={1: 1}).fit(X, y)
    for same in X.to_numpy(), X[["area", "plot"]]:
        assert model.stability(same, y, n_resamples=5) == model.stability(X, y, n_resamples=5)
    X = X.assign(area=pd.cut(X["area"], [0, 50, 100, 150, 200], labels=["XS", "S", "M", "L"]))
    assert model.fit(X, y).stability(X, y, n_resamples=5)[0][1:] == ("area", 1, "S", "S")
