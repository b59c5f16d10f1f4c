"""Every form of a table gives the same tree, and every bad one a clear error."""

import datetime as dt
import pickle
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import LAYOUTS, assert_same_tree

import id3fast
from id3fast import C45Classifier, ID3Classifier, InputError, InputTypeError

RNG = np.random.default_rng(0)
CODES = RNG.integers(0, [2, 3, 5, 20], (600, 4))
LABELS = (CODES[:, 0] + CODES[:, 2] + (RNG.random(600) < 0.2)) % 3


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_any_type_and_layout_of_array(dtype, layout, simd):
    arrange = LAYOUTS[layout]
    X, y = arrange(CODES.astype(dtype)), arrange(LABELS.astype(dtype))
    expected = ID3Classifier().fit(CODES * 1.0 if dtype[0] == "f" else CODES, LABELS)
    model = ID3Classifier().fit(X, y, arrange(np.ones(600)))
    assert_same_tree(model, expected)
    np.testing.assert_array_equal(model.predict(X), expected.predict(CODES))


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a - 100,
        lambda a: (a - 100).astype("i1"),
        lambda a: a.astype("u8") + np.uint64(2**64 - 50),
        lambda a: a * 2**50,
        lambda a: a.astype(object),
        lambda a: a.tolist(),
        pd.DataFrame,
        lambda a: tuple(map(tuple, a.tolist())),
        lambda a: (a + 10).astype("U"),
        lambda a: (a + 10).astype("S"),
        lambda a: np.char.add("a word longer than eight bytes ", (a + 10).astype("U")),
        lambda a: (a + 10).astype("U").astype(object),
        lambda a: np.ma.masked_array(a),
    ],
)
def test_any_spelling_of_the_same_categories(convert):
    model, expected = (
        ID3Classifier(categorical="all").fit(convert(CODES), LABELS),
        ID3Classifier(categorical="all").fit(CODES, LABELS),
    )
    for name in ("feature", "branch", "class_weight"):
        np.testing.assert_array_equal(getattr(model.tree_, name), getattr(expected.tree_, name))
    np.testing.assert_array_equal(model.predict(convert(CODES)), expected.predict(CODES))


def test_a_boolean_array():
    model = ID3Classifier().fit(np.array([[True], [False]]), np.array([False, True]))
    assert repr(model.to_dict()) == "{'x0': {False: True, True: False}}"


def with_gaps(values):
    return [None if RNG.random() < 0.1 else values[k] for k in RNG.integers(0, len(values), 600)]


COLUMNS = {
    "soil": with_gaps(["clay", "loam", "", "黏土", "a longer word than the others"]),
    "wet": with_gaps([True, False]),
    "age": with_gaps([1, 5, 9, 2**40]),
    "size": with_gaps([0.5, -1.25, 3.0]),
    "price": with_gaps([Decimal("1.50"), Decimal("2.25")]),
    "day": with_gaps([dt.date(2020, 1, k) for k in (1, 9, 20)]),
    "time": with_gaps([dt.datetime(2020, 1, 1, k) for k in (1, 9, 20)]),
    "zoned": with_gaps([dt.datetime(2020, 1, 1, k, tzinfo=dt.UTC) for k in (1, 9)]),
    "wait": with_gaps([dt.timedelta(seconds=k) for k in (1, 9, 20)]),
}


def arrow_as(kind):
    table = pa.table(COLUMNS)
    return table.set_column(0, "soil", table["soil"].cast(kind))


def chunked(table):
    return pa.concat_tables([table.slice(0, 7), table.slice(7, 0), table.slice(7)])


FORMS = {
    "dicts": lambda: [
        dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)
    ],
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas-object": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "pandas-nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas-python-strings": lambda: pd.DataFrame(COLUMNS).astype({"soil": "string[python]"}),
    "pandas-category": lambda: pd.DataFrame(COLUMNS).astype(
        {"soil": "category", "wet": "category"}
    ),
    "pandas-arrow": lambda: pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars-categorical": lambda: pl.DataFrame(COLUMNS).cast({"soil": pl.Categorical}),
    "polars-enum": lambda: pl.DataFrame(COLUMNS).cast(
        {"soil": pl.Enum(["unused", *sorted(set(COLUMNS["soil"]) - {None}, reverse=True)])}
    ),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow-batch": lambda: pa.record_batch(COLUMNS),
    "named-tuples": lambda: list(pd.DataFrame(COLUMNS, dtype=object).itertuples(index=False)),
    "pandas-rows": lambda: [row for _, row in pd.DataFrame(COLUMNS, dtype=object).iterrows()],
    "arrow-chunks": lambda: chunked(pa.table(COLUMNS)),
    "arrow-large": lambda: arrow_as(pa.large_string()),
    "arrow-view": lambda: arrow_as(pa.string_view()),
    "arrow-dictionary": lambda: chunked(arrow_as(pa.dictionary(pa.int8(), pa.string()))),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_any_kind_of_frame(kind, form):
    expected = kind(pruning=None, backend="python").fit(COLUMNS, LABELS)
    model = kind(pruning=None).fit(FORMS[form](), LABELS)
    assert_same_tree(model, expected)
    assert model.feature_names_in_.tolist() == list(COLUMNS)
    assert set(model.tree_.feature) >= set(range(len(COLUMNS)))
    np.testing.assert_array_equal(expected.predict(FORMS[form]()), expected.predict(COLUMNS))


