"""`class_weight` and `costs`, on cases that can be worked by hand."""

import datetime as dt
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_tree, public_table, take
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.class_weight import compute_class_weight

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError, InputWarning
from id3fast._base.backend import native

KINDS = [ID3Classifier, C45Classifier, CompactTreeClassifier]
PRUNERS = {
    "id3": (ID3Classifier, {"pruning": "pessimistic"}),
    "collapsing": (C45Classifier, {"pruning": None}),
    "c45": (C45Classifier, {}),
    "budget": (CompactTreeClassifier, {"objective": "accuracy", "max_leaves": 4}),
    "lookahead": (
        CompactTreeClassifier,
        {"objective": "accuracy", "max_leaves": 4, "lookahead": 4},
    ),
    "folds": (CompactTreeClassifier, {"objective": "accuracy"}),
}
FIVE_TO_ONE = {("bad", "good"): 5}

each_kind = pytest.mark.parametrize("kind", KINDS)


def table(**groups):
    """One column, from each value's number of rows of each class."""
    cells = [
        (value, label)
        for value, counts in groups.items()
        for label, count in counts.items()
        for _ in range(count)
    ]
    return {"group": [value for value, _ in cells]}, [label for _, label in cells]


# Both groups are mostly good. At 5 to 1, refusing costs 60 and 98, and accepting 200 and 10.
LOANS = table(risky={"bad": 40, "good": 60}, safe={"bad": 2, "good": 98})
BOTH = [["risky"], ["safe"]]


@each_kind
def test_class_weights_keep_the_total_and_the_true_counts(kind, backend):
    model = kind(class_weight={"bad": 3}, max_depth=0, backend=backend).fit(*LOANS)
    shares = np.array([126, 158]) / 284
    assert model.tree_.class_weights(0) == pytest.approx(200 * shares)
    assert model.predict_proba(BOTH)[0] == pytest.approx(shares)
    assert model._model.counts.class_weights([0]).tolist() == [[42, 158]]
    assert not model._model.has_row_weights


@each_kind
def test_balanced_is_scikit_learns_with_sample_weights(kind):
    X, y = table(a={"p": 5, "q": 20, "r": 9}, b={"p": 30, "q": 1})
    weights = np.random.default_rng(0).uniform(0.5, 3, len(y))
    model = kind(class_weight="balanced").fit(X, y, weights)
    theirs = compute_class_weight(
        "balanced", classes=np.unique(y), y=np.array(y), sample_weight=weights
    )
    assert model.tree_._leaves.decision.class_scales == pytest.approx(theirs)
    assert model.tree_.class_weights(0) == pytest.approx([weights.sum() / 3] * 3)
    assert model._model.has_row_weights


@each_kind
def test_balanced_passes_over_a_class_of_no_weight(kind):
    model = kind(class_weight="balanced", max_depth=0).fit([["a"]] * 3, list("pqr"), [6, 0, 2])
    assert model.tree_.class_weights(0).tolist() == [4, 0, 4]


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_class_weights_put_no_weight_on_each_entry(kind, monkeypatch):
    """That is the quick way to count."""
    layouts, make = [], native.Layout

    def record(*arguments, **options):
        layouts.append(options)
        return make(*arguments, **options)

    monkeypatch.setattr(native, "Layout", record)
    kind(class_weight="balanced").fit(*LOANS)
    assert len(layouts) == 1
    assert all(not one["weighted"] and one["class_scales"] is not None for one in layouts)


@pytest.mark.parametrize("option", [{"costs": FIVE_TO_ONE}, {"class_weight": {"bad": 5}}])
@pytest.mark.parametrize("name", PRUNERS)
def test_a_split_survives_where_only_the_cheapest_class_differs(name, option, backend):
    kind, options = PRUNERS[name]
    assert kind(backend=backend, **options).fit(*LOANS).get_n_leaves() == 1
    model = kind(backend=backend, **options, **option).fit(*LOANS)
    assert model.predict(BOTH).tolist() == list(map(model.predict_one, BOTH)) == ["bad", "good"]
    assert model._model.counts.errors[1:].tolist() == [60, 2]


@pytest.mark.parametrize("name", PRUNERS)
def test_a_split_goes_where_only_the_majority_differs(name, backend):
    kind, options = PRUNERS[name]
    X, y = table(risky={"bad": 80, "good": 20}, safe={"bad": 30, "good": 70})
    assert kind(backend=backend, **options).fit(X, y).get_n_leaves() == 2
    model = kind(backend=backend, costs=FIVE_TO_ONE, **options).fit(X, y)
    assert model.get_n_leaves() == 1


