"""Prints 10-fold accuracy, and the leaves of the whole table's tree, on the public tables."""

import tempfile
import warnings

import numpy as np
import pandas as pd
import weka
from sklearn.tree import DecisionTreeClassifier
from timing import print_table
from workloads import public, public_kinds

from id3fast import C45Classifier, ID3Classifier


def cross_validate(model, X: pd.DataFrame, y: np.ndarray) -> tuple[float, float]:
    """The rows right, with row i in fold i % 10, and the leaves."""
    n_right = 0
    for fold in range(10):
        held_out = np.arange(len(y)) % 10 == fold
        n_right += (model.fit(X[~held_out], y[~held_out]).predict(X[held_out]) == y[held_out]).sum()
    return n_right, model.fit(X, y).get_n_leaves()


def main() -> None:
    warnings.filterwarnings("ignore", module="__main__")
    rows, have_weka = [], weka.version()
    for name in sorted(public_kinds()):
        table = public(name)
        cart = DecisionTreeClassifier(criterion="entropy", random_state=0)
        with tempfile.TemporaryDirectory() as folder:
            results = [
                cross_validate(ID3Classifier(), table.X, table.y),
                cross_validate(C45Classifier(), table.X, table.y),
                have_weka and weka.run("folds", weka.write_arff(table.X, table.y, folder)),
                cross_validate(cart, pd.get_dummies(table.X), table.y),
            ]
        most = max(one[0] for one in results if one)
        rows.append([name, f"{len(table.y):,}"])
        for result in results:
            text = f"{result[0] / len(table.y):.1%} ({result[1]:,.0f})" if result else "absent"
            rows[-1].append(f"**{text}**" if result and result[0] == most else text)
    print_table(["Table", "Rows", "ID3", "C4.5", "J48", "scikit-learn"], rows)


if __name__ == "__main__":
    main()
