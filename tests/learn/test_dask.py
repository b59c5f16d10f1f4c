"""A Dask table gives the tree that the same rows give in memory."""

import datetime as dt
import os
import signal
import threading
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dask_tables import cut_at, fit, random_frame
from helpers import assert_same_tree, public_table

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier
from id3fast._learn.distributed import messages, survey, top
from id3fast._read.parquet_folder import read_folder
from id3fast.cli import main


def task_bytes(size):
    return dask.config.set({"id3fast.task-bytes": size})


def public_frame(name):
    X, y = public_table(name)
    return pd.DataFrame({**X, "y": y})


def planted_frame(n_rows=40_000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 4, (n_rows, 10), np.uint8), columns=list("abcdefghij"))
    signal = (frame.a > 0) ^ np.where(frame.b < 2, frame.c == 1, frame.d > 1)
    return frame.assign(y=signal ^ (rng.random(n_rows) < 0.15))


PARTITIONINGS = {
    "one": lambda frame: cut_at(frame),
    "even": lambda frame: dd.from_pandas(frame, npartitions=5),
    "empty": lambda frame: cut_at(frame, 0, 0.3, 0.3, 0.301, 1),
    # Sorted, so that most values of the first column, and classes, are in one partition only.
    "sorted": lambda frame: cut_at(frame.sort_values(["y", frame.columns[0]]), 0.1, 0.5, 0.999),
}


@pytest.mark.parametrize("partitioning", PARTITIONINGS)
@pytest.mark.parametrize("name", ["nursery", "adult", "planted"])
def test_same_tree_on_a_cluster(name, partitioning, client, passes):
    frame = planted_frame() if name == "planted" else public_frame(name)
    options = {"categorical": "all"} if name == "planted" else {}
    if name == "nursery":
        frame.loc[len(frame) - 1, "parents"] = "found in one partition"
    with task_bytes(len(frame) * (80 if name == "adult" else 15)):
        model = fit(PARTITIONINGS[partitioning](frame), ID3Classifier(**options))
    assert_same_tree(model, fit(frame, ID3Classifier(**options)))
    assert any("counting" in line for line in passes())
    assert sum("finishing" in line for line in passes()) == 1
    assert len(passes()) < model.get_depth()


