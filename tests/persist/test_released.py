"""What released versions stored still opens. The files in stored/ are never written again."""

import datetime as dt
import json
import pickle

import numpy as np
import pytest
from helpers import STORED
from sklearn.base import clone
from stored_cases import CASES

import id3fast
from id3fast import tree

both_algorithms = pytest.mark.parametrize("algorithm", ["id3", "c45"])
pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")


def unpickled(name):
    return pickle.loads((STORED / f"format-1-{name}.pickle").read_bytes())


def recorded(name):
    return json.loads((STORED / f"format-1-{name}.expected.json").read_text("utf-8"))


@pytest.mark.parametrize("suffix", ["json", "pickle"])
@both_algorithms
def test_format_1_still_opens(algorithm, suffix):
    path = STORED / f"format-1-{algorithm}.{suffix}"
    model = id3fast.load(path) if suffix == "json" else pickle.loads(path.read_bytes())
    expected = recorded(algorithm)
    rows = [
        ["clay", 1.0, dt.date(2020, 1, 1)],
        [7, 9.0, dt.date(2020, 3, 1)],
        [None, None, None],
        ["黏土", 4.0, dt.date(2020, 2, 1)],
    ]
    assert model.to_text().splitlines() == expected["text"]
    np.testing.assert_allclose(model.predict_proba(rows), expected["probabilities"])


STORED_CASES = [
    (version, name)
    for version in (1, 2, 3)
    for name in json.loads((STORED / f"format-{version}-answers.json").read_text("utf-8"))
]


def opened(stem, suffix):
    path = STORED / f"{stem}.{suffix}"
    return id3fast.load(path) if suffix == "json" else pickle.loads(path.read_bytes())


def assert_answers_as_stored(model, version, name):
    expected = json.loads((STORED / f"format-{version}-answers.json").read_text("utf-8"))[name]
    X, y, weights = CASES[name][2]()
    assert model.apply(X).tolist() == expected["nodes"]
    np.testing.assert_allclose(
        getattr(model, "predict_proba", model.predict)(X), expected["probabilities"], atol=1e-11
    )
    assert [one.train_loss for one in getattr(model, "path_", [])] == expected["path"]
    if version > 1 or not name.startswith(("single", "half")):  # Those now print their decimals.
        assert model.to_text().splitlines() == expected["text"]
    assert model.candidates(X, y, sample_weight=weights)[0].chosen


@pytest.mark.parametrize("suffix", ["json", "pickle"])
@pytest.mark.parametrize(("version", "name"), STORED_CASES)
def test_training_rows_get_the_answers_that_they_got(version, name, suffix):
    model = opened(f"format-{version}-{name}", suffix)
    assert_answers_as_stored(model, version, name)
    model.save("again.json")
    assert_answers_as_stored(id3fast.load("again.json"), version, name)


def test_a_model_of_format_1_that_was_saved_as_format_2():
    model = opened("format-2-resaved-single-cuts", "json")
    assert_answers_as_stored(model, 1, "single-cuts")
    assert "single <= 0.7\n" in model.to_text()


@pytest.mark.parametrize("suffix", ["json", "pickle"])
def test_format_2_opens_with_its_categories_and_its_grown_tree(suffix):
    model, found = opened("format-2-people", suffix), opened("format-2-results", "pickle")
    assert len(model.categories_[0]) == 30
    assert model.with_leaves(6).to_text() == found["six"]
    assert (model.objective_, model.weighting_) == ("accuracy", "counts")
    assert opened("format-2-risk", suffix).objective_ == "log_loss"
    assert found["rules"] == model.rules()
    assert found["tree"].label.tolist() == model.tree_.label.tolist()
    assert found["explanation"] == model.explain({"age": 40, "plan": "pro"})
    assert found["table"]["humidity"][:2].tolist() == [85, 90]
    assert (found["error"].column, found["usage"].option) == ("age", "max_depth")
    assert found["unfitted"].fit(found["table"], list("pq" * 7)).get_n_leaves() <= 3


