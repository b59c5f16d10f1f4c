"""Candidates and edits on tables small enough to work by hand."""

import datetime as dt
import math

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_tree, fit_quietly, public_table, take

import id3fast
from id3fast import (
    C45Classifier,
    CompactTreeClassifier,
    ID3Classifier,
    InputError,
    NotFittedError,
)
from id3fast._encoding.tables import EncodedTable

ESTIMATORS = [ID3Classifier, C45Classifier, CompactTreeClassifier]
WEATHER, PLAY = public_table("weather-nominal")
NUMERIC, _ = public_table("weather-numeric")
GARDEN = {
    "soil": ["clay", "clay", "loam", "loam", "sand", "sand", None, None],
    "age": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, math.nan],
}
CROP = list("ppqqqqpp")


def by_column(model, X, y, node=0):
    return {one.column: one for one in fit_quietly(model, X, y).candidates(X, y, node)}


def lines(model):
    return model.to_text().split("\n")


def test_the_weather_table_has_the_gains_of_the_textbook(backend):
    model = ID3Classifier(backend=backend).fit(WEATHER, PLAY)
    frame = pd.DataFrame(model.candidates(WEATHER, PLAY)).round(3)
    assert frame.to_dict("list") == {
        "column": ["outlook", "humidity", "windy", "temperature"],
        "test": [
            "outlook = overcast | rainy | sunny",
            "humidity = high | normal",
            "windy = FALSE | TRUE",
            "temperature = cool | hot | mild",
        ],
        "gain": [0.247, 0.152, 0.048, 0.029],
        "split_info": [1.577, 1.0, 0.985, 1.557],
        "gain_ratio": [0.156, 0.152, 0.049, 0.019],
        "chosen": [True, False, False, False],
        "reason": ["highest gain", "lower gain", "lower gain", "lower gain"],
    }
    sunny = model.candidates(WEATHER, PLAY, 3)
    assert [round(one.gain, 3) for one in sunny] == [0.971, 0.571, 0.02, 0]
    assert sunny[-1] == ("outlook", "", 0, 0, 0, False, "it does not divide these rows")
    assert {one.reason for one in model.candidates(WEATHER, PLAY, 1)} == {"the node has one class"}


def test_a_higher_ratio_loses_to_the_average_gain(backend):
    X = {"broad": list("aabbccddeeffgghh") * 2, "rare": list("uuuuvvvvvvvvvvvv") * 2}
    found = by_column(
        ID3Classifier(criterion="gain_ratio", backend=backend), X, list("ppppppppqqqqqqqq") * 2
    )
    assert found["rare"].gain_ratio > found["broad"].gain_ratio == pytest.approx(1 / 3)
    assert list(found) == ["broad", "rare"]
    assert found["rare"].reason == "below average gain (0.656)"


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (ID3Classifier, {"min_cases": 2}),
        (C45Classifier, {}),
        (CompactTreeClassifier, {"min_leaf": 2}),
    ],
)
def test_too_few_cases(estimator, options, backend):
    X = {"odd": list("abbbbbbb"), "size": [0.5] + [1.5] * 7, "half": list("aaaabbbb")}
    found = by_column(estimator(**options, backend=backend), X, list("pqqqqqqq"))
    for name in "odd", "size":
        assert found[name].gain == pytest.approx(0.5436, abs=1e-4)
        assert found[name].reason.startswith("too few cases")
    assert found["size"].test == ("size <= 0.5" if estimator is C45Classifier else "size <= 1")