@pytest.mark.parametrize(
    "series", [list, tuple, np.array, pd.Series, pd.Categorical, pd.Index, pl.Series, pa.array]
)
def test_any_kind_of_labels(series):
    model = ID3Classifier().fit([["a"], ["b"], ["c"]], series(["q", "p", "q"]))
    assert model.predict([["a"], ["b"]]).tolist() == ["q", "p"]


def test_columns_and_values_match_by_name():
    frame = pd.DataFrame({"soil": pd.Categorical(["clay", "loam"]), "sky": ["sun", "sun"]})
    model = ID3Classifier().fit(frame, ["p", "q"])
    other = pd.DataFrame(
        {"extra": 1, "sky": "sun", "soil": pd.Categorical(["loam", "clay"], ["loam", "clay"])}
    )
    assert model.predict(other).tolist() == ["q", "p"]
    row = namedtuple("Row", "sky soil")("sun", "loam")
    rows = [other.iloc[0], row, row._asdict(), ["loam", "sun"], np.array(["loam", "sun"])]
    assert [model.predict_one(row) for row in rows] == ["q"] * 5
    assert model.predict(other[:0]).shape == (0,)
    assert model.predict_proba([]).shape == (0, 2)


def test_integer_labels_match_too():
    frame = pd.DataFrame({0: ["a", "b"], 1: ["b", "a"]})
    for trained_on in (frame, frame[[1, 0]]):
        model = ID3Classifier().fit(trained_on, ["p", "q"])
        assert model.predict(frame).tolist() == model.predict(frame[[1, 0]]).tolist() == ["p", "q"]
        assert model.predict_one({1: "b", 0: "a"}) == model.predict_one({0: "a", 1: "b"}) == "p"


def test_rows_whose_names_pandas_replaced_match_by_position():
    frame = pd.DataFrame({"tear-rate": ["low", "high"]})
    model = ID3Classifier().fit(frame, ["p", "q"])
    assert list(map(model.predict_one, frame.itertuples(index=False))) == ["p", "q"]


def test_masked_cells_are_missing():
    days = np.ma.array(
        np.array([["2020-01-01"], ["2020-01-03"], ["2021"]], "M8[ns]"), mask=[0, 0, 1]
    )
    assert ID3Classifier().fit(days, list("pqr")).to_text().splitlines()[1:] == [
        "x0 > 2020-01-02 00:00:00: q (1)",
        "x0 is missing: r (1)",
    ]
    codes = np.ma.array([[5], [6]], mask=[0, 1])
    assert ID3Classifier(categorical="all").fit(codes, ["p", "q"]).to_dict() == {
        "x0": {5: "p", None: "q"}
    }


def test_pruning_on_unknown_classes_is_refused():
    model = ID3Classifier().fit([["a"], ["b"]], [0, 1])
    with pytest.raises(ValueError, match="y has '0', which training never saw"):
        model.prune([["a"], ["b"]], ["0", "1"])
    assert model.get_n_leaves() == 2


def test_fit_leaves_its_arguments_alone():
    X, y, weights = CODES.astype(np.uint8), LABELS.astype(np.uint8), RNG.random(600)
    copies = X.copy(), y.copy(), weights.copy()
    C45Classifier().fit(X, y, weights)
    for array, copy in zip((X, y, weights), copies, strict=True):
        np.testing.assert_array_equal(array, copy)


