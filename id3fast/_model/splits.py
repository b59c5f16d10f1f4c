"""A test apart from any tree, and the training rows that it may divide: what editing works on."""

import math
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .._encoding.decimals import last_singles
from .._encoding.tables import Table
from .._encoding.targets import Training
from ..tree import Tree
from .node_tests import branches_of_numbers


class Reach(NamedTuple):
    """The training rows at a node, and how much of each gets there."""

    rows: Array
    weights: Floats
    depth: int

    def of(self, whole: Training) -> Training:
        weights = None if (self.weights == 1).all() else self.weights
        table, labels = whole.table.take(self.rows), whole.labels[self.rows]
        return Training(table, labels, whole.classes, weights)


class BinaryRoutes(NamedTuple):
    """One node's part of `Sides`."""

    group: tuple[int, ...]
    rest: int
    missing: int
    saw_missing: bool


class Split(NamedTuple):
    column: int
    threshold: float | None = None
    routes: BinaryRoutes | None = None

    def branches(self, table: Table, rows: Array) -> Array:
        """The branch of each of those rows, as in `Tree.branch`."""
        cells, routes = table.cells(self.column)[rows], self.routes
        if self.threshold is None:
            if routes is None:
                return cells.astype(np.intp)
            sides = np.isin(cells, routes.group) != routes.rest
            return np.where(cells == table.schema.missing_code(self.column), routes.missing, sides)
        bound = np.array([self.threshold])
        bound = last_singles(bound) if self.column in table.singles else bound
        if routes is None:
            return branches_of_numbers(cells, bound)
        return np.where(np.isnan(cells), routes.missing, cells > bound)


class Scores(NamedTuple):
    """What a learner makes of a node."""

    # By column: its best test and that one's gain in bits a row, less any charge; None if it has
    # no test that the learner allows
    found: list[tuple[Split, float] | None]
    winner: int | None


def split_at(tree: Tree, node: int) -> Split:
    """The test of a node that is no leaf."""
    threshold, routes = tree.threshold.item(node), None
    if (sides := tree.sides) is not None:
        group = sides.members[sides.member_start[node] : sides.member_start[node + 1]]
        routes = BinaryRoutes(
            tuple(group.tolist()),
            rest=sides.rest.item(node),
            missing=sides.missing.item(node),
            saw_missing=bool(sides.saw_missing[node]),
        )
    return Split(tree.feature.item(node), None if math.isnan(threshold) else threshold, routes)
