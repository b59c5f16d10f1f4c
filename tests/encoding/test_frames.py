"""Columns of pandas, Arrow and Polars that need more than a cast."""

import datetime as dt
import pickle
from uuid import UUID

import dateutil.parser
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import xarray as xr

from id3fast import ID3Classifier, load
from id3fast._encoding.frames import read_series

LEVELS = ["low", "mid", "high"]


def cells_of(column):
    return [column.values[at] if at >= 0 else None for at in column.index]


def dictionary_array(index, values, **options):
    return pa.DictionaryArray.from_arrays(pa.array(index, pa.int32()), values, **options)


@pytest.mark.parametrize(
    "cells",
    [
        pd.Categorical(["high", None, "low"], LEVELS, ordered=True),
        pd.Series(pd.Categorical(["high", None, "low"], LEVELS, ordered=True)),
        dictionary_array([2, None, 0], LEVELS, ordered=True),
        pl.Series(["high", None, "low"], dtype=pl.Enum(LEVELS)),
    ],
)
def test_ordered_categories_declare_their_order(cells):
    column = read_series(cells).take(np.array([True, True, False]))
    assert cells_of(column) == ["high", None]
    assert list(column.declared()) == LEVELS


@pytest.mark.parametrize(
    "cells",
    [
        pd.Categorical(LEVELS),
        dictionary_array([0], LEVELS),
        pl.Series(LEVELS, dtype=pl.Categorical),
    ],
)
def test_other_categories_declare_none(cells):
    assert read_series(cells).declared is None


def test_only_categories_in_use_are_converted():
    names = [f"v{i}" for i in range(5000)]
    wanted = ["v4000", None, "v7", "v4000"]
    for cells in (
        pd.Series(pd.Categorical(wanted, names, ordered=True)),
        dictionary_array([4000, None, 7, 4000], names, ordered=True),
        dictionary_array([4000, None, 7, 4000], pa.array(names, pa.string_view()), ordered=True),
        pl.Series(wanted, dtype=pl.Enum(names)),
    ):
        column = read_series(cells)
        assert cells_of(column) == wanted
        assert len(column.values) == 2
        assert list(column.declared()) == names


def test_chunks_that_share_a_dictionary_convert_it_once():
    names = pa.array([f"v{i}" for i in range(500)])
    whole = dictionary_array([*range(500), None] * 4, names)
    chunks = [whole.slice(start, 300) for start in range(0, len(whole), 300)]
    chunks.append(dictionary_array([3], names.to_pylist()))  # equal, but elsewhere in memory
    chunks.append(dictionary_array([0], names.slice(1)))  # the same memory, but other values
    array = pa.chunked_array(chunks)
    column = read_series(array)
    assert cells_of(column) == array.to_pylist()
    assert len(column.values) == 501


UUIDS = [UUID(int=1), UUID(int=2), None]
DAYS = [dt.date(2020, 1, 1), dt.date(2020, 1, 5), None]
UUID_ARRAY = pa.array([one and one.bytes for one in UUIDS], pa.uuid())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (UUID_ARRAY, UUIDS),
        (pd.Series(pd.arrays.ArrowExtensionArray(UUID_ARRAY)), UUIDS),
        (pa.array(DAYS, pa.date64()), DAYS),
        (pa.array([b"a", b"b", None], pa.binary_view()), [b"a", b"b", None]),
        (pl.Series([None] * 3), [None] * 3),
    ],
)
def test_a_column_acts_as_in_pandas(cells, values):
    ours, frame = {"a": cells}, pd.DataFrame({"a": values})
    model, expected = (ID3Classifier().fit(X, [0, 1, 2]) for X in (ours, frame))
    assert (model.to_text(), model.categories_) == (expected.to_text(), expected.categories_)
    assert expected.predict(ours).tolist() == expected.predict(frame).tolist()


@pytest.mark.parametrize("name", ["^a$", "^.*$", "*"])
@pytest.mark.parametrize(
    "cells",
    [[1.5, None, 3], ["x", None, "y"], pl.Series(LEVELS, dtype=pl.Enum(LEVELS))],
)
def test_a_polars_name_is_no_pattern(name, cells):
    X, y = pl.DataFrame({"a": [0, 0, 0], name: cells}), pl.Series(name, ["p", "q", "r"])
    model, plain = ID3Classifier().fit(X, y), pl.DataFrame({"a": [0, 0, 0], "b": cells})
    assert model.to_text().replace(name, "b") == ID3Classifier().fit(plain, list(y)).to_text()
    assert list(model.predict(X)) == list(y)


@pytest.mark.parametrize("cells", [pd.period_range("2020-01", periods=3), pd.interval_range(0, 3)])
def test_periods_and_intervals_in_arrow(cells):
    frame, y = pd.DataFrame({"x": cells}), ["p", "q", "r"]
    expected = ID3Classifier().fit(frame, y).to_text()
    assert ID3Classifier().fit(pa.Table.from_pandas(frame), y).to_text() == expected


@pytest.mark.parametrize("in_dask", [False, True])
def test_xarray_is_read_as_an_array(in_dask):
    cells, classes = np.array([[1.0, 5], [2, 5], [8, 5], [9, 5]]), np.array(list("ppqq"))
    X, y, weights = xr.DataArray(cells), xr.DataArray(classes), xr.DataArray([1, 2, 1, 1])
    X = X.chunk(2) if in_dask else X
    model = ID3Classifier().fit(X, y, weights)
    assert model.to_text() == ID3Classifier().fit(cells, classes, [1, 2, 1, 1]).to_text()
    assert list(model.predict(X)) == list(classes)
    assert model.score(X, y) == 1
    assert model.candidates(X, y, sample_weight=weights) == model.candidates(
        cells, classes, sample_weight=[1, 2, 1, 1]
    )


@pytest.mark.parametrize("categorical", ["auto", "all"])
@pytest.mark.parametrize("zone", ["Z", "+09:00"])
def test_times_whose_zone_has_no_hash(zone, categorical):
    texts, y = [f"2024-01-0{day}T00:00{zone}" for day in (1, 2, 8, 9)], list("ppqq")
    X = [[dateutil.parser.parse(text)] for text in texts]
    usual = [[dt.datetime.fromisoformat(text)] for text in texts]
    model = ID3Classifier(categorical=categorical).fit(X, y)
    assert model.to_text() == ID3Classifier(categorical=categorical).fit(usual, y).to_text()
    model.save("model.json")
    for one in model, load("model.json"), pickle.loads(pickle.dumps(model)):
        assert list(one.predict(X)) == list(one.predict(usual)) == y
        assert list(map(one.predict_one, X)) == y


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "-03:30"])
def test_arrow_times_need_no_zone_database(zone, unit, monkeypatch):
    for needs_database in ("local_timestamp", "assume_timezone"):
        monkeypatch.delattr(pc, needs_database)
    times = [*(dt.datetime(2024, 1, 1, hour, tzinfo=dt.UTC) for hour in (1, 2, 8, 9)), None]
    X, y = pa.table({"seen": pa.array(times, pa.timestamp(unit, zone))}), list("ppqqq")
    model = ID3Classifier().fit(X, y)
    assert model.to_text() == ID3Classifier().fit({"seen": times}, y).to_text()
    assert list(model.predict(X)) == list(model.predict({"seen": times})) == y
