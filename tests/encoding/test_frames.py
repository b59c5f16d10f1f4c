"""Columns of pandas, Arrow and Polars that need more than a cast."""

import datetime as dt
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from id3fast import ID3Classifier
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
