"""`to_text` shows real names and values, with each leaf's rows and errors."""

import datetime as dt
import re

import numpy as np
import pandas as pd
import pytest
from awkward import awkward_compact, awkward_table
from helpers import EXAMPLES, fit_quietly, garden_tree, random_table

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError
from id3fast._base.words import percent_text, weight_text
from id3fast._export.pictures.rates import rate_text, size_text


@pytest.fixture
def weather():
    table = pd.read_csv(EXAMPLES / "weather-numeric.csv")
    return C45Classifier().fit(table.iloc[:, :-1], table.iloc[:, -1])


def branches(cells, **options):
    """The conditions of a tree that tells all these cells apart."""
    model = fit_quietly(ID3Classifier(**options), {"order": cells}, range(len(cells)))
    return [line.rpartition(": ")[0] for line in model.to_text().split("\n")]


def test_weather(weather):
    assert weather.to_text().split("\n") == [
        "outlook = overcast: yes (4)",
        "outlook = rainy",
        "|   windy = False: yes (3)",
        "|   windy = True: no (2)",
        "outlook = sunny",
        "|   humidity <= 75: yes (2)",
        "|   humidity > 75: no (3)",
    ]


def test_max_depth_trims(weather):
    assert weather.to_text(max_depth=0) == "yes (14/5) ..."
    assert weather.to_text(max_depth=1).split("\n")[1] == "outlook = rainy: yes (5/2) ..."


@pytest.mark.parametrize("max_depth", [-1, 1.5, "2"])
def test_bad_max_depth_is_named(weather, max_depth):
    with pytest.raises(ValueError, match="max_depth"):
        weather.to_text(max_depth=max_depth)


def test_bare_leaf():
    assert ID3Classifier().fit([["a"], ["b"]], ["p", "p"]).to_text() == "p (2)"
    assert ID3Classifier().fit([["a"]] * 3, ["p", "p", "q"]).to_text() == "p (3/1)"


def test_shared_rows_show_as_fractions():
    model = C45Classifier().fit({"x": ["a"] * 4 + ["b"] * 2 + [None]}, list("ppppqqq"))
    assert model.to_text() == "x = a: p (4.67/0.67)\nx = b: q (2.33)"


def test_awkward_values_are_ordinary_categories():
    values = ["$x$", "<b>", "a\\b", "cow's", "red, dark", "two\nlines"]
    shown = [*values[:-1], "two\\nlines"]
    assert branches(values) == [f"order = {text}" for text in shown]


def test_chinese_text_is_whole():
    model = ID3Classifier().fit({"土壤": ["黏土", "沙土"]}, ["好", "坏"])
    assert model.to_text() == "土壤 = 沙土: 坏 (1)\n土壤 = 黏土: 好 (1)"


def test_text_is_quoted_where_it_could_mislead():
    assert branches([1, "1"]) == ["order = 1", 'order = "1"']
    assert branches(["", " a", None]) == ['order = ""', 'order = " a"', "order is missing"]


def test_thresholds_are_exact_and_of_the_columns_type():
    assert branches([0.1 + 0.2, np.nextafter(0.1 + 0.2, 1)])[0] == "order <= 0.30000000000000004"
    assert branches([dt.date(2024, 1, 1), dt.date(2024, 1, 2)])[1] == "order > 2024-01-01"
    assert branches([dt.timedelta(hours=1), dt.timedelta(hours=2)])[0] == "order <= 1:30:00"
    assert branches([1.0, None]) == ["order is not missing", "order is missing"]


def test_declared_category_without_rows_has_no_branch():
    cells = pd.Categorical(["clay", "loam"], ["clay", "loam", "peat"])
    assert branches(cells) == ["order = clay", "order = loam"]


@pytest.mark.parametrize("seed", range(20))
def test_one_printable_line_a_branch(seed):
    X, y, _ = awkward_table(seed)
    model = fit_quietly(ID3Classifier(), X, y)
    lines = model.to_text().split("\n")
    assert len(lines) == max(model.tree_.n_nodes - 1, 1)
    assert all(line.isprintable() for line in lines)


def test_very_deep_tree_stays_linear_in_size():
    x = np.arange(1200.0)
    lines = ID3Classifier().fit({"x": x}, x % 2).to_text().split("\n")
    assert lines[-1] == "|   " * 50 + "[1199] x > 1198.5: 1 (1)"


