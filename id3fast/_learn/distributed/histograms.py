"""Grows a binary tree from summed counts, by the rules of `compact.growth` and with its kernels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import CLASS_TIE, TIE, Array, Floats
from ..._model.arrays import typed_arrays
from ..._model.policy import Policy
from ...tree import Tree
from ..batches import batch_of_nodes
from ..compact.bins import Bins
from ..compact.growth import BestFirst, Sketch
from .counts import Counts, run_starts


class Test(NamedTuple):
    score: float
    column: int
    members: Array  # as in `Sketch`
    cells: Counts  # of that column at the node, with keys of (code, label)


@dataclass
class Node:
    labels: Array  # the classes that have rows
    weights: Floats  # of those classes
    n_rows: int
    branch: int = -1
    ceiling: float = np.inf  # the priority of the test above it
    test: Test | None = None  # the best of the columns so far

    @classmethod
    def of_cells(cls, cells: Counts) -> Node:
        """The cells are those of one column, and their keys end with the label."""
        weights = np.bincount(cells.keys[:, -1], cells.weights)
        [labels] = weights.nonzero()
        return cls(labels, weights[labels].astype(np.float64), int(cells.n_rows.sum()))


def offer_column(nodes: list[Node], column: int, cells: Counts, bins: Bins, policy: Policy) -> None:
    """Give each node this column's test, if it beats those of the earlier columns.

    The cells, whose keys are (column, node, code, label), are weighted rows to the kernels.
    """
    _, places, codes, labels = cells.keys.T
    alone = replace(bins, columns=[bins.columns[column]])
    present, batch = batch_of_nodes(
        alone.n_values,
        codes=codes.astype(np.uint32)[:, None],
        numbers=np.empty((len(codes), 0)),
        nodes=places,
        labels=labels,
        weights=cells.weights,
    )
    scorer = alone.scorer(batch.layout, policy, native.StopCheck())
    sizes = None
    if policy.counts_leaf_rows:
        sizes = np.zeros((len(present), alone.n_values[0]))
        np.add.at(sizes, (np.searchsorted(present, places), codes), cells.n_rows)
    splits, scores = native.BinarySplitter(scorer).split(batch, last_level=True, sizes=sizes)
    members, n_members = splits.list_members()
    member_start = np.append(0, np.cumsum(n_members))
    cell_start = np.append(run_starts(places[:, None]), len(places))
    tolerances = TIE * np.add.reduceat(cells.weights, cell_start[:-1])
    for k in np.flatnonzero(n_members).tolist():
        node = nodes[present[k]]
        if node.test is None or scores[k] > node.test.score + tolerances[k]:
            # Copies, so that the message can be freed
            own = cells.take(np.arange(cell_start[k], cell_start[k + 1]))
            listed = members[member_start[k] : member_start[k + 1]].copy()
            node.test = Test(scores.item(k), column, listed, own._replace(keys=own.keys[:, 2:]))


class Sapling:
    """A tree that grows a level at a time. Its nodes are numbered breadth first."""

    def __init__(self, root: Node, n_classes: int, policy: Policy, most_leaves: int) -> None:
        self._n_classes, self._policy = n_classes, policy
        self._queue = BestFirst(most_leaves, float(root.weights.sum()))
        self._columns: dict[int, int] = {}  # by node that has a test
        self._members = [np.empty(0, np.int32)]  # then those of each test
        self.nodes, self.depth = [root], 0
        self.open = [0] if self._may_split(root) else []  # the nodes to count next

    def split_level(self) -> None:
        """Once every column has been offered to the open nodes."""
        parents = [self.nodes[number] for number in self.open]
        priorities, admitted = self._queue.admit(
            np.array([one.test.score if one.test else -np.inf for one in parents]),
            np.array([one.ceiling for one in parents]),
        )
        numbers, self.open, self.depth = self.open, [], self.depth + 1
        for k, parent in enumerate(parents):
            if (test := parent.test) is None:
                continue
            self._columns[numbers[k]], parent.test = test.column, None
            self._members.append(test.members)
            sides = test.members[np.searchsorted(test.members >> 1, test.cells.keys[:, 0])] & 1
            for side in (0, 1):
                child = Node.of_cells(test.cells.take(sides == side))
                child.branch, child.ceiling = side, priorities.item(k)
                if admitted[k] and self._may_split(child):
                    self.open.append(len(self.nodes))
                self.nodes.append(child)

    def _may_split(self, node: Node) -> bool:
        size = node.weights.sum() if self._policy.weighting == "counts" else node.n_rows
        is_heavy = size >= 2 * self._policy.min_leaf * (1 - CLASS_TIE)
        return bool(is_heavy) and len(node.labels) > 1 and self.depth != self._policy.max_depth

    def sketch(self) -> Sketch:
        """With every test so far, even those that later ones have pushed out."""
        feature = np.full(len(self.nodes), -1)
        feature[list(self._columns)] = list(self._columns.values())
        arrays = typed_arrays(
            feature=feature,
            threshold=np.full(len(feature), np.nan),
            child_start=1 + 2 * np.append(0, np.cumsum(feature >= 0)),
            branch=[node.branch for node in self.nodes],
            class_start=np.cumsum([0, *(len(node.labels) for node in self.nodes)]),
            class_index=np.concatenate([node.labels for node in self.nodes]),
            class_weight=np.concatenate([node.weights for node in self.nodes]),
        )
        tree = Tree(self._n_classes, *arrays, None, self._policy.decision)
        n_members = np.array([len(one) for one in self._members[1:]], np.int64)
        return Sketch(tree, n_members, np.concatenate(self._members))

    def grown(self) -> Sketch:
        return self._queue.trimmed(self.sketch())
