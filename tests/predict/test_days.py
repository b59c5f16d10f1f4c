"""What a tree prints of a date or a time is true of what it does."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from exported import assert_onnx_agrees, assert_python_agrees

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier

pytestmark = pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CompactTreeClassifier])
Y = ["early", "late"] * 10


@pytest.mark.parametrize("day", [dt.date(2024, 1, 14), dt.date(1960, 1, 14)])
def test_a_time_takes_the_branch_of_its_day(kind, backend, day):
    days = [day, day + dt.timedelta(1)]
    model = kind(backend=backend).fit({"day": days * 10}, Y)
    text = model.to_text()
    assert f"day <= {day}" in text
    for clock in dt.time.min, dt.time(9), dt.time.max:
        times = [dt.datetime.combine(one, clock) for one in days] * 10
        series = pd.Series(times).astype("M8[ns]")
        for cells in times, series.to_numpy(), list(series), list(series.to_numpy()):
            assert model.predict({"day": cells}).tolist() == Y
            assert [model.predict_one({"day": cell}) for cell in cells[:2]] == Y[:2]
            assert f"day <= {day}" in str(model.explain({"day": cells[0]}))
            assert model.prune({"day": cells}, Y).to_text() == text
            assert_python_agrees(model, {"day": cells})
            assert_onnx_agrees(model, {"day": cells})
        assert model.predict(series.to_numpy()[:, None]).tolist() == Y
        assert model.predict({"day": series.astype("category")}).tolist() == Y
        assert model.regrow(0, {"day": times}, Y).to_text() == text


def test_a_days_last_nanosecond_is_in_that_day(kind):
    model = kind().fit({"day": np.array(["2024-01-14", "2024-01-15"] * 10, "M8[D]")}, Y)
    last = pd.Timestamp("2024-01-14 23:59:59.999999999")
    for cells in [last], np.array([last.to_numpy()]):
        assert model.predict({"day": cells}).tolist() == ["early"]
        assert_python_agrees(model, {"day": cells})


def test_a_pandas_column_of_midnights_is_cut_at_the_time_that_it_prints(kind):
    model = kind().fit(pd.DataFrame({"day": pd.to_datetime(["2024-01-14", "2024-01-15"] * 10)}), Y)
    cut = model.rules()[0].conditions[0].value
    assert f"day <= {cut:%Y-%m-%d %H:%M:%S}" in model.to_text()
    assert model.predict({"day": [cut, cut + dt.timedelta(microseconds=1)]}).tolist() == Y[:2]