TWO, PQ = [["a"], ["b"]], ["p", "q"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "X is empty"),
        ((np.empty((2, 0)), PQ), "X has no columns"),
        ((["a", "b"], PQ), "row 0 is of type str"),
        ((np.zeros((2, 2, 2)), PQ), r"shape is \(2, 2, 2\)"),
        ((None, PQ), "X must be an array"),
        (([["a", "b"], ["a"]], PQ), "ragged rows: row 1 has 1 cells"),
        (({"a": [1, 2], "b": [1]}, PQ), "column 'b' has 1 rows"),
        ((TWO, ["p"]), "X has 2 rows, but y has 1"),
        ((pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), PQ), "2 columns are named 'a'"),
        ((pa.table([[1, 2]] * 2, names=["a", "a"]), PQ), "2 columns are named 'a'"),
        (([{"soil": "a"}, {"soil": ["b"]}], PQ), "'soil' has an unhashable list in row 1"),
        ((pl.DataFrame({"a": [1, 2]}).lazy(), PQ), "collect it"),
        ((TWO, ["p", None]), "class is missing .* in row 1"),
        ((TWO, np.array([np.nan, 1])), "class is missing .* in row 0"),
        ((TWO, [0.5, 1]), "continuous"),
        ((TWO, [["p", "q"]] * 2), "y should be a 1d array"),
        ((TWO, PQ, [1, -1]), "sample_weight is -1.0 in row 1"),
        ((TWO, PQ, [np.nan, 1]), "sample_weight is nan in row 0"),
        ((TWO, PQ, [1, np.inf]), "sample_weight is inf in row 1"),
        ((TWO, PQ, [0, 0]), "sample_weight is zero in every row"),
        ((TWO, PQ, [1]), "sample_weight has shape"),
        ((TWO, PQ, ["1", "2"]), "sample_weight must hold numbers"),
    ],
)
def test_bad_input_is_named_and_leaves_the_earlier_model(arguments, message, backend):
    model = ID3Classifier(backend=backend).fit(TWO, PQ)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(*arguments)
    assert model.predict(TWO).tolist() == PQ


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("criterion", "gini"), ("max_depth", -1), ("max_depth", 1.5), ("max_depth", True),
        ("min_cases", -1), ("min_cases", np.nan), ("min_cases", "2"), ("min_gain", np.inf),
        ("pruning", True), ("confidence", 0), ("confidence", 1), ("categorical", "x0"),
        ("categorical", ["soil"]), ("categorical", [1]), ("n_jobs", 0), ("backend", "gpu"),
    ],
)  # fmt: skip
def test_a_wrong_parameter_is_named(option, value):
    with pytest.raises(ValueError, match=f"^{option} "):
        ID3Classifier(**{option: value}).fit(TWO, PQ)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([["a"]], "X has 1 features, but ID3Classifier is expecting 2"),
        ([{"soil": "a"}], "X lacks columns that the tree tests: 'age'"),
        ([["a", 1], ["a", "old"]], "'age' held numbers in training, but row 1 has 'old'"),
        ([["a", dt.date(2020, 1, 1)]], "'age' held numbers in training, but row 0"),
    ],
)
def test_bad_rows_to_classify_are_named(X, message):
    model = ID3Classifier().fit({"soil": ["a", "a"], "age": [1, 2]}, PQ)
    with pytest.raises(ValueError, match=message):
        model.predict(X)
    with pytest.raises(ValueError, match=message.replace("row 1", "row 0")):
        model.predict_one(X[-1])


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.predict(TWO),
        lambda model: model.predict_one(["a"]),
        lambda model: model.prune(TWO, PQ),
        lambda model: model.to_text(),
        lambda model: model.save("model.json"),
        lambda model: model.feature_importances_,
    ],
)
def test_use_before_fit(use):
    with pytest.raises(id3fast.NotFittedError, match="call fit first"):
        use(C45Classifier())


def test_the_trees_arrays_are_read_only():
    tree = ID3Classifier().fit(TWO, PQ).tree_
    for array in (tree.feature, tree.child_start, tree.class_weight, tree.label):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


@pytest.mark.parametrize(
    ("call", "column", "row", "option"),
    [
        (lambda model: model.predict({"age": [1, "old"]}), "age", 1, None),
        (lambda model: model.predict({"years": [1]}), "age", None, None),
        (lambda model: model.fit({"age": ["a", []]}, [0, 1]), "age", 1, None),
        (lambda model: model.fit({"age": [1, 2]}, [0, None]), None, 1, None),
        (lambda model: model.fit({"age": [1, 2]}, [0, 1], [1, -1]), None, 1, "sample_weight"),
        (lambda model: model.set_params(min_cases=-1).fit([[1]], [0]), None, None, "min_cases"),
    ],
)
def test_errors_carry_their_column_row_and_option(call, column, row, option):
    with pytest.raises((InputError, InputTypeError)) as caught:
        call(ID3Classifier().fit({"age": [1, 2]}, [0, 1]))
    error = pickle.loads(pickle.dumps(caught.value))  # as from a worker
    assert (error.column, error.row, error.option) == (column, row, option)
    assert str(error) == str(caught.value)


@pytest.mark.parametrize("spell", [str, int, float])
def test_many_values_are_sorted_in_pieces(spell, monkeypatch):
    monkeypatch.setattr("id3fast._encoding.values._PIECE", 128)
    cells = list(map(spell, np.random.default_rng(0).integers(0, 3000, 5000)))
    model = ID3Classifier(categorical="all").fit({"x": cells}, [len(str(one)) for one in cells])
    assert model.categories_ == [tuple(sorted(set(cells)))]
    assert model.predict({"x": cells}).tolist() == [len(str(one)) for one in cells]


@pytest.mark.parametrize(
    ("unit", "cell"),
    [
        ("ns", dt.date(2024, 1, 2)),
        ("D", dt.datetime(2024, 1, 2)),
        ("D", pd.Timestamp("2024-01-02")),
    ],
)
def test_a_day_and_its_midnight_as_categories_are_a_near_miss(unit, cell):
    days = np.array(["2024-01-01", "2024-01-02"], f"M8[{unit}]")
    model = ID3Classifier(categorical="all").fit({"day": days}, ["p", "q"])
    with pytest.raises(ValueError, match="which training never saw, though it saw"):
        model.predict_one([cell])