def test_the_charge_for_values(backend):
    found = by_column(C45Classifier(backend=backend), NUMERIC, PLAY)
    assert found["humidity"].test == "humidity <= 80"
    assert found["humidity"].gain == pytest.approx(0.152, abs=1e-3)
    assert found["humidity"].reason == "the penalty for its values takes all its gain"
    X = {"name": list("abcdefgh"), "half": list("aaabbbbb")}
    found = by_column(CompactTreeClassifier(max_leaves=2, backend=backend), X, list("ppppqqqq"))
    assert (found["name"].gain, found["half"].chosen) == (pytest.approx(1), True)
    assert found["name"].reason == "the penalty for its values lowers its gain to 0.125"  # 1 - 7/8


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_tie(estimator, backend):
    X = {"a": list("uuuuvvvv"), "b": list("xxxxyyyy")}
    found = by_column(estimator(backend=backend), X, list("ppppqqqq"))
    assert found["b"].reason == "tied with a, which comes first"


def test_what_overruled_the_best_test(backend):
    model = ID3Classifier(max_depth=1, backend=backend).fit(NUMERIC, PLAY)
    assert model.candidates(NUMERIC, PLAY, 3)[0].reason == "highest gain, but max_depth is 1"
    best = model.collapse(0).candidates(NUMERIC, PLAY)[0]
    assert best[5:] == (False, "highest gain, but pruning or an edit made this a leaf")
    best, *others = model.split(0, "humidity", NUMERIC, PLAY, threshold=72).candidates(
        NUMERIC, PLAY
    )
    assert best.reason == "highest gain, but an edit moved another test here"
    [own] = [one for one in others if one.chosen]
    assert own.test == "humidity <= 72"
    assert own.reason == "an edit chose it; the column's best test is humidity <= 82.5"


@pytest.mark.parametrize("name", ["soybean", "hypothyroid"])
def test_every_test_of_a_raised_tree_with_shared_rows_is_accounted_for(name):
    X, y = public_table(name)
    model, reasons = C45Classifier().fit(X, y), set()
    for node in np.flatnonzero(model.tree_.feature >= 0):
        [own] = [one for one in model.candidates(X, y, node) if one.chosen]
        assert own.column == list(X)[model.tree_.feature[node]]
        reasons.add(own.reason.split()[0])
    assert reasons == {"highest", "pruning"}


def test_c45_shares_a_missing_row_in_a_forced_split(backend):
    model = C45Classifier(backend=backend).fit(GARDEN, CROP).split(0, "soil", GARDEN, CROP)
    np.testing.assert_allclose(model.tree_.class_weights([1, 2]), [[8 / 3, 0], [2 / 3, 2]])
    deeper = model.split(2, "age", GARDEN, CROP, threshold=3.5)
    # Known at loam: 1 row below, and 1 + 1/3 above. The last row has a third of its weight here.
    np.testing.assert_allclose(deeper.tree_.class_weights(4), [1 / 3 * 3 / 7, 1])


def test_c45_snaps_to_a_value_of_the_whole_table(backend):
    X = {"kind": list("aaaabbbb"), "size": [1, 1, 9, 9, 4, 4, 4, 4.0]}
    y = list("ppqqrrrr")
    model = C45Classifier(backend=backend).fit(X, y).split(0, "kind", X, y).regrow(0, X, y)
    assert model.tree_.threshold[1] == 4


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_useless_forced_split_survives_regrowing_and_storage(estimator, backend):
    X = {"noise": list("ab") * 10, "size": [1.5] * 20}
    y = list("pppppppppppppppppqqq")
    options = {"pruning": "pessimistic"} if estimator is ID3Classifier else {}
    options |= {"objective": "accuracy"} if estimator is CompactTreeClassifier else {}
    model = estimator(**options, backend=backend).fit(X, y)
    assert model.get_n_leaves() == 1
    model.split(0, "noise", X, y).save("edited.json")
    again = id3fast.load("edited.json").regrow(0, X, y)
    assert again.get_n_leaves() == 2
    assert again.candidates(X, y)[0].reason == "an edit chose it"


