"""Splits the nodes that are too large for a worker, from counts summed over the partitions."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._backend import native
from .._batches import batch_of_nodes, id3_rules
from .._grow import midpoints
from .._schema import ABOVE, ABSENT, BELOW
from .._settings import Settings
from .._types import Array, Floats
from .counts import CELL_BYTES, Counts, add_counts, count_partition, run_starts
from .draft import Draft, leaves
from .passes import Passes
from .rows import Frontier, table_changed
from .survey import Survey

COUNT_BYTES = 2**25  # the most that any one message of counts takes,
MOST_COUNT_BYTES = 2**30  # unless a single column at a single node needs more


class Open(NamedTuple):
    """Nodes of one depth that may split."""

    nodes: Array  # numbers in the draft
    n_rows: Array
    depth: int

    def take(self, which: Array | slice) -> "Open":
        return Open(self.nodes[which], self.n_rows[which], self.depth)


class _Choice(NamedTuple):
    """One column's best test at each node, and the children that it makes."""

    scores: Floats  # [node, (gain, split information)]
    thresholds: Floats
    children: Counts  # with a branch in place of each code


def frontier_of(survey: Survey, draft: Draft, nodes: Array) -> Frontier:
    tree, numbers = draft.to_tree()
    positions = np.full(len(draft), -1, np.int32)
    positions[nodes] = np.arange(len(nodes))
    return Frontier(survey, tree, positions[numbers])


def fill(sizes: Array, capacity: float) -> Iterator[slice]:
    """Stretches of items whose sizes add up to the capacity at most, or of one item."""
    start, ends = 0, np.cumsum(sizes)
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + capacity, "right"))
        yield slice(start, stop := max(stop, start + 1))
        start = stop


class CountingSplitter:
    """A `Splitter` for the recursion. It sets the nodes that fit in a worker aside, in `small`."""

    def __init__(self, passes: Passes, survey: Survey, settings: Settings, most_rows: int) -> None:
        self.passes, self.survey, self.settings = passes, survey, settings
        self.most_rows = most_rows
        self.draft = Draft(survey.class_weights)
        self.small: list[Open] = []

    def set_small_aside(self, nodes: Open) -> Open:
        """Return the large ones. Nodes of one class are dropped."""
        nodes = nodes.take(self.draft.nodes.n_classes[nodes.nodes] > 1)
        large = nodes.n_rows > self.most_rows
        if not large.all():
            self.small.append(nodes.take(~large))
        return nodes.take(large)

    def load(self, group: Open) -> list[tuple[int, Open]]:
        pieces = fill(self._count_bytes(group).sum(axis=1), COUNT_BYTES)
        return [(piece.start, group.take(piece)) for piece in pieces]

    def split(self, batch: Open, last_level: bool) -> tuple[None, list[Open]]:
        self.passes.n_left = 1 + math.ceil(math.log(batch.n_rows.max() / self.most_rows, 3))
        n, n_columns = len(batch.nodes), len(self.survey.schema)
        frontier = frontier_of(self.survey, self.draft, batch.nodes)
        choices = []
        for columns in self._column_ranges(batch):
            title = f"counting {n} nodes at depth {batch.depth}"
            parts = self.passes.map(count_partition, frontier, columns)
            counts = self.passes.reduce(title, parts, add_counts)
            choices += [self._score(j, counts, batch) for j in columns]
        scores = np.stack([choice.scores for choice in choices], axis=1)
        chosen = native.choose_columns(id3_rules(self.settings, n_columns), scores)
        if (chosen < 0).all():
            return None, []
        children = self._add_children(batch, chosen, choices)
        large = self.set_small_aside(children.take(slice(0 if last_level else None)))
        return None, [large] if len(large.nodes) else []

    def _count_bytes(self, batch: Open) -> Array:
        """The most that each node's counts of each column can take."""
        cells = np.outer(self.draft.nodes.n_classes[batch.nodes], self.survey.n_codes)
        sizes: Array = CELL_BYTES * np.minimum(cells, batch.n_rows[:, None])
        return sizes

    def _column_ranges(self, batch: Open) -> list[range]:
        sizes = self._count_bytes(batch).sum(axis=0)
        if sizes.max() > MOST_COUNT_BYTES:
            raise ValueError(
                f"column {self.survey.schema.name(int(sizes.argmax()))!r} has too many values for "
                f"so many classes: the limit on a Dask table is {MOST_COUNT_BYTES // CELL_BYTES:,} "
                "pairs of a value and a class; round it, bin it or drop it"
            )
        return [range(piece.start, piece.stop) for piece in fill(sizes, COUNT_BYTES)]

    def _score(self, column: int, counts: Counts | None, batch: Open) -> _Choice:
        """A column's cells are weighted rows to the kernels, which score them as they do any."""
        if counts is None:
            raise table_changed()
        own = slice(*np.searchsorted(counts.keys[:, 0], [column, column + 1]))
        keys, n_rows, weights = counts.keys[own].copy(), counts.n_rows[own], counts.weights[own]
        _, nodes, codes, labels = keys.T
        if not np.array_equal(np.bincount(nodes, n_rows, len(batch.nodes)), batch.n_rows):
            raise table_changed()
        nominal = self.survey.schema.kinds[column] == "nominal"
        code_matrix = codes.astype(np.uint32)[:, None][:, : int(nominal)]
        numbers = np.empty((len(keys), 0)) if nominal else self.survey.numbers[column][codes, None]
        n_values = [self.survey.n_codes[column] if nominal else -1]
        _, cells = batch_of_nodes(n_values, code_matrix, numbers, nodes, labels, weights)
        searcher = native.Searcher(cells.layout, id3_rules(self.settings, 1), native.Pulse())
        scores = searcher.score(cells)[:, 0]
        thresholds = np.full(len(batch.nodes), np.nan)
        if not nominal:
            values, (below, above) = numbers[:, 0], scores[:, 2:].T.astype(np.intp)
            thresholds = midpoints(values[below], np.where(above < 0, np.nan, values[above]))
            sides = np.where(values > thresholds[nodes], ABOVE, BELOW)
            codes[:] = np.where(np.isnan(values), ABSENT, sides)
        return _Choice(scores[:, :2], thresholds, add_counts([Counts(keys, n_rows, weights)]))

    def _add_children(self, batch: Open, chosen: Array, choices: list[_Choice]) -> Open:
        cells = Counts(*map(np.concatenate, zip(*(c.children for c in choices), strict=True)))
        won = cells.keys[:, 0] == chosen[cells.keys[:, 1]]
        keys, n_rows, weights = add_counts(
            [Counts(cells.keys[won, 1:], *(a[won] for a in cells[1:]))]
        )
        nodes, branches, labels = keys.T
        starts = run_starts(keys[:, :2])
        [first] = self.draft.add(
            [leaves(branches[starts], np.diff(starts, append=len(keys)), labels, weights)]
        )
        parents, firsts, sizes = np.unique(nodes[starts], return_index=True, return_counts=True)
        thresholds = np.stack([choice.thresholds for choice in choices])[chosen[parents], parents]
        self.draft.split(batch.nodes[parents], chosen[parents], thresholds, first + firsts, sizes)
        return Open(
            first + np.arange(len(starts)), np.add.reduceat(n_rows, starts), batch.depth + 1
        )
