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


class PathLosses(NamedTuple):
    """Of a compact tree's best pruning for each number of leaves, from 1; per unit of weight."""

    train: Floats
    cv: Floats  # NaN where there is none
    # The lowest at which the folds choose the fitted size. It isn't stored.
    cost_per_leaf: float = 0.0


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    classes: Array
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

    def edited(self, tree: Tree, numbers: Array) -> "Model":
        """With a changed tree, whose nodes had those numbers here. It has no other sizes."""
        forced = np.flatnonzero(np.isin(numbers, list(self.forced)) & (tree.feature >= 0))
        return replace(self, tree=tree, losses=None, grown=None, forced=frozenset(forced.tolist()))

    def for_storing(self, *, keep_grown: bool) -> "Model":
        """With nothing of the training rows that the tree doesn't show.

        The grown tree has leaves of single rows, and an untested column may hold private text.
        """
        grown = self.grown if keep_grown else None
        used = (grown() if grown else self.tree).feature.tolist()
        untested = set(range(len(self.schema))).difference(used)
        return replace(self, schema=self.schema.without_values(untested), grown=grown)

    @property
    def leaves(self) -> ClassLeaves:
        return self.tree._leaves

    def importances(self) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        tree, impurity = self.tree, self.leaves.impurity
        removed = impurity - np.bincount(tree.parent[1:], impurity[1:], tree.n_nodes)
        gains = (tree.feature >= 0) & (removed > 1e-12 * tree.weight)
        totals = np.bincount(tree.feature[gains], removed[gains], len(self.schema)).astype(float)
        return totals / totals.sum() if totals.any() else totals

    @cached_property
    def counts(self) -> ClassLeaves:
        return self.leaves.as_counted()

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

    @cached_property
    def class_values(self) -> list[Any]:
        """The classes as `predict_one` returns them."""
        return list(self.classes if self.classes.dtype.kind in "mM" else self.classes.tolist())
