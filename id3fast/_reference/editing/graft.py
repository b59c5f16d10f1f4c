"""Puts other subtrees, or leaves, in a tree."""

from collections.abc import Mapping

import numpy as np

from ..._base.types import Array
from ..._encoding.schema import Schema
from ...tree import Tree
from ..nodes import flatten, unflatten


def replace_subtrees(
    tree: Tree, schema: Schema, subtrees: Mapping[int, Tree | None]
) -> tuple[Tree, Array]:
    """Also gives each node's number before, or for a new one the old number of nodes."""
    nodes = unflatten(tree, schema)
    for number, subtree in subtrees.items():
        nodes[number].make_leaf()
        if subtree is not None:
            donor = unflatten(subtree, schema)[0]
            nodes[number].test, nodes[number].children = donor.test, donor.children
    before = {node: number for number, node in enumerate(nodes)}
    numbers = [before.get(node, len(nodes)) for node in nodes[0].breadth_first()]
    edited = flatten(
        nodes[0], schema, tree.n_classes, binary=tree.sides is not None, decision=tree._decision
    )
    return edited, np.array(numbers)
