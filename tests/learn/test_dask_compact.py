"""A Dask table gives the compact tree that the same rows give in memory."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_tables import cut_at, fit, random_frame
from helpers import assert_same_tree

from id3fast import CompactTreeClassifier
from id3fast._learn.distributed import compact, messages, survey

GRADES = ["none", "low", "unused", "fair", "high", "top"]


def mixed_frame(n_rows, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "double": rng.normal(size=n_rows),
            "single": rng.random(n_rows, np.float32).round(3),
            "whole": rng.integers(-5, 40, n_rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
            "grade": pd.Categorical.from_codes(rng.choice([-1, 1, 3, 4], n_rows), GRADES, True),
            "town": rng.choice(list("abcdefghijklmnopqrst"), n_rows),
            "blank": np.nan,
        }
    )
    signal = (
        (frame.double > 0.3) * 1.0
        + (frame.single > 0.6)
        + (frame.whole > 20)
        + (frame.day > "2021-03-01")
        + (frame.grade >= "fair")
        + frame.town.isin(list("aeiost"))
    )
    for name in ("double", "single", "day", "town"):
        frame[name] = frame[name].mask(rng.random(n_rows) < 0.03 * signal)
    noisy = (signal + rng.normal(0, 0.4, n_rows)).rank(method="first") - 1
    return frame.assign(y=(noisy * n_classes // n_rows).astype(int))


def assert_as_local(frame, shares, weight=None, **options):
    found = fit(cut_at(frame, *shares), CompactTreeClassifier(**options), weight)
    expected = fit(frame, CompactTreeClassifier(**options), weight)
    assert_same_tree(found, expected)
    assert found._model.schema == expected._model.schema
    ours, theirs = found._model.grown(), expected._model.grown()
    np.testing.assert_equal(tuple(found.tree_.sides), tuple(expected.tree_.sides))
    np.testing.assert_equal(tuple(ours.sides), tuple(theirs.sides))
    np.testing.assert_equal(ours.feature, theirs.feature)
    np.testing.assert_equal(ours.threshold, theirs.threshold)
    pd.testing.assert_frame_equal(pd.DataFrame(found.path_), pd.DataFrame(expected.path_))
    assert found.weighting_ == expected.weighting_
    return found


@pytest.mark.parametrize("seed", range(16))
def test_same_tree_for_any_options(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    frame, weight = random_frame(seed, rng)
    choices = {
        "max_leaves": [1, 2, 3, 5, 8],
        "objective": ["auto", "accuracy", "log_loss"],
        "weighting": ["counts", "relative"],
        "max_depth": [None, None, None, None, 0, 3],
        "min_leaf": [0, 1, 4],
        "max_bins": [3, 16, 255],
    }
    options = {name: one[rng.integers(len(one))] for name, one in choices.items()}
    if seed % 4 == 0:
        monkeypatch.setattr(messages, "COUNT_BYTES", 6000)
    assert_as_local(frame, sorted(rng.random(2)), weight, **options)


@pytest.mark.parametrize(("n_classes", "order"), [(2, "y"), (30, "double")])
def test_same_tree_for_every_kind_of_column(n_classes, order):
    frame = mixed_frame(9000, n_classes).sort_values(order)
    frame["w"] = np.where(np.arange(9000) < 900, 0, np.random.default_rng(1).random(9000))
    model = assert_as_local(frame, [0, 0.1, 0.5, 0.999], "w", max_leaves=12)
    assert len(set(model._model.grown().feature.tolist())) == 7  # leaves, and all but the blank


def test_numbers_have_no_limit(passes):
    x = np.random.default_rng(0).normal(size=2 * survey.MOST_NUMBERS + 9)
    model = assert_as_local(pd.DataFrame({"x": x, "y": x > 0.7}), [0.6], max_leaves=2, max_depth=2)
    assert model.get_n_leaves() == 2
    assert len(passes()) == 6


def test_same_tree_and_predictions_on_a_cluster(client):
    frame = mixed_frame(6000, 3)
    model = assert_as_local(frame, [0.3, 0.3], max_leaves=6, max_depth=4)
    X = frame.drop(columns="y")
    assert model.predict(cut_at(X, 0.5)).compute().tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("weight", [None, "w"])
def test_one_partition_has_the_local_folds(weight):
    frame = mixed_frame(600).assign(w=np.arange(600) % 8 / 2)
    assert_as_local(frame if weight else frame.drop(columns="w"), [], weight, max_depth=4)


def test_folds_grow_in_step_with_the_tree(passes):
    frame = mixed_frame(2000)
    found = fit(cut_at(frame, 0.2, 0.7), CompactTreeClassifier(max_depth=5))
    expected = fit(frame, CompactTreeClassifier(max_depth=5))
    assert len(passes()) == 2 + 2 * 5 + 1  # The schema and the bins; two for each depth; the leaves
    ours, theirs = found._model.losses, expected._model.losses
    np.testing.assert_allclose(ours.train, theirs.train)
    assert np.nanmin(ours.cv) == pytest.approx(np.nanmin(theirs.cv), abs=0.03)


@pytest.mark.parametrize("labels", ["a", "aa", "ab", "abb"])
def test_fewer_rows_than_folds(labels):
    frame = pd.DataFrame({"x": np.arange(len(labels)), "y": list(labels)})
    assert_as_local(frame, [])
    assert fit(cut_at(frame, 0.5), CompactTreeClassifier()).get_n_leaves() <= 2


def test_counts_in_flight_stay_within_their_bound(monkeypatch):
    sizes, add = [], compact._add

    def spy(parts):
        sums = [one for one in add(parts) if hasattr(one, "arrays")]
        sizes.append(sum(one.arrays(k)[1].nbytes for one in sums for k in range(len(one))))
        return add(parts)

    monkeypatch.setattr(compact, "_add", spy)
    monkeypatch.setattr(messages, "COUNT_BYTES", 20_000)
    assert_as_local(mixed_frame(1500), [0.5], max_leaves=4, max_depth=2)
    assert 10_000 < max(sizes) <= 20_000


def test_lookahead_is_refused_by_name(passes):
    with pytest.raises(ValueError, match="lookahead can't be used on a Dask table"):
        fit(cut_at(mixed_frame(50)), CompactTreeClassifier(lookahead=4))
    assert not passes()


CHANGES = {
    "rows": lambda frame: frame.iloc[:300],
    "no rows": lambda frame: frame.iloc[:0],
    "classes": lambda frame: frame.assign(y=0),
    "category": lambda frame: frame.assign(town="new"),
    "number": lambda frame: frame.assign(whole=frame.whole + 1000),
}


@pytest.mark.parametrize(
    ("change", "n_unchanged"), [*((name, 1) for name in CHANGES), *(("rows", n) for n in (2, 3, 4))]
)
def test_a_table_that_changes_is_an_error(change, n_unchanged, tmp_path):
    frame = mixed_frame(400)[["double", "whole", "town", "y"]]
    frame["y"] = (frame.double.abs() > 0.7).astype(int)

    path = tmp_path / "reads"

    def read(_):
        with path.open("a") as log:
            log.write("x")
        return frame if path.stat().st_size <= n_unchanged else CHANGES[change](frame)

    with dask.config.set({"dataframe.convert-string": False}):
        table = dd.from_map(read, [0], meta=frame.iloc[:0])
        with pytest.raises(ValueError, match="the table changed"):
            fit(table, CompactTreeClassifier(max_depth=2))


@pytest.mark.parametrize("way", ["twice", "weights", "few values"])
def test_folds_find_a_planted_tree_across_partitions(way):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 4, (3000, 3)) - 1.5 if way == "few values" else rng.normal(size=(3000, 3))
    frame = pd.DataFrame(x, columns=list("abc")).assign(y=(x[:, 0] > 0) ^ (rng.random(3000) < 0.3))
    if way == "twice":
        frame = pd.concat([frame, frame], ignore_index=True)
    if way == "weights":
        frame["w"] = rng.lognormal(7, 1, 3000)
    model = CompactTreeClassifier(max_depth=7)
    assert fit(cut_at(frame, 0.3, 0.6), model, "w" if "w" in frame else None).get_n_leaves() == 2
