"""examples/decide.py goes from a table to a costed, edited, saved tree and its picture."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
from helpers import EXAMPLES

from id3fast import load


def test_the_example():
    plt.switch_backend("Agg")
    names = runpy.run_path(str(EXAMPLES / "decide.py"))
    plt.close("all")
    saved = load("loans.json")
    assert "district" in names["model"].to_text()
    assert "district" not in saved.to_text()
    assert saved.to_text().startswith("late payments <= 1.5")
    assert saved.costs == {("bad", "good"): 5}
    assert saved.predict(names["X"]).tolist() == names["edited"].predict(names["X"]).tolist()
    assert any(rule.label == "bad" and rule.precision < 0.5 for rule in saved.rules())
    assert Path("loans.png").read_bytes().startswith(b"\x89PNG")