@pytest.mark.parametrize(
    ("groups", "expected", "unseen"),
    [
        (["clay"], ["soil = clay or missing: p (4)", "soil != clay: q (4)"], 2),
        (
            ["loam", "sand"],
            ["soil in {loam, sand}: q (4)", "soil not in {loam, sand} or missing: p (4)"],
            2,
        ),
        (
            [["loam", "sand", None], ["clay"]],
            ["soil = clay: p (2)", "soil != clay or missing: q (6/2)"],
            1,
        ),
        ([None], ["soil is missing: p (2)", "soil is not missing: q (6/2)"], 2),
        (
            ["clay", "loam", "sand"],
            [
                "soil in {clay, loam, sand}: q (6/2)",
                "soil not in {clay, loam, sand} or missing: p (2)",
            ],
            2,
        ),
    ],
)
def test_groups(groups, expected, unseen, backend):
    model = CompactTreeClassifier(backend=backend).fit(GARDEN, CROP)
    model = model.split(0, "soil", GARDEN, CROP, groups=groups)
    assert lines(model) == expected
    assert model.apply([["peat", 1.0]]).tolist() == [unseen]
    assert model.path_ == []


def test_the_budget_bounds_the_whole_tree(backend):
    model = CompactTreeClassifier(max_leaves=3, backend=backend).fit(WEATHER, PLAY)
    model = model.split(0, "windy", WEATHER, PLAY).regrow(0, WEATHER, PLAY)
    assert (model.get_n_leaves(), model.tree_.feature[0]) == (3, 3)
    leaf = 1 if model.tree_.feature[1] < 0 else 2
    assert_same_tree(model.regrow(leaf, WEATHER, PLAY), model)
    with pytest.raises(InputError, match=r"collapse another node.*set_params\(max_leaves=4\)"):
        model.split(leaf, "outlook", WEATHER, PLAY)
    assert model.set_params(max_leaves=4).split(leaf, "outlook", WEATHER, PLAY).get_n_leaves() == 4


def test_max_depth_counts_from_the_root(backend):
    model = ID3Classifier(max_depth=2, backend=backend).fit(WEATHER, PLAY)
    model = model.split(0, "temperature", WEATHER, PLAY).regrow(2, WEATHER, PLAY)
    assert model.get_depth() == 2
    with pytest.raises(InputError, match=r"set_params\(max_depth=3\)"):
        model.split(2, "windy", WEATHER, PLAY).split(4, "outlook", WEATHER, PLAY)


def test_thresholds_of_dates_and_singles(backend):
    X = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=4).date,
            "size": np.float32([0.1, 0.3, 0.7, 0.9]),
        }
    )
    y = list("ppqq")
    model = ID3Classifier(backend=backend).fit(X, y)
    cut = model.split(0, "day", X, y, threshold=dt.date(2024, 1, 3))
    assert lines(cut)[0] == "day <= 2024-01-03: p (3/1)"
    for threshold in 0.3, np.float32(0.3):
        cut = model.split(0, 1, X, y, threshold=threshold)
        assert lines(cut)[0] == "size <= 0.3: p (2)"
        assert cut.predict(X).tolist() == y
    with pytest.raises(InputError, match="threshold must be a date"):
        model.split(0, "day", X, y, threshold=3)


def test_the_original_stays_and_a_subclass_survives():
    class Mine(C45Classifier):
        pass

    model = Mine().fit(WEATHER, PLAY)
    model.note, before = "kept", model.to_text()
    for edited in (
        model.collapse(2),
        model.split(0, 1, WEATHER, PLAY),
        model.regrow(0, WEATHER, PLAY),
    ):
        assert (type(edited), edited.note, edited is model) == (Mine, "kept", False)
    assert model.to_text() == before


def test_regrow_refuses_to_exclude_a_column_that_is_still_tested():
    model = ID3Classifier().fit(WEATHER, PLAY)
    with pytest.raises(InputError, match=r"'windy'.*collapse\(0\)"):
        model.regrow(0, WEATHER, PLAY, exclude="windy")


