"""A folder of Parquet files gives the tree of the same table in one file."""

import datetime as dt
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_runner import fail, succeed, tree

from id3fast import CompactTreeClassifier, ID3Classifier, load
from id3fast._read import parquet_folder

KEYS = {
    "text": ["a/b c", "d=e", "é%41"],
    "digits": ["1", "2", "3"],
    "integers": pd.array([2, 10, -1], "Int64"),
    "floats": [0.5, 1.0, 10.25],
    "booleans": pd.array([True, False, True], "boolean"),
    "dates": [dt.date(2020, 1, day) for day in (1, 5, 20)],
    "times": pd.to_datetime(["2020-01-01 08:00", "2020-01-01 09:30", "2021-01-01 00:00"]),
    "categories": pd.Categorical([1, 2, 10]),
}


def garden(keys=KEYS["text"]):
    rng = np.random.default_rng(0)
    which, soil = rng.integers(0, 4, 80), rng.choice(["clay", "loam"], 80)
    key = pd.Series(keys).reindex(which).reset_index(drop=True)  # 3 gives a null
    crop = np.array(["bean", "kale", "leek"])[(which + (soil == "clay")) % 3]
    return pd.DataFrame({"soil": soil, "key": key, "crop": crop})


def assert_as_one_file(frame):
    frame.to_parquet("whole.parquet")
    assert tree("parts", "-o", "parts.json") == tree("whole.parquet")
    return list(load("parts.json").feature_names_in_)


def write_parts(frame, **options):
    dd.from_pandas(frame, npartitions=3, sort=False).to_parquet("parts", **options)


def test_the_rows_are_those_that_pandas_reads():
    write_parts(garden(), write_metadata_file=True)
    Path("parts/part.0.parquet").unlink()
    shutil.copy("parts/part.1.parquet", "parts/later.parquet")
    shutil.copy("parts/part.1.parquet", "parts/000000_0")
    Path("parts/_temporary/0").mkdir(parents=True)
    shutil.copy("parts/part.2.parquet", "parts/_temporary/0/part.2.parquet")
    Path("parts/._part.1.parquet").write_bytes(b"\0\5\26\7")
    frame = pd.read_parquet("parts")
    Path("parts/notes.txt").write_text("not a table")
    assert assert_as_one_file(frame) == ["soil", "key"]


@pytest.mark.parametrize("index", ["key", ["key", "soil"]])
def test_a_named_index_is_a_column(index):
    frame = garden().dropna().set_index(index)
    Path("parts").mkdir()
    frame[:30].to_parquet("parts/0.parquet")
    frame[30:].to_parquet("parts/1.parquet")
    assert assert_as_one_file(frame) == ["key", "soil"]


@pytest.mark.parametrize("kind", KEYS)
def test_a_partition_keeps_its_type_place_and_nulls(kind):
    frame = garden(KEYS[kind])
    frame.to_parquet("parts", partition_cols=["key"])
    assert Path("parts/key=__HIVE_DEFAULT_PARTITION__").exists()
    assert assert_as_one_file(frame) == ["soil", "key"]


@pytest.mark.parametrize("columns", [["crop"], ["key", "soil"], ["key", "crop"]])
def test_any_columns_may_be_partitions(columns):
    garden(KEYS["digits"]).to_parquet("parts", partition_cols=columns)
    assert assert_as_one_file(garden(KEYS["digits"])) == ["soil", "key"]


def test_a_partition_with_no_known_place_is_not_the_class():
    frame = garden(KEYS["integers"])[["key", "soil", "crop"]]
    write_parts(frame, partition_on=["key"])
    assert assert_as_one_file(frame) == ["key", "soil"]


def test_a_partition_that_the_files_hold_too():
    pl.from_pandas(garden()).write_parquet("parts", partition_by="key")
    assert assert_as_one_file(garden()) == ["soil", "key"]


def test_files_may_differ_in_width_of_type(monkeypatch):
    monkeypatch.setattr(parquet_folder, "_BLOCK", 1)
    Path("parts").mkdir()
    for number, sizes in enumerate([[None, None], [1, 2], [1.5, 2.5]]):
        table = pa.table({"size": sizes, "crop": pa.array(["bean", "kale"]).dictionary_encode()})
        pq.write_table(table, f"parts/{number}.parquet", row_group_size=1)
    pq.write_table(table[:0], "parts/empty.parquet")
    frame = pd.DataFrame({"size": [None, None, 1, 2, 1.5, 2.5], "crop": ["bean", "kale"] * 3})
    assert assert_as_one_file(frame) == ["size"]
    assert "6 rows" in succeed("fit", "parts").err


def test_a_folder_of_no_table():
    Path("parts/_temporary").mkdir(parents=True)
    garden().to_parquet("parts/_temporary/0.parquet")
    assert "has no Parquet file" in fail("fit", "parts")