@pytest.mark.parametrize(("n_good", "n_leaves"), [(4, 1), (7, 2)])
def test_a_pessimistic_leaf_pays_for_errors_of_its_own_kind(n_good, n_leaves, backend):
    """The pure leaf saves n_good, but may expect 1.17 or 1.26 errors more, at 5 each."""
    X, y = table(risky={"bad": 20, "good": 20}, safe={"good": n_good})
    model = ID3Classifier(pruning="pessimistic", costs=FIVE_TO_ONE, backend=backend)
    assert model.fit(X, y).get_n_leaves() == n_leaves


def test_the_path_has_the_mean_cost(backend):
    costs = {("bad", "good"): 500, ("good", "bad"): 100}
    model = CompactTreeClassifier(costs=costs, backend=backend).fit(*LOANS)
    assert [one.train_loss for one in model.path_] == pytest.approx([79, 35])
    assert model.path_[1].cv_loss == pytest.approx(35)
    plain, costed = (
        CompactTreeClassifier(objective="log_loss", costs=one, backend=backend).fit(*LOANS)
        for one in (None, costs)
    )
    assert costed.path_ == plain.path_
    assert costed.predict(BOTH).tolist() == ["bad", "good"]


def test_smoothing_keeps_a_nodes_cheapest_class(backend):
    """Ten rows of the root's 50% would make the small leaf 25% bad. At 1 in 6 it would turn."""
    X, y = table(risky={"bad": 50, "good": 40}, safe={"good": 10})
    model = CompactTreeClassifier(max_leaves=2, costs=FIVE_TO_ONE, backend=backend).fit(X, y)
    assert model.predict_proba([["safe"]])[0] == pytest.approx([0.1, 0.9])
    assert model.predict_one(["safe"]) == "good"


def test_a_shared_row_takes_the_cheapest_class_of_its_blend(backend):
    X, y = table(risky={"bad": 20}, safe={"good": 80})
    model = C45Classifier(costs=FIVE_TO_ONE, backend=backend).fit(X, y)
    assert model.predict_proba([[None]])[0] == pytest.approx([0.2, 0.8])
    assert model.predict([[None]])[0] == model.predict_one([None]) == "bad"


@each_kind
def test_the_cheapest_class_need_not_be_at_the_leaf(kind, backend):
    X, y = table(a={"no": 30, "yes": 30}, b={"yes": 40}, c={"refer": 30})
    costs = {("no", "refer"): 0.3, ("yes", "refer"): 0.3}
    model = kind(costs=costs, backend=backend).fit(X, y)
    assert model.predict([["a"], ["b"]]).tolist() == ["refer", "yes"]


@pytest.mark.parametrize(("cost", "label"), [(0.7 / 0.3, "p"), (2.33, "q")])
def test_tied_costs_go_to_the_first_class(cost, label, backend):
    model = ID3Classifier(costs={("p", "q"): cost}, backend=backend)
    assert model.fit(*table(a={"p": 3, "q": 7})).predict_one(["a"]) == label


def test_a_right_answer_may_have_a_cost(backend):
    costs = {("bad", "good"): 5, ("bad", "bad"): 4}
    model = CompactTreeClassifier(objective="accuracy", costs=costs, backend=backend).fit(*LOANS)
    assert model.predict(BOTH).tolist() == ["good", "good"]
    assert model.path_[0].train_loss == pytest.approx(42 * 5 / 200)


@pytest.mark.filterwarnings("ignore:the pruned tree predicts")
@pytest.mark.parametrize(
    "option", [{"costs": FIVE_TO_ONE}, {"class_weight": {"bad": 5}}], ids=["costs", "weights"]
)
@pytest.mark.parametrize("scale", [1, 1e-12, 1e12 / 7])
@pytest.mark.parametrize(("good", "n_leaves"), [(4.9, 2), (5, 1), (5.1, 1)])
def test_pruning_on_weighted_rows(good, n_leaves, scale, option, backend):
    """The root says good, and the risky leaf says bad."""
    X, y = table(risky={"bad": 10, "good": 20}, safe={"good": 100})
    model = ID3Classifier(backend=backend, **option).fit(X, y)
    weights = np.array([1, good, 9]) * scale
    model.prune([["risky"]] * 3, ["bad", "good", "unheard of"], weights)
    assert model.get_n_leaves() == n_leaves


def test_pruning_checks_its_weights():
    model = ID3Classifier().fit(*LOANS)
    for weights, words in ([0, 0], "zero in every row"), ([1], "shape"), ([0, 1], "no class in y"):
        with pytest.raises(InputError, match=words):
            model.prune(BOTH, ["bad", "new"], weights)


@each_kind
def test_options_that_change_nothing_leave_no_trace(kind):
    costs = {("bad", "good"): 1, ("good", "good"): 0}
    model = kind(costs=costs, class_weight={"bad": 0.3, "good": 0.3, "spare": 9}).fit(*LOANS)
    assert model.__getstate__()["model"].get("decision") == (
        kind().fit(*LOANS).__getstate__()["model"].get("decision")
    )
    assert_same_tree(model, kind(costs={}, class_weight={}).fit(*LOANS))