def test_rows_may_come_in_any_order_and_weightless_ones_may_hold_anything():
    model, order = C45Classifier().fit(WEATHER, PLAY), np.arange(14)[::-1]
    X = {name: [*cells, "new"] for name, cells in take(WEATHER, order).items()}
    found = model.candidates(X, [*PLAY[order], "maybe"], sample_weight=[1] * 14 + [0])
    assert [one.reason for one in found] == [one.reason for one in model.candidates(WEATHER, PLAY)]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (take(WEATHER, slice(13)), PLAY[:13], None, "node 0, class 'no' has 4 here, and had 5"),
        (WEATHER, PLAY, [2] * 14, "X, y and sample_weight that the tree was fitted on"),
        (WEATHER, np.roll(PLAY, 2), None, "don't give the tree's counts"),
        (WEATHER, ["maybe", *PLAY[1:]], None, "y has a class in row 0"),
        (WEATHER | {"windy": ["TRUE"] * 13 + ["?"]}, PLAY, None, "'windy' has a value in row 13"),
        ({"windy": WEATHER["windy"]}, PLAY, None, "lacks columns"),
    ],
)
def test_other_rows_are_refused(estimator, X, y, weights, message):
    model = estimator().fit(WEATHER, PLAY).split(0, "outlook", WEATHER, PLAY)
    with pytest.raises(InputError, match=message):
        model.candidates(X, y, sample_weight=weights)
    with pytest.raises(InputError, match=message):
        model.split(1, "windy", X, y, sample_weight=weights)
    with pytest.raises(InputError, match=message):
        model.regrow(0, X, y, sample_weight=weights)


@pytest.mark.parametrize(
    ("node", "column", "options", "message"),
    [
        *(
            (node, "age", {}, "node must be the number of a node")
            for node in (-1, 99, 0.0, True, "0")
        ),
        *((0, column, {}, "neither a column's name") for column in ("Age", 2, None, True, ["age"])),
        *(
            (0, "age", {"threshold": one}, "must be a number")
            for one in ("3", math.nan, True, [3], dt.date.min)
        ),
        (0, "age", {"threshold": 7}, "no value above that threshold"),
        (0, "age", {"threshold": 0}, "no value at or below"),
        (0, "soil", {"threshold": 1}, "takes no threshold"),
        (0, "age", {"groups": [1.0]}, "no groups"),
        (0, "soil", {"groups": ["clay"], "threshold": 1}, "not both"),
        *(
            (0, "soil", {"groups": one}, "groups must be")
            for one in (
                "clay",
                [],
                [["clay"], []],
                [["clay"], "loam"],
                [["clay"], ["loam"], ["sand"]],
            )
        ),
        (0, "soil", {"groups": ["peat"]}, "no value 'peat'"),
        (0, "soil", {"groups": [["clay"], ["clay"]]}, "'clay' in both groups"),
        (0, "soil", {"groups": [["clay"], ["loam"]]}, "'sand' at this node, which is in neither"),
        (0, "soil", {"groups": ["clay", "loam", "sand", None]}, "no rows at this node on one side"),
        (1, "age", {}, "give threshold="),
    ],
)
def test_a_bad_split(node, column, options, message):
    model = CompactTreeClassifier(max_leaves=4).fit(GARDEN, CROP)
    with pytest.raises(InputError, match=message):
        model.split(node, column, GARDEN, CROP, **options)


def test_other_refusals():
    import dask.dataframe as dd

    model = ID3Classifier().fit(WEATHER, PLAY)
    with pytest.raises(InputError, match="groups is for a compact tree"):
        model.split(0, "outlook", WEATHER, PLAY, groups=["sunny"])
    with pytest.raises(InputError, match="'outlook' does not divide"):
        model.split(2, "outlook", WEATHER, PLAY)
    with pytest.raises(InputError, match="exclude has 'wind'"):
        model.regrow(0, WEATHER, PLAY, exclude=["wind"])
    with pytest.raises(InputError, match="exclude has every column"):
        model.regrow(0, WEATHER, PLAY, exclude=range(4))
    with pytest.raises(InputError, match=r"compute\(\)"):
        model.candidates(dd.from_pandas(pd.DataFrame(WEATHER), 2), PLAY)
    with pytest.raises(NotFittedError):
        ID3Classifier().collapse(0)


