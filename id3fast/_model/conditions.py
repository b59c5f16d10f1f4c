"""The condition on each branch: which cells lead to a child, and what becomes of any other cell.

Outside the kernels and the oracle, only this file decodes `Tree.branch`.
"""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .._encoding.columns import object_array
from .._encoding.decimals import last_float32s
from .._encoding.schema import Schema
from .structure import ABOVE, ABSENT, BELOW, Sides, Split, Structure, split_at


class Interval(NamedTuple):
    """The numbers x with above < x <= up_to. None is no bound."""

    above: float | None = None
    up_to: float | None = None

    def holds(self, number: float) -> bool:
        return (self.above is None or number > self.above) and (
            self.up_to is None or number <= self.up_to
        )

    def within(self, outer: "Interval") -> "Interval":
        return Interval(
            max((one for one in (self.above, outer.above) if one is not None), default=None),
            min((one for one in (self.up_to, outer.up_to) if one is not None), default=None),
        )


class Branch(NamedTuple):
    """The cells that lead to one child."""

    child: int
    codes: tuple[int, ...] = ()  # of a nominal column's categories
    interval: Interval | None = None  # of a numeric column
    takes_missing: bool = False
    # Under a binary split only:
    is_complement: bool = False  # it takes every value but the `codes`, unseen ones too
    missing_by_default: bool = False  # it takes a missing cell only because training had none here

    def takes(self, cell: float | None) -> bool:
        """`cell` is a code or a number, or None for missing."""
        if cell is None:
            return self.takes_missing
        return (
            self.interval.holds(cell)
            if self.interval
            else (cell in self.codes) != self.is_complement
        )

    @property
    def takes_known(self) -> bool:
        return bool(self.codes) or self.is_complement or self.interval is not None

    @property
    def also_takes_missing(self) -> bool:
        return self.takes_missing and self.takes_known

    def within(self, outer: "Branch") -> "Branch":
        """The cells that take both this branch and one above it that is on the same column."""
        both = Branch(
            self.child,
            takes_missing=self.takes_missing and outer.takes_missing,
            missing_by_default=self.missing_by_default and outer.missing_by_default,
        )
        if self.interval and outer.interval:
            return both._replace(interval=self.interval.within(outer.interval))
        if self.is_complement and outer.is_complement:
            codes = tuple(sorted({*self.codes, *outer.codes}))
            return both._replace(codes=codes, is_complement=True)
        listed, other = (outer, self) if self.is_complement else (self, outer)
        others = set(other.codes)
        kept = (code for code in listed.codes if (code in others) != other.is_complement)
        return both._replace(codes=tuple(kept))


class Branching(NamedTuple):
    """A cell that no branch takes stops at the node, and gets the node's own classes.

    The exception is a missing cell where `shares_missing` is set: it goes down every branch.
    """

    column: int
    is_nominal: bool
    branches: list[Branch]
    shares_missing: bool

    def branch_for(self, cell: float | None) -> Branch | None:
        return next((branch for branch in self.branches if branch.takes(cell)), None)


def side_of(split: Split, side: int, child: int = -1) -> Branch:
    """Of a binary split."""
    takes_missing, threshold = split.missing == side, split.threshold
    by_default = takes_missing and not split.saw_missing
    branch = Branch(child, takes_missing=takes_missing, missing_by_default=by_default)
    if threshold is None:
        return branch._replace(codes=split.group or (), is_complement=split.rest == side)
    if threshold == math.inf:  # It only tells missing from known.
        return branch if side else branch._replace(interval=Interval())
    return branch._replace(interval=Interval(threshold) if side else Interval(None, threshold))


def branch_of(split: Split, schema: Schema, number: int, child: int = -1) -> Branch:
    """`number` is as in `Tree.branch`."""
    if split.group is not None:
        return side_of(split, number, child)
    if number == missing_branch(schema, split.column):
        return Branch(child, takes_missing=True)
    if (threshold := split.threshold) is None:
        return Branch(child, codes=(number,))
    if number == ABOVE:
        return Branch(child, interval=Interval(above=threshold))
    return Branch(child, interval=Interval(up_to=None if threshold == math.inf else threshold))


