"""Pickles and model files: they come back whole, or are refused clearly."""

import copy
import datetime as dt
import json
import pickle
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest
from awkward import awkward_table
from helpers import assert_same_tree, fit_quietly

import id3fast
from id3fast import C45Classifier, ID3Classifier

pytestmark = pytest.mark.filterwarnings("ignore:none of the values")


def through_a_file(model):
    model.save("model.json")
    return id3fast.load("model.json")


def through_a_pickle(model):
    return pickle.loads(pickle.dumps(model))


@pytest.fixture(params=[through_a_file, through_a_pickle])
def round_trip(request):
    return request.param


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_a_stored_model_answers_alike(kind, seed, round_trip):
    X, y, new_rows = awkward_table(seed)
    model = fit_quietly(kind(pruning=None), X, y)
    twin = round_trip(model)
    assert (type(twin), twin.get_params()) == (kind, model.get_params())
    assert_same_tree(twin, model)
    assert repr(twin.categories_) == repr(model.categories_)
    assert repr(twin.predict(new_rows).tolist()) == repr(model.predict(new_rows).tolist())
    np.testing.assert_array_equal(twin.predict_proba(new_rows), model.predict_proba(new_rows))


VALUES = [
    True, 2, 10**30, 2.5, np.inf, "2", "\ud800", b"2", Decimal("3.10"), dt.date(2020, 1, 2),
    dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC), dt.time(4), dt.timedelta(5), UUID(int=6), (1, "a"),
]  # fmt: skip


def test_values_keep_their_types(round_trip):
    X = {"$tuple": VALUES * 2}
    model = ID3Classifier(categorical=["$tuple"]).fit(X, list(range(len(VALUES))) * 2)
    assert repr(round_trip(model).to_dict()) == repr(model.to_dict())


@pytest.mark.parametrize(
    "dtype", ["bool", "u1", "i8", "f4", "U3", "S3", "M8[D]", "M8[ns]", "m8[s]"]
)
def test_classes_keep_their_type(dtype, round_trip):
    y = np.array([0, 1000 if dtype == "M8[ns]" else 1]).astype(dtype)
    found = round_trip(ID3Classifier().fit([["a"], ["b"]], y)).predict([["a"], ["b"]])
    assert (found.dtype.kind, found.tolist()) == (y.dtype.kind, y.tolist())


def test_a_value_that_json_cannot_keep_is_named():
    model = ID3Classifier().fit({"odd": [frozenset(), frozenset([1])]}, [0, 1])
    with pytest.raises(TypeError, match="column 'odd' holds frozenset"):
        model.save("model.json")
    assert_same_tree(through_a_pickle(model), model)


def test_an_unfitted_estimator_pickles():
    assert repr(through_a_pickle(C45Classifier(min_cases=7))) == "C45Classifier(min_cases=7)"


def test_a_pickle_names_nothing_but_the_estimator():
    named = []

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            named.append(f"{module}.{name}")
            return super().find_class(module, name)

    Path("model.pickle").write_bytes(pickle.dumps(ID3Classifier().fit([[0.5], [1.5]], [0, 1])))
    with open("model.pickle", "rb") as file:
        Watcher(file).load()
    assert named == ["id3fast.estimators.ID3Classifier"]


class Tuned(C45Classifier):
    def __init__(self, *, min_cases=1, note="mine"):
        super().__init__(min_cases=min_cases, confidence=0.4)
        self.note = note


def test_a_subclass_saves_a_file_that_loads():
    model = Tuned(note=object).fit([["a"], ["b"]], [0, 1])
    twin = through_a_file(model)
    assert repr(twin) == "C45Classifier(min_cases=1, confidence=0.4)"
    assert_same_tree(twin, model)
    twin = through_a_pickle(model)
    assert (type(twin), twin.note, twin.confidence) == (Tuned, object, 0.4)


@pytest.fixture
def state():
    X = {"soil": ["clay", "clay", "loam", "loam"], "age": [1, 2, 1, 2]}
    return ID3Classifier().fit(X, list("pqqq")).__getstate__()


def load_both_ways(state, message):
    Path("model.json").write_text(json.dumps(state))
    with pytest.raises(ValueError, match=r"model\.json.*" + message):
        id3fast.load("model.json")
    with pytest.raises(ValueError, match=message):
        ID3Classifier().__setstate__(state)


def test_a_newer_format_is_refused(state):
    load_both_ways(state | {"version": 3}, "format version 3, which is newer .* upgrade")


@pytest.mark.parametrize(
    ("array", "at", "value", "message"),
    [
        ("child_start", 1, 0, "does not describe a tree"),  # a cycle through the root
        ("child_start", 1, 1, "does not describe a tree"),  # its own child
        ("child_start", -1, 99, "does not describe a tree"),
        ("feature", 0, 2, "a column is unknown"),
        ("feature", 0, -1, "a leaf has children"),
        ("feature", 0, 2**40, "too large a number"),
        ("feature", 0, "0", "other than numbers"),
        ("threshold", 1, None, "a threshold is absent"),
        ("branch", 2, 3, "a branch is out of range"),
        ("branch", 2, 0, "out of order"),
        ("class_start", 1, 0, "class_start"),
        ("class_index", 0, 2, "a class is out of range"),
        ("class_weight", 0, -1.0, "a weight is out of range"),
    ],
)
def test_a_damaged_tree_is_refused(state, array, at, value, message):
    damaged = copy.deepcopy(state)
    damaged["model"]["tree"][array][at] = value
    load_both_ways(damaged, message)


def test_a_truncated_or_foreign_file_is_refused(state):
    text = json.dumps(state)
    for data in (b"", text[:-20].encode(), b"[1]", b"[" * 100_000, pickle.dumps(state)):
        Path("model.json").write_bytes(data)
        with pytest.raises(ValueError, match=r"model\.json.* not an? (whole )?id3fast model"):
            id3fast.load("model.json")
