"""Prints the regressor's R² beside its leaves, its speed, and those of its peers.

Usage: python bench/regression.py [--other-tables]
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import peers
import r_trees
from compact import N_FOLDS, Score, accuracy_rows, in_r
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor
from timing import duration, print_table, race, timed
from workloads import OTHER_REGRESSION_TABLES, REGRESSION_TABLES, Workload, regression_table

from id3fast import CompactTreeRegressor

TIMED_TABLES = ["modeldata/ames", "ggplot2/diamonds"]


def in_python(model: Any, data: Workload) -> Score:
    X = pd.get_dummies(data.X) if isinstance(model, DecisionTreeRegressor) else data.X
    predicted, n_leaves = np.zeros(len(X)), []
    for fold in range(N_FOLDS):
        held_out = np.arange(len(X)) % N_FOLDS == fold
        n_leaves.append(model.fit(X[~held_out], data.y[~held_out]).get_n_leaves())
        predicted[held_out] = model.predict(X[held_out])
    return r2_score(data.y, predicted), float(np.mean(n_leaves))


def sklearn_tree(n_leaves: int) -> DecisionTreeRegressor:
    return DecisionTreeRegressor(max_leaf_nodes=n_leaves, min_samples_leaf=5, random_state=0)


LEARNERS = {
    "Compact": partial(in_python, CompactTreeRegressor()),
    "rpart": partial(in_r, "rpart"),
    "Compact, 8": partial(in_python, CompactTreeRegressor(max_leaves=8)),
    "scikit-learn, 8": partial(in_python, sklearn_tree(8)),
    "Compact, 16": partial(in_python, CompactTreeRegressor(max_leaves=16)),
    "scikit-learn, 16": partial(in_python, sklearn_tree(16)),
}


def speed_row(data: Workload) -> Iterator[str]:
    rivals = {
        "LightGBM": lambda: peers.fit_lightgbm(data, 16).seconds,
        "XGBoost": lambda: peers.fit_xgboost(data, 16).seconds,
        "scikit-learn": timed(sklearn_tree(16).fit, peers.as_codes(data.X), data.y),
    }
    fastest = min(rivals, key=lambda name: rivals[name]())
    found = race(timed(CompactTreeRegressor(max_leaves=16).fit, data.X, data.y), rivals[fastest])
    yield from (duration(found.ours), f"{found}, {fastest}")
    if r_trees.version("rpart") is None:
        yield from ("", "absent")
        return
    ours = timed(CompactTreeRegressor().fit, data.X, data.y)
    found = race(ours, partial(r_trees.seconds, "rpart", data))
    yield from (duration(found.ours), str(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--other-tables", action="store_true", help="score eight others")
    warnings.simplefilter("ignore")
    names = OTHER_REGRESSION_TABLES if parser.parse_args().other_tables else REGRESSION_TABLES
    tables = {name: regression_table(name) for name in names}
    print_table(["Table", *LEARNERS], accuracy_rows(LEARNERS, tables))
    if timed_names := [name for name in TIMED_TABLES if name in tables]:
        print_table(
            ["Table", "16 leaves", "Against the fastest peer", "Defaults", "Against rpart"],
            ([name, *speed_row(tables[name])] for name in timed_names),
        )


if __name__ == "__main__":
    main()
