"""`node_values_`, `decision_path` and `shap_values`."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from id3fast import C45Classifier, CompactTreeClassifier, CompactTreeRegressor, ID3Classifier


def table(seed, n=600):
    rng = np.random.default_rng(seed)
    towns = rng.integers(0, 150, n)
    X = pd.DataFrame(
        {
            "town": [None if k == 0 else f"t{k}" for k in towns],
            "debt": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n).round(1)).astype("f4"),
            "age": rng.integers(18, 70, n),
            "soil": rng.choice(["clay", "loam", "sand", None], n),
        }
    )
    return X, 2 * (towns % 2) + X.debt.fillna(2) * (X.soil != "clay") + np.sin(X.age / 6)


def by_definition(model, row):
    """Each set of known columns is worth the mean answer over the others' branches."""
    tree, names = model.tree_, list(row.index)

    def side(node):
        column, sides = tree.feature[node], tree.sides
        if pd.isna(cell := row.iloc[column]):
            return sides.missing[node]
        if (categories := model.categories_[column]) is None:
            return int(float(str(cell)) > tree.threshold[node])
        group = sides.members[sides.member_start[node] : sides.member_start[node + 1]]
        return sides.rest[node] ^ (cell in [categories[code] for code in group])

    def worth(known, node=0):
        if not (children := tree.children(node)):
            return model.node_values_[node]
        if tree.feature[node] in known:
            return worth(known, children[side(node)])
        return sum(tree.weight[k] * worth(known, k) for k in children) / tree.weight[node]

    n, values = len(names), []
    for j in range(n):
        sets = [one for size in range(n) for one in combinations(set(range(n)) - {j}, size)]
        values.append(
            sum((worth({*one, j}) - worth(one)) / n / math.comb(n - 1, len(one)) for one in sets)
        )
    return np.array(values), worth(())


@pytest.mark.parametrize("seed", range(6))
def test_shap_values_equal_brute_force(seed):
    X, y = table(seed, 3000)
    if seed % 3:
        model = CompactTreeClassifier(max_leaves=24, class_weight="balanced", objective="log_loss")
        answer = model.fit(X, np.digitize(y, [1, 2.5][: seed % 3])).predict_proba
    else:
        model = CompactTreeRegressor(max_leaves=24, backend="python" if seed else "auto")
        answer = model.fit(X[:900], y[:900], 1 + X.age[:900] / 7).predict
    assert np.diff(model.tree_.sides.member_start).max() > 64
    rows = table(seed + 9, 9000)[0]
    rows.loc[:1, "town"], rows.loc[1:2, "soil"] = "never seen", "peat"
    values, expected = model.shap_values(rows[rows.columns[::-1]])
    np.testing.assert_allclose(expected + values.sum(axis=1), answer(rows), atol=1e-12)
    for at in [*range(6), 8999]:
        own, mean = by_definition(model, rows.iloc[at])
        np.testing.assert_allclose(values[at], own, atol=1e-12)
        np.testing.assert_allclose(expected, mean, atol=1e-12)


def test_shap_values_of_a_long_path_a_bare_leaf_and_no_rows():
    X = np.repeat(np.eye(61, 60, dtype="f4"), 20, axis=0)
    model = CompactTreeRegressor(max_leaves=61, smoothing=0).fit(X, X @ 1.1 ** np.arange(60))
    assert model.get_depth() > 40
    values, expected = model.shap_values(X[::20])
    np.testing.assert_allclose(expected + values.sum(axis=1), model.predict(X[::20]), atol=1e-9)
    assert model.shap_values(X[:0])[0].shape == (0, 60)
    values, expected = model.with_leaves(1).shap_values(X)
    assert not values.any()
    assert expected == pytest.approx(model.tree_.mean[0])


@pytest.mark.parametrize("learner", [CompactTreeClassifier, C45Classifier, ID3Classifier])
def test_paths_and_node_values(learner):
    (X, y), rows = table(0), table(1, 60)[0].dropna()
    model = learner().fit(X.drop(columns="town"), y > 1)
    np.testing.assert_array_equal(model.node_values_[model.apply(rows)], model.predict_proba(rows))
    paths = model.decision_path(rows)
    assert paths.shape == (len(rows), model.tree_.n_nodes)
    for path, (_, row) in zip(paths, rows.iterrows(), strict=True):
        assert path.indices.tolist() == [step.node for step in model.explain(row).steps]
    assert model.decision_path(rows[:0]).shape == (0, model.tree_.n_nodes)
