"""Small inputs of the kinds that break tree libraries, and published figures."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, public_table

import id3fast
from id3fast import C45Classifier, ID3Classifier, gain_ratio, information_gain


@pytest.fixture
def id3(backend):
    return lambda **options: ID3Classifier(backend=backend, **options)


@pytest.fixture
def c45(backend):
    return lambda **options: C45Classifier(backend=backend, **options)


def table(*groups):
    """Each group is (cells..., class, how many such rows)."""
    rows = [group[:-1] for group in groups for _ in range(group[-1])]
    return [list(row[:-1]) for row in rows], [row[-1] for row in rows]


def test_xor_after_a_constant_column(id3):
    model = id3(categorical="all").fit([[7, 0, 0], [7, 0, 1], [7, 1, 0], [7, 1, 1]], [0, 1, 1, 0])
    assert model.to_dict() == {"x1": {0: {"x2": {0: 0, 1: 1}}, 1: {"x2": {0: 1, 1: 0}}}}


def test_rows_that_no_column_separates(id3):
    model = id3().fit(*table(("a", "p", 2), ("a", "q", 1)))
    assert (model.to_dict(), model.get_depth(), model.get_n_leaves()) == ("p", 0, 1)
    assert model.predict_proba([["a"]])[0] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize("y", [["p", "q"], ["q", "p"]])
def test_the_tied_class_that_sorts_first_wins(id3, y):
    assert id3().fit([["a"], ["a"]], y).predict_one(["a"]) == "p"


def test_nearly_tied_probabilities_come_out_equal(id3):
    model = id3().fit([["a"]] * 3, ["p", "q", "q"], [0.3, 0.1, 0.2])
    [[p, q]] = model.predict_proba([["a"]])
    assert p == q == pytest.approx(0.5)
    assert model.predict_one(["a"]) == "p"


def test_gain_ratios_tie_however_lopsided_the_weights(id3):
    X, weights = {"a": [0.0, 1.0], "b": [1, None]}, [0.0001446685577497897, 203710.0413104446]
    assert id3(criterion="gain_ratio").fit(X, [0, 1], weights).tree_.feature[0] == 0


def test_one_class_is_a_bare_leaf(id3):
    model = id3().fit([["a"], ["b"]], ["p", "p"])
    model.save("leaf.json")
    for same in (model, id3fast.load("leaf.json"), pickle.loads(pickle.dumps(model))):
        assert same.predict([["c"]]).tolist() == ["p"]
        assert same.to_text() == "p (2)"
        assert same.feature_importances_.tolist() == [0]


def test_an_unseen_value_gets_the_nodes_distribution(id3):
    model = id3().fit(*table(("clay", "p", 3), ("loam", "q", 2)))
    assert model.predict([["peat"]]).tolist() == ["p"]
    assert model.predict_proba([["peat"]]).tolist() == [[0.6, 0.4]]
    assert model.apply([["peat"], ["loam"]]).tolist() == [0, 2]


@pytest.mark.parametrize("n_values", [300, 70_000])
def test_no_cap_on_values(id3, n_values):
    x = np.repeat(np.arange(n_values), 4 if n_values == 300 else 2)
    assert id3(categorical="all").fit(x[:, None], x % 3).score(x[:, None], x % 3) == 1


def test_no_cap_on_classes():
    x = np.repeat(np.arange(70_000), 2)
    model = ID3Classifier(categorical="all").fit(x[:, None], x)
    np.testing.assert_array_equal(model.predict(x[:, None]), x)
    assert len(model.tree_.class_weight) == 2 * 70_000


@pytest.mark.parametrize("y", [[0, 1], [True, False], ["p", "q"], [2.0, 3.0], [1, "1"]])
def test_predictions_have_the_labels_own_type(id3, y):
    model = id3().fit([["a"], ["b"]], y)
    for found in (model.predict([["a"], ["b"]]).tolist(), [model.predict_one([x]) for x in "ab"]):
        assert (found, list(map(type, found))) == (y, list(map(type, y)))


def test_far_apart_integer_codes(id3):
    model = id3(categorical="all").fit(np.array([[-5], [7], [4_000_000_000]]), ["p", "q", "r"])
    assert model.to_dict() == {"x0": {-5: "p", 7: "q", 4_000_000_000: "r"}}
    assert len(pickle.dumps(model)) < 1000


def test_gain_ratio_passes_over_a_column_of_many_values(id3):
    X = {"ticket": [f"t{k}" for k in range(8)], "soil": ["clay"] * 4 + ["loam"] * 4}
    y = ["p"] * 4 + ["q"] * 4
    assert list(id3().fit(X, y).to_dict()) == ["ticket"]
    assert id3(criterion="gain_ratio").fit(X, y).to_dict() == {"soil": {"clay": "p", "loam": "q"}}


def test_digits_as_text_after_integer_codes(id3):
    model = id3(categorical="all").fit(np.array([[1], [2]]), ["p", "q"])
    with pytest.raises(ValueError, match="column 'x0' has '1', which training never saw"):
        model.predict([["1"], ["2"]])


def test_two_cuts_on_one_column(id3):
    x = np.arange(1.0, 31.0)
    model = id3().fit(x[:, None], np.where((x > 10) & (x <= 20), "q", "p"))
    assert model.to_text() == (
        "x0 <= 10.5: p (10)\nx0 > 10.5\n|   x0 <= 20.5: q (10)\n|   x0 > 20.5: p (10)"
    )
    with pytest.raises(ValueError, match=r"threshold on 'x0'; use to_text\(\)"):
        model.to_dict()


def test_weights(id3):
    model = id3().fit([["a"], ["a"]], ["p", "q"], [1, 3])
    assert (model.predict_one(["a"]), model.predict_proba([["a"]])[0, 1]) == ("q", 0.75)


def test_a_row_of_weight_zero_leaves_only_its_class(id3):
    model = id3().fit([["a"], ["b"], ["c"]], ["p", "q", "r"], [1, 1, 0])
    assert (model.classes_.tolist(), model.categories_) == (["p", "q", "r"], [("a", "b")])


def test_c45_blends_branches_for_a_missing_value(c45):
    model = c45().fit(
        *table(
            ("clay", "sun", "p", 8),
            ("clay", "shade", "q", 4),
            ("loam", "sun", "q", 7),
            ("loam", "shade", "q", 3),
        )
    )
    assert model.predict_one([None, "sun"]) == "p"
    assert model.predict_proba([[None, "sun"]])[0, 0] == pytest.approx(12 / 22)


def test_zero_gain_cuts_are_balanced(id3, backend):
    n = 10_000 if backend == "native" else 1000
    model = id3().fit(np.repeat(np.arange(n) / 7, 2)[:, None], ["p", "q"] * n)
    assert model.get_depth() == np.ceil(np.log2(n))


@pytest.mark.parametrize("last", [50, None])
def test_an_integer_column_of_a_frame_is_numeric(id3, last):
    model = id3().fit(pd.DataFrame({"age": [20, 30, 40, last]}), ["p", "p", "q", "q"])
    assert model.categories_ == [None]
    assert model.tree_.threshold[0] == 35


def test_listing_one_column_leaves_text_columns_nominal(id3):
    frame = pd.DataFrame({"zip": [10, 20], "soil": ["clay", "loam"], "age": [1, 2]})
    model = id3(categorical=["zip"]).fit(frame, ["p", "q"])
    assert model.categories_ == [(10, 20), ("clay", "loam"), None]


def test_a_declared_category_with_no_rows(id3):
    soil = pd.Categorical(["loam", "clay"], ["peat", "loam", "clay"])
    model = id3().fit(pd.DataFrame({"soil": soil}), ["q", "p"])
    assert model.to_dict() == {"soil": {"clay": "p", "loam": "q"}}


def test_missing_is_one_value_with_a_branch(id3):
    model = id3().fit([[None], [np.nan], [pd.NA], ["a"]], ["p", "p", "p", "q"])
    assert model.to_dict() == {"x0": {"a": "q", None: "p"}}


def test_missing_numbers_have_a_branch(id3):
    model = id3().fit([[1.0], [2.0], [None]], ["p", "q", "r"])
    assert model.to_text() == "x0 <= 1.5: p (1)\nx0 > 1.5: q (1)\nx0 is missing: r (1)"
    model = id3().fit([[1.0], [None]], ["p", "r"])
    assert model.to_text() == "x0 is not missing: p (1)\nx0 is missing: r (1)"


def test_values_match_as_in_a_dict(id3):
    model = id3().fit([["1"], [1], [1.0], [True], [" 1"]], list("pqqqr"))
    assert model.categories_ == [(1, " 1", "1")]


@pytest.mark.parametrize(
    "pair",
    [
        (1.0, np.nextafter(1.0, 2)),
        (np.nextafter(1.0, 0), 1.0),
        (0.0, 5e-324),
        (-np.inf, np.inf),
        (-np.inf, -1.7e308),
        (1.7e308, np.inf),
        (1.7e308, 1.79e308),
        (-1.7e308, 1.7e308),
    ],
)
def test_any_two_numbers_are_separated(id3, c45, pair):
    X, y = table((pair[0], "p", 4), (pair[1], "q", 4))
    assert id3().fit(X, y).score(X, y) == c45().fit(X, y).score(X, y) == 1


def test_c45_snaps_to_a_value_that_rounding_puts_above_the_midpoint(c45):
    X, y = table(("a", 0.557, "p", 6), ("a", 0.565, "q", 6), ("b", 0.561, "r", 30))
    X += [["b", 0.5], ["b", 0.6]] * 10
    assert 0.561 in c45().fit(X, y + ["r"] * 20).tree_.threshold


@pytest.mark.parametrize(
    "cells",
    [
        np.array([2**53, 2**53 + 1]),
        [10**30, 10**30 + 1],
        np.array(["2020-01-01T00:00:00.000000001", "2020-01-01T00:00:00.000000002"], "M8[ns]"),
    ],
)
def test_values_that_would_merge_as_floats_are_refused(cells):
    with pytest.raises(ValueError, match="'big' has different values that are equal as 64-bit"):
        ID3Classifier().fit({"big": cells}, ["p", "q"])


@pytest.mark.parametrize(
    ("cells", "threshold"),
    [
        ([dt.date(2020, 1, 1), dt.date(2020, 1, 5)], "2020-01-03"),
        (pd.to_datetime(["2020-01-01 10:00", "2020-01-01 11:00"]), "2020-01-01 10:30:00"),
        (
            pd.to_datetime(["2020-01-01 10:00+02:00", "2020-01-01 12:00+02:00"]),
            "2020-01-01 09:00:00+00:00",
        ),
        ([dt.timedelta(hours=1), dt.timedelta(hours=2)], "1:30:00"),
    ],
)
def test_times_are_numeric_and_print_as_times(id3, cells, threshold):
    frame = pd.DataFrame({"when": cells})
    model = id3().fit(frame, ["p", "q"])
    assert model.to_text().splitlines()[0] == f"when <= {threshold}: p (1)"
    assert [model.predict_one([cell]) for cell in cells] == ["p", "q"]


def test_reduced_error_pruning(id3):
    model = id3().fit(*table(("a", "u", "p", 3), ("a", "v", "q", 1), ("b", "u", "q", 4)))
    assert model.prune(*table(("a", "v", "q", 1), ("a", "u", "p", 1))).get_n_leaves() == 3
    assert model.prune(*table(("a", "v", "p", 1), ("b", "u", "q", 2), ("a", "u", "p", 1))) is model
    assert model.to_dict() == {"x0": {"a": "p", "b": "q"}}


def test_pessimistic_pruning_of_quinlans_example(id3):
    """Leaves of 6, 9 and 1 rows estimate 3.27 errors, and one leaf of 16 only about 2.5."""
    X, y = table(("n", "democrat", 6), ("y", "democrat", 9), ("u", "republican", 1))
    assert id3().fit(X, y).get_n_leaves() == 3
    assert id3(pruning="pessimistic").fit(X, y).to_dict() == "democrat"


def test_published_figures_of_the_weather_table(id3, backend):
    frame = pd.read_csv(EXAMPLES / "weather-nominal.csv")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    assert id3fast.calc_shannon_ent(frame.to_numpy()) == pytest.approx(0.940, abs=0.001)
    gains, ratios = information_gain(X, y, backend=backend), gain_ratio(X, y, backend=backend)
    assert gains == pytest.approx([0.247, 0.029, 0.152, 0.048], abs=0.001)
    assert ratios == pytest.approx([0.156, 0.019, 0.152, 0.049], abs=0.001)
    # Below the root, humidity and wind each remove 0.971 bits from 5 of the 14 rows.
    removed = np.array([0.247, 0, 0.971 * 5 / 14, 0.971 * 5 / 14])
    assert id3().fit(X, y).feature_importances_ == pytest.approx(removed / 0.940, abs=0.001)


def test_published_figures_of_the_watermelon_table(id3, backend):
    X, y = public_table("watermelon2")
    assert id3fast.calc_shannon_ent(y[:, None]) == pytest.approx(0.998, abs=0.001)
    assert information_gain(X, y, backend=backend) == pytest.approx(
        [0.108, 0.143, 0.141, 0.381, 0.289, 0.006], abs=0.001
    )
    assert list(id3().fit(X, y).to_dict()["纹理"]["清晰"]) == ["根蒂"]


def test_classes_that_differ_only_by_rounding_are_tied():
    model = ID3Classifier(weighting="counts").fit([["x"]] * 2, ["a", "b"], [0.3, 0.3 + 1e-12])
    assert model.tree_.label.tolist() == [0]
