"""What `to_python` writes, and what that does with odd rows. test_code.py checks its classes."""

import datetime as dt
import enum
import subprocess
import sys
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from awkward import TEXTS
from exported import assert_python_agrees, compiled
from helpers import fit_quietly, garden_tree

from id3fast import C45Classifier, ID3Classifier, InputError
from id3fast._encoding.columns import object_array

_DAY = dt.datetime(2024, 3, 1)
COLUMNS = {
    "text": ["a", "b"],
    "boolean": [False, True],
    "number": [1.0, 2.0],
    "date": [_DAY.date(), dt.date(2024, 3, 9)],
    "zoned": [_DAY.replace(tzinfo=dt.UTC), _DAY.replace(day=9, tzinfo=dt.UTC)],
    "duration": [dt.timedelta(1), dt.timedelta(9)],
}


def tree_of(cells, learner=ID3Classifier):
    return learner().fit({"x": cells}, ["p", "q"], [10, 20])


def test_small_tree_reads_as_the_tree():
    assert (
        "    row = _read(row)\n"
        "    if row['soil'] in {'clay', 'peat'}:\n"
        "        return 'p'\n"
        "    else:\n"
        "        if row['age'] is not None and row['age'] <= 5.0:\n"
        "            return 'q'\n"
        "        else:\n"
        "            return 'r'\n\n"
    ) in garden_tree().to_python()


def test_source_runs_in_an_isolated_interpreter():
    name = "# coding: ascii\n'''\"\"\"\0\ud800\u202e"
    texts = [*TEXTS, name, "\x0c\x85\u2028"]
    X = {name: texts * 2, "sown": np.repeat(COLUMNS["date"], len(texts))}
    model = fit_quietly(C45Classifier(), X, texts + texts[::-1], [50] * len(texts) * 2)
    source = model.to_python()
    assert source.replace("\n", "").isprintable()
    rows = [{name: text, "sown": day} for text in [*texts, None] for day in [_DAY, None]]
    Path("tree.py").write_text(f"{source}\nprint(ascii(list(map(predict, {rows!a}))))", "utf-8")
    done = subprocess.run([sys.executable, "-I", "-S", "tree.py"], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (ascii(model.predict(rows).tolist()), "")


@pytest.mark.parametrize("learner", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize("kind", COLUMNS)
def test_every_missing_marker_is_missing(kind, learner):
    model = learner().fit({"x": [*COLUMNS[kind], None]}, ["p", "q", "r"], [10, 11, 15])
    predict = compiled(model)
    for cell in None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"):
        assert predict({"x": cell}) == model.predict_one({"x": cell}) == "r"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_cell_of_any_type_is_answered_or_refused_as_by_predict_one(kind):
    model = tree_of(COLUMNS[kind])
    predict = compiled(model)
    cells = [cell for column in COLUMNS.values() for cell in column]
    cells += ["1", b"a", 0, 1j, (1,), [1], np.False_, np.int8(1), np.str_("a"), np.float16(1)]
    cells += [Decimal(1), Fraction(1, 3), _DAY, pd.Timestamp(_DAY), pd.Timedelta(1), dt.time(1)]
    cells += [np.datetime64("2024-03"), np.timedelta64(1, "h"), pd.Timestamp(_DAY, tz="Asia/Tokyo")]
    for cell in cells:
        try:
            expected = model.predict_one({"x": cell})
        except (ValueError, TypeError):
            with pytest.raises((ValueError, TypeError), match="column 'x'"):
                predict({"x": cell})
        else:
            assert predict({"x": cell}) == expected, cell


@pytest.mark.parametrize(
    ("known", "cell"),
    [("yes", "Yes"), ("yes", "yes "), ("a b", "a  b"), ("1", 1.0), (1, "1"), (False, "FALSE")],
)
def test_a_near_miss_is_an_error_and_a_new_value_is_not(known, cell):
    model = ID3Classifier(categorical="all").fit({"x": [known, "other"]}, ["p", "q"], [10, 20])
    predict = compiled(model)
    with pytest.raises(ValueError, match=f"column 'x' has {cell!r}; .* training, {known!r}"):
        predict({"x": cell})
    assert [predict({"x": one}) for one in (known, "new")] == ["p", "q"]


def test_a_row_needs_every_tested_column_and_no_other():
    X = {"": [object, object], "soil": ["clay", "sand"]}
    assert compiled(ID3Classifier().fit(X, ["p", "q"]))({"soil": "sand"}) == "q"
    for row in {"soil": "clay"}, defaultdict(float, soil="clay"):
        with pytest.raises(ValueError, match="lacks the column 'age'"):
            compiled(garden_tree())(row)


class Soil(enum.StrEnum):
    CLAY = "clay"


class Depth(enum.IntEnum):
    DEEP = 3


def test_categories_and_classes_of_the_standard_types():
    values = [Soil.CLAY, Depth.DEEP, b"\xff", (), (1,), ("a", None), frozenset("ab"), UUID(int=1)]
    values += [Fraction(1, 3), Decimal("1e1"), -(7**3000), dt.time(1, tzinfo=dt.UTC), _DAY]
    X = {"x": object_array(values)}
    model = fit_quietly(ID3Classifier(categorical="all"), X, object_array(values[::-1]))
    predict = compiled(model)
    assert [predict({"x": value}) for value in values] == values[::-1]


def test_classes_that_are_numpy_times_or_pandas_intervals():
    X = {"x": ["a", "b"]}
    assert_python_agrees(ID3Classifier().fit(X, np.array([1, 2], "M8[D]")), X)
    model = ID3Classifier().fit(X, pd.cut(pd.Series([1, 9]), [0, 5, 10]))
    assert compiled(model)({"x": "b"}) == "(5, 10]"


def test_values_that_the_standard_library_lacks_are_refused():
    odd = list(enum.Enum("Crop", "KALE LEEK"))
    with pytest.raises(InputError, match=r"column 'x' can't be written in Python.*Crop\.KALE"):
        tree_of(odd).to_python()
    with pytest.raises(InputError, match="the classes can't be written in Python"):
        ID3Classifier().fit({"x": ["a", "b"]}, odd).to_python()
