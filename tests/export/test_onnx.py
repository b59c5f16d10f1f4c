"""The inputs, outputs and refusals of `to_onnx`. test_code.py checks its answers."""

import datetime as dt
import json
import sys

import numpy as np
import pandas as pd
import pytest
from exported import session_of
from helpers import UNDER_WINE, garden_tree

from id3fast import C45Classifier, ID3Classifier, InputError, NotFittedError


def texts(*cells):
    return np.array(cells, object)


def signature(values):
    return [(one.name, one.type, one.shape) for one in values]


def test_an_input_for_each_tested_column_and_two_outputs():
    X = {"id": [0] * 4, "class": list("aabb"), "age": [1, 9, 1, 1], "wet": [True] * 3 + [False]}
    session = session_of(ID3Classifier().fit(X, list("pqrs")).to_onnx())
    assert signature(session.get_inputs()) == [
        ("class", "tensor(string)", ["rows"]),
        ("age", "tensor(double)", ["rows"]),
        ("wet", "tensor(double)", ["rows"]),
    ]
    assert signature(session.get_outputs()) == [
        ("class_", "tensor(string)", ["rows"]),
        ("probabilities", "tensor(double)", ["rows", 4]),
    ]


@pytest.mark.parametrize(
    ("classes", "spelled", "mark"),
    [
        (["p", "q"], ["p", "q"], "<missing>"),
        ([-1, 2**60], [-1, 2**60], "-2"),
        ([False, True], [0, 1], "-1"),
        ([1.0, 2.0], [1.0, 2.0], "nan"),
        ([dt.date(1970, 1, 1), dt.date(1970, 1, 2)], [0.0, 86_400e6], "nan"),
        (np.array([0, 1], "m8[s]"), [0.0, 1e6], "nan"),
        ([1, 2**70], ["1", str(2**70)], "<missing>"),
        ([1, "q"], ["1", "q"], "<missing>"),
    ],
)
def test_classes_and_the_mark_of_a_shared_row(classes, spelled, mark):
    session = session_of(C45Classifier().fit({"x": [1, 2]}, classes, [9, 9]).to_onnx(blend=False))
    found, shares = session.run(None, {"x": np.array([1, 2, np.nan])})
    assert repr(found[:2].tolist()) == repr(spelled)
    np.testing.assert_array_equal(shares, [[1, 0], [0, 1], [np.nan, np.nan]])
    metadata = session.get_modelmeta().custom_metadata_map
    assert str(found[2]) == metadata["shared"] == mark
    assert json.loads(metadata["classes"]) == spelled


def test_blend_changes_nothing_in_a_tree_that_shares_no_rows():
    assert garden_tree().to_onnx(blend=False) == garden_tree().to_onnx()


def test_the_marker_for_missing_is_never_a_category_or_the_class_of_a_shared_row():
    with pytest.raises(InputError, match="column 'x' has the value '<missing>'"):
        ID3Classifier().fit({"x": ["<missing>", "a", None]}, ["p", "q", "r"]).to_onnx()
    model = C45Classifier().fit({"x": ["a", "b"] * 2}, ["<missing>", "q"] * 2)
    with pytest.raises(InputError, match="y has the value '<missing>'"):
        model.to_onnx(blend=False)


def test_pythons_missing_values_are_missing_among_strings():
    session = session_of(ID3Classifier().fit({"x": ["a", "b", None]}, list("pqr")).to_onnx())
    found, _ = session.run(None, {"x": texts("b", None, np.nan, pd.NA, pd.NaT, "peat")})
    assert found.tolist() == list("qrrrrp")


def test_a_category_called_none_stays_a_category():
    session = session_of(ID3Classifier().fit({"x": ["a", "None", None]}, list("pqr")).to_onnx())
    assert session.run(None, {"x": texts("None", "<missing>", np.nan)})[0].tolist() == list("qrr")


def test_categories_that_are_alike_as_text_are_refused():
    model = ID3Classifier().fit({"x": [1, "1", "a"]}, ["p", "q", "r"])
    with pytest.raises(InputError, match=r"column 'x' .* both spell '1'"):
        model.to_onnx()


def test_a_lone_surrogate_is_spelled_as_its_escape():
    session = session_of(ID3Classifier().fit({"x": ["a", "\ud800"]}, ["p", "\udfff"]).to_onnx())
    assert session.run(None, {"x": texts("\\ud800")})[0].tolist() == ["\\udfff"]


def test_a_bare_leaf_counts_rows_by_the_first_column_with_a_name():
    model = ID3Classifier().fit({"": [1, 2], "x": [1, 2], "y": [1, 2]}, ["p", "p"])
    found, shares = session_of(model.to_onnx()).run(None, {"x": np.zeros(3)})
    assert (found.tolist(), shares.tolist()) == (["p"] * 3, [[1]] * 3)


@pytest.mark.parametrize("blend", [True, False])
def test_no_rows_give_no_answers(blend):
    X = {"soil": list("aabb"), "age": [1, 9, 1, 1]}
    shared = C45Classifier(costs={("p", "q"): 2}).fit(X, list("pqrr"), [9] * 4)
    for model in shared, garden_tree():
        session = session_of(model.to_onnx(blend=blend))
        found, shares = session.run(None, {"soil": texts(), "age": np.empty(0)})
        assert (found.shape, shares.shape) == ((0,), (0, 3))


@pytest.mark.skipif(UNDER_WINE, reason="ONNX Runtime crashes on this error under Wine")
def test_columns_of_different_lengths_are_an_error():
    session = session_of(garden_tree().to_onnx())
    with pytest.raises(Exception, match=r"[Ss]hape|dimensions"):
        session.run(None, {"soil": texts("clay"), "age": np.ones(2)})


@pytest.mark.parametrize("name", ["", "a\0", "\ud800"])
def test_a_name_that_onnx_cannot_hold_is_refused(name):
    with pytest.raises(InputError, match="rename it") as caught:
        ID3Classifier().fit({name: [1, 2]}, ["p", "q"]).to_onnx()
    assert caught.value.column == name


@pytest.mark.parametrize("most", [100, 5000])
def test_a_model_past_the_limit_is_refused(most, monkeypatch):
    monkeypatch.setattr("id3fast._export.onnx.graph._MOST_BYTES", most)
    with pytest.raises(InputError, match=r"too large for ONNX.*to_python"):
        ID3Classifier().fit({"x": ["a" * 5000, "b"]}, ["p", "q"]).to_onnx()


def test_misuse_is_named(monkeypatch):
    with pytest.raises(NotFittedError):
        ID3Classifier().to_onnx()
    with pytest.raises(InputError, match="blend must be True or False, not 'no'"):
        garden_tree().to_onnx(blend="no")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"id3fast\[onnx\]"):
        garden_tree().to_onnx()