@pytest.mark.parametrize("seed", range(40))
def test_same_tree_for_any_options_on_the_local_scheduler(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    frame, weight = random_frame(seed, rng)
    choices = {
        "criterion": ["gain", "gain_ratio"],
        "max_depth": [None, None, None, 0, 1, 3],
        "min_cases": [0, 0, 3],
        "min_gain": [0, 0, 0.05],
        "pruning": [None, None, "pessimistic"],
    }
    options = {name: one[rng.integers(len(one))] for name, one in choices.items()}
    if seed % 4 == 0:
        monkeypatch.setattr(messages, "COUNT_BYTES", 6000)
    with task_bytes([1, 5000, 5000, 10**9][rng.integers(4)]):
        model = fit(cut_at(frame, *sorted(rng.random(2))), ID3Classifier(**options), weight)
    expected = fit(frame, ID3Classifier(**options), weight)
    assert_same_tree(model, expected)
    assert model.classes_.dtype == expected.classes_.dtype
    assert model._model.schema == expected._model.schema


def test_dates_and_category_columns_that_differ_by_partition():
    days = pd.date_range("2020-01-01", periods=60)
    soil = np.repeat(["clay", "loam", "peat"], 20)
    frame = pd.DataFrame({"day": days, "soil": soil, "y": np.arange(60) // 7 % 2})
    table = cut_at(frame, 0.3, 0.6).astype({"soil": "category"})
    with task_bytes(1500):
        assert fit(table).to_text() == fit(frame).to_text()


def test_a_table_of_integers_with_no_names_is_codes():
    frame = planted_frame(300)
    X = pd.DataFrame(frame.drop(columns="y").to_numpy())
    model = ID3Classifier().fit(dd.from_pandas(X, 2), dd.from_pandas(frame.y, 2))
    assert_same_tree(model, ID3Classifier().fit(X.to_numpy(), frame.y))


def test_counts_in_flight_stay_within_their_bound(monkeypatch):
    sizes, add_counts = [], top.add_counts

    def measured(parts):
        sizes.extend(sum(array.nbytes for array in part) for part in parts)
        return add_counts(parts)

    monkeypatch.setattr(top, "add_counts", measured)
    monkeypatch.setattr(messages, "COUNT_BYTES", 2000)
    frame = planted_frame(3000)
    with task_bytes(40_000):
        model = fit(cut_at(frame, 0.5), ID3Classifier(categorical="all"))
    assert_same_tree(model, fit(frame, ID3Classifier(categorical="all")))
    assert 1000 < max(sizes) <= 2000


def test_numeric_columns_are_exact_up_to_the_limit():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(survey.MOST_NUMBERS + 1)})
    frame["y"] = (frame.x > 0.3) & (frame.x < 0.8)
    with task_bytes(10**6):
        assert_same_tree(fit(cut_at(frame[1:], 0.5)), fit(frame[1:]))
        with pytest.raises(ValueError, match=r"'x' has more than 131,072 .* round it or bin it"):
            fit(cut_at(frame, 0.5))


@pytest.mark.parametrize("stage", [0, 1, 2], ids=["surveying", "counting", "moving"])
def test_killing_a_worker_still_gives_the_tree(stage, own_client, passes, tmp_path):
    frame, visits = planted_frame(), str(tmp_path / "visits")

    def fatal_once(piece):
        with open(visits, "ab", buffering=0) as file:
            file.write(b".")
            if file.tell() == 8 * stage + 5:
                os.kill(os.getpid(), signal.SIGKILL)
        return piece

    before = set(own_client.run(os.getpid).values())
    table = dd.from_pandas(frame, npartitions=8).map_partitions(fatal_once, meta=frame.iloc[:0])
    with task_bytes(len(frame) * 45):
        model = fit(table, ID3Classifier(categorical="all"))
    assert_same_tree(model, fit(frame, ID3Classifier(categorical="all")))
    assert len(before & set(own_client.run(os.getpid).values())) == 1
    assert len(passes()) == 3


def write_folder(frame, n_files=4):
    Path("table").mkdir()
    for k, rows in enumerate(np.array_split(np.arange(len(frame)), n_files)):
        frame.iloc[rows].to_parquet(f"table/part{k}.parquet", index=False)
    return os.path.abspath("table")


@pytest.mark.parametrize("opener", [dd.read_parquet, read_folder])
@pytest.mark.parametrize("damage", ["footer", "pages"])
def test_an_unreadable_file_is_named(opener, damage, client):
    folder = write_folder(planted_frame())
    file = Path(folder, "part2.parquet")
    data = file.read_bytes()
    file.write_bytes(data[:100] if damage == "footer" else data[:4] + b"x" * 900 + data[904:])
    with pytest.raises(OSError, match=r"part2\.parquet"):
        fit(opener(folder))


def test_a_file_that_lacks_a_column_is_named():
    folder = write_folder(planted_frame(100))
    planted_frame(10).drop(columns="c").to_parquet("table/part9.parquet")
    with pytest.raises(OSError, match=r"part9\.parquet .* lacks the column 'c'"):
        fit(read_folder(folder))


def test_a_folder_keeps_the_types_of_its_files(capsys):
    rng = np.random.default_rng(0)
    choices = {
        "big": [2**60, 2**60 + 1],
        "wet": [True, False],
        "soil": ["clay", "loam"],
        "size": [0.5, 2.5],
        "day": [dt.date(2020, 1, 1), dt.date(2020, 1, 9)],
        "time": [dt.datetime(2020, 1, 1, hour, tzinfo=dt.UTC) for hour in (1, 5)],
    }
    columns = {
        name: [[*two, None][k] for k in rng.integers(0, 3, 90)] for name, two in choices.items()
    }
    table = pa.table({**columns, "y": rng.integers(0, 2, 90)})
    Path("table").mkdir()
    pq.write_table(table, "table/part.parquet", row_group_size=20)
    assert main(["fit", "--algorithm=id3", "table", "--categorical", "big"]) == 0
    expected = ID3Classifier(categorical=["big"]).fit(table.drop(["y"]), table["y"])
    assert capsys.readouterr().out.strip() == expected.to_text()
    assert set(expected.tree_.feature) == set(range(-1, 6))


def test_answers_are_lazy_and_keep_the_index(client):
    frame = public_frame("credit-g").set_index(np.arange(1000) * 3 + 7)
    model, X = fit(frame[:500]), frame.drop(columns="y")
    table = dd.from_pandas(frame, npartitions=3)
    lazy = [model.predict(table), model.predict_proba(table), model.apply(table)]
    expected = [model.predict(X), model.predict_proba(X), model.apply(X)]
    assert model.score(table, table.y) == model.score(X, frame.y)
    fit(frame[:20], model)  # What was asked for before is not affected.
    for found, answers in zip(dask.compute(*lazy), expected, strict=True):
        assert found.index.equals(frame.index)
        np.testing.assert_array_equal(found, answers)
    assert list(lazy[1].columns) == ["bad", "good"]

    broken = table.map_partitions(lambda piece: 1 / 0, meta=table._meta)
    answers = model.predict(broken)
    with pytest.raises(ZeroDivisionError):
        answers.compute()
    with pytest.raises(ValueError, match="lacks columns"):
        model.predict(table[["age"]])


@pytest.mark.parametrize("on_cluster", [False, True])
def test_progress_rises(on_cluster, request):
    if on_cluster:
        request.getfixturevalue("client")
    table, shares, lock = dd.from_pandas(planted_frame(), npartitions=4), [], threading.Lock()

    def progress(share):
        with lock:
            shares.append(share)

    with task_bytes(10**6):
        ID3Classifier(categorical="all")._fit(table.drop(columns="y"), table.y, None, progress)
    assert len(shares) >= 12
    assert 0 < shares[0] < 0.3
    assert 0.8 < shares[-1] <= 1


@pytest.mark.parametrize("on_cluster", [False, True])
def test_the_command_line_fits_a_folder(on_cluster, request, capsys):
    frame = public_frame("vote")
    address = request.getfixturevalue("cluster").scheduler_address if on_cluster else None
    assert (
        main(
            [
                "fit",
                "--algorithm=id3",
                write_folder(frame),
                *(["--scheduler", address] if address else []),
            ]
        )
        == 0
    )
    assert capsys.readouterr().out.strip() == fit(frame).to_text()


def test_mistakes_get_clear_errors():
    frame = pd.DataFrame({"soil": ["clay", "loam"] * 4, "y": ["p", "q"] * 4})
    table = cut_at(frame, 0.5)
    with pytest.raises(TypeError, match=r'ID3Classifier\(criterion="gain_ratio", pruning="pess'):
        fit(table, C45Classifier())
    with pytest.raises(ValueError, match="needs the native backend"):
        fit(table, ID3Classifier(backend="python"))
    with pytest.raises(ValueError, match="y must be a Dask Series"):
        ID3Classifier().fit(table[["soil"]], frame.y)
    with pytest.raises(ValueError, match=r"partition 1: the class is missing .* row 2"):
        fit(cut_at(frame.assign(y=["p"] * 6 + [None, "q"]), 0.5))
    with pytest.raises(ValueError, match="X is empty"):
        fit(cut_at(frame[:0], 0.5))
    with pytest.raises(ValueError, match="sample_weight is zero"):
        fit(table.assign(w=0), weight="w")
    with pytest.raises(ValueError, match="'soil' is of kind nominal and number"):
        fit(cut_at(frame.assign(soil=np.array([1, 2, 3, 4, *"abcd"], object)), 0.5))
    with pytest.raises(TypeError, match="must be a Dask DataFrame"):
        ID3Classifier().fit(table[["soil"]].to_dask_array(), table.y)
    with pytest.raises(ValueError, match="weighting='counts' if a weight of 3 is three rows"):
        fit(table.assign(w=3), CompactTreeClassifier(), "w")


@pytest.mark.parametrize("size", [1, 10**9])
def test_a_table_that_changes_between_passes_is_refused(size):
    frame, lengths = planted_frame(500), iter(range(500, 0, -1))
    table = cut_at(frame).map_partitions(lambda piece: piece[: next(lengths)], meta=frame[:0])
    with task_bytes(size), pytest.raises(ValueError, match="changed between two passes"):
        fit(table)
