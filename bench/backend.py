"""Prints the speed of id3fast.kernels against NumPy, and of the two examples that build on id3fast.

Usage: python bench/backend.py
"""

import runpy
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from timing import duration, print_table, race, timed
from workloads import Workload, public

from id3fast import Table, kernels

EXAMPLES = Path(__file__).parent.parent / "examples"
CALLS = 100  # timed together, since one is too short for the clock
GINI_DEPTH = 6


class InNumPy:
    """The same steps as `kernels`, on codes that are ready: a key for each cell and class."""

    Split, bins = kernels.Split, staticmethod(kernels.bins)

    def __init__(self, table: Table, labels: np.ndarray) -> None:
        self.codes, self.spans, self.n_bins, keys = {}, {}, 0, []
        for name in table.columns:
            values = kernels.bins(table, name)
            if isinstance(values, tuple):
                codes = pd.Index(values).get_indexer(table[name]) % (len(values) + 1)
            else:
                codes = values.searchsorted(table[name])
            self.codes[name] = codes.astype(np.min_scalar_type(len(values)))
            self.spans[name] = slice(self.n_bins, self.n_bins + len(values) + 1)
            keys.append(2 * (self.n_bins + codes) + labels)
            self.n_bins += len(values) + 1
        self.keys = np.stack(keys, axis=1)

    def count(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.keys.take(rows, axis=0).ravel(), minlength=2 * self.n_bins)

    def histograms(self, table: Table, *, rows: list[np.ndarray], **_: Any) -> "InNumPy":
        self.sums = np.array(list(map(self.count, rows)), float).reshape(len(rows), -1, 2)
        return self

    def __getitem__(self, column: str) -> np.ndarray:
        return self.sums[:, self.spans[column]]

    def partition(self, table: Table, splits: list[Any], *, rows: list[np.ndarray]) -> list[Any]:
        parts = []
        for split, own in zip(splits, rows, strict=True):
            left = np.ones(len(own), bool)
            if split is not None:
                codes, values = self.codes[split.column][own], kernels.bins(table, split.column)
                if split.categories:
                    left = codes == values.index(split.categories[0])
                else:
                    left = codes <= int(values.searchsorted(split.threshold))
            parts.append((own[left], own[~left]))
        return parts


def call_rows(data: Workload) -> Iterator[list[str]]:
    table, rng = Table(data.X), np.random.default_rng(0)
    peer = InNumPy(table, data.y)
    for n_rows in (100, 1_000, 10_000):
        rows = np.sort(rng.choice(len(table), n_rows, replace=False))
        keys = peer.keys[rows].ravel()

        def ours(rows: np.ndarray = rows) -> Any:
            for _ in range(CALLS):
                counted = kernels.histograms(table, labels=data.y, rows=[rows])
            return counted.sums.ravel()

        def picking(rows: np.ndarray = rows) -> Any:
            for _ in range(CALLS):
                counts = peer.count(rows)
            return counts

        def picked(keys: np.ndarray = keys) -> None:
            for _ in range(CALLS):
                np.bincount(keys, minlength=2 * peer.n_bins)

        assert np.array_equal(ours(), picking())
        races = [race(timed(ours), timed(theirs)) for theirs in (picking, picked)]
        yield [f"{n_rows:,}", duration(races[0].ours / CALLS), *map(str, races)]


def gini_row(data: Workload) -> list[str]:
    table, grow = Table(data.X), runpy.run_path(str(EXAMPLES / "gini.py"))["grow"]

    def on(steps: Any) -> list[Any]:
        grow.__globals__["kernels"] = steps
        return grow(table, data.y, GINI_DEPTH)[0]

    peer = InNumPy(table, data.y)
    assert repr(on(kernels)) == repr(on(peer))
    result = race(timed(on, kernels), timed(on, peer))
    return [str(GINI_DEPTH), duration(result.ours), duration(result.theirs), str(result)]


def forest_rows(data: Workload) -> Iterator[list[str]]:
    """Each fits 100 trees and predicts, in five folds. scikit-learn's encoding isn't timed."""
    forest = runpy.run_path(str(EXAMPLES / "forest.py"))
    codes = data.X.apply(lambda one: one.cat.codes if one.dtype == "category" else one)

    def ours(X: Any, y: Any, others: Any) -> Any:
        return forest["predict"](forest["fit_forest"](X, y), others)

    def theirs(X: Any, y: Any, others: Any) -> Any:
        return RandomForestClassifier(min_samples_leaf=5, random_state=0).fit(X, y).predict(others)

    runs = {
        "examples/forest.py": (ours, data.X),
        "scikit-learn, categories as codes": (theirs, codes),
        "scikit-learn, one-hot": (theirs, pd.get_dummies(data.X)),
    }
    right, seconds = dict.fromkeys(runs, 0), dict.fromkeys(runs, 0.0)
    for train, test in StratifiedKFold(shuffle=True, random_state=0).split(data.X, data.y):
        for name, (run, X) in runs.items():
            arguments, start = (X.iloc[train], data.y[train], X.iloc[test]), time.perf_counter()
            right[name] += np.count_nonzero(run(*arguments) == data.y[test])
            seconds[name] += (time.perf_counter() - start) / 5
    for name in runs:
        ratio = seconds[name] / seconds["examples/forest.py"]
        yield [name, f"{right[name] / len(data.y):.2%}", duration(seconds[name]), f"{ratio:.1f}x"]


if __name__ == "__main__":
    adult = public("adult")
    peers = ["Faster than `bincount`", "The same, with the rows already picked"]
    print_table(["Rows of adult", "`histograms`", *peers], call_rows(adult))
    print_table(["Depth of gini.py", "On the kernels", "In NumPy", "Faster"], [gini_row(adult)])
    print_table(["Forest on adult", "Accuracy", "Time", "Against ours"], forest_rows(adult))
