"""Everything that a fitted estimator knows; what prediction, exports and files read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .._encoding.decimals import bounds_for_float32
from .._encoding.schema import Schema
from ..tree import Tree
from .conditions import Conditions
from .leaves import ClassLeaves
from .number_leaves import NumberLeaves


class PathLosses(NamedTuple):
    """Of a compact tree's best pruning for each number of leaves, from 1; per unit of weight."""

    train: Floats
    cv: Floats  # NaN where there is none
    cv_errors: Floats  # the standard errors of those
    # The lowest at which the folds choose the fitted size. It isn't stored.
    cost_per_leaf: float = 0.0


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    classes: Array  # empty for a regression
    tree: Tree
    # Whether a row that misses a tested value goes down every branch, each with the child's
    # share of the children's weight. Otherwise missing is a value like any other.
    shares_missing: bool
    objective: str = "accuracy"  # what pruning minimised
    weighting: str = "counts"  # or "relative"
    # Of a compact tree that hasn't been edited. Every size on the path can be cut from `grown`.
    losses: PathLosses | None = None
    grown: Callable[[], Tree] | None = None  # which is made on demand
    has_row_weights: bool = False  # whether counts are sums of a `sample_weight`, and not of rows
    forced: frozenset[int] = frozenset()  # the nodes whose tests an edit chose
    params: Mapping[str, Any] = field(default_factory=dict)  # the estimator's, as it was fitted
    target: str | None = None  # the name of y, if it had one
    weight_name: str | None = None  # and that of the weights
    flags: frozenset[int] = frozenset()  # the tested columns of numbers that held only 0 and 1

    def edited(self, tree: Tree, numbers: Array) -> "Model":
        """With a changed tree, whose nodes had those numbers here. It has no other sizes."""
        forced = np.flatnonzero(np.isin(numbers, list(self.forced)) & (tree.feature >= 0))
        return replace(self, tree=tree, losses=None, grown=None, forced=frozenset(forced.tolist()))

    def with_flags(self, cells_of: Callable[[int], Array]) -> "Model":
        """`cells_of` gives a numeric column's training cells, or its different ones."""
        tree, flags = self.tree, set()
        for j in set(tree.feature[(tree.threshold >= 0) & (tree.threshold < 1)].tolist()):
            cells = cells_of(j)
            is_flag = all(
                ((one == 0) | (one == 1) | (one != one)).all() for one in (cells[:64], cells)
            )
            flags |= {j} if is_flag and self.schema.kinds[j] == "number" else set()
        return replace(self, flags=frozenset(flags)) if flags else self

    def for_storing(self, *, keep_grown: bool) -> "Model":
        """With nothing of the training rows that the tree doesn't show.

        The grown tree has leaves of single rows, and an untested column may hold private text.
        """
        grown = self.grown if keep_grown else None
        used = (grown() if grown else self.tree).feature.tolist()
        untested = set(range(len(self.schema))).difference(used)
        return replace(self, schema=self.schema.without_values(untested), grown=grown)

    @property
    def leaves(self) -> ClassLeaves | NumberLeaves:
        return self.tree._leaves

    @property
    def is_regression(self) -> bool:
        return len(self.classes) == 0

    @property
    def event(self) -> int | None:
        """The class of interest, by its position."""
        named = self.leaves.decision.event
        return 1 if named is None and self.tree.sides and are_flags(self.classes) else named

    def with_decision(self, **changes: Any) -> "Model":
        def changed(tree: Tree) -> Tree:
            return Tree._of(replace(tree._leaves, decision=decision))

        decision, grown = self.leaves.decision._replace(**changes), self.grown
        return replace(self, tree=changed(self.tree), grown=grown and (lambda: changed(grown())))

    def importances(self) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        tree, impurity = self.tree, self.leaves.impurity
        removed = impurity - np.bincount(tree.parent[1:], impurity[1:], tree.n_nodes)
        gains = (tree.feature >= 0) & (removed > 1e-12 * tree.weight)
        totals = np.bincount(tree.feature[gains], removed[gains], len(self.schema)).astype(float)
        return totals / totals.sum() if totals.any() else totals

    @cached_property
    def counts(self) -> ClassLeaves:
        return self.tree._classes.as_counted()

    @property
    def rows(self) -> Floats:
        """By node, as people count them: without any class weights."""
        return self.tree.weight if self.is_regression else self.counts.weight

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.tree, self.schema, shares_missing=self.shares_missing)

    @cached_property
    def _widened(self) -> "Model":
        tree = self.tree
        thresholds, moved = (
            tree.threshold.copy(),
            np.isin(tree.feature, list(self.schema.float32_columns)),
        )
        thresholds[moved] = bounds_for_float32(thresholds[moved])
        return replace(self, tree=tree._with(threshold=thresholds))

    def for_routing(self) -> "Model":
        """Where training had float32, its thresholds suit those cells even once widened."""
        return self._widened if self.schema.float32_columns else self

    @cached_property
    def used_columns(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(np.bincount(self.tree.feature + 1)[1:]).tolist())

    @property
    def answer_array(self) -> Array:
        """What `predict` gives, by `leaves.label`: the classes, or else each node's number."""
        return self.tree.value if self.is_regression else self.classes

    @cached_property
    def answers(self) -> list[Any]:
        """The same, as `predict_one` returns them."""
        array = self.answer_array
        return list(array if array.dtype.kind in "mM" else array.tolist())


def are_flags(classes: Array) -> bool:
    """Whether they are 0 and 1, or False and True."""
    return classes.dtype.kind in "biufO" and len(classes) == 2 and classes.tolist() == [0, 1]
