"""Kernels refuse arrays that don't suit them, where a slip in Python would corrupt memory."""

import numpy as np
import pytest

from id3fast import ID3Classifier, _native


@pytest.fixture
def tree():
    return ID3Classifier().fit({"x": [1.0, 2.0]}, ["p", "q"]).tree_


@pytest.mark.parametrize(
    ("rows", "stops", "message"),
    [([2], [0], "range"), ([-1], [0], "range"), ([0], [3], "range"), ([0, 1], [0], "shapes")],
)
def test_a_blend_stays_within_its_arrays(tree, rows, stops, message):
    router = _native.Router(
        tree, tree._leaves, thresholds=tree.threshold, n_categories=[-1], shares_missing=True
    )
    columns = router.read_arrays([np.array([1.0, np.nan])], 2)
    with pytest.raises(ValueError, match=message):
        _native.Blender(router, tree._leaves).blend(columns, np.array(rows), np.array(stops))


def test_bins_that_are_given_by_row_must_be_those_by_column():
    matrix = np.uint8([[0, 1], [1, 1], [1, 0]])
    arguments = list(matrix.T.copy()), [2, 2], [None, None], range(2)
    _native.BinnedTable(*arguments, matrix)
    for other in matrix + 9, matrix[:2], matrix.astype("u2"), np.asfortranarray(matrix):
        with pytest.raises(ValueError, match=r"out of range|do not match"):
            _native.BinnedTable(*arguments, other)
