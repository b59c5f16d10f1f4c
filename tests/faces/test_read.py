"""`id3fast.read`"""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cli_runner import succeed, write
from helpers import EXAMPLES, assert_same_tree, shared
from sklearn.model_selection import cross_val_score, train_test_split

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier

ROWS = "800;a;31/01/2024;low\n;b;;high\n1.234,50;;01/02/2024;high\n950;a;02/02/2024;low\n"
SALES = "amount;town;day;size\n" + ROWS * 5


@pytest.fixture
def sales():
    return id3fast.read(write(SALES))


@pytest.mark.parametrize("categorical", [[], ["age"]])
def test_the_model_equals_the_command_lines(categorical):
    path = shared("data/hypothyroid.csv")
    flags = [f"--categorical={name}" for name in categorical]
    succeed("fit", path, "--algorithm", "c45", "-o", "model.json", *flags)
    expected = id3fast.load("model.json")
    for model in (
        C45Classifier().fit(*id3fast.read(path, categorical=categorical)),
        C45Classifier(categorical=categorical).fit(*id3fast.read(path)),
    ):
        assert_same_tree(pickle.loads(pickle.dumps(model)), expected)
        assert model.to_text() == expected.to_text()
        assert model._model.schema.reading == expected._model.schema.reading


def test_parts_of_a_table_remember_its_file(sales):
    X, _, y, _ = train_test_split(*sales, random_state=0)
    ID3Classifier().fit(pickle.loads(pickle.dumps(X))[["amount"]], y).save("model.json")
    new = write("amount\n800\n1.200\n", "new.csv")
    assert succeed("predict", "model.json", new).out == "prediction\nlow\nhigh\n"
    assert cross_val_score(ID3Classifier(), *sales, cv=2).tolist() == [1, 1]


def test_reading_like_a_model(sales):
    model = ID3Classifier().fit(sales[0][["amount", "town"]], sales[1])
    new = write("size,town,amount\nlow,a,800\n,a,5\nhigh,b,1.200\n")
    X, y = id3fast.read(new, like=model)
    assert (X["amount"].tolist(), X["town"].tolist(), y) == ([800, 5, 1200], [*"aab"], None)
    assert model.score(*id3fast.read(new, like=model, target="size")) == 1


def test_reading_like_a_model_needs_some_class():
    model = ID3Classifier().fit({"a": [1, 2]}, [*"pq"])
    with pytest.raises(id3fast.InputError, match="has a class in column 'y'"):
        id3fast.read(write("a,y\n1,\n"), like=model, target="y")


def test_a_model_of_numbered_columns_passes_over_a_names_file():
    write("p, q.\na: continuous.\n", "plots.names")
    path = write("1,p\n2,q\n", "plots.data")
    model = ID3Classifier().fit(*id3fast.read(path, header=False, target="x1"))
    assert model.predict(id3fast.read(path, header=False, like=model)[0]).tolist() == [*"pq"]


def test_numeric_wins_over_categorical_all():
    X, _ = id3fast.read(write("a,b,y\n1,1,p\n2,2,q\n"), categorical=["all", "a"], numeric="b")
    assert [dtype.name for dtype in X.to_pandas().dtypes] == ["category", "int64"]


def test_parquet_numbers_can_be_categories():
    pd.DataFrame({"zip": [10, 20], "y": [*"pq"]}).to_parquet("table.parquet")
    model = ID3Classifier().fit(*id3fast.read("table.parquet", categorical="zip"))
    assert model.to_text() == "zip = 10: p (1)\nzip = 20: q (1)"


def test_parquet_keeps_the_order_of_categories():
    sizes = ["tiny", "small", "large", "huge"]
    frame = pd.DataFrame({"size": pd.Categorical(sizes * 30, sizes, True), "y": [*"pqqp"] * 30})
    frame.to_parquet("table.parquet", row_group_size=50)
    X, y = pickle.loads(pickle.dumps(id3fast.read("table.parquet")))
    pd.testing.assert_series_equal(X.to_pandas()["size"], frame["size"])
    expected = CompactTreeClassifier(max_leaves=3).fit(frame[["size"]], y)
    assert expected.get_n_leaves() == 3  # Groups with no order would need only two.
    assert CompactTreeClassifier(max_leaves=3).fit(X, y).to_text() == expected.to_text()


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_rows_keep_their_times(zone):
    times = pd.DatetimeIndex(["2020-01-01 08:00", "2021-01-01 09:00", None], tz=zone).as_unit("ns")
    pd.DataFrame({"at": times, "y": [*"pqr"]}).to_parquet("table.parquet")
    X, y = id3fast.read("table.parquet")
    model = ID3Classifier().fit(X, y)
    assert np.asarray(X)[:2, 0].tolist() == times[:2].tolist()
    assert model.predict(np.asarray(X)).tolist() == model.predict(list(X)).tolist() == [*"pqr"]
    assert model.predict_one(X[1]) == "q"


def test_rows_hold_pythons_own_numbers():
    X, _ = id3fast.read(EXAMPLES / "loans.csv")
    assert {type(cell) for row in X for cell in row.values()} == {str, int, float}


def test_indexing_and_conversion(sales):
    X, y = sales
    assert (len(X), X.shape, X.columns, y.shape) == (20, (20, 3), ["amount", "town", "day"], (20,))
    assert X[-1] == list(X)[-1] == {"amount": 950, "town": "a", "day": np.datetime64("2024-02-02")}
    np.testing.assert_equal(X[[2, 1, 2], :2].to_dict()["amount"], [1234.5, np.nan, 1234.5])
    assert X[y == "high", "town"].tolist() == ["b", None] * 5
    assert np.asarray(X[:1]).tolist() == [[800, "a", np.datetime64("2024-01-31")]]
    assert [dtype.kind for dtype in X.to_pandas().dtypes] == ["f", "O", "M"]
    assert X.to_pandas().isna().sum().tolist() == [5, 5, 5]
    assert "20 rows, 3 columns>\n  amount  numbers     800.0, nan, 1234.5, ..." in repr(X)
    assert X[np.array([], object)].shape == X[:, []].shape == (20, 0)
    with pytest.raises(KeyError, match="price"):
        X["price"]


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "hex"}, {"delimiter": "ab"}, {"skip_rows": -1}, {"header": 0},
        {"missing": [-999]}, {"decimal": ";"}, {"date_format": "dd"}, {"first_year": 0},
        {"target": 3}, {"target": "price"}, {"drop": [1]},
    ],
)  # fmt: skip
def test_options_are_checked(option):
    with pytest.raises(id3fast.InputError) as caught:
        id3fast.read(write(SALES), **option)
    assert [caught.value.option] == list(option)
    assert "--" not in str(caught.value)


def test_errors_use_pythons_words():
    with pytest.raises(id3fast.InputError, match=r"decimal='\.' or decimal=','") as caught:
        id3fast.read(write("x;y\n15;p\n1.200;q\n"))
    assert (caught.value.column, caught.value.row, caught.value.option) == ("x", 3, "decimal")
    with pytest.raises(id3fast.InputError, match="encoding="):
        id3fast.read(write("x,y\né,p\n", encoding="cp1252"))


def test_needs_no_pandas():
    script = (
        "import sys, id3fast; id3fast.ID3Classifier().fit(*id3fast.read('table.csv'));"
        "print({'pandas', 'pyarrow'} & set(sys.modules))"
    )
    write(SALES)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
