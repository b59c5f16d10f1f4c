"""The trees equal those that Weka's Id3 and J48 print for the public tables."""

import numpy as np
import pytest
import weka
from helpers import MIXED_TABLES, NOMINAL_TABLES, public_table, take

from id3fast import C45Classifier, ID3Classifier

PRUNING = {"j48": "pessimistic", "j48U": None}


def as_dict(node):
    """Weka's Id3 was given "?" for missing, and prints "null" for an empty branch."""
    if node.column is None:
        return node.label
    branches = {
        None if value == "?" else value: as_dict(child)
        for value, child in node.children.items()
        if child.label != "null"
    }
    return {node.column: branches}


@pytest.mark.parametrize("name", NOMINAL_TABLES)
def test_id3_equals_weka(name):
    """Weka lets rounding break exact ties, but on these tables it too takes the first column."""
    X, y = public_table(name)
    model = ID3Classifier(min_gain=1e-6).fit(X, y)
    assert model.to_dict() == as_dict(weka.printed_tree(name, "id3"))
    assert (model.predict(X) == y).sum() == weka.results(name, "id3")["train_correct"]


def assert_equals_j48(model, node, theirs):
    tree = model.tree_
    if theirs.column is None:
        assert tree.feature[node] == -1
        assert tree.weight[node] == pytest.approx(theirs.weight, abs=0.005001)
        assert tree.errors[node] == pytest.approx(theirs.errors, abs=0.005001)
        assert model.classes_[tree.label[node]] == theirs.label
        return
    column = tree.feature[node]
    assert model.feature_names_in_[column] == theirs.column
    if theirs.threshold is not None:
        assert tree.threshold[node] == pytest.approx(theirs.threshold, abs=1e-6)
    values = model.categories_[column] or ("<=", ">")
    ours = {values[tree.branch[child]]: child for child in tree.children(node)}
    assert ours.keys() <= theirs.children.keys()
    for value, child in theirs.children.items():
        if value in ours:
            assert_equals_j48(model, ours[value], child)
        else:
            assert child.weight == 0


@pytest.mark.parametrize("kind", PRUNING)
@pytest.mark.parametrize("name", NOMINAL_TABLES + MIXED_TABLES)
def test_c45_equals_j48(name, kind):
    X, y = public_table(name)
    model = C45Classifier(pruning=PRUNING[kind]).fit(X, y)
    assert_equals_j48(model, 0, weka.printed_tree(name, kind))
    assert (model.predict(X) == y).sum() == weka.results(name, kind)["train_correct"]


def right_in_fold(X, y, fold):
    held_out = np.arange(len(y)) % 10 == fold
    model = C45Classifier().fit(take(X, ~held_out), y[~held_out])
    return int((model.predict(take(X, held_out)) == y[held_out]).sum())


@pytest.mark.filterwarnings("ignore:.*no value that is known")
@pytest.mark.parametrize("name", NOMINAL_TABLES + MIXED_TABLES)
def test_c45_equals_j48_in_every_fold(name):
    X, y = public_table(name)
    ours = [right_in_fold(X, y, fold) for fold in range(10)]
    assert ours == weka.results(name, "j48")["cv_correct_by_fold"]