@pytest.mark.parametrize(
    ("classes", "key"),
    [
        (np.array([0, 1]), 1.0),
        (np.array([False, True]), 1),
        (np.array(["p", "q"]), np.str_("q")),
        (np.array(["2020-01-01", "2020-01-02"], "M8[ns]"), pd.Timestamp("2020-01-02")),
        (np.array(["2020-01-01", "2020-01-02"], "M8[ns]"), np.datetime64("2020-01-02")),
        (np.array(["2020-01-01", "2020-01-02"], "M8[D]"), dt.date(2020, 1, 2)),
        (np.array([1, 2], "m8[s]"), dt.timedelta(seconds=2)),
    ],
)
def test_any_value_that_means_a_class_names_it(classes, key):
    X, y = [["a"]] * 3, classes[[0, 0, 1]]
    for option in {"class_weight": {key: Fraction(5, 2)}}, {"costs": {(key, classes[0]): 3}}:
        assert ID3Classifier(**option).fit(X, y).predict_one(["a"]) == classes[1]


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("class_weight", "even", "None or 'balanced' or a dict"),
        ("class_weight", [1, 2], "a dict of weights by class"),
        ("class_weight", {"Bad": 2}, "'Bad', which is not a class; the classes are 'bad', 'good'"),
        ("class_weight", {"bad": 1e-200}, "closer together"),
        *(
            ("class_weight", {"bad": weight}, "must be a positive, finite number")
            for weight in (0, -1, np.nan, np.inf, "2", None, True, 10**400)
        ),
        ("costs", np.ones((2, 2)), "a dict such as {(actual, predicted): cost}"),
        ("costs", {"bad": 5}, "its key 'bad' is not a pair"),
        ("costs", {("bad", "good", "x"): 5}, "is not a pair"),
        ("costs", {("bad", "god"): 5}, "'god', which is not a class"),
        ("costs", {(0, "good"): 1}, "names 0, which is not a class"),
        ("costs", {("bad", "good"): 0, ("good", "bad"): 0}, "every cost is 0"),
        ("costs", {("bad", "good"): 1e9}, "more than 1,000,000 times the least, 1."),
        ("costs", {("bad", "good"): 1e300, ("good", "bad"): 1e300}, "to 1e+100"),
        *(
            ("costs", {("bad", "good"): cost}, "must be a finite number of at least 0")
            for cost in (-1, np.nan, np.inf, "5", None)
        ),
    ],
)
def test_bad_options(option, value, words):
    for kind in KINDS:
        with pytest.raises(InputError, match=re.escape(words)) as caught:
            kind(**{option: value}).fit(*LOANS)
        assert caught.value.option == option


def test_costs_for_too_many_classes():
    with pytest.raises(InputError, match="1,025 classes, and the limit is 1,024"):
        ID3Classifier(costs={(0, 1): 2}).fit([["a"]] * 1025, range(1025))


@each_kind
def test_the_warning_of_one_class_has_true_counts_and_working_remedies(kind):
    X, y = table(a={"rare": 100, "usual": 400}, b={"usual": 500})
    options = {"pruning": "pessimistic"} if kind is ID3Classifier else {}
    options |= {"objective": "accuracy"} if kind is CompactTreeClassifier else {}
    with pytest.warns(InputWarning, match="90%.*even with the class weights"):
        kind(class_weight={"rare": 2}, **options).fit(X, y)
    with pytest.warns(InputWarning, match='90%.*class_weight="balanced" or costs=') as caught:
        kind(**options).fit(X, y)
    assert "--class-weight balanced or --cost" in caught[0].message.phrase.command_line
    for remedy in {"class_weight": "balanced"}, {"costs": {("rare", "usual"): 9}}:
        assert kind(**remedy, **options).fit(X, y).get_n_leaves() == 2
    even = table(a={"p": 100, "q": 100})
    assert kind(class_weight={"p": 99}, **options).fit(*even).predict_one(["a"]) == "p"


def test_on_german_credit_costs_beat_the_plain_tree_and_refusing_everyone():
    """The guide has these figures."""
    X, y = public_table("credit-g")

    def mean_cost(answers):
        return np.where(answers == y, 0, np.where(y == "bad", 5, 1)).mean()

    def cross_validated(**options):
        answers = np.empty_like(y)
        for kept, held_out in StratifiedKFold(10, shuffle=True, random_state=0).split(y, y):
            model = CompactTreeClassifier(**options).fit(take(X, kept), y[kept])
            answers[held_out] = model.predict(take(X, held_out))
        return mean_cost(answers)

    costed, plain = cross_validated(costs=FIVE_TO_ONE), cross_validated()
    assert [costed, mean_cost("bad"), plain] == pytest.approx([0.559, 0.7, 1.287])
