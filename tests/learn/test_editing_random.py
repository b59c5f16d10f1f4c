"""Seeded sequences of edits: both backends agree, and the counts are those of the rows."""

import collections
import math
import os
import pickle
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_nodes, assert_same_tree, fit_quietly, random_table

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError

pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")

SEEDS = range(int(os.environ.get("ID3FAST_SEEDS", "150")) // 12)
OPTIONS = {
    ID3Classifier: {
        "criterion": ["gain", "gain_ratio"],
        "min_cases": [0, 3],
        "min_gain": [0, 0, 0.05],
        "pruning": [None, "pessimistic"],
    },
    C45Classifier: {"min_cases": [1, 2, 5], "pruning": [None, "pessimistic", "pessimistic"]},
    CompactTreeClassifier: {
        "max_leaves": [None, 3, 8, 8],
        "objective": ["accuracy", "log_loss"],
        "lookahead": [0, 0, 0, 2],
        "min_leaf": [1, 4],
        "max_bins": [4, 255],
    },
}


def pick(rng, items):
    return items[rng.integers(len(items))]


def random_job(estimator, seed):
    rng = np.random.default_rng(seed)
    X, y = random_table(seed, most_rows=90)
    choices = OPTIONS[estimator] | {"max_depth": [None, None, 3]}
    options = {name: pick(rng, values) for name, values in choices.items()}
    if len(classes := np.unique(y).tolist()) > 1:
        options["class_weight"] = pick(rng, [None, None, "balanced", {classes[0]: 2.5}])
        options["costs"] = pick(rng, [None, None, {(classes[1], classes[0]): 4}])
    weights = pick(rng, [None, None, rng.integers(0, 4, len(y)), rng.random(len(y)) * 3])
    if weights is not None:
        weights[0] = 1
    return rng, X, y, weights, options


def side_of(model, node, cell):
    """The branch of a cell, read from the public arrays; None if C4.5 shares it."""
    tree = model.tree_
    values, sides = model.categories_[tree.feature[node]], tree.sides
    if cell is None or cell != cell:
        if sides is not None:
            return sides.missing[node]
        return None if isinstance(model, C45Classifier) else 2 if values is None else len(values)
    if values is None:
        return int(cell > tree.threshold[node])
    if sides is None:
        return values.index(cell)
    group = sides.members[sides.member_start[node] : sides.member_start[node + 1]]
    return sides.rest[node] ^ (values.index(cell) in group)


def assert_counts_are_the_rows(model, X, y, weights):
    tree, columns, classes = model.tree_, list(X.values()), model.classes_.tolist()
    weights = np.ones(len(y)) if weights is None else weights
    if (scales := tree._leaves.decision.class_scales) is not None:
        weights = weights * [scales[classes.index(label)] for label in y]
    found = np.zeros((tree.n_nodes, len(classes)))
    pending = [(0, [(row, weight) for row, weight in enumerate(weights) if weight])]
    for node, rows in pending:
        parts = collections.defaultdict(list)
        for row, weight in rows:
            found[node, classes.index(y[row])] += weight
            if tree.feature[node] >= 0:
                parts[side_of(model, node, columns[tree.feature[node]][row])].append((row, weight))
        shared = parts.pop(None, [])
        known = {branch: sum(weight for _, weight in part) for branch, part in parts.items()}
        for child in tree.children(node):
            share = known[tree.branch[child]] / sum(known.values())
            pending.append((child, parts[tree.branch[child]] + [(r, w * share) for r, w in shared]))
    expected = tree.class_weights(np.arange(tree.n_nodes))
    np.testing.assert_allclose(expected, found, rtol=1e-8, atol=1e-9)
    np.testing.assert_allclose(expected[tree.feature < 0].sum(axis=0), expected[0], rtol=1e-6)


def random_edit(rng, model, X, y, weights):
    node, name = int(rng.integers(model.tree_.n_nodes)), pick(rng, list(X))
    kind, rows = pick(rng, ["collapse", "split", "split", "regrow", "regrow"]), (X, y)
    options = {"sample_weight": weights}
    if kind == "collapse":
        return kind, (node,), {}
    if kind == "regrow":
        exclude = [one for one in list(X)[1:] if rng.random() < 0.3]
        return kind, (node, *rows), options | {"exclude": exclude}
    if rng.random() < 0.6:
        if (values := model.categories_[list(X).index(name)]) is None:
            options["threshold"] = pick(rng, X[name])
        elif isinstance(model, CompactTreeClassifier):
            sides = {value: rng.integers(2) for value in [*values, None][: rng.choice([-1, 999])]}
            groups = [[value for value in sides if sides[value] == side] for side in (0, 1)]
            options["groups"] = pick(rng, [groups, groups[0]])
    return kind, (node, name, *rows), options


def ways(model):
    """Each node's branches from the root, which name it through any renumbering."""
    tree, found = model.tree_, [()]
    for node in range(1, tree.n_nodes):
        found.append((*found[tree.parent[node]], tree.branch[node]))
    return found


def assert_same_candidates(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert one[:2] + one[5:] == other[:2] + other[5:]
        assert one[2:5] == pytest.approx(other[2:5], abs=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("estimator", OPTIONS)
def test_a_sequence_of_edits(estimator, seed):
    rng, X, y, weights, options = random_job(estimator, seed)
    model, oracle = (
        fit_quietly(estimator(**options, backend=backend), X, y, weights)
        for backend in ("native", "python")
    )
    forced = set()
    for _ in range(6):
        kind, arguments, keywords = random_edit(rng, model, X, y, weights)
        node, way = arguments[0], ways(model)[arguments[0]]
        candidates = model.candidates(X, y, node, sample_weight=weights)
        assert_same_candidates(candidates, oracle.candidates(X, y, node, sample_weight=weights))
        try:
            edited = getattr(model, kind)(*arguments, **keywords)
        except InputError as error:
            if error.option not in (
                "column",
                "threshold",
                "groups",
                "exclude",
                "max_depth",
                "max_leaves",
            ):
                raise
            with pytest.raises(InputError, match=re.escape(str(error))):
                getattr(oracle, kind)(*arguments, **keywords)
            continue
        if kind == "regrow":
            assert set(ways(model)) <= set(ways(edited))
        else:
            forced = {one for one in forced if one[: len(way)] != way}
            forced |= {way} if kind == "split" else set()
        model, oracle = edited, getattr(oracle, kind)(*arguments, **keywords)
        assert_same_tree(model, oracle)
        assert_counts_are_the_rows(model, X, y, weights)
        for one in model, oracle:
            assert {ways(one)[node] for node in one._model.forced} == forced
        assert model.get_depth() <= (options["max_depth"] or math.inf)
        assert model.get_n_leaves() <= (options.get("max_leaves") or math.inf)
    np.testing.assert_allclose(model.predict_proba(X), oracle.predict_proba(X), atol=1e-9)
    assert model.to_text() == oracle.to_text()
    assert model.to_dot().startswith("digraph")
    assert sum(not rule.otherwise for rule in model.rules()) == model.get_n_leaves()
    model.save("edited.json")
    for copy in id3fast.load("edited.json"), pickle.loads(pickle.dumps(model)):
        assert_same_nodes(copy, model)
        assert copy._model.forced == model._model.forced
    assert_sql_agrees(model, X)


def assert_sql_agrees(model, X):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(X)})")
    rows = zip(*(cells.tolist() for cells in X.values()), strict=True)
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(X))})", rows)
    found = database.execute(f"SELECT {model.to_sql(dialect='sqlite')} FROM t").fetchall()
    database.close()
    assert [label for (label,) in found] == model.predict(X).tolist()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("estimator", OPTIONS)
