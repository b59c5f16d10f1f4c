"""What released versions stored still opens. The files in stored/ are never written again."""

import datetime as dt
import json
import pickle

import numpy as np
import pytest
from helpers import STORED
from sklearn.base import clone

import id3fast
from id3fast import tree

both_algorithms = pytest.mark.parametrize("algorithm", ["id3", "c45"])
pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")

ROWS = [
    ["clay", 0.7, dt.date(2024, 3, 1)],
    ["loam", 0.8, dt.datetime(2024, 3, 1, 9)],
    ["loam", 0.7, dt.datetime(2024, 3, 1, 18)],
    [None, None, None],
    ["peat", 0.9, dt.date(2024, 3, 2)],
    ["clay", float(np.float32(0.7)), dt.date(2024, 3, 2)],
    ["sand", 0.7, dt.datetime(2024, 3, 1, 9)],
]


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


@both_algorithms
def test_a_model_of_float32_and_dates_answers_as_it_did(algorithm):
    from_file = id3fast.load(STORED / f"format-1-{algorithm}-float32.json")
    expected = recorded(f"{algorithm}-results")
    for model in (from_file, unpickled(f"{algorithm}-results")["estimator"]):
        assert model.to_text().splitlines() == expected["text"]
        np.testing.assert_allclose(model.predict_proba(ROWS), expected["probabilities"])


def test_a_cut_between_two_dates_stays_at_noon():
    model = id3fast.load(STORED / "format-1-id3-dates.json")
    times = [[dt.datetime(2024, 3, 1, hour)] for hour in (9, 18)]
    with pytest.warns(id3fast.InputWarning, match="may cut its dates at noon"):
        found = model.predict(times)
    assert found.tolist() == ["early", "late"]


@both_algorithms
def test_pickled_trees_rules_and_explanations(algorithm):
    found, expected = unpickled(f"{algorithm}-results"), recorded(f"{algorithm}-results")
    model = found["estimator"]
    assert type(found["tree"]) is tree.Tree
    for name in ("feature", "threshold", "branch", "class_weight", "label", "depth"):
        np.testing.assert_array_equal(getattr(found["tree"], name), getattr(model.tree_, name))
    assert list(map(str, found["rules"])) == expected["rules"]
    assert found["rules"] == model.rules()
    assert type(found["rules"][0].conditions[0]) is tree.Condition
    assert str(found["explanation"]).splitlines() == expected["explanation"]
    assert found["explanation"] == model.explain(ROWS[3])


def test_pickled_functions_classes_and_errors():
    """A pipeline with SelectKBest(information_gain) pickles that function by its module."""
    found = unpickled("names")
    assert isinstance(found.pop("error"), id3fast.NotFittedError)
    assert repr(found.pop("unfitted")) == "C45Classifier(min_cases=7)"
    assert len(found) == 16
    assert found == {name: getattr(id3fast, name) for name in found}


def test_new_pickles_of_results_name_only_public_modules():
    model = unpickled("c45-results")["estimator"]
    results = model.tree_, model.rules(), model.explain(ROWS[3]), id3fast.gain_ratio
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
