"""Class weights, costs and the marks of edits are stored with a model, and checked on loading."""

import datetime as dt
import pickle
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier
from id3fast._encoding.columns import object_array
from id3fast._learn.engine import engine_for

X = {"group": ["a"] * 30 + ["b"] * 30}
LABELS = [0] * 9 + [1] * 51


def copies(model):
    model.save("model.json")
    return id3fast.load("model.json"), pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    "classes",
    [
        np.array([3, 7], np.int8),
        np.array([False, True]),
        np.array(["$dict", "x"]),
        np.array(["2020-01-01", "2020-01-02"], "M8[D]"),
        np.array(["2020-01-01", "2020-01-02"], "M8[ns]"),
        object_array([(1, "a"), (2, "b")]),
        object_array([1, "1"]),
        object_array([Decimal("1.5"), b"x"]),
        object_array([dt.date(2020, 1, 1), dt.date(2020, 1, 2)]),
        object_array(list(pd.interval_range(0, 2))),
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CompactTreeClassifier])
def test_the_options_survive_with_any_type_of_class(kind, classes):
    y, (rare, usual) = classes[LABELS], classes
    model = kind(class_weight={rare: np.float32(1.5)}, costs={(rare, usual): 3}).fit(X, y, 2)
    assert model.predict(X)[[0, -1]].tolist() == classes.tolist()
    for twin in copies(model):
        assert twin._model.has_row_weights
        assert twin._model.counts.class_weights([0]).tolist() == [[18, 102]]
        assert twin.predict_proba(X).tolist() == model.predict_proba(X).tolist()
        for one in twin, clone(twin).fit(X, y, 2):
            assert one.tree_._leaves.decision == model.tree_._leaves.decision
            assert one.tree_.label.tolist() == model.tree_.label.tolist()
    assert pickle.loads(pickle.dumps(model.tree_))._leaves.decision == model.tree_._leaves.decision


def test_the_fit_decides_and_not_later_parameters():
    model = ID3Classifier(costs={(0, 1): 3}, class_weight="balanced").fit(X, LABELS)
    for twin in copies(model.set_params(costs=None)):
        assert twin.tree_._leaves.decision.costs == ((0, 1, 3),)
        assert not twin._model.has_row_weights


@pytest.mark.parametrize("backend", ["native", "python"])
def test_forced_nodes_are_stored_and_follow_pruning(backend):
    rows = [list(f"{k:03b}") for k in range(8)]
    parity = [row.count("1") % 2 for row in rows]
    model = ID3Classifier(backend=backend).fit(rows, parity)
    model._predictor = engine_for(backend).predictor(
        replace(model._model, forced=frozenset([1, 3, 6]))
    )
    for twin in copies(model):
        assert twin._model.forced == {1, 3, 6}
        twin.prune(
            rows[4:], parity[4:]
        )  # Node 1 becomes a leaf, so its children's numbers are free.
        assert twin._model.forced == {4}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("class_scales", [1.0], "don't match the classes"),
        ("class_scales", [1.0, 0.0], "class scale is out of range"),
        ("class_scales", [1.0, None], "class scale is out of range"),
        ("class_scales", [1.0, 1e-100], "doesn't suit its class scale"),
        ("class_scales", "12", "not a list"),
        ("costs", [[0, 1]], "not a triple"),
        ("costs", [[0, 2, 1.0]], "has no class"),
        ("costs", [[-1, 1, 1.0]], "has no class"),
        ("costs", [[0, 1, -1.0]], "cost is out of range"),
        ("costs", [[0, 1, np.nan]], "cost is out of range"),
        ("costs", [[0, 1, 2], [0, 1, 3]], "given twice"),
        ("costs", [[0, 1, 0], [1, 0, 0]], "every cost is 0"),
        ("has_row_weights", 1, "not a bool"),
        ("forced", [1], "not a test"),
        ("forced", [-3], "not a test"),
        ("forced", [0.0], "other than numbers"),
        ("forced", [0], "has no path"),
    ],
)
def test_damage_is_refused(name, value, message):
    state = CompactTreeClassifier(class_weight="balanced").fit(X, LABELS).__getstate__()
    model = state["model"]
    (model["decision"] if name in model["decision"] else model)[name] = value
    with pytest.raises(ValueError, match=f"damaged: .*{message}"):
        CompactTreeClassifier().__setstate__(state)