def test_what_is_collapsed_grows_back(estimator, seed):
    rng, X, y, weights, options = random_job(estimator, 1000 + seed)
    model = fit_quietly(estimator(**options), X, y, weights)
    assert_same_tree(model.collapse(0).regrow(0, X, y, sample_weight=weights), model)
    # Raising and lookahead choose a node's subtree by what is above it.
    options |= {"subtree_raising": False} if estimator is C45Classifier else {}
    options |= {"lookahead": 0} if estimator is CompactTreeClassifier else {}
    model = fit_quietly(estimator(**options), X, y, weights)
    for node in rng.permutation(np.flatnonzero(model.tree_.feature >= 0))[:3]:
        assert_same_tree(model.collapse(node).regrow(node, X, y, sample_weight=weights), model)
        best, *others = model.candidates(X, y, node, sample_weight=weights)
        assert best.chosen
        assert best.reason.startswith("highest")
        assert not any(one.chosen for one in others)


@pytest.mark.parametrize("seed", SEEDS[:10])
@pytest.mark.parametrize("estimator", OPTIONS)
def test_regrowing_without_a_column_is_fitting_without_it(estimator, seed):
    _, X, y, weights, options = random_job(estimator, 2000 + seed)
    model = fit_quietly(estimator(**options), {"leak": y * 1.0, **X}, y, weights).collapse(0)
    model = model.regrow(0, {"leak": y * 1.0, **X}, y, exclude=["leak"], sample_weight=weights)
    assert model.to_text() == fit_quietly(estimator(**options), X, y, weights).to_text()


def typed_table(seed):
    rng = np.random.default_rng(seed)
    grades = ["poor", "fair", "unused", "good", "fine"]
    X = pd.DataFrame(
        {
            "single": (rng.integers(0, 30, 80) / 10).astype(np.float32),
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 999, 80), "h"),
            "grade": pd.Categorical(rng.choice(grades[:2] + grades[3:], 80), grades, ordered=True),
            "flag": rng.random(80) < 0.5,
        }
    )
    y = (X.single > 1) ^ (X.grade > "fair") ^ (X.when.dt.day > 20) ^ (rng.random(80) < 0.1)
    return X.assign(single=X.single.mask(rng.random(80) < 0.1)), y


@pytest.mark.parametrize("seed", SEEDS[::5])
@pytest.mark.parametrize("estimator", OPTIONS)
def test_singles_times_and_ordered_categories(estimator, seed, backend):
    X, y = typed_table(seed)
    options = {"max_leaves": 6, "max_bins": 20} if estimator is CompactTreeClassifier else {}
    model = fit_quietly(estimator(**options, backend=backend), X, y)
    as_read_again = X.assign(single=[float(str(cell)) for cell in X.single.to_numpy()])
    for rows in X, as_read_again:
        assert_same_tree(model.collapse(0).regrow(0, rows, y), model)
        assert_same_candidates(model.candidates(rows, y), model.candidates(X, y))
    without = model.collapse(0).regrow(0, X, y, exclude="single")
    refitted = fit_quietly(estimator(**options), X.drop(columns="single"), y)
    assert without.to_text() == refitted.to_text()
    for name in X:
        edited = model.split(0, name, X, y)
        [shown] = [one.test for one in model.candidates(X, y) if one.column == name]
        assert edited.to_text().startswith(shown.partition(" | ")[0])
