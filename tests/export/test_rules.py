"""`rules` covers each complete row once, with `predict`'s class."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from awkward import awkward_compact, awkward_table
from helpers import fit_quietly, garden_tree, public_table

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier


def is_missing(cell):
    return cell is None or cell != cell


def holds(condition, row, or_missing):
    column, operator, value = condition
    cell = row[column]
    if is_missing(cell):
        return operator == "is missing" or column in or_missing
    if operator in ("<=", ">"):
        return ((float(cell) if isinstance(cell, int) else cell) <= value) == (operator == "<=")
    if operator in ("in", "not in"):
        return (cell in value) == (operator == "in")
    return cell == value if operator == "=" else operator == "is not missing"


def assert_rules_agree(model, X):
    rules, is_compact = model.rules(), isinstance(model, CompactTreeClassifier)
    assert sum(not rule.otherwise for rule in rules) == model.get_n_leaves()
    assert sum(rule.coverage for rule in rules) == pytest.approx(model.tree_.weight[0])
    meant = (
        one.astype(str).astype(float) if one.dtype == np.float32 else one for one in X.values()
    )
    rows = zip(*(cells.tolist() for cells in meant), strict=True)
    answers = zip(model.predict(X), model.apply(X), model.predict_proba(X).max(axis=1), strict=True)
    for cells, (label, node, probability) in zip(rows, answers, strict=True):
        row = dict(zip(X, cells, strict=True))
        found = [
            rule
            for rule in rules
            if all(holds(one, row, rule.or_missing) for one in rule.conditions)
        ]
        if found or is_compact or not any(map(is_missing, cells)):
            [rule] = found
            assert (rule.label, rule.node) == (label, node)
            assert is_compact or rule.precision == pytest.approx(probability)


@pytest.mark.filterwarnings("ignore:.*no value that is known")
@pytest.mark.parametrize("seed", range(80))
def test_awkward_tables(seed):
    X, y, new_rows = awkward_table(seed)
    for model in ID3Classifier(), C45Classifier(pruning=None, min_cases=1):
        fit_quietly(model, X, y)
        assert_rules_agree(model, {name: np.concatenate([X[name], new_rows[name]]) for name in X})
        assert all(str(rule).isprintable() for rule in model.rules())


@pytest.mark.parametrize("name", ["credit-g", "hypothyroid", "soybean"])
def test_pruned_public_trees(name):
    X, y = public_table(name)
    assert_rules_agree(C45Classifier().fit(X, y), {name: X[name][:300] for name in X})


@pytest.fixture
def soil_rules():
    X = {"soil": ["clay"] * 4 + ["loam"] * 2}
    return ID3Classifier().fit(X, list("pppqqq"), [1, 1, 1, 1, 0.25, 0.25]).rules()


def test_fields_and_text(soil_rules):
    assert [(r.conditions, r.label, r.coverage, r.otherwise, r.node) for r in soil_rules] == [
        ((("soil", "=", "clay"),), "p", 4, False, 1),
        ((("soil", "=", "loam"),), "q", 0.5, False, 2),
        ((("soil", "not in", ("clay", "loam")),), "p", 0, True, 0),
    ]
    assert [rule.precision for rule in soil_rules] == pytest.approx([3 / 4, 1, 2 / 3])
    assert list(map(str, soil_rules)) == [
        "if soil = clay then p (coverage 4, precision 75%)",
        "if soil = loam then q (coverage 0.5, precision 100%)",
        "if soil not in {clay, loam} then p (otherwise)",
    ]


@pytest.mark.parametrize("library", [pd, pl])
def test_rules_load_into_a_data_frame(soil_rules, library):
    frame = library.DataFrame(soil_rules)
    assert list(frame.columns) == ["when", "label", "coverage", "precision", "otherwise", "node"]
    assert list(frame["when"]) == ["soil = clay", "soil = loam", "soil not in {clay, loam}"]
    assert list(frame["label"]) == ["p", "q", "p"]
    assert list(frame["coverage"]) == [4, 0.5, 0]


def test_rules_pickle(soil_rules):
    copies = pickle.loads(pickle.dumps(soil_rules))
    assert copies == soil_rules
    assert [copy.conditions for copy in copies] == [rule.conditions for rule in soil_rules]


def test_bare_leaf_has_one_rule_without_conditions():
    [rule] = ID3Classifier().fit([["a"]] * 3, [True, True, False]).rules()
    assert rule.conditions == ()
    assert rule.label is True
    assert str(rule) == "always True (coverage 3, precision 66.7%)"


def test_bounds_on_a_column_merge():
    x = np.arange(1.0, 41)
    model = ID3Classifier().fit({"x": x}, (x - 1) // 10 % 2)
    assert [rule.when for rule in model.rules()] == [
        "x <= 10.5",
        "x > 10.5 and x <= 20.5",
        "x > 20.5 and x <= 30.5",
        "x > 30.5",
    ]


def test_missing_is_a_condition_under_id3():
    model = ID3Classifier().fit({"x": [1.0, 1.0, None]}, ["p", "p", "q"])
    assert [rule.conditions for rule in model.rules()] == [
        (("x", "is not missing", None),),
        (("x", "is missing", None),),
    ]


def test_time_bounds_have_the_columns_type():
    model = ID3Classifier().fit({"day": [dt.date(2024, 1, 1), dt.date(2024, 1, 4)]}, ["p", "q"])
    assert model.rules()[0].conditions == (("day", "<=", dt.date(2024, 1, 2)),)


def test_text_stays_whole_and_on_one_line():
    rules = ID3Classifier().fit({"土壤": ["黏土", "a\nb"]}, ["好", "坏"]).rules()
    assert [rule.when for rule in rules[:2]] == ["土壤 = a\\nb", "土壤 = 黏土"]
    assert rules[0].conditions[0].value == "a\nb"


def test_very_deep_tree_has_short_rules():
    x = np.arange(5001.0)
    model = ID3Classifier().fit({"x": x}, x % 2)
    assert model.get_depth() == 5000
    assert sorted(len(rule.conditions) for rule in model.rules()) == [1, 1] + [2] * 4999


def test_many_values():
    X = {"x": [f"v{i}" for i in range(70_000)]}
    *leaves, otherwise = fit_quietly(
        ID3Classifier(categorical="all"), X, np.arange(70_000) % 3
    ).rules()
    assert len(leaves) == len(otherwise.conditions[0].value) == 70_000


@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
@pytest.mark.parametrize("seed", range(80))
def test_every_row_meets_one_rule_of_a_compact_tree(seed):
    model, rows = awkward_compact(seed)
    assert_rules_agree(model, rows)
    for rule in model.rules():
        assert str(rule).isprintable()
        assert not rule.otherwise
        for column in rows:
            operators = [one.operator for one in rule.conditions if one.column == column]
            assert len(operators) < 2 or operators == [">", "<="]


def test_missing_is_exact_in_the_fields_and_said_where_it_was_learned():
    rules = {rule.label: rule for rule in garden_tree().rules()}
    assert rules["p"].conditions == (("soil", "in", ("clay", "peat")),)
    assert [rules[label].or_missing for label in "pqr"] == [(), ("soil",), ("soil", "age")]
    assert str(rules["r"]) == (
        "if soil not in {clay, peat} and (age > 5 or missing) then r (coverage 40, precision 100%)"
    )
    assert pickle.loads(pickle.dumps(rules["r"])).or_missing == ("soil", "age")


def test_groups_on_a_column_merge_and_stay_whole():
    values = [f"v{i:03}" for i in range(600)]
    model = CompactTreeClassifier(max_leaves=3)
    fit_quietly(model, {"x": values}, [0] * 100 + [1] * 150 + [2] * 350, [50] * 600)
    rules = {rule.label: rule for rule in model.rules()}
    assert rules[0].conditions == (("x", "in", tuple(values[:100])),)
    assert rules[1].when == f"x in {{{', '.join(values[100:250])}}}"
    assert rules[2].conditions == (("x", "not in", tuple(values[:250])),)


def test_a_value_cannot_pass_for_several_in_an_otherwise_rule():
    rules = ID3Classifier().fit({"x": ["a, b", "c"]}, ["p", "q"]).rules()
    assert rules[-1].when == 'x not in {"a, b", c}'
