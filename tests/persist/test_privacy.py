"""A stored model holds its tree, and nothing else of the training rows."""

import copy
import json
import pickle
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from cli_runner import succeed
from helpers import EXAMPLES, assert_same_tree

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*left out as an identifier")
each_learner = pytest.mark.parametrize(
    "learner", [CompactTreeClassifier, C45Classifier, ID3Classifier]
)


def people():
    rows = np.arange(200)
    X = pd.DataFrame(
        {
            "email": [f"secret{k}@example.org" for k in rows],
            "notes": [f"secret note {k % 7}" for k in rows],
            "grade": pd.Categorical.from_codes(rows % 3, ["secret", "b", "c", "d"], ordered=True),
            "age": 20 + rows % 25,
        }
    )
    return X, np.where(X["age"] <= 30, "young", "old")


def stored(model, **options):
    model.save("model.json", **options)
    return Path("model.json").read_bytes(), pickle.dumps(model)


def loaded(model):
    return id3fast.load("model.json"), pickle.loads(stored(model)[1])


@each_learner
def test_only_tested_columns_keep_their_values(learner):
    X, y = people()
    model = learner().fit(X, y)
    assert len(model.categories_[1]) == 7
    for data in stored(model):
        assert b"secret" not in data
    for twin in loaded(model):
        assert twin.categories_ == [(), (), (), None]
        assert twin.predict(X).tolist() == y.tolist()


@each_learner
@pytest.mark.parametrize("column", ["notes", "grade"])
def test_edits_of_a_loaded_model_take_the_values_from_their_rows(learner, column, backend):
    X, y = people()
    model = learner(backend=backend).fit(X, y)
    expected = model.split(0, column, X, y).regrow(0, X, y)
    stored(model)
    for twin in loaded(model):
        assert twin.candidates(X, y) == model.candidates(X, y)
        assert_same_tree(twin.split(0, column, X, y).regrow(0, X, y), expected)
    assert b"secret0" not in stored(expected)[0]
    assert id3fast.load("model.json").to_text() == expected.to_text()


def test_the_grown_tree_is_kept_only_on_request():
    X, y = id3fast.read(EXAMPLES / "loans.csv")
    model = CompactTreeClassifier().fit(X, y)
    assert "grown" not in json.loads(stored(model)[0])["model"]
    assert "grown" not in model.__getstate__()["model"]
    for twin in loaded(model):
        np.testing.assert_array_equal(twin.path_, model.path_)
        with pytest.raises(InputError, match="keep_grown=True"):
            twin.with_leaves(20)
    stored(model, keep_grown=True)
    for twin in id3fast.load("model.json"), copy.copy(model), copy.deepcopy(model):
        assert twin.with_leaves(20).to_text() == model.with_leaves(20).to_text()


def customers(gaps=0):
    rows = np.arange(100)
    numbers = [None if k < gaps else f"C{min(k, 97):04}" for k in rows]  # One comes three times.
    return pd.DataFrame({"customer": numbers, "age": rows % 10}), (rows % 10 > 4) ^ (rows % 13 == 0)


@pytest.mark.parametrize("gaps", [0, 40])
@pytest.mark.parametrize("weight", [None, 0.3, 700])
def test_an_identifier_is_left_out(gaps, weight, backend):
    X, y = customers(gaps)
    with pytest.warns(InputWarning, match="'customer' is left out as an identifier"):
        model = ID3Classifier(backend=backend).fit(X, y, weight)
    assert model.to_text() == ID3Classifier().fit(X[["age"]], y, weight).to_text()
    assert "C00" not in f"{stored(model)}{model.to_python()}{model.to_sql(dialect='sqlite')}"
    for twin in model, *loaded(model):
        assert twin.collapse(0).regrow(0, X, y, sample_weight=weight).to_text() == model.to_text()
        with pytest.raises(InputError, match="left out as an identifier"):
            twin.split(0, "customer", X, y, sample_weight=weight)


@pytest.mark.parametrize("learner", [ID3Classifier(), CompactTreeClassifier(max_leaves=4)])
def test_dask_leaves_it_out_too(learner):
    X, y = customers(gaps=40)
    table = dd.from_pandas(X.assign(y=y), npartitions=3)
    with pytest.warns(InputWarning, match="'customer' is left out"):
        model = copy.copy(learner).fit(table[list(X)], table["y"])
    assert_same_tree(model, learner.fit(X, y))


def test_an_identifier_stays_if_it_is_named_or_is_the_key_of_counts():
    X, y = customers()
    assert ID3Classifier(categorical=["customer"]).fit(X, y).get_n_leaves() > 90
    assert ID3Classifier().fit(X[["customer"]], y, 20).get_n_leaves() > 90


def test_the_report_names_an_identifier():
    X, y = customers()
    X.assign(y=y).to_csv("table.csv", index=False)
    result = succeed("fit", "table.csv", "--algorithm", "id3")
    assert "customer  left out, as an identifier" in result.err
    assert "C00" not in result.out


@each_learner
def test_a_file_states_how_the_tree_was_fitted(learner):
    (X, y), costs = people(), {("young", "old"): 2}
    model = learner(costs=costs, max_depth=3).fit(X, y)
    costs["young", "old"] = 9
    stored(model.set_params(class_weight="balanced", max_depth=1, n_jobs=2))
    expected = learner(costs={("young", "old"): 2}, max_depth=3, n_jobs=2).get_params()
    assert id3fast.load("model.json").get_params() == expected
    twin = pickle.loads(pickle.dumps(model))  # A pickle is the estimator itself.
    assert twin.get_params() == model.get_params()
    stored(twin)
    assert id3fast.load("model.json").get_params() == expected


@pytest.mark.parametrize("placeholder", ["", "N/A"])
def test_a_placeholder_does_not_hide_an_identifier(placeholder):
    X, y = customers(gaps=40)
    assert ID3Classifier().fit(X.fillna(placeholder), y).categories_[0] == ()