def test_the_class_weights_and_costs_of_the_fit_apply(backend):
    X, y = {"ward": list("a" * 10 + "b" * 30)}, ["ill"] * 4 + ["well"] * 36
    plain = C45Classifier(backend=backend).fit(X, y)
    assert plain.regrow(0, X, y).get_n_leaves() == 1
    for options in {"class_weight": "balanced"}, {"costs": {("ill", "well"): 5}}:
        model = C45Classifier(**options, backend=backend).fit(X, y).collapse(0)
        model.set_params(class_weight=None, costs=None)
        for edited in model.regrow(0, X, y), model.split(0, "ward", X, y):
            assert lines(edited) == ["ward = a: ill (10/6)", "ward = b: well (30)"]
    # Balanced, ward a has 20 ill to 10/3 well, and the root has 1 bit.
    [ward] = C45Classifier(class_weight="balanced", backend=backend).fit(X, y).candidates(X, y)
    assert ward.gain == pytest.approx(1 - 7 / 12 * (math.log2(7) - 6 / 7 * math.log2(6)))


def test_smoothing_continues_from_the_ancestors(backend):
    model = CompactTreeClassifier(max_leaves=4, objective="log_loss", backend=backend)
    model = model.fit(WEATHER, PLAY).split(0, "outlook", WEATHER, PLAY, groups=["sunny"])
    model = model.regrow(1, WEATHER, PLAY)
    sunny = (3 + 10 * 5 / 14) / 15
    no, _ = model.predict_proba_one(["sunny", "hot", "high", "TRUE"])
    assert no == pytest.approx((3 + 10 * sunny) / 13)


def test_a_test_of_many_values_is_cut_short():
    X, y = {"code": [f"v{k:02}" for k in range(40)] * 9}, [k % 2 for k in range(40)] * 9
    assert by_column(ID3Classifier(), X, y)["code"].test.endswith("v07 | 32 more")
    assert by_column(CompactTreeClassifier(), X, y)["code"].test.endswith("v14, 12 more}")


def test_an_ordered_value_in_neither_group_follows_its_neighbours(backend):
    cells = pd.Categorical(
        ["lo", "mid", "hi", "hi", "hi"] * 20, ["lo", "x", "mid", "hi", "y"], True
    )
    X, y = pd.DataFrame({"o": cells}), list("aabbb") * 20
    model = CompactTreeClassifier(max_leaves=4, backend=backend).fit(X, y)
    edited = model.split(0, "o", X, y, groups=[["lo", "mid"], ["hi"]])
    assert edited.predict({"o": ["x", "y"]}).tolist() == ["a", "b"]


def test_an_edit_has_its_own_parameters():
    model = CompactTreeClassifier(costs={("no", "yes"): 2}).fit(WEATHER, PLAY)
    model.collapse(0).costs["no", "yes"] = 9
    model.with_leaves(1).costs["no", "yes"] = 9
    assert model.costs == {("no", "yes"): 2}


def test_an_integer_that_is_also_another_columns_label_is_refused():
    X, y = pd.DataFrame({1: list("aabb"), 2: list("abab"), 3: list("abba")}), list("ppqq")
    model = ID3Classifier().fit(X, y).collapse(0)
    with pytest.raises(ValueError, match="column"):
        model.split(0, 1, X, y)
    with pytest.raises(ValueError, match=r"exclude.*'1' or '2'"):
        model.regrow(0, X, y, exclude=[1])
    assert lines(model.split(0, "1", X, y)) == lines(model.split(0, 0, X, y))


def test_a_column_whose_values_share_a_bin_is_not_called_constant(backend):
    X, y = {"x": np.arange(40.0), "same": np.ones(40)}, np.arange(40) // 5 % 2
    model = CompactTreeClassifier(max_bins=2, max_leaves=4, backend=backend).fit(X, y)
    assert [one.reason for one in model.split(0, "x", X, y, threshold=17).candidates(X, y, 1)] == [
        "its values here share one bin, since max_bins is 2",
        "it does not divide these rows",
    ]