def test_rounding_never_makes_a_share_none_or_all():
    shares = [0, 1e-5, 0.5, 0.99999, 1 - 1e-15]
    assert list(map(percent_text, shares)) == ["0%", "<0.1%", "50%", ">99.9%", "100%"]


def test_classes_in_nanoseconds_are_times_in_the_classic_form():
    y = np.array(["2024-03-01T09", "2024-03-02"], "M8[ns]")
    tree = ID3Classifier().fit({"x": ["a", "b"]}, y).to_dict()
    assert tree == {"x": {"a": dt.datetime(2024, 3, 1, 9), "b": dt.datetime(2024, 3, 2)}}


def sides(cells, classes):
    model = CompactTreeClassifier(max_leaves=2).fit({"x": cells}, list(classes), [20] * len(cells))
    return sorted(line.rpartition(": ")[0] for line in model.to_text().split("\n"))


def test_compact_tree_says_missing_only_where_it_was_learned():
    assert garden_tree().to_text().split("\n") == [
        "soil in {clay, peat}: p (50)",
        "soil not in {clay, peat}",
        "|   age <= 5: q (30)",
        "|   age > 5 or missing: r (40)",
    ]


def test_sides_of_one_value_or_of_none():
    assert sides(["a", "b", "c"], "pqq") == ["x != a", "x = a"]
    assert sides(["a", None, "b", "c", "d"], "ppqqq") == ["x != a", "x = a or missing"]
    for known in ["a", "b"], [1.0, 2.0]:
        assert sides([*known, None], "ppq") == ["x is missing", "x is not missing"]


def test_a_group_is_in_its_declared_order():
    sizes = ["small", "medium", "large", "huge", "vast"]
    assert sides(pd.Categorical(sizes, sizes, ordered=True), "ppqqq")[0] == "x in {small, medium}"


def test_a_value_cannot_pass_for_several():
    assert sides(["a, b", "c}", "d", "e", "f"], "ppqqq")[0] == 'x in {"a, b", "c}"}'


@pytest.mark.parametrize("seed", range(20))
def test_one_printable_line_a_side(seed):
    model, _ = awkward_compact(seed)
    lines = model.to_text().split("\n")
    assert len(lines) == max(model.tree_.n_nodes - 1, 1)
    assert all(line.isprintable() for line in lines)


def test_the_classic_form_refuses_groups():
    with pytest.raises(ValueError, match=r"groups of values.*'soil'.*rules\(\)"):
        garden_tree().to_dict()
    assert garden_tree().with_leaves(1).to_dict() == "p"


def test_class_weights_and_costs_change_the_class_but_no_count():
    X, y = {"x": list("aaaaabbbbb")}, list("ppppqppppp")
    for options in {"class_weight": {"p": 1, "q": 7}}, {"costs": {("q", "p"): 7}}:
        assert ID3Classifier(**options).fit(X, y).to_text() == "x = a: q (5/4)\nx = b: p (5)"


def test_numbers_and_display_names(weather):
    assert weather.to_text(node_numbers=True, class_names={"yes": "play\n"}).split("\n")[:4] == [
        "#0 (root)",
        '#1 outlook = overcast: "play\\n" (4)',
        "#2 outlook = rainy",
        '|   #4 windy = False: "play\\n" (3)',
    ]
    assert weather.to_text(node_numbers=True, max_depth=0) == "#0 yes (14/5) ..."
    assert weather.to_text(max_depth=0, class_names={"yes": "no", "no": "yes"}) == "no (14/5) ..."


def test_times_as_classes_take_display_names():
    model = ID3Classifier().fit({"x": ["a"]}, np.array(["2024-03-01"], "M8[ns]"))
    for key in model.classes_[0], np.datetime64("2024-03-01"), pd.Timestamp("2024-03-01"):
        assert model.to_text(class_names={key: "spring"}) == "spring (1)"


