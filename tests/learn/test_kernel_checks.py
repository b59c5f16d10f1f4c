"""Kernels refuse arrays that don't suit them, where a slip in Python would corrupt memory."""

import numpy as np
import pytest

from id3fast import ID3Classifier, _native


@pytest.fixture
def tree():
    return ID3Classifier().fit({"x": [1.0, 2.0]}, ["p", "q"]).tree_


@pytest.mark.parametrize(
    ("rows", "shape", "message"),
    [
        ([2], (1, 2), "range"),
        ([-1], (1, 2), "range"),
        ([0, 1], (1, 2), "shapes"),
        ([0], (1, 1), "shapes"),
    ],
)
def test_a_blend_stays_within_its_arrays(tree, rows, shape, message):
    router = _native.Router(
        tree, tree._leaves, thresholds=tree.threshold, n_categories=[-1], shares_missing=True
    )
    columns = router.read_arrays([np.array([1.0, np.nan])], 2)
    with pytest.raises(ValueError, match=message):
        router.blend(tree._leaves, columns, np.array(rows), np.zeros(shape))
