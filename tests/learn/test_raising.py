"""Subtree raising gives the oracle's tree on tables long enough to be presorted and sampled."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_tree, fit_quietly

from id3fast import C45Classifier


def long_table(seed):
    rng, n_rows, n_classes = np.random.default_rng(seed), 4000, 2 + seed % 3 // 2
    codes = rng.integers(0, [2, 3, 3, 4, 2], (n_rows, 5))
    # The first column is a blurred copy of the class: it wins the root, and raising can remove it.
    y = rng.integers(0, n_classes, (3, 3, 4))[*codes.T[1:4]]
    if seed % 2:
        codes[:, 0] = np.where(rng.random(n_rows) < 0.5, y % 2, codes[:, 0])
    y = np.where(rng.random(n_rows) < 0.1, rng.integers(0, n_classes, n_rows), y)
    X = pd.DataFrame(codes, columns=list("abcde"), dtype=float)
    if seed % 4 >= 2:
        X = X.mask(rng.random(X.shape) < [0, 0.02, 0, 0.02, 0.1])
    X = X.astype(dict.fromkeys("abe" if seed % 5 == 4 else "abcde", "category"))
    return X, y, rng.uniform(0.1, 2, n_rows) if seed % 7 < 2 else None


@pytest.mark.parametrize("seed", range(20))
def test_same_tree(seed):
    table = long_table(seed)
    models = (C45Classifier(backend=backend) for backend in ("native", "python"))
    assert_same_tree(*(fit_quietly(model, *table) for model in models))
