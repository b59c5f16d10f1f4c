"""Every form of a regression tree, and of a monotone one, gives `predict`'s answer."""

import json
import pickle
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from exported import assert_onnx_agrees, assert_python_agrees, feeds, session_of
from helpers import houses

from id3fast import CompactTreeClassifier, CompactTreeRegressor, InputError, load

DIALECTS = ["sqlite", "duckdb", "postgresql", "mysql"]


@pytest.fixture(scope="module")
def table():
    X, y, _ = houses(400)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    texts = {name: X[name].to_numpy(object, na_value=None) for name in ("town", "door")}
    return {name: texts.get(name, X[name].to_numpy()) for name in X}, y


@pytest.fixture(scope="module", params=[1, 4, 100])
def model(request, table):
    return CompactTreeRegressor(max_leaves=request.param, monotone={"plot": 1}).fit(*table)


@pytest.fixture(scope="module")
def risk(table):
    X, y = table
    options = {"max_leaves": 30, "smoothing": 0, "objective": "log_loss"}
    return CompactTreeClassifier(monotone={"plot": 1}, **options).fit(X, y > 215_000)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql(engines, dialect, model, risk, table):
    engine, X = engines[dialect], table[0]
    engine.load(X)
    values, leaves, risks = engine.select(
        model.to_sql(dialect=dialect),
        model.to_sql(dialect=dialect, output="leaf"),
        risk.to_sql(dialect=dialect, output=("probability", True)),
    )
    np.testing.assert_allclose(values, model.predict(X), rtol=1e-15)
    assert list(leaves) == model.apply(X).tolist()
    np.testing.assert_allclose(risks, risk.predict_proba(X)[:, 1], rtol=1e-15)


def test_python_and_onnx(model, risk, table):
    assert_python_agrees(model, X := table[0])
    session = session_of(model.to_onnx())
    [found] = session.run(["value"], feeds(model, session, X))
    assert found.tolist() == model.predict(X).tolist()
    assert_python_agrees(risk, X)
    assert_onnx_agrees(risk, X)


def test_rules_explanations_and_single_rows(model, table):
    X, rules = table[0], {rule.node: rule for rule in model.rules()}
    rows = [dict(zip(X, cells, strict=True)) for cells in zip(*X.values(), strict=True)][:50]
    for row, node, value in zip(rows, model.apply(X), model.predict(X), strict=False):
        assert rules[node].label == model.predict_one(row) == model.explain(row).label == value
    assert sum(rule.coverage for rule in rules.values()) == 400


def test_files_and_pickles(model, table, tmp_path):
    model.save(path := tmp_path / "m.json", keep_grown=True)
    for twin in load(path), pickle.loads(pickle.dumps(model)):
        assert twin.get_params() == model.get_params()
        assert twin.predict(table[0]).tolist() == model.predict(table[0]).tolist()
        assert twin.candidates(*table) == model.candidates(*table)
    assert load(path).with_leaves(9).to_text() == model.with_leaves(9).to_text()
    assert pickle.loads(pickle.dumps(model.tree_)).value.tolist() == model.tree_.value.tolist()


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("tree", "mean"), [1.0]),
        (("tree", "mean"), [None, 1, 1]),
        (("tree", "weight"), [0, 1, 1]),
        (("tree", "mean_loss"), [-1, 1, 1]),
        (("decision", "monotone"), [[9, 1]]),
        (("decision", "monotone"), [[0, "up"]]),
        (("decision", "event"), 0),
        (("decision", "cutoff"), 0.5),
    ],
)
def test_a_damaged_file_is_refused(table, tmp_path, place, value):
    CompactTreeRegressor(max_leaves=2).fit(*table).save(path := tmp_path / "m.json")
    stored = json.loads(path.read_text())
    stored["model"][place[0]][place[1]] = value
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_leaf_shows_its_mean_and_its_rows_and_is_shaded_by_it():
    X, _, truth = houses()
    model = CompactTreeRegressor().fit(X, truth.rename("price"))
    n_dearest = int((truth == 310_000).sum())
    assert f"town in {{Bath, Ely}}: 310000 ({n_dearest})" in model.to_text()
    assert f"then 310000 (coverage {n_dearest})" in "".join(map(str, model.rules()))
    fills = {
        price: next(
            line for line in model.to_dot().splitlines() if f"<td>{price}</td>" in line
        ).split('fillcolor="')[1][:7]
        for price in sorted(set(truth))
    }
    assert list(fills.values()) == sorted(set(fills.values()), reverse=True)
    drawn = subprocess.run(["dot", "-Tsvg"], input=model.to_dot(), text=True, capture_output=True)
    assert drawn.stderr == ""
    assert "price: 150000 to 310000" in "".join(ElementTree.fromstring(drawn.stdout).itertext())


def test_what_is_about_classes_is_refused(model):
    for call in (
        lambda: model.to_text(class_names={1: "a"}),
        lambda: model.to_dot(color_by=1),
        lambda: model.to_sql(dialect="sqlite", output=("probability", 1)),
    ):
        with pytest.raises(InputError, match="a regression has none"):
            call()
    assert not any(hasattr(model, name) for name in ("classes_", "predict_proba"))
