"""Pictures say what matters: rates, the target, the values that reach a branch, a row's path."""

import html
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES

import id3fast
from id3fast import CompactTreeClassifier, InputError


def texts(model, **options):
    """Those of the plot, which the DOT source must have too."""
    figure = model.plot(**options)
    plt.close(figure)
    found = [one.get_text() for one in figure.axes[0].texts]
    source = html.unescape(model.to_dot(**options))
    assert [text for text in found if text not in source] == []
    return found


@pytest.fixture(scope="module")
def churn():
    X = pd.DataFrame({"line": np.repeat(["DSL", "No", "Fiber"], [100, 100, 400])})
    X["calls"] = np.arange(600) % 2
    rate = np.where(X["line"] == "Fiber", 0.2 + 0.2 * X["calls"], 0.02)
    y = pd.Series(np.arange(600) // 2 % 50 < 50 * rate - 1e-9, name="churn").astype(int)
    return CompactTreeClassifier(max_leaves=3).fit(X, y), X, y


def test_leaves_are_headed_by_their_rates_and_branches_by_their_values(churn):
    model, found = churn[0], texts(churn[0])
    assert {"churn: 2%", "churn: 20%", "churn: 40%", "predicts 0", "churn:"} <= set(found)
    assert {"Fiber *", "in {DSL, No}", "* Also any value that training never saw"} <= set(found)
    assert not any("not in" in text or "≤" in text for text in found)
    assert "line not in {DSL, No} and calls > 0" in [rule.when for rule in model.rules()]
    fills = re.findall(r'fillcolor="(.{7})".*churn: (\d+)%', model.to_dot())
    assert [rate for _, rate in sorted(fills, reverse=True)] == ["2", "20", "40"]


def test_a_column_that_had_other_numbers_keeps_its_threshold(churn):
    _, X, y = churn
    model = CompactTreeClassifier(max_leaves=3).fit(
        X.assign(calls=X["calls"] * (1 + X.index % 3)), y
    )
    assert {"≤ 0", "> 0"} <= set(texts(model))


def test_names(churn):
    model = churn[0]
    assert {"Kind of line", "left: 2%"} <= set(
        texts(model, column_names={"line": "Kind of line"}, target_name="left")
    )
    assert "Calls > 0" in model.to_text(column_names={1: "Calls"})
    for names, complaint in ({"lime": "a"}, "'lime'"), ({"line": "calls"}, "two columns"):
        with pytest.raises(InputError, match=complaint):
            model.to_dot(column_names=names)
    with pytest.raises(TypeError, match="'colour' is no option"):
        model.to_dot(colour=1)
    X, y = id3fast.read(EXAMPLES / "loans.csv")
    assert "risk:" in texts(CompactTreeClassifier().fit(X[:500], y[:500]))
    assert "risk:" not in texts(CompactTreeClassifier().fit(X[["income"]], X["district"]))


def test_a_start_a_path_a_report_and_a_trim(churn):
    model, X, y = churn
    node = model.tree_.parent[model.apply(X)[-1]]
    below = texts(model, node=node)
    assert ("line" in below, "400 rows (67%)" in below) == (False, True)
    assert "Only rows where line not in {DSL, No}" in below
    marked = model.to_dot(highlight=X.iloc[-1], node_numbers=True).splitlines()
    numbers = [re.search(r"#(\d) ", one) for one in marked if "penwidth=2.4" in one]
    assert [int(one[1]) for one in numbers if one] == [0, node, model.apply(X)[-1]]
    report = model.evaluate({"later": (X[200:], 1 - y[200:])})
    assert {"later: no rows", "later: 70% of 400", "later: 80% of 200 !"} <= set(
        texts(model, report=report)
    )
    for other in model.with_leaves(2), model.with_cutoff(0.3):
        with pytest.raises(InputError, match="another tree"):
            other.to_dot(report=report)
    assert "+ 3 leaves" in texts(model, max_depth=0)
