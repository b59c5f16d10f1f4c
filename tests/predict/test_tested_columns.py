"""By name, new rows need only the columns that the tree tests."""

import copy
import sqlite3

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError

KINDS = [ID3Classifier, C45Classifier, CompactTreeClassifier]
METHODS = ["predict", "predict_proba", "predict_log_proba", "apply"]
TESTED = ["warmth", "soil"]

X = pd.DataFrame(
    {
        "sown": pd.Timestamp("2024-03-01"),
        "soil": ["clay", "clay", "sand", "sand"] * 10,
        "farm": "north",
        "warmth": [12.0, 25.0] * 20,
        "area": 3,
    }
)
Y = ["kale", "kale", "leek", "bean"] * 10
NEW = X[:8].assign(
    soil=["clay", "sand", "sand", None, "peat", "sand", "clay", None],
    warmth=[9, 9, 30, 30, 9, np.nan, np.nan, np.nan],
)


def names_tested(model):
    """As the guide has it."""
    return [model.feature_names_in_[j] for j in sorted(set(model.tree_.feature) - {-1})]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("max_depth", "columns"), [(None, TESTED), (0, [])])
def test_every_method_answers_as_for_the_whole_table(kind, backend, max_depth, columns):
    model, part = kind(backend=backend, max_depth=max_depth).fit(X, Y), NEW[columns]
    assert names_tested(model) == sorted(columns)
    rows = [{name: NEW[name][i] for name in columns} for i in NEW.index]
    tables = [part, rows, pa.Table.from_pandas(NEW).select(columns)]
    tables.append(pl.from_pandas(NEW[[*columns, "area"]]).rename({"area": "aera"}))
    for method in METHODS:
        for table in tables:
            np.testing.assert_array_equal(
                getattr(model, method)(table), getattr(model, method)(NEW)
            )
    for row, (_, whole) in zip(rows, NEW.iterrows(), strict=True):
        assert model.predict_one(row) == model.predict_one(whole)
        assert model.predict_proba_one(row).tolist() == model.predict_proba_one(whole).tolist()
        assert model.explain(row) == model.explain(whole)
    classes = ["kale", "bean", "bean", "kale"] * 2
    assert model.score(part, classes) == model.score(NEW, classes)
    pruned = copy.deepcopy(model).prune(part, classes)
    assert pruned.to_text() == model.prune(NEW, classes).to_text()
    assert pruned.get_n_leaves() == (2 if columns else 1)


@pytest.mark.parametrize(("max_depth", "columns"), [(None, TESTED), (0, [])])
def test_dask(max_depth, columns):
    model = C45Classifier(max_depth=max_depth).fit(X, Y)
    table = dd.from_pandas(NEW.assign(y=Y[:8]), npartitions=2)
    for method in METHODS:
        found = getattr(model, method)(table[columns]).compute()
        np.testing.assert_array_equal(found, getattr(model, method)(NEW))
    assert model.score(table[columns], table["y"]) == model.score(NEW, Y[:8])


def test_a_tested_column_is_needed_even_off_the_rows_path(backend):
    model, row = ID3Classifier(backend=backend).fit(X, Y), {"soil": "clay", "Warmth": 9}
    calls = [lambda name=name: getattr(model, name)([row]) for name in METHODS]
    calls += [lambda: model.predict_one(row), lambda: model.predict_proba_one(row)]
    calls += [lambda: model.explain(row), lambda: model.prune([row], ["kale"])]
    for call in calls:
        with pytest.raises(InputError, match=r"tree tests: 'warmth'\. It has 'Warmth'") as caught:
            call()
        assert caught.value.column == "warmth"
    with pytest.raises(InputError, match=r"tree tests: 'soil', 'warmth'$"):
        model.predict_one({})


def test_edits_need_every_column():
    with pytest.raises(InputError, match="training had: 'sown', 'farm', 'area'"):
        ID3Classifier().fit(X, Y).candidates(X[TESTED], Y)


def test_positions_need_every_column():
    numbers, y = pd.DataFrame([[1.0, 5, 5], [2.0, 5, 5]]), ["p", "q"]
    labelled, unnamed = ID3Classifier().fit(numbers[[2, 0, 1]], y), ID3Classifier().fit(numbers, y)
    assert labelled.predict(numbers[[2, 0]]).tolist() == labelled.predict(numbers).tolist() == y
    for model, table in [
        (labelled, pd.DataFrame(numbers.to_numpy()[:, [2, 0]])),
        (labelled, numbers.to_numpy()[:, :1]),
        (unnamed, {"x0": [1.0, 2.0]}),
    ]:
        with pytest.raises(InputError, match="only where both X and training have names"):
            model.predict(table)


def test_rows_with_names_are_not_read_in_the_wrong_places():
    table = pd.DataFrame({"a b": [1.0, 2.0], "c": [5.0, 1.0]})
    model = ID3Classifier().fit(table, ["p", "q"])
    assert model.predict(list(table.itertuples(index=False))).tolist() == ["p", "q"]
    for rows in table[["a b"]].itertuples(), table[["c", "a b"]].itertuples(index=False):
        with pytest.raises(InputError, match=r"'a b'\. Its rows have lost some names"):
            model.predict(list(rows))
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    for cells in '1.0 "a b"', '5.0 c, 1.0 "a b"', "1.0, 5.0":
        assert model.predict_one(database.execute(f"select {cells}").fetchone()) == "p"
    database.close()
