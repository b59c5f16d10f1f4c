"""`explain` shows the path behind `predict`'s answer."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from awkward import awkward_compact, awkward_table
from helpers import fit_quietly, garden_tree

from id3fast import C45Classifier, ID3Classifier

GARDEN = {"soil": ["clay", "clay", "loam", "loam"], "light": ["sun", "shade", "sun", "shade"]}


def garden(estimator, **options):
    return estimator(**options).fit(GARDEN, list("pqqq"), [8, 4, 7, 3])


def lines(model, row):
    return str(model.explain(row)).split("\n")


@pytest.mark.filterwarnings("ignore:.*no value that is known")
@pytest.mark.parametrize("seed", range(40))
def test_steps_add_up_to_the_prediction(seed):
    X, y, new_rows = awkward_table(seed)
    for model in ID3Classifier(), C45Classifier(pruning=None, min_cases=1):
        tree = fit_quietly(model, X, y).tree_
        labels, probabilities = model.predict(new_rows), model.predict_proba(new_rows)
        for at in range(15):
            row = {name: cells[at] for name, cells in new_rows.items()}
            found = model.explain(row)
            ends = [step for step in found.steps if step.action in ("leaf", "no branch")]
            mix = sum(s.share * tree.class_weights(s.node) / tree.weight[s.node] for s in ends)
            assert mix == pytest.approx(probabilities[at])
            assert found.probabilities == dict(zip(model.classes_, probabilities[at], strict=True))
            assert found.label == labels[at]
            assert all(step.value is None or step.value == row[step.column] for step in found.steps)
            assert str(found).replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "row",
    [
        ("clay", "sun"),
        {"light": "sun", "soil": "clay"},
        pd.Series(["sun", "clay"], ["light", "soil"]),
    ],
    ids=["tuple", "dict", "series"],
)
def test_plain_path(row, backend):
    model = garden(ID3Classifier, backend=backend)
    assert list(map(astuple, model.explain(row).steps)) == [
        (0, "soil", "clay", "branch", 1),
        (1, "light", "sun", "branch", 1),
        (4, None, None, "leaf", 1),
    ]
    assert lines(model, row) == [
        "soil = clay",
        "light = sun",
        "leaf: p (8)",
        "class p, probability 100%",
    ]


def test_missing_value_is_shared_under_c45():
    model, row = garden(C45Classifier), [None, "sun"]
    found = model.explain(row)
    assert found.label == "p"
    assert found.probabilities == pytest.approx({"p": 12 / 22, "q": 10 / 22})
    assert [step.action for step in found.steps] == ["shared", "branch", "leaf", "leaf"]
    assert [step.share for step in found.steps] == pytest.approx([1, 12 / 22, 12 / 22, 10 / 22])
    assert lines(model, row) == [
        "soil is missing, so the row is shared among the branches",
        "54.5% as soil = clay",
        "|   light = sun",
        "|   leaf: p (8)",
        "45.5% as soil = loam",
        "|   leaf: q (10)",
        "class p, probability 54.5%",
    ]


@pytest.mark.parametrize(("value", "text"), [("peat", '= "peat"'), (None, "is missing")])
def test_value_with_no_branch_stops_at_the_test(value, text):
    model = ID3Classifier().fit({"soil": ["clay"] * 3 + ["loam"] * 2}, list("pppqq"))
    found = model.explain([value])
    assert list(map(astuple, found.steps)) == [(0, "soil", value, "no branch", 1)]
    assert found.probabilities == {"p": 0.6, "q": 0.4}
    assert lines(model, [value])[0] == f"soil {text}, which has no branch here: p (5/2)"


def test_numbers_show_the_cut_and_the_cell():
    model = ID3Classifier().fit({"湿度": [1.0, 4.0, None]}, list("pqr"))
    assert lines(model, [2.5])[0] == "湿度 <= 2.5 (it is 2.5)"
    assert lines(model, [np.nan])[:2] == ["湿度 is missing", "leaf: r (1)"]


def test_bare_leaf():
    model = C45Classifier().fit([["a"], ["b"]], ["p", "p"])
    assert lines(model, [None]) == ["leaf: p (2)", "class p, probability 100%"]


def test_very_deep_blend_stays_linear_in_size():
    x = np.arange(1200.0)
    model = C45Classifier(pruning=None).fit({"x": x}, x % 2, np.full(len(x), 1e5))
    found = model.explain([None])
    assert model.get_depth() > 1100
    assert len(found.steps) == model.tree_.n_nodes
    assert max(map(len, str(found).split("\n"))) < 300


def test_bad_row_names_the_column():
    with pytest.raises(ValueError, match="'light'"):
        garden(ID3Classifier).explain({"soil": "clay"})


@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
@pytest.mark.parametrize("seed", range(30))
def test_a_compact_tree_leads_every_row_to_its_leaf(seed):
    model, rows = awkward_compact(seed)
    leaves, probabilities = model.apply(rows), model.predict_proba(rows)
    for at in range(-15, 0):
        found = model.explain({name: cells[at] for name, cells in rows.items()})
        assert (found.steps[-1].action, found.steps[-1].node) == ("leaf", leaves[at])
        assert list(found.probabilities.values()) == probabilities[at].tolist()
        assert str(found).replace("\n", "").isprintable()


@pytest.mark.filterwarnings("ignore:.*no value that is known")
def test_a_side_names_the_cell_that_took_it():
    model = garden_tree()
    assert lines(model, ["clay", 1]) == [
        "soil in {clay, peat} (it is clay)",
        "leaf: p (50)",
        "class p, smoothed probability 90.3%",
    ]
    assert lines(model, [None, None])[:2] == [
        "soil not in {clay, peat} (it is missing, which takes the heavier side)",
        "age > 5 or missing (it is missing)",
    ]
    assert lines(model, ["chalk", 1])[0].endswith('(it is "chalk", which training never saw)')