def test_a_cut_between_two_dates_moves_from_noon_to_the_day():
    model = id3fast.load(STORED / "format-1-id3-dates.json")
    assert model.tree_.threshold[0] % 86_400e6 == 0
    days = [[dt.date(2024, 3, day)] for day in (1, 2)]
    assert model.predict(days).tolist() == ["early", "late"]


@both_algorithms
def test_pickled_trees_rules_and_explanations(algorithm):
    found, expected = unpickled(f"{algorithm}-results"), recorded(f"{algorithm}-results")
    model = found["estimator"]
    assert type(found["tree"]) is tree.Tree
    for name in ("feature", "branch", "class_weight", "label", "depth"):
        np.testing.assert_array_equal(getattr(found["tree"], name), getattr(model.tree_, name))
    assert list(map(str, found["rules"])) == expected["rules"]
    assert found["rules"][0].or_missing == ()
    assert type(found["rules"][0].conditions[0]) is tree.Condition
    assert str(found["explanation"]).splitlines() == expected["explanation"]
    assert found["explanation"].probabilities == model.explain([None] * 3).probabilities


def test_pickled_functions_classes_and_errors():
    """A pipeline with SelectKBest(information_gain) pickles that function by its module."""
    found = unpickled("names")
    assert isinstance(found.pop("error"), id3fast.NotFittedError)
    assert repr(found.pop("unfitted")) == "C45Classifier(min_cases=7)"
    assert len(found) == 16
    assert found == {name: getattr(id3fast, name) for name in found}


def test_new_pickles_of_results_name_only_public_modules():
    model = unpickled("c45-results")["estimator"]
    results = model.tree_, model.rules(), model.explain([None] * 3), id3fast.gain_ratio
    assert b"id3fast._" not in pickle.dumps(results)


@both_algorithms
def test_a_parameter_that_a_pickle_lacks_takes_its_default(algorithm):
    model = unpickled(algorithm)
    state, older = model.__getstate__(), object.__new__(type(model))
    del state["params"]["confidence"], state["params"]["n_jobs"]
    older.__setstate__(state)
    assert repr(older) == repr(clone(older)) == repr(model)
    assert older.fit([["a"], ["b"]] * 2, [0, 1] * 2).get_n_leaves() == 2


@pytest.mark.parametrize("suffix", ["json", "pickle"])
@pytest.mark.parametrize("name", ["id3", "c45", "compact", "compact-edited"])
def test_format_2_still_opens(name, suffix, tmp_path):
    """Each was fitted on a file, with sample weights, class weights and costs."""
    path = STORED / f"format-2-{name}.{suffix}"
    model = id3fast.load(path) if suffix == "json" else pickle.loads(path.read_bytes())
    expected = json.loads((STORED / f"format-2-{name}.expected.json").read_text("utf-8"))
    (tmp_path / "new.csv").write_text(
        "soil;rain;sown\nclay;3,5;13.03.24\nsand;0,5;27.03.24\nloam;1,5;20.03.24\n?;?;?\n"
        "peat;2,5;27.03.24\nclay;?;13.03.24\n"
    )
    rows, _ = id3fast.read(tmp_path / "new.csv", like=model)
    assert model.to_text().splitlines() == expected["text"]
    assert model.predict(rows).tolist() == expected["classes"]
    np.testing.assert_allclose(model.predict_proba(rows), expected["probabilities"])
    assert [one.train_loss for one in getattr(model, "path_", [])] == expected["path"]
    assert model.class_weight == {"leek": 2}
    assert model.costs == {("kale", "bean"): 4, ("bean", "leek"): 0.5}
    assert sorted(model._model.forced) == expected["forced"]
    assert model._model.has_row_weights
    np.testing.assert_allclose(model._model.counts.class_weights([0]), [[95.5, 21, 14.5]])
    assert model._model.schema.reading.first_year == 1950


def test_an_old_limit_below_1_is_still_no_limit(tmp_path):
    state = json.loads((STORED / "format-2-people.json").read_text("utf-8"))
    state["params"]["min_leaf"] = 0.5
    (tmp_path / "old.json").write_text(json.dumps(state))
    assert id3fast.load(tmp_path / "old.json").min_leaf == 0