@pytest.mark.parametrize(
    "classes",
    [
        ["no", "yes"],
        np.array(["no", "yes"]),
        [b"n", b"y"],
        [Decimal(1), Decimal(2)],
        KEYS["dates"][:2],
    ],
)
def test_lazy_predictions_can_be_written(classes):
    frame = pd.DataFrame({"size": [1.0, 2.0]})
    model, table = ID3Classifier().fit(frame, classes), dd.from_pandas(frame, npartitions=2)
    table.assign(p=model.predict(table)).to_parquet("answers")
    assert pq.read_table("answers")["p"].to_pylist() == list(classes)


def test_a_compact_tree_with_a_budget_is_that_of_one_file():
    garden().to_parquet("whole.parquet")
    write_parts(garden())
    flags = "--algorithm", "compact", "--max-leaves", 4
    assert tree("parts", *flags, "-o", "parts.json") == tree("whole.parquet", *flags)
    assert "--lookahead" in fail("fit", "parts", *flags, "--lookahead", 4)


def assert_as_the_frame(frame, path):
    X, y = frame.drop(columns="crop"), frame["crop"]
    for algorithm, model in ("id3", ID3Classifier()), ("compact", CompactTreeClassifier()):
        succeed("fit", path, "--algorithm", algorithm, "--target", "crop", "-o", "model.json")
        found = load("model.json")
        assert found.to_text() == model.fit(X[found.feature_names_in_], y).to_text()
        assert list(found.predict(X)) == list(model.predict(X[found.feature_names_in_]))
    if Path(path).is_file():
        assert succeed("predict", "model.json", path).out.split()[1:] == list(model.predict(X))


def write_whole_and_parts(frame, write=pd.DataFrame.to_parquet):
    Path("parts").mkdir()
    write(frame, "whole.parquet")
    frame = frame.sort_values("key")  # so that no part has every value
    write(frame[:30], "parts/0.parquet")
    write(frame[30:], "parts/1.parquet")


@pytest.mark.parametrize("path", ["whole.parquet", "parts"])
def test_the_times_of_spark_are_instants(path):
    def as_spark(frame, name):
        table = pa.Table.from_pandas(frame, preserve_index=False)
        pq.write_table(table, name, use_deprecated_int96_timestamps=True, store_schema=False)

    times = np.array(["1600-01-01", "2024-01-01T08:00", "9999-12-31T23:59:59.999999"], "M8[us]")
    frame = garden(pd.Series(times).dt.tz_localize("UTC"))
    write_whole_and_parts(frame, as_spark)
    assert_as_the_frame(frame, path)


PANDAS_TYPES = {
    "periods": pd.period_range("2020-11", periods=3, freq="M"),
    "intervals": pd.interval_range(0, 3),
    "integers": pd.Categorical([1, 2, 10]),
    "ordered": pd.Categorical([1, 2, 10], ordered=True),
    "floats": pd.Categorical([0.5, 1, 2]),
    "times": pd.Categorical(KEYS["times"]),
}


@pytest.mark.parametrize("path", ["whole.parquet", "parts"])
@pytest.mark.parametrize("kind", PANDAS_TYPES)
def test_the_types_of_pandas_come_back(kind, path):
    frame = garden(PANDAS_TYPES[kind])
    write_whole_and_parts(frame)
    assert_as_the_frame(frame, path)


@pytest.mark.parametrize("path", ["whole.parquet", "parts"])
def test_periods_in_a_process_that_has_not_written_any(path):
    """Only writing one makes Arrow know the type."""
    write_whole_and_parts(garden(PANDAS_TYPES["periods"]))
    command = [sys.executable, "-m", "id3fast", "fit", path, "--algorithm", "id3"]
    assert "key = 2020-11" in subprocess.check_output(command, encoding="utf-8")


@pytest.mark.parametrize("kind", ["integers", "ordered"])
def test_the_types_of_pandas_come_back_from_the_names_of_folders(kind):
    frame = garden(PANDAS_TYPES[kind]).dropna()
    frame.to_parquet("parts", partition_cols=["key"])
    assert_as_the_frame(frame, "parts")


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        ("1.1 1.10 1.2", str),
        ("1.9 1.10 1.11", str),
        ("1 1.0 2", str),
        ("1.50 2.00 2.25", float),
        ("1.0 2.25 10.5", float),
    ],
)
def test_folders_are_numbers_only_if_nothing_is_lost(texts, kind):
    frame = garden(texts.split()).dropna()
    for text, rows in frame.groupby("key"):
        Path(f"parts/key={text}").mkdir(parents=True)
        rows.drop(columns="key").to_parquet(f"parts/key={text}/0.parquet", index=False)
    assert_as_the_frame(frame.astype({"key": kind}), "parts")


@pytest.mark.parametrize("path", ["lake", "lake/table", "lake/table/data"])
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/00000000000000000001.json", "Delta Lake"),
        ("metadata/00001-5f2c.metadata.json", "Iceberg"),
        ("metadata/v2.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_table_whose_log_chooses_its_files_is_refused(log, name, path):
    Path("lake/table/data").mkdir(parents=True)
    garden().to_parquet("lake/table/data/0.parquet")
    Path("lake/table", log).parent.mkdir()
    Path("lake/table", log).write_text("{}")
    message = fail("fit", path)
    assert all(words in message for words in (name, "deleted", "plain Parquet"))
