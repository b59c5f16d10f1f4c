"""The probabilities of single nodes, kept ready for `predict_proba_one`."""

import numpy as np

from .._base.types import Floats
from .._model.decision import node_probabilities
from ..tree import Tree

_PAGE_CELLS = 1 << 12  # nodes times classes, worked out together
_MOST_BYTES = 1 << 27
_BYTES_AN_ARRAY = 200  # besides its cells


class NodeShares(dict[int, Floats]):
    """Maps a node to its probabilities. It fills on demand, and starts afresh when it is full."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __missing__(self, node: int) -> Floats:
        tree = self._tree
        if len(self) * (8 * tree.n_classes + _BYTES_AN_ARRAY) > _MOST_BYTES:
            self.clear()
        size = max(_PAGE_CELLS // tree.n_classes, 1)
        first = node - node % size
        nodes = np.arange(first, min(first + size, tree.n_nodes))
        page = node_probabilities(tree, nodes)
        self.update(zip(nodes.tolist(), page, strict=True))
        found: Floats = page[node - first]
        return found