@pytest.mark.parametrize(
    ("cells", "classes", "expected"),
    [
        (list("aaabc"), "ppqqp", ["#1,#3 x in {a, c}: p (4/1)", "#2 x = b: q (1)"]),
        (["a", "b", None], "pqp", ["#1,#3 x = a or missing: p (2)", "#2 x = b: q (1)"]),
        ([1.0, 2.0, None], "pqq", ["#1 x <= 1.5: p (1)", "#2,#3 x > 1.5 or missing: q (2)"]),
        (
            [1.0, 2.0, 2.0, 2.0, None],
            "pppqq",
            ["#1,#2 x is not missing: p (4/1)", "#3 x is missing: q (1)"],
        ),
    ],
)
def test_merged_leaves_join_their_conditions(cells, classes, expected):
    model = ID3Classifier().fit({"x": cells}, list(classes))
    assert model.to_text(merge_leaves=True, node_numbers=True).split("\n")[1:] == expected


def test_a_test_whose_leaves_all_agree_shows_as_a_leaf():
    X, y, weights = {"x": list("aabb")}, list("pqpq"), [99, 1, 60, 40]
    compact = CompactTreeClassifier(objective="accuracy").fit(X, y, weights).with_leaves(2)
    for model in ID3Classifier().fit(X, y, weights), compact:
        assert model.get_n_leaves() == 2
        assert model.to_text(merge_leaves=True) == "p (200/41)"


@pytest.mark.parametrize("seed", range(30))
def test_merged_leaves_count_the_rows_that_predict_sends_there(seed):
    X, y = random_table(seed, missing=seed % 3 != 1)
    compact = CompactTreeClassifier(max_leaves=12, objective="log_loss")
    model = fit_quietly([ID3Classifier(max_depth=3), C45Classifier(), compact][seed % 3], X, y)
    paths = [
        {step.node for step in model.explain(row).steps} for row in zip(*X.values(), strict=True)
    ]
    predicted, seen = model.predict(X), np.zeros(len(y), int)
    text = model.to_text(merge_leaves=True, node_numbers=True)
    for numbers, label, rows, errors in re.findall(r"(#\S+) (?:.*: )?(\S+) \((\d+)/?(\d*)\)", text):
        nodes = set(map(int, re.findall(r"\d+", numbers)))
        here = np.array([bool(nodes & path) for path in paths])
        assert set(map(str, predicted[here])) == {label}
        assert (here.sum(), (predicted != y)[here].sum()) == (int(rows), int(errors or 0))
        seen += here
    assert (seen == 1).all()


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("node_numbers", "no", "True or False"),
        ("merge_leaves", None, "True or False"),
        ("class_names", ["a", "b"], "a dict by class"),
        ("class_names", {"maybe": "a"}, "'maybe', which is not a class"),
        ("class_names", {"yes": 1}, "must give text"),
        ("class_names", {"yes": "no"}, "two classes as 'no'"),
    ],
)
def test_bad_options_are_named(weather, option, value, message):
    with pytest.raises(InputError, match=f"{option}.*{message}"):
        weather.to_text(**{option: value})


@pytest.mark.parametrize(
    ("classes", "unit", "name"),
    [
        (["2020-01-01", "2020-01-02"], "M8[D]", dt.datetime(2020, 1, 2)),
        (["2020-01-01", "2020-01-02"], "M8[ns]", dt.date(2020, 1, 2)),
        (["2020-01-01", "2020-01-02"], "M8[s]", pd.Timestamp("2020-01-02")),
        ([1, 1000], "M8[ns]", np.datetime64(1, "us")),
        ([0, 2000], "M8[ns]", pd.Timestamp(2000)),
        ([0, 2000], "m8[ns]", pd.Timedelta(2000)),
        ([1, 2], "m8[D]", dt.timedelta(hours=48)),
    ],
)
def test_any_equal_time_names_a_class(classes, unit, name):
    y = np.array(classes, unit)
    model = ID3Classifier(class_weight={name: 3}).fit([["a"], ["b"]], y)
    assert model.tree_.class_weights([0]).tolist() == [[0.5, 1.5]]
    assert model.to_text(class_names={name: "late"}).endswith("= b: late (1)")


@pytest.mark.parametrize(
    ("words", "half"),
    [
        (weight_text, 4.125),
        (weight_text, 0.005),
        (percent_text, 0.0625),
        (rate_text, 0.125),
        (lambda count: size_text(count, 2001, is_weight=True), 1000.5),
    ],
)
def test_the_order_of_a_sum_cannot_tip_a_half(words, half):
    assert words(half * (1 - 1e-15)) == words(half) == words(half * (1 + 1e-15))
