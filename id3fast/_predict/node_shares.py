"""The probabilities of single nodes, kept ready for `predict_proba_one`."""

import numpy as np

from ..tree import Tree

_PAGE_CELLS = 1 << 12  # nodes times classes, worked out together
_MOST_BYTES = 1 << 27
_BYTES_A_NODE = 150  # besides its cells


class NodeShares:
    """Nodes' probabilities as the bytes of doubles. Fills on demand, and starts afresh if full."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.known: dict[int, bytes] = {}

    def find(self, node: int) -> bytes:
        tree = self._tree
        if len(self.known) * (8 * tree.n_classes + _BYTES_A_NODE) > _MOST_BYTES:
            self.known.clear()
        size = max(_PAGE_CELLS // tree.n_classes, 1)
        first = node - node % size
        nodes = np.arange(first, min(first + size, tree.n_nodes))
        page: list[bytes] = [shares.tobytes() for shares in tree._classes.probabilities(nodes)]
        self.known.update(zip(nodes.tolist(), page, strict=True))
        return page[node - first]
