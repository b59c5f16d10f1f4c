"""Columns that are drawn at each node."""

from collections import Counter

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingRegressor

import id3fast
from id3fast import CompactTreeClassifier, CompactTreeRegressor
from id3fast._learn.distributed import messages


def table(seed, n=200):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 6, (n, 6)), columns=list("abcdef"))
    y = X.sum(axis=1) + rng.normal(size=n)
    return X.assign(g=1, h=None, copy=X.a, soil=X.b.map("uvwxyz".__getitem__)), y


@pytest.mark.parametrize("seed", range(16))
def test_one_tree_everywhere(seed, monkeypatch):
    X, y = table(seed)
    learner, y = (CompactTreeRegressor, y) if seed % 2 else (CompactTreeClassifier, y > 15)
    options = {
        "max_features": [1, 0.5, "sqrt", 4][seed // 2 % 4],
        "random_state": seed,
        "max_leaves": None if seed > 11 else 12,
    }
    text = learner(**options).fit(X, y).to_text()
    assert learner(**options, backend="python").fit(X, y).to_text() == text
    assert learner(**options, n_jobs=2).fit(X[::-1], y[::-1]).to_text() == text
    if seed < 4:
        monkeypatch.setattr(messages, "COUNT_BYTES", 600)
        parts = dd.from_pandas(X.assign(y=y), 3)
        assert learner(**options).fit(parts.drop(columns="y"), parts.y).to_text() == text


def test_each_column_is_drawn_as_often_and_each_node_draws_anew():
    X, y = table(0)
    X = X[list("abcdefgh")]  # The last two can't split, so the node draws again.
    trees = [
        CompactTreeRegressor(max_leaves=4, max_depth=2, max_features=1, random_state=seed)
        .fit(X, y)
        .tree_
        for seed in range(300)
    ]
    roots = Counter(tree.feature[0] for tree in trees)
    assert set(roots) == set(range(6))
    assert 30 < min(roots.values()) <= max(roots.values()) < 70
    assert 25 < sum(tree.feature[1] == tree.feature[2] for tree in trees) < 80


def test_all_columns_and_no_seed_change_nothing(tmp_path):
    X, y = table(1)
    plain = CompactTreeRegressor().fit(X, y).to_text()
    for every in 1.0, 10, 99:
        assert CompactTreeRegressor(max_features=every, random_state=5).fit(X, y).to_text() == plain
    model = CompactTreeRegressor(max_features=np.int64(2)).fit(X, y)
    assert model.to_text() != plain
    model.save(tmp_path / "model.json")
    loaded = id3fast.load(tmp_path / "model.json").set_params(random_state=0)
    assert loaded.fit(X, y).to_text() == model.to_text()


def test_bagging_gives_each_tree_its_seed():
    (X, y), (others, truth) = ((X[list("abcdef")], y) for X, y in (table(0, 500), table(1, 500)))
    tree = CompactTreeRegressor(max_leaves=32, max_features="log2", weighting="counts")
    forest = BaggingRegressor(tree, 30, random_state=0).fit(X, y)
    assert len({one.random_state for one in forest.estimators_}) == 30
    assert forest.score(others, truth) > tree.fit(X, y).score(others, truth) + 0.1


@pytest.mark.parametrize(
    "options",
    [
        *({"max_features": one} for one in (0, 0.0, 1.5, -1, True, "auto", [2], np.nan)),
        *({"random_state": one} for one in (-1, 0.5, 2**32, np.random.RandomState(0))),
        {"max_features": 2, "lookahead": 4},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CompactTreeRegressor(**options).fit(*table(0))
