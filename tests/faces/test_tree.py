"""How the methods of `Tree` take the numbers of nodes."""

import numpy as np
import pytest

from id3fast import ID3Classifier, InputError


@pytest.fixture
def tree():
    return ID3Classifier().fit([["a"], ["a"], ["b"]], list("ppq")).tree_


def test_negative_nodes_count_from_the_end(tree):
    assert [list(tree.children(node)) for node in (-3, -2, -1)] == [[1, 2], [], []]
    assert tree.class_weights(-1).tolist() == [0, 1]


@pytest.mark.parametrize("node", [-4, 3])
def test_a_node_out_of_range(tree, node):
    for method in tree.children, tree.class_weights:
        with pytest.raises(IndexError):
            method(node)


def test_class_weights_takes_a_mask_and_whole_numbers_of_any_type(tree):
    for nodes in tree.feature < 0, [1.0, -1.0], np.array([1, 2], object), np.uint8([1, 2]):
        assert tree.class_weights(nodes).tolist() == [[2, 0], [0, 1]]
    assert tree.class_weights([]).shape == (0, 2)


@pytest.mark.parametrize("nodes", [1.7, [0, -0.5], np.nan, [np.inf], "1", None])
def test_class_weights_refuses_what_is_no_whole_number(tree, nodes):
    with pytest.raises(InputError, match="nodes must be whole numbers"):
        tree.class_weights(nodes)
