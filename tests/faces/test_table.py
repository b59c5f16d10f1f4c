"""A `Table` gives what the table that it was made from gives."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_predict, train_test_split

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, CompactTreeRegressor, ID3Classifier, Table
from id3fast._encoding import factorize, numeric

LEARNERS = [CompactTreeClassifier, CompactTreeRegressor, C45Classifier, ID3Classifier]


def frame_and_target(seed, n=240):
    rng = np.random.default_rng(seed)

    def objects(*values):
        return pd.Series([values[k] for k in rng.integers(0, len(values), n)], dtype=object)

    frame = pd.DataFrame(
        {
            "text": objects("a", "b", "c", None),
            "rare": [f"v{k}" for k in rng.geometric(0.3, n)],
            "ordered": pd.Categorical(rng.choice(["hi", "lo"], n), ["lo", "mid", "hi"], True),
            "flag": rng.random(n) < 0.5,
            "narrow": rng.normal(size=n).astype("f4"),
            "nullable": pd.array(objects(1, 5, 9, None), "Int64"),
            "boxed": objects(1, 2.5, 4, None, np.nan),
            "whole": objects(3, 4, 5, None),
            "money": objects(Decimal("1.10"), Decimal("2.25")),
            "days": objects(dt.date(2024, 1, 1), dt.date(2024, 3, 1), None),
            "waits": objects(dt.timedelta(1), dt.timedelta(hours=3)),
            "zoned": pd.to_datetime(rng.integers(0, 5, n), unit="D", utc=True),
            "mixed": [*rng.integers(0, 4, n - 1).tolist(), "many"],
            "zip": rng.choice([10115, 20095, 80331], n),
            "dose": rng.choice([0.1, 0.2, 0.7], n).astype("f4"),
        }
    )
    name = frame.columns[seed % frame.shape[1]]
    codes = pd.factorize(frame[name].round() if name == "narrow" else frame[name])[0]
    return frame, (codes % 2) ^ (rng.random(n) < 0.1), rng


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_fit_on_some_rows_equals_that_on_the_frames(learner, seed, tmp_path):
    frame, y, rng = frame_and_target(seed)
    listed = ["zip", "dose"]
    table = pickle.loads(pickle.dumps(Table(frame, categorical=listed)))
    for rows in np.arange(len(y)), rng.integers(0, len(y) - 1, 90):
        expected = learner(categorical=listed).fit(frame.iloc[rows], y[rows])
        model = learner().fit(table[rows], y[rows])
        assert model.to_text() == expected.to_text()
        assert model._model.schema == expected._model.schema
        for X in table[:-1], frame[:-1]:
            np.testing.assert_array_equal(model.predict(X), expected.predict(frame[:-1]))


def test_searches_and_splitters_encode_no_cell_again(monkeypatch):
    frame, y, _ = frame_and_target(0)
    frame = frame.drop(columns=["mixed", "money"])
    search = GridSearchCV(CompactTreeClassifier(), {"max_leaves": [1, 2, 5]}, error_score="raise")
    scores = search.fit(frame, y).cv_results_["mean_test_score"]
    answers, table = cross_val_predict(C45Classifier(), frame, y), Table(frame)
    to_floats = numeric._to_floats

    def without_objects(cells, *others):
        assert cells.dtype != object
        return to_floats(cells, *others)

    monkeypatch.setattr(factorize, "_factorize_objects", None)
    monkeypatch.setattr(numeric, "_to_floats", without_objects)
    np.testing.assert_array_equal(search.fit(table, y).cv_results_["mean_test_score"], scores)
    np.testing.assert_array_equal(cross_val_predict(C45Classifier(), table, y), answers)
    assert [type(part) for part in train_test_split(table)] == [Table, Table]


def test_it_is_a_copy_and_keeps_names_or_their_absence():
    matrix, y = np.arange(8.0).reshape(4, 2), [0, 0, 1, 1]
    table = Table(matrix)
    matrix[:] = 0
    model = ID3Classifier().fit(table[:, [1]], y)
    assert not hasattr(model, "feature_names_in_")
    assert model.predict(pd.DataFrame({"any": [1, 7]})).tolist() == [0, 1]
    assert Table(pl.DataFrame({"a": ["x"], "b": [1]})).columns == ["a", "b"]


def test_a_listed_identifier_is_kept():
    X, y = {"name": [f"n{k}" for k in range(12)], "x": [0] * 12}, [0, 1] * 6
    assert ID3Classifier().fit(Table(Table(X, categorical=["name"])), y).get_n_leaves() == 12
    with pytest.warns(id3fast.InputWarning, match="identifier"):
        assert ID3Classifier().fit(Table(X), y).get_n_leaves() == 1
    with pytest.raises(id3fast.InputError, match="categorical lists 'nom'"):
        Table(X, categorical=["nom"])


def test_ways_to_select():
    table, mask = Table({"a": [1, 2], "b": [3, 4], "c": [5, 6]}), np.array([False, True])
    assert table[np.where(mask)][0] == table[pd.Series(mask)][0] == {"a": 2, "b": 4, "c": 6}
    assert table[pd.Index(["c", "a"])].columns == ["c", "a"]
    for key in (slice(None), [0, 0]), np.zeros((2, 2), int), None:
        with pytest.raises(id3fast.InputError, match="selected"):
            table[key]
    unnamed = Table(np.array([[0, 5, 1], [1, 5, 0]]), categorical=[2])[:, [2, 0]]
    assert unnamed[0] == {"x0": 1, "x1": 0}
    assert ID3Classifier().fit(unnamed, [0, 1]).categories_ == [(0, 1), None]