def test_a_candidates_value_cannot_pass_for_several_or_for_missing():
    found = by_column(ID3Classifier(), {"x": ["a | b", "(missing)", "c", None]}, list("pqpq"))
    assert found["x"].test == 'x = "(missing)" | "a | b" | c | (missing)'


def test_a_group_of_times_in_nanoseconds():
    X, y = {"day": np.array(["2024-01-01", "2024-01-02"] * 2, "M8[ns]")}, list("pqpq")
    model = CompactTreeClassifier(max_leaves=2, categorical="all").fit(X, y)
    edited = model.split(0, "day", X, y, groups=X["day"][:1])
    assert lines(edited)[0] == "day = 2024-01-01 00:00:00: p (2)"


DAYS = np.array(["2024-01-01", "2024-01-02", "2024-01-03"] * 2, "M8[D]")


@pytest.mark.parametrize(
    "cells", [DAYS, DAYS.astype("M8[ns]"), pd.Categorical(DAYS.astype("M8[s]"))]
)
def test_a_day_and_its_midnight_name_one_value_of_a_group(cells):
    X, y = {"day": cells}, list("pqppqp")
    model = CompactTreeClassifier(max_leaves=2, categorical="all").fit(X, y).collapse(0)
    for day in DAYS[1], dt.date(2024, 1, 2), dt.datetime(2024, 1, 2), pd.Timestamp(DAYS[1]):
        assert model.split(0, "day", X, y, groups=[day]).predict(X).tolist() == y
    for other in dt.datetime(2024, 1, 2, 9), dt.datetime(2024, 1, 2, tzinfo=dt.UTC):
        with pytest.raises(InputError, match="had no value"):
            model.split(0, "day", X, y, groups=[other])


def test_candidates_copy_the_rows_no_more_often_for_more_columns(monkeypatch):
    rng, take_rows, copies = np.random.default_rng(0), EncodedTable.take, []
    X, y = rng.random((50, 30)), rng.integers(0, 2, 50)
    model = CompactTreeClassifier(max_leaves=2, max_bins=4).fit(X, y)
    monkeypatch.setattr(EncodedTable, "take", lambda *given: copies.append(1) or take_rows(*given))
    assert all(one.test for one in model.candidates(X, y))
    assert len(copies) <= 1


def test_a_size_beyond_the_limit_of_max_leaves_saves_and_is_questioned():
    rng = np.random.default_rng(0)
    X, y = rng.random((4000, 2)), rng.integers(0, 3, 4000)
    CompactTreeClassifier(max_leaves=600).fit(X, y).with_leaves(1100).save("large.json")
    large = id3fast.load("large.json")
    assert (large.get_n_leaves(), large.max_leaves) == (1100, 1024)
    assert large.candidates(X, y)[0].chosen


def test_regrow_counts_the_errors_of_the_classes_that_smoothing_gives(backend):
    X, y = {"x": ["a"] * 40 + ["b"] * 3}, ["p"] * 40 + ["q", "q", "p"]
    model = CompactTreeClassifier(max_leaves=2, objective="log_loss", backend=backend).fit(X, y)
    assert model.predict(X).tolist() == ["p"] * 43
    assert model.collapse(0).set_params(objective="accuracy").regrow(0, X, y).get_n_leaves() == 1


@pytest.mark.parametrize("categorical", [1.5, None, ["gone"], [7], "x"])
def test_an_edit_checks_categorical_as_a_fit_does(categorical):
    X, y = {"x": [1, 2] * 20}, ["p", "q"] * 20
    model = CompactTreeClassifier(categorical=["x"]).fit(X, y)
    assert model.candidates(np.array(X["x"])[:, None], y)[0].chosen
    with pytest.raises(id3fast.InputError, match="categorical"):
        model.set_params(categorical=categorical).candidates(X, y)
