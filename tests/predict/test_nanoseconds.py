"""A time gets the same answer in an array, as an object and in a single row."""

import numpy as np
import pandas as pd
import pytest
from exported import compiled

from id3fast import C45Classifier, ID3Classifier

STARTS = {
    "naive": pd.Timestamp("1970-03-01"),
    "before 1970": pd.Timestamp("1969-03-01"),
    "zoned": pd.Timestamp("1970-03-01", tz="Asia/Tokyo"),
    "duration": pd.Timedelta(0),
    "negative duration": pd.Timedelta(days=-3),
}
each_start = pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)


def times(start, *nanoseconds):
    return pd.Series(start + pd.to_timedelta(nanoseconds, unit="ns"))


def assert_each_form_tells_them_apart(model, cells):
    expected, forms = list(range(len(cells))), [cells, cells.astype(object)]
    forms.append(cells.astype("category"))
    if isinstance(cells.dtype, np.dtype):
        forms.append(list(cells.to_numpy()))
    for form in forms:
        assert model.predict({"x": form}).tolist() == expected
        for predict in model.predict_one, compiled(model):
            assert [predict({"x": cell}) for cell in form] == expected


@each_start
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize("as_objects", [False, True])
def test_a_threshold_within_a_microsecond(start, kind, as_objects):
    cells = times(start, 100, 600)
    model = kind().fit({"x": cells.astype(object) if as_objects else cells}, [0, 1], [9, 9])
    assert_each_form_tells_them_apart(model, cells)


@each_start
def test_categories_are_found_to_the_microsecond(start):
    cells = times(start, 100, 1600, 2999)
    model = ID3Classifier(categorical="all").fit({"x": cells}, [0, 1, 2])
    assert_each_form_tells_them_apart(model, cells)
