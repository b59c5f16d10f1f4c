"""A table in Python holds a program's own values, so a likely mistake in it is an error."""

import datetime as dt

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cli_runner import fail, succeed

from id3fast import CompactTreeClassifier, ID3Classifier, InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::id3fast.InputWarning")

AGES = np.arange(600) % 61 + 18
OLD = AGES > 50
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(AGES, "D")


def test_indexes_in_another_order():
    X, y = pd.DataFrame({"age": AGES}), pd.Series(OLD)
    shuffled, model = X.sample(frac=1, random_state=0), CompactTreeClassifier().fit(X, y)
    for call in model.fit, model.score, model.prune, model.candidates:
        with pytest.raises(InputError, match=r"y\.loc\[X\.index\].*y\.to_numpy\(\)"):
            call(shuffled, y)
    with pytest.raises(InputError, match="X and sample_weight"):
        model.fit(shuffled, y.loc[shuffled.index], pd.Series(np.ones(600)))
    assert model.fit(shuffled, y.loc[shuffled.index]).get_n_leaves() == 2
    assert model.fit(X.set_axis(X.index + 1000), y).get_n_leaves() == 2


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (AGES.astype(str), "numbers as text.*to_numeric"),
        ((np.arange(600) * 1.37).round(2).astype(str), "numbers as text"),
        ((np.arange(600) ** 2).astype(str), "numbers as text"),
        ([f"${age},000" for age in AGES], "numbers as text"),
        (["?", *AGES[1:].tolist()], "numbers apart from cells such as '\\?'.*coerce"),
        (["?", *AGES[1:].astype(str).tolist()], "numbers apart from"),
        (DAYS.astype(str), "dates as text.*to_datetime"),
        (DAYS.strftime("%d/%m/%Y"), "dates as text"),
        ([dt.time(age % 24) for age in AGES], "times of day"),
    ],
)
def test_quantities_as_text(cells, words):
    X = pd.DataFrame({"x": pd.Series(list(cells), dtype=object)})
    with pytest.raises(InputError, match=f"'x' holds {words}.*list it in categorical=") as caught:
        ID3Classifier().fit(X, OLD)
    assert caught.value.column == "x"
    assert ID3Classifier(categorical=["x"]).fit(X, OLD).categories_[0]


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow", "dask", "parquet"])
def test_a_category_type_counts_as_chosen(library):
    text = pd.DataFrame({"x": AGES.astype(str), "y": OLD})

    def fit(frame):
        if library == "parquet":
            frame.to_parquet("table.parquet")
            return (succeed if frame is not text else fail)("fit", "table.parquet")
        if library == "dask":
            table = dd.from_pandas(frame, npartitions=2)
            return ID3Classifier().fit(table[["x"]], table["y"])
        convert = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.table}[library]
        return ID3Classifier().fit(convert(frame[["x"]]), OLD)

    fit(text.astype({"x": "category"}))
    if library == "parquet":
        assert "--categorical" in fit(text)
    else:
        with pytest.raises(InputError, match="numbers as text"):
            fit(text)


def test_codes_and_serial_numbers_as_text_are_no_amounts():
    ID3Classifier().fit({"zip": [f"{age:03}" for age in AGES]}, OLD)
    with pytest.warns(InputWarning, match="left out as an identifier"):
        ID3Classifier().fit({"customer": (np.arange(600) * 7 + 10_000).astype(str), "a": AGES}, OLD)


@pytest.mark.parametrize(
    ("known", "miss"),
    [("yes", "Yes"), ("yes", "yes "), ("New York", "new  york"), ("02134", 2134), (True, "TRUE")],
)
def test_a_near_miss(known, miss, backend):
    other = "no" if isinstance(known, str) else False
    model = ID3Classifier(backend=backend).fit({"x": [known, other]}, [known, other])
    calls = [
        lambda: model.predict({"x": [other, miss]}),
        lambda: model.predict({"x": pd.Categorical([miss])}),
        lambda: model.predict_one({"x": miss}),
        lambda: model.explain([miss]),
        lambda: model.score({"x": [known, other]}, [miss, other]),
        lambda: model.prune({"x": [known, other]}, [miss, other]),
    ]
    for call in calls:
        with pytest.raises(InputError, match=f"has {miss!r}, .* though it saw {known!r}"):
            call()
    assert model.get_n_leaves() == 2


@pytest.mark.parametrize(
    ("known", "new"), [(["yes", "no"], "maybe"), (["AA", "B"], "Aa"), (["no", "No", "ok"], "NO")]
)
def test_a_new_value_is_ordinary(known, new):
    model = ID3Classifier().fit({"x": known}, known)
    assert model.apply({"x": [new]}).tolist() == [0]
    assert model.score({"x": known[:1] * 2}, [known[0], new]) == 0.5


def test_values_of_another_type_altogether():
    model = ID3Classifier().fit({"x": ["clay", "loam"]}, ["p", "q"])
    for call in lambda: model.predict({"x": [0, 1]}), lambda: model.score({"x": ["clay"]}, [0]):
        with pytest.raises(InputError, match="no value that is known from training"):
            call()


def test_one_dict_with_a_misspelled_key():
    rows = [{"late_payments": 0}, {"Late_Payments": 5}, {}]
    model = ID3Classifier().fit({"late_payments": [0, 5]}, ["good", "bad"])
    for call in model.predict, lambda rows: model.fit(rows, [0, 1, 0]):
        with pytest.raises(InputError, match=r"row 1 has the key 'Late_Payments'.*'late_payments'"):
            call(rows)


def test_an_integer_that_is_a_label_and_a_position():
    X = pd.DataFrame({1: [5, 6], 2: [7, 8], 3: [0, 1]})
    with pytest.raises(InputError, match="'2' or '3'"):
        ID3Classifier(categorical=[2]).fit(X, [0, 1])
    model = ID3Classifier(categorical=["2"]).fit(X, [0, 1])
    assert model.categories_ == [None, (7, 8), None]
    with pytest.raises(InputError, match="'2' or '3'"):
        model.split(0, 2, X, [0, 1])


def test_a_tested_column_of_row_numbers():
    X, y = {"x": AGES % 2}, np.arange(600) >= 300
    with pytest.raises(InputError, match="'PassengerId' looks like the numbers of the rows"):
        ID3Classifier().fit({"PassengerId": np.arange(600), **X}, y)
    with pytest.warns(InputWarning, match="'week' looks like the numbers of the rows"):
        ID3Classifier().fit({"week": np.arange(600), **X}, y)
