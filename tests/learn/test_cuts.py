"""A class that one threshold or one value decides is learned exactly, however the column lies."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from dask_tables import cut_at

from id3fast import CompactTreeClassifier

N = 100_000


def rule(x, y, **options):
    model = CompactTreeClassifier(**options).fit({"x": x}, y)
    assert model.get_n_leaves() == 2
    return model.rules()[0].conditions[0].value


def test_a_cut_by_sign(backend):
    x = np.arange(-500, 501)
    assert rule(x, x >= 0, backend=backend) == -1


def test_a_cut_goes_in_the_gap_before_a_code_for_missing(backend):
    x = np.r_[1:1001, [99_999] * 200]
    assert 1000 < rule(x, x > 1000, backend=backend) < 99_999


COLUMNS = {
    "counts with a long tail": lambda rng: (rng.zipf(1.4, N).clip(max=10**9) - 1, 3),
    "27 large amounts": lambda rng: (x := rng.lognormal(5, 1.2, N), np.sort(x)[-28]),
    "a few small ones": lambda rng: (x := rng.normal(size=N), np.sort(x)[9]),
    "beside a heap": lambda rng: (np.where(rng.random(N) < 0.9, 0, rng.normal(size=N)), 0),
    "close together": lambda rng: (1e12 + rng.integers(0, 50_000, N), 1e12 + 12_345),
    "float32": lambda rng: (rng.random(N, np.float32), np.float32(0.123)),
}


@pytest.mark.parametrize("where", ["memory", "dask"])
@pytest.mark.parametrize("name", COLUMNS)
def test_one_threshold_is_found_among_noise(name, where):
    rng = np.random.default_rng(0)
    x, threshold = COLUMNS[name](rng)
    frame = pd.DataFrame({"a": rng.normal(size=N), "x": x, "y": x > threshold})
    given = frame if where == "memory" else cut_at(frame, 0.3)
    model = CompactTreeClassifier(max_leaves=None if where == "memory" else 2, max_depth=3)
    model.fit(given[["a", "x"]], given["y"])
    assert (model.get_n_leaves(), model.score(frame[["a", "x"]], frame["y"])) == (2, 1)


def test_two_thresholds_among_the_common_values_of_a_long_tail():
    x = np.random.default_rng(0).zipf(1.4, N).clip(max=10**9)
    model = CompactTreeClassifier().fit({"x": x}, y := (x > 2) & (x <= 5))
    assert (model.get_n_leaves(), model.score({"x": x}, y)) == (3, 1)


@pytest.mark.parametrize("rates", [(0, 1), (0.1, 0.7), (0.3, 0.3)])
def test_one_shop_among_20_000_is_found_and_noise_is_not(rates):
    rng = np.random.default_rng(0)
    shops = np.where(rng.random(N) < 0.02, 0, rng.integers(1, 20_000, N))
    y = rng.random(N) < np.take(rates, shops == 0)
    X = pd.DataFrame({"shop": pd.Categorical(np.char.add("s", shops.astype(str)))})
    rules = [one.when for one in CompactTreeClassifier().fit(X, y).rules()]
    assert rules == ([""] if rates[0] == rates[1] else ["shop = s0", "shop != s0"])


def test_values_that_decide_200_classes_take_about_a_leaf_each():
    values = np.random.default_rng(0).integers(0, 1000, 20_000)
    X = {"x": np.char.add("v", values.astype(str))}
    model = CompactTreeClassifier().fit(X, values % 200)
    assert model.get_n_leaves() <= 300
    assert model.score(X, values % 200) == 1


@pytest.mark.memory
@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
def test_memory_follows_the_rows_and_the_tree_with_3000_classes():
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 4))
    y = (X[:, 0] * 3000).astype(int)
    tracemalloc.start()
    CompactTreeClassifier().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
