"""Ordered categories, intervals and periods print in their order, and survive storage."""

import pickle
import re

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest

import id3fast
from id3fast import C45Classifier, ID3Classifier

LEVELS = ["low", "mid", "unused", "high"]
NUMBERS = np.arange(120) * 1.5
DAYS = pd.Series(pd.date_range("2023-11-01", periods=120))
COLUMNS = {
    "levels": pd.Categorical(np.repeat(["low", "mid", "high"], 40), LEVELS, ordered=True),
    "cut": pd.cut(NUMBERS, [-1, 9, 100, 1000]),
    "qcut": pd.qcut(NUMBERS, 3),
    "cut of dates": pd.cut(DAYS, 3),
    "periods": DAYS.dt.to_period("M"),
}


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize("name", COLUMNS)
def test_printed_in_order_before_and_after_storing(name, kind):
    X = pd.DataFrame({"x": COLUMNS[name]})
    y, values = pd.factorize(X.x)
    model, expected = kind().fit(X, y), list(map(str, values))
    model.save("model.json")
    for one in (model, id3fast.load("model.json"), pickle.loads(pickle.dumps(model))):
        assert re.findall(r"x = (.*): ", one.to_text()) == expected
        assert [rule.when for rule in one.rules()[:-1]] == [f"x = {text}" for text in expected]
        assert one.predict(X).tolist() == y.tolist()
    as_text = duckdb.from_df(pd.DataFrame({"x": list(map(str, X.x))}).reset_index())
    found = as_text.select(f"index, {model.to_sql(dialect='duckdb')}").order("index").fetchall()
    assert [label for _, label in found] == y.tolist()


def test_the_tree_and_its_categories_stay_sorted():
    X, y = pd.DataFrame({"x": COLUMNS["levels"]}), np.repeat([0, 1, 2], 40)
    model = ID3Classifier().fit(X, y)
    assert model.categories_ == [("high", "low", "mid")]
    assert model.tree_.label.tolist() == [0, 2, 0, 1]
    assert re.findall(r"<td>(low|mid|high)</td>", model.to_dot()) == ["low", "mid", "high"]
    table = dd.from_pandas(X.assign(y=y), 2)
    assert ID3Classifier().fit(table[["x"]], table.y).to_text() == model.to_text()
