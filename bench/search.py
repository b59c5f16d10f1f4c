"""Prints what `lookahead` gains at 8 leaves, what it costs, and how steady its root is.

Usage: python bench/search.py
"""

import time
import warnings
from importlib.util import find_spec
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from compact import N_FOLDS, TABLES
from timing import print_table
from workloads import SEARCH_TABLES, Workload, public, search_table

from id3fast import CompactTreeClassifier

N_RESAMPLES = 8
STREED_SECONDS = 2  # for one fit. It then returns its best tree so far.


class STreeD:
    """The optimal tree of 8 leaves and depth 4, on one-hot categories and cuts at the deciles."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "STreeD":
        from pystreed import STreeDClassifier

        self.cuts = {
            name: cells.cat.categories
            if cells.dtype == "category"
            else cells.quantile(np.arange(1, 10) / 10).unique()
            for name, cells in X.items()
        }
        self.model = STreeDClassifier(max_depth=4, max_num_nodes=7, time_limit=STREED_SECONDS)
        self.model.fit(self._bits(X), y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict(self._bits(X))

    def _bits(self, X: pd.DataFrame) -> np.ndarray:
        columns = [
            X[name] == cut if X[name].dtype == "category" else X[name] > cut
            for name, cuts in self.cuts.items()
            for cut in cuts
        ]
        return np.stack(columns, axis=1).astype(np.int32)


def cross_validated(model: Any, data: Workload) -> tuple[float, float]:
    """The share of rows right, with row i in fold i % N_FOLDS, and the median time of a fit."""
    n_right, times = 0, []
    for fold in range(N_FOLDS):
        held_out = np.arange(len(data.y)) % N_FOLDS == fold
        X, y, start = data.X[~held_out], data.y[~held_out], time.perf_counter()
        model.fit(X, y)
        times.append(time.perf_counter() - start)
        n_right += np.count_nonzero(model.predict(data.X[held_out]) == data.y[held_out])
    return n_right / len(data.y), float(np.median(times))


def steadiness(lookahead: int, data: Workload) -> float:
    """The share of pairs of bootstrap samples whose trees of 16 leaves have one root column."""
    model = CompactTreeClassifier(max_leaves=16, lookahead=lookahead)
    samples = np.random.default_rng(0).integers(0, len(data.y), (N_RESAMPLES, len(data.y)))
    roots = [model.fit(data.X.iloc[rows], data.y[rows]).tree_.feature[0] for rows in samples]
    return float(np.mean([one == other for one, other in combinations(roots, 2)]))


def figures(data: Workload) -> list[float]:
    plain, seconds = cross_validated(CompactTreeClassifier(max_leaves=8), data)
    found = [plain, steadiness(0, data), steadiness(16, data)]
    for model in CompactTreeClassifier(max_leaves=8, lookahead=16), STreeD():
        is_absent = isinstance(model, STreeD) and not find_spec("pystreed")
        share, own = (np.nan, np.nan) if is_absent else cross_validated(model, data)
        found += [100 * (share - plain), np.log(own / seconds)]
    return found


def main() -> None:
    warnings.simplefilter("ignore")
    tables = {name: public(name) for name in TABLES}
    tables |= {name: search_table(name) for name in SEARCH_TABLES}
    rows = {name: figures(data) for name, data in tables.items()}
    rows["**The 10 of numbers**"] = np.mean([rows[name] for name in SEARCH_TABLES], axis=0)
    rows["**All 24**"] = np.mean([rows[name] for name in tables], axis=0)
    print_table(
        [
            "Table",
            "Plain tree",
            "Gain of `lookahead=16` (times as long)",
            "Gain of STreeD (times as long)",
            "Same root: plain, lookahead",
        ],
        (
            [
                name,
                f"{plain:.1%}",
                f"{ours:+.2f} ({np.exp(our_time):.0f})",
                f"{theirs:+.2f} ({np.exp(their_time):,.0f})",
                f"{steady:.0%}, {steady_ahead:.0%}",
            ]
            for name, (
                plain,
                steady,
                steady_ahead,
                ours,
                our_time,
                theirs,
                their_time,
            ) in rows.items()
        ),
    )


if __name__ == "__main__":
    main()
