"""Under costs and class weights, every form of a tree gives `predict`'s class and true counts."""

import numpy as np
import pytest
from helpers import fit_quietly, random_table, take
from test_rules import holds
from test_sql import assert_agrees, with_gaps

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier

pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")

ESTIMATORS = {
    "id3": lambda **class_flags: ID3Classifier(max_depth=3, **class_flags),
    "c45": lambda **class_flags: C45Classifier(pruning=None, max_depth=4, **class_flags),
    "compact": lambda **class_flags: CompactTreeClassifier(max_leaves=8, **class_flags),
}
each_estimator = pytest.mark.parametrize("make", ESTIMATORS.values(), ids=ESTIMATORS)


def random_stakes(seed, y):
    """Costs, class weights or both. Small whole costs make many ties."""
    rng, classes = np.random.default_rng(seed), np.unique(y).tolist()
    pairs = [(one, other) for one in classes for other in classes if rng.random() < 0.6]
    costs = {pair: float(rng.choice([0, 1, 2, 3, 5])) for pair in pairs}
    weights = {one: float(rng.choice([0.3, 1, 2, 7])) for one in classes}
    return [
        {"costs": costs},
        {"class_weight": weights},
        {"costs": costs, "class_weight": "balanced"},
    ][seed % 3]


@each_estimator
@pytest.mark.parametrize("seed", range(12))
def test_sql_rules_and_explanations_agree_with_predict(make, seed):
    X, y = random_table(seed, most_rows=120)
    model = fit_quietly(make(**random_stakes(seed, y)), X, y)
    rows = with_gaps(X, 0.25, seed)
    assert_agrees(model, rows)
    rules = model.rules()
    for at, label in enumerate(model.predict(take(rows, slice(25)))):
        row = {name: cells[at] for name, cells in rows.items()}
        assert model.explain(row).label == label
        met = [one for one in rules if all(holds(c, row, one.or_missing) for c in one.conditions)]
        assert {rule.label for rule in met} <= {label}
        assert met or any(cell is None or cell != cell for cell in row.values())


@each_estimator
@pytest.mark.parametrize("seed", range(6))
def test_rules_count_by_sample_weight_alone(make, seed):
    X, y = random_table(seed, missing=False)
    weights = np.random.default_rng(seed).choice([0.5, 1, 3], len(y))
    model = fit_quietly(make(**random_stakes(seed, y)), X, y, weights)
    leaves = model.apply(X)
    for rule in (rule for rule in model.rules() if not rule.otherwise):
        here = weights * (leaves == rule.node)
        assert rule.coverage == pytest.approx(here.sum())
        assert rule.precision == pytest.approx(here[np.equal(y, rule.label)].sum() / here.sum())


SOIL = {"soil": ["clay"] * 10 + ["loam"] * 10}
CROPS = list("pppppppqqq" + "p" * 10)


@pytest.mark.parametrize("class_flags", [{"costs": {("q", "p"): 5}}, {"class_weight": {"q": 5}}])
@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier])
def test_the_classic_form_and_a_rule_take_the_rarer_class(estimator, class_flags):
    model = estimator(**class_flags).fit(SOIL, CROPS)
    assert model.to_dict() == {"soil": {"clay": "q", "loam": "p"}}
    assert str(model.rules()[0]) == "if soil = clay then q (coverage 10, precision 30%)"


def test_a_compact_leaf_as_the_classic_form():
    model = CompactTreeClassifier(max_leaves=1, costs={("q", "p"): 9}).fit(SOIL, CROPS)
    assert model.to_dict() == "q"


def test_an_explanation_says_why_a_less_likely_class_won():
    model = ID3Classifier(costs={("q", "p"): 5}).fit(SOIL, CROPS)
    assert str(model.explain(["clay"])).split("\n")[1:] == [
        "leaf: q (10/7)",
        "class q, probability 30%",
        "p is likelier (70%), but its expected cost is 1.5, against 0.7 for q",
    ]
    assert str(model.explain(["loam"])).endswith("class p, probability 100%")


@pytest.mark.parametrize(
    ("y", "costs", "reason"),
    [
        ("pqqq", {("p", "q"): 3}, "q is likelier (75%), but both have an expected cost of 0.75"),
        ("ppqq", {("q", "p"): 2}, "p is as likely (50%), but its expected cost is 1, against 0.5"),
        ("ppqq", {("q", "p"): 1.0002}, "its expected cost is 0.5001, against 0.5 for q"),
    ],
)
def test_explanations_of_close_calls(y, costs, reason):
    model = ID3Classifier(costs=costs).fit([["clay"]] * 4, list(y))
    assert reason in str(model.explain(["clay"]))


def test_an_explanation_names_class_weights():
    model = ID3Classifier(class_weight={"q": 7}).fit(SOIL, CROPS)
    assert str(model.explain(["clay"])).endswith(
        "q (10/7)\nclass q, class-weighted probability 75%"
    )


@pytest.mark.parametrize("scale", [1e-12, 0.1, 1, 1e12])
@pytest.mark.parametrize(("excess", "winner"), [(-1e-6, "p"), (0, "p"), (1e-11, "p"), (1e-6, "q")])
def test_a_shared_row_ties_in_sql_as_in_predict(scale, excess, winner):
    costs = {("q", "p"): 7 * scale * (1 + excess), ("p", "q"): 3 * scale}
    model = C45Classifier(pruning=None, costs=costs)
    model.fit({"x": ["a"] * 7 + ["b"] * 3}, list("pppppppqqq"))
    rows = {"x": ["a", "b", None]}
    assert model.predict(rows).tolist() == ["p", "q", winner]
    assert_agrees(model, rows)


def test_a_shared_row_takes_a_class_that_none_of_its_leaves_has():
    X = {"x": list("aaaaaaaabbbb"), "z": list("uuuuvvvvuuvv")}
    costs = {("p", "refer"): 0.2, ("q", "refer"): 0.2}
    model = C45Classifier(pruning=None, costs=costs).fit(X, [*"ppppqqqq", *["refer"] * 4])
    rows = {"x": ["a", "a", "a"], "z": ["u", "v", None]}
    assert model.predict(rows).tolist() == ["p", "q", "refer"]
    assert model.predict_proba(rows)[2, 2] == 0
    assert_agrees(model, rows)
