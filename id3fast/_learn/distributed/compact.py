"""The compact tree's rows, in the partitions of a Dask table."""

from dataclasses import replace

import numpy as np

from ..._base.types import Floats
from ..._model.policy import Policy
from ...tree import Tree
from ..compact.bins import Bins, nominal_bins, numeric_bins, with_declared_values
from ..compact.folds import N_FOLDS
from ..compact.growth import Sketch
from ..compact.size import Fold
from ..compact.tests import decoded
from .binned import Asked, Coding, count_held_out, count_nodes, find_extremes, join_extremes
from .counts import Counts, add_counts
from .histograms import Node, Sapling, offer_column
from .messages import column_ranges, count_bytes, node_ranges
from .passes import Passes
from .rows import table_changed
from .survey import Survey

_ROUNDING = 1e-6  # the most that two sums of the same weights differ by, as a share of them
_PASSES_AHEAD = 8  # a guess for the sake of progress: a tree's depth shows only at its end

_Saplings = dict[int | None, Sapling]  # by the fold that each is grown without
_Place = tuple[int | None, int]  # a key of those, and a node


class PartitionedRows:
    """`BinnedRows`. A pass counts a level of the tree, and that level of each fold's tree."""

    def __init__(self, passes: Passes, survey: Survey, policy: Policy) -> None:
        self._passes, self._survey, self.policy = passes, survey, policy
        self.bins, self.classes = _bins_of(survey, policy.max_bins), survey.classes
        self._coding = Coding(survey, self.bins, policy.weighting)
        self._saplings: _Saplings = {}

    def grow(self, most_leaves: int) -> Sketch:
        self._most_leaves = most_leaves
        self._saplings = self._grow_all()
        return self._saplings[None].grown()

    def grow_ahead(self, most_leaves: int, n_leaves: int, objective: str) -> Sketch:
        raise AssertionError("lookahead is refused before the first pass")

    def grow_folds(self, most_leaves: int) -> list[Fold]:
        """`grow` has grown them too."""
        trees = {
            fold: decoded(sapling.grown(), self.bins)[0]
            for fold, sapling in self._saplings.items()
            if fold is not None
        }
        self._passes.n_left = 2
        parts = self._passes.map(count_held_out, self._coding, trees)
        counts = self._passes.reduce("testing the folds", parts, add_counts)
        found = []
        for fold, tree in trees.items():
            at_leaves = np.zeros((2, tree.n_nodes, len(self.classes)))
            if counts is not None:
                keys, _, weights = counts.of_column(fold)
                at_leaves[keys[:, 1], keys[:, 2], keys[:, 3]] = weights
            in_all = tree.class_weights([0])[0] + at_leaves[0].sum(axis=0)
            _check_weights(in_all, self._survey.class_weights)
            if at_leaves.any():
                found.append(Fold(tree, at_leaves))
        return found

    def find_extremes(self, tree: Tree, columns: list[int]) -> list[Floats]:
        self._passes.n_left = 1
        parts = self._passes.map(find_extremes, self._coding, tree, columns)
        if (found := self._passes.reduce("placing the thresholds", parts, join_extremes)) is None:
            raise table_changed()
        _check_weights(found.weights, np.where(tree.feature < 0, tree.weight, 0))
        return list(found.by_column)

    def _grow_all(self) -> _Saplings:
        [present] = self._survey.class_weights.nonzero()
        root = Node(present, self._survey.class_weights[present], self._survey.n_rows)
        folds = range(N_FOLDS if self.policy.uses_folds(float(root.weights.sum())) else 0)
        # A fold's root stands for all the rows until it has been counted.
        saplings: _Saplings = {fold: self._plant(replace(root)) for fold in (None, *folds)}
        while places := [(fold, k) for fold, one in saplings.items() for k in one.open]:
            self._count_level(saplings, places)
            for sapling in saplings.values():
                if sapling.open:
                    sapling.split_level()
            if len(saplings[None].nodes) == 1:  # One leaf has no size to choose.
                break
        return saplings

    def _plant(self, root: Node) -> Sapling:
        return Sapling(root, len(self.classes), self.policy, self._most_leaves)

    def _count_level(self, saplings: _Saplings, places: list[_Place]) -> None:
        """Find the best test of each of those nodes."""
        nodes = [saplings[fold].nodes[k] for fold, k in places]
        depth = saplings[places[0][0]].depth
        trees = {
            fold: decoded(one.sketch(), self.bins)[0] for fold, one in saplings.items() if one.open
        }
        n_rows, n_classes = np.array([(node.n_rows, len(node.labels)) for node in nodes]).T
        sizes = count_bytes(n_rows, n_classes, self.bins.n_values)
        for piece in node_ranges(sizes):
            asked, batch = _ask(trees, places[piece]), nodes[piece]
            for columns in column_ranges(sizes[piece], self.bins.schema):
                self._passes.n_left = _PASSES_AHEAD
                parts = self._passes.map(count_nodes, self._coding, asked, columns)
                title = f"counting {len(batch)} nodes at depth {depth}"
                counts = self._passes.reduce(title, parts, add_counts) or Counts.empty()
                first = counts.of_column(columns.start)
                if depth == 0 and columns.start == 0:
                    self._replant_folds(saplings, places[piece], batch, first)
                _check_nodes(batch, first)
                for column in columns if len(first.keys) else ():
                    offer_column(batch, column, counts.of_column(column), self.bins, self.policy)

    def _replant_folds(
        self, saplings: _Saplings, places: list[_Place], roots: list[Node], cells: Counts
    ) -> None:
        """Put the folds' true roots in `roots`. A fold that holds every row has no tree."""
        for k, (fold, _) in enumerate(places):
            if fold is None:
                continue
            if len((own := cells.take(cells.keys[:, 1] == k)).keys):
                roots[k] = Node.of_cells(own)
                saplings[fold] = self._plant(roots[k])
            else:
                roots[k] = Node(own.keys[:, 0], own.weights, 0)
                del saplings[fold]