class Conditions:
    """Those of a tree, decoded on demand."""

    def __init__(self, tree: Structure, schema: Schema, *, shares_missing: bool) -> None:
        self._tree, self._schema, self._shares_missing = tree, schema, shares_missing

    def at(self, node: int) -> Branching:
        """Of a node that is no leaf."""
        split = split_at(self._tree, node)
        branches = [self._branch(split, child) for child in self._tree.children(node)]
        return Branching(split.column, split.threshold is None, branches, self._shares_missing)

    def leading_to(self, child: int) -> tuple[int, Branch]:
        """The column that a node's parent splits on, and the one branch of it that leads here."""
        split = split_at(self._tree, self._tree.parent.item(child))
        return split.column, self._branch(split, child)

    def _branch(self, split: Split, child: int) -> Branch:
        return branch_of(split, self._schema, self._tree.branch.item(child), child)

    def category_of_each_node(self) -> list[Any]:
        """In a tree of nominal splits: the value that leads to each node, or None for missing."""
        tree, categories = self._tree, self._schema.categories
        values = object_array([value for one in categories for value in (*one, None)])
        starts = np.cumsum([0, *(len(one) + 1 for one in categories)])
        return [None, *values[starts[tree.feature[tree.parent[1:]]] + tree.branch[1:]].tolist()]


def thresholds_for_cells(tree: Structure, float32_columns: Collection[int]) -> Floats:
    """What to compare raw cells with, where those columns hold float32."""
    if not float32_columns:
        return tree.threshold
    thresholds, moved = tree.threshold.copy(), np.isin(tree.feature, list(float32_columns))
    thresholds[moved] = last_float32s(thresholds[moved])
    return thresholds


def missing_branch(schema: Schema, column: int) -> int:
    return schema.missing_code(column) if schema.kinds[column] == "nominal" else ABSENT


def branches_of_numbers(numbers: Floats, thresholds: Floats) -> Array:
    return np.where(np.isnan(numbers), ABSENT, np.where(numbers > thresholds, ABOVE, BELOW))


def fault_of_splits(tree: Structure, schema: Schema) -> str | None:
    """What keeps the splits of a stored tree, whose shape is sound, from being read."""
    numeric = np.array([kind != "nominal" for kind in schema.kinds])[tree.feature]
    if not np.array_equal(numeric & (tree.feature >= 0), ~np.isnan(tree.threshold)):
        return "a threshold is absent or astray"
    if tree.sides is not None:
        return _fault_of_sides(tree, tree.sides, schema)
    last = np.array([missing_branch(schema, j) for j in range(len(schema))])
    parents, branches = tree.parent[1:], tree.branch[1:]
    if tree.branch[0] != -1 or ((branches < 0) | (branches > last[tree.feature[parents]])).any():
        return "a branch is out of range"
    if not ((np.diff(parents) > 0) | (np.diff(branches) > 0)).all():
        return "branches are out of order"
    return None


def _fault_of_sides(tree: Structure, sides: Sides, schema: Schema) -> str | None:
    n, is_split, (starts, members, *flags) = tree.n_nodes, tree.feature >= 0, sides
    if (np.diff(tree.child_start) != 2 * is_split).any():
        return "a test does not have two children"
    if tree.branch[0] != -1 or (tree.branch[1:] != np.arange(n - 1) % 2).any():
        return "a branch is not its side"
    if len(starts) != n + 1 or any(len(one) != n for one in flags):
        return "the sides don't match the nodes"
    if any(((one < 0) | (one > is_split)).any() for one in flags):
        return "a side is out of range"
    if starts[0] != 0 or starts[-1] != len(members) or (starts[1:] < starts[:-1]).any():
        return "member_start does not give each node its group"
    sizes = np.diff(starts)
    nodes = np.repeat(np.arange(n), sizes)
    n_categories = np.array(schema.n_categories)[tree.feature] * is_split
    if ((members < 0) | (members >= n_categories[nodes])).any():
        return "a member of a group is out of range"
    if not ((np.diff(nodes) > 0) | (np.diff(members) > 0)).all():
        return "the members of a group are out of order"
    no_group = is_split & np.isnan(tree.threshold) & (sizes == 0)
    no_cut = tree.threshold == math.inf
    if (no_group & (sides.missing == sides.rest) | no_cut & (sides.missing == 0)).any():
        return "a side takes no cell"
    return None
