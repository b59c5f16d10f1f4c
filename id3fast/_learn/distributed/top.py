"""Splits the nodes that are too large for a worker, from counts summed over the partitions."""

import math
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._model.conditions import branches_of_numbers
from ..._model.draft import Draft
from ..._model.options import MultiwayOptions
from ...tree import Tree
from ..multiway.batches import batch_of_nodes
from ..multiway.thresholds import thresholds_between
from .counts import Counts, add_counts, count_partition, run_starts
from .messages import column_ranges, count_bytes, node_ranges
from .passes import Passes
from .rows import Frontier, table_changed
from .survey import Survey


class OpenNodes(NamedTuple):
    """Nodes of one depth that may split."""

    nodes: Array  # numbers in the draft
    n_rows: Array
    n_classes: Array  # that have rows
    depth: int

    def take(self, which: Array | slice) -> "OpenNodes":
        return OpenNodes(self.nodes[which], self.n_rows[which], self.n_classes[which], self.depth)


class _Choice(NamedTuple):
    """One column's best split at each node, and the children that it makes."""

    scores: Floats  # [node, (gain, split information)]
    thresholds: Floats
    children: Counts  # with a branch in place of each code


def frontier_of(survey: Survey, draft: Draft, nodes: Array) -> Frontier:
    tree, numbers = draft.to_tree()
    positions = np.full(numbers.max() + 1, -1, np.int32)
    positions[nodes] = np.arange(len(nodes))
    return Frontier(survey, tree, positions[numbers])


class PartitionedCounts:
    """A `CountSource` that passes over the table. It sets nodes that fit in a worker aside."""

    def __init__(
        self, passes: Passes, survey: Survey, options: MultiwayOptions, most_rows: int
    ) -> None:
        self.passes, self.survey, self.options = passes, survey, options
        self.most_rows = most_rows
        [present] = survey.class_weights.nonzero()
        root = (
            [-1],
            [np.nan],
            [1, 1],
            [-1],
            [0, len(present)],
            present,
            survey.class_weights[present],
        )
        self.draft = Draft(Tree(len(survey.classes), *root, decision=options.decision))
        self.root = OpenNodes(
            np.zeros(1, np.int64), np.array([survey.n_rows]), np.array([len(present)]), depth=0
        )
        self.small: list[OpenNodes] = []

    def set_small_aside(self, nodes: OpenNodes) -> OpenNodes:
        """Return the large ones. Nodes of one class are dropped."""
        nodes = nodes.take(nodes.n_classes > 1)
        large = nodes.n_rows > self.most_rows
        if not large.all():
            self.small.append(nodes.take(~large))
        return nodes.take(large)

    def load(self, group: OpenNodes) -> list[tuple[int, OpenNodes]]:
        pieces = node_ranges(self._count_bytes(group))
        return [(piece.start, group.take(piece)) for piece in pieces]

    def split(self, batch: OpenNodes, *, at_max_depth: bool) -> tuple[None, list[OpenNodes]]:
        self.passes.n_left = 1 + math.ceil(math.log(batch.n_rows.max() / self.most_rows, 3))
        frontier = frontier_of(self.survey, self.draft, batch.nodes)
        choices = []
        for columns in column_ranges(self._count_bytes(batch), self.survey.schema):
            title = f"counting {len(batch.nodes)} nodes at depth {batch.depth}"
            parts = self.passes.map(count_partition, frontier, columns)
            counts = self.passes.reduce(title, parts, add_counts)
            choices += [self._score(j, counts, batch) for j in columns]
        scores = np.stack([choice.scores for choice in choices], axis=1)
        chosen = native.choose_columns(self.survey.split_rules(self.options), scores)
        if (chosen < 0).all():
            return None, []
        children = self._add_children(batch, chosen, choices)
        large = self.set_small_aside(children.take(slice(0 if at_max_depth else None)))
        return None, [large] if len(large.nodes) else []

    def _count_bytes(self, batch: OpenNodes) -> Array:
        return count_bytes(batch.n_rows, batch.n_classes, self.survey.n_codes)

    def _score(self, column: int, counts: Counts | None, batch: OpenNodes) -> _Choice:
        """A column's cells are weighted rows to the kernels, which score them as they do any."""
        if counts is None:
            raise table_changed()
        keys, n_rows, weights = counts.of_column(column)
        keys = keys.copy()
        _, nodes, codes, labels = keys.T
        if not np.array_equal(np.bincount(nodes, n_rows, len(batch.nodes)), batch.n_rows):
            raise table_changed()
        nominal = self.survey.schema.kinds[column] == "nominal"
        code_matrix = codes.astype(np.uint32)[:, None][:, : int(nominal)]
        numbers = np.empty((len(keys), 0)) if nominal else self.survey.numbers[column][codes, None]
        n_values = [self.survey.n_codes[column] if nominal else -1]
        _, cells = batch_of_nodes(
            n_values,
            codes=code_matrix,
            numbers=numbers,
            nodes=nodes,
            labels=labels,
            weights=weights,
        )
        options = self.survey.split_rules(self.options)
        scores = native.Scorer(cells.layout, options, native.StopCheck()).score(cells)[:, 0]
        thresholds = np.full(len(batch.nodes), np.nan)
        if not nominal:
            values, (below, above) = numbers[:, 0], scores[:, 2:].T.astype(np.intp)
            thresholds = thresholds_between(
                self.survey.schema,
                np.full(len(below), column),
                below=values[below],
                above=np.where(above < 0, np.nan, values[above]),
            )
            codes[:] = branches_of_numbers(values, values[below][nodes])
        return _Choice(scores[:, :2], thresholds, add_counts([Counts(keys, n_rows, weights)]))

    def _add_children(self, batch: OpenNodes, chosen: Array, choices: list[_Choice]) -> OpenNodes:
        cells = Counts(*map(np.concatenate, zip(*(c.children for c in choices), strict=True)))
        won = cells.keys[:, 0] == chosen[cells.keys[:, 1]]
        keys, n_rows, weights = add_counts(
            [Counts(cells.keys[won, 1:], *(a[won] for a in cells[1:]))]
        )
        nodes, branches, labels = keys.T
        starts = run_starts(keys[:, :2])
        parents, firsts = np.unique(nodes[starts], return_index=True)
        thresholds = np.stack([choice.thresholds for choice in choices])[chosen[parents], parents]
        # A forest of stumps: the parents, which keep their own weights, and then the children
        n_parents, n_children = len(parents), len(starts)
        stumps = (
            np.append(chosen[parents], np.full(n_children, -1)),  # feature
            np.append(thresholds, np.full(n_children, np.nan)),  # threshold
            n_parents + np.append(firsts, np.full(n_children + 1, n_children)),  # child_start
            np.append(np.full(n_parents, -1), branches[starts]),  # branch
            np.concatenate([np.zeros(n_parents, int), starts, [len(keys)]]),  # class_start
            labels,  # class_index
            weights,  # class_weight
        )
        forest = Tree(len(self.survey.classes), *stumps, decision=self.options.decision)
        first_child = self.draft.graft(batch.nodes[parents], forest) + n_parents
        return OpenNodes(
            nodes=first_child + np.arange(n_children),
            n_rows=np.add.reduceat(n_rows, starts),
            n_classes=np.diff(starts, append=len(keys)),
            depth=batch.depth + 1,
        )
