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
from awkward import awkward_compact, awkward_table
from helpers import assert_same_nodes, assert_same_tree, fit_quietly, garden_tree

import id3fast
from id3fast import C45Classifier, ID3Classifier
from id3fast.estimators import _ESTIMATORS

pytestmark = pytest.mark.filterwarnings("ignore:.*no value that is known")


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
    assert_same_nodes(twin, model)
    for column in model._model.used_columns:
        assert repr(twin.categories_[column]) == repr(model.categories_[column])
    assert repr(twin.predict(new_rows).tolist()) == repr(model.predict(new_rows).tolist())
    np.testing.assert_array_equal(twin.predict_proba(new_rows), model.predict_proba(new_rows))


@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
@pytest.mark.parametrize("seed", range(30))
def test_a_stored_compact_tree_answers_alike_at_any_size(seed, round_trip):
    model, rows = awkward_compact(seed)
    twin = round_trip(model.set_params(smoothing=3, objective="accuracy"))  # too late to matter
    np.testing.assert_array_equal(twin.path_, model.path_)
    model.save("grown.json", keep_grown=True)
    size, grown = (len(model.path_) + 1) // 2, id3fast.load("grown.json")
    for found, expected in (twin, model), (grown.with_leaves(size), model.with_leaves(size)):
        assert found.to_text() == expected.to_text()
        np.testing.assert_array_equal(found.predict_proba(rows), expected.predict_proba(rows))


def test_a_compact_tree_pruned_on_held_out_rows_is_stored_without_a_path(round_trip):
    rows = [["clay", 1], ["loam", 1], ["loam", 9]]
    twin = round_trip(garden_tree().prune(rows, list("prr")))
    assert (twin.predict(rows).tolist(), twin.path_) == (list("prr"), [])
    assert twin.feature_importances_.tolist() == [1, 0]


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
        _ESTIMATORS[state["algorithm"]]().__setstate__(state)


def test_a_newer_format_is_refused(state):
    load_both_ways(state | {"version": 4}, "format version 4, which is newer .* upgrade")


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


@pytest.mark.parametrize("part", ["tree", "grown"])
@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["sides"], None, "'sides' is absent"),
        (["branch", 1], 1, "not its side"),
        (["sides", "rest"], [0], "don't match the nodes"),
        (["sides", "rest", 0], 2, "a side is out of range"),
        (["sides", "missing", 0], -1, "a side is out of range"),
        (["sides", "member_start", 1], 7, "member_start"),
        (["sides", "members", 1], 5, "a member of a group is out of range"),
        (["sides", "members", 1], 0, "out of order"),
    ],
)
def test_damaged_sides_are_refused(part, place, value, message):
    load_both_ways(compact_state_with([part, *place], value), message)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["decision", "smoothing"], -1, "smoothing is out of range"),
        (["decision", "keeps_majority"], "yes", "keeps_majority"),
        (["objective"], "gini", "objective is unknown"),
        (["weighting"], "auto", "weighting is unknown"),
        (["decision", "row_weight"], 0, "weight of a row is out of range"),
        (["path"], None, "'path' is absent"),
        (["path"], {"train_losses": [0.5], "cv_losses": [0.5]}, "the path and its tree differ"),
        (["path", "cv_losses"], [0.5], "two losses for each"),
        (["path", "train_losses", 0], None, "not finite"),
    ],
)
def test_a_damaged_decision_or_path_is_refused(place, value, message):
    load_both_ways(compact_state_with(place, value), message)


def compact_state_with(place, value):
    garden_tree().save("sound.json", keep_grown=True)
    state = json.loads(Path("sound.json").read_text())
    container = state["model"]
    for key in place[:-1]:
        container = container[key]
    container[place[-1]] = value
    return state


def test_only_a_compact_tree_has_sides():
    state = garden_tree(smoothing=0).__getstate__()
    load_both_ways(state | {"algorithm": "c45", "params": {}}, "only a compact tree has sides")


def test_a_small_file_cannot_ask_for_a_huge_table_of_probabilities():
    x = np.arange(600.0)
    model = id3fast.CompactTreeClassifier(max_leaves=300).fit({"x": x}, x // 3 % 2, [1e5] * 600)
    state = model.__getstate__()
    state["model"].update(classes=list(range(100_000)), class_type="int64")
    Path("model.json").write_text(json.dumps(state))
    with pytest.raises(ValueError, match=r"model\.json.*too many nodes and classes"):
        id3fast.load("model.json")


def test_a_model_that_no_file_could_hold_is_not_saved_but_pickles():
    """One test sets 17,000 rare classes aside, and a thousand more divide two common ones."""
    x = np.arange(1100.0)
    X = {"x": np.append(x, np.full(17_000, -1))}
    y = np.append(x.astype(int) % 2, 2 + np.arange(17_000))
    model = id3fast.CompactTreeClassifier(max_leaves=550, max_bins=2000, weighting="counts")
    fit_quietly(model, X, y, np.where(y < 2, 1e3, 1))
    Path("model.json").write_text("old")
    with pytest.raises(ValueError, match=r"too many nodes and classes.*use pickle"):
        model.save("model.json", keep_grown=True)
    assert Path("model.json").read_text() == "old"
    assert_same_tree(pickle.loads(pickle.dumps(model)), model)


def test_a_truncated_or_foreign_file_is_refused(state):
    text = json.dumps(state)
    for data in (b"", text[:-20].encode(), b"[1]", b"[" * 100_000, pickle.dumps(state)):
        Path("model.json").write_bytes(data)
        with pytest.raises(ValueError, match=r"model\.json.* not an? (whole )?id3fast model"):
            id3fast.load("model.json")
