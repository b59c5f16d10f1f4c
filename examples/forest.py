"""A random forest of compact trees. The table is encoded once, and each tree takes some rows."""

from pathlib import Path

import numpy as np

import id3fast


def fit_forest(X, y, n_trees=100, most_rows=5000, seed=0):
    table, y, rng, trees = id3fast.Table(X), np.asarray(y), np.random.default_rng(seed), []
    for seed in rng.integers(2**32, size=n_trees):
        rows = rng.integers(len(y), size=min(len(y), most_rows))
        tree = id3fast.CompactTreeClassifier(
            max_leaves=64, objective="log_loss", smoothing=0, max_features=0.5, random_state=seed
        )
        trees.append(tree.fit(table[rows], y[rows]))
    return trees


def predict(trees, X):
    table, classes = id3fast.Table(X), np.unique(np.concatenate([one.classes_ for one in trees]))
    votes = np.zeros((len(classes), len(table)))
    for tree in trees:  # Its rows may have lacked a rare class.
        votes[classes.searchsorted(tree.classes_)] += tree.predict_proba(table).T
    return classes[votes.argmax(axis=0)]


if __name__ == "__main__":
    X, y = id3fast.read(Path(__file__).with_name("loans.csv"))
    for n_trees in (1, 100):
        forest = fit_forest(X[:700], y[:700], n_trees)
        print(f"{n_trees} trees: {np.mean(predict(forest, X[700:]) == y[700:]):.3f} right")