def _bins_of(survey: Survey, max_bins: int) -> Bins:
    schema, columns = with_declared_values(survey.schema), []
    for column, numbers in enumerate(survey.numbers):
        if schema.kinds[column] == "nominal":
            any_missing = survey.n_codes[column] > len(survey.schema.categories[column])
            columns.append(
                nominal_bins(
                    schema, column, n_distinct=survey.n_codes[column], any_missing=any_missing
                )
            )
        else:
            sample = numbers[~np.isnan(numbers)]
            any_missing = len(sample) < len(numbers)
            columns.append(numeric_bins(sample, any_missing=any_missing, max_bins=max_bins))
    return Bins(schema, columns)


def _ask(trees: dict[int | None, Tree], places: list[_Place]) -> list[Asked]:
    asked: dict[int | None, Asked] = {}
    for position, (fold, node) in enumerate(places):
        if fold not in asked:
            asked[fold] = Asked(fold, trees[fold], np.full(trees[fold].n_nodes, -1, np.int32))
        asked[fold].positions[node] = position
    return list(asked.values())


def _check_nodes(nodes: list[Node], cells: Counts) -> None:
    """One column's cells must add up to what the pass before gave those nodes."""
    n_rows = np.bincount(cells.keys[:, 1], cells.n_rows, len(nodes))
    if n_rows.tolist() != [node.n_rows for node in nodes]:
        raise table_changed()
    if n_rows.any():
        keys, _, weights = add_counts([cells._replace(keys=cells.keys[:, 1::2])])
        if not np.array_equal(keys[:, 1], np.concatenate([node.labels for node in nodes])):
            raise table_changed()
        _check_weights(weights, np.concatenate([node.weights for node in nodes]))


def _check_weights(found: Floats, expected: Floats) -> None:
    if not np.allclose(found, expected, rtol=_ROUNDING, atol=0):
        raise table_changed()
