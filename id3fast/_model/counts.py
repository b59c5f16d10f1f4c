"""The training rows at each node as people count them: by `sample_weight` alone."""

from dataclasses import replace

import numpy as np

from .._base.types import Array, Floats
from ..tree import Tree


class Counts:
    """Like the arrays of `Tree` that have these names, but with no class weights in them."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        if (scales := tree._decision.class_scales) is None:
            self.errors = tree.errors
        else:
            counts = nearly_whole(tree.class_weight / np.take(scales, tree.class_index))
            self._tree = replace(tree, class_weight=counts)
            self.errors = tree._errors_in(counts)  # by the labels that the class weights chose
        self.class_weight, self.weight = self._tree.class_weight, self._tree.weight

    def class_weights(self, nodes: Array | list[int]) -> Floats:
        return self._tree.class_weights(nodes)


def nearly_whole(weights: Floats) -> Floats:
    """Scaling and scaling back must not leave 2.9999999999999996."""
    whole = np.rint(weights)
    return np.where(np.abs(weights - whole) <= 1e-9 * whole, whole, weights)
