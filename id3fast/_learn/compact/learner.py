"""From rows, wherever they are, to a compact tree of the right size."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..._base.types import Array, Floats
from ..._model.model import Model, PathLosses
from ..._model.policy import Policy
from ...tree import Tree
from .bins import Bins
from .growth import Sketch
from .path import Path
from .size import Fold, Pruning, choose_pruning
from .tests import with_final_tests


class BinnedRows(Protocol):
    """What the learner needs of its training rows. Trees here route raw cells."""

    bins: Bins
    classes: Array
    policy: Policy  # settled for these rows, by `Policy.for_rows`

    def grow(self, most_leaves: int) -> Sketch:
        """The greedy tree of all the rows."""

    def grow_ahead(self, most_leaves: int, n_leaves: int, objective: str) -> Sketch:
        """The same with lookahead, as `plan_ahead` describes it."""

    def grow_folds(self, most_leaves: int) -> list[Fold]: ...

    def find_extremes(self, tree: Tree, columns: list[int]) -> list[Floats]:
        """`tests.extremes` of each of those numeric columns."""


def learn_compact(rows: BinnedRows) -> Model:
    sketch, pruning, most_leaves = grow_and_prune(rows)
    if rows.policy.lookahead and sketch.tree.n_leaves > 1:
        sketch, pruning = _better_ahead(rows, sketch, pruning, most_leaves)
    path = pruning.path
    losses = np.array([path.losses, pruning.cv_losses()]) / path.tree.weight[0] * path.unit
    path.tree = with_final_tests(sketch._replace(tree=path.tree), rows.bins, rows.find_extremes)
    return Model(
        rows.bins.schema,
        rows.classes,
        path.subtree(pruning.size),
        shares_missing=False,
        objective=pruning.objective,
        weighting=rows.policy.weighting,
        losses=PathLosses(*losses),
        grown=path.tree,
    )


def grow_and_prune(rows: BinnedRows) -> tuple[Sketch, Pruning, int]:
    """The greedy tree, its pruning, and the stage at which it stopped growing."""
    policy = rows.policy
    for most_leaves in policy.stages:
        sketch = rows.grow(most_leaves)
        tree = sketch.tree
        has_folds = policy.uses_folds(tree.weight.item(0)) and tree.n_leaves > 1
        pruning = choose_pruning(tree, rows.grow_folds(most_leaves) if has_folds else None, policy)
        if tree.n_leaves < most_leaves or 4 * pruning.size <= most_leaves:
            break
    return sketch, pruning, most_leaves


def _better_ahead(
    rows: BinnedRows, greedy: Sketch, old: Pruning, most_leaves: int
) -> tuple[Sketch, Pruning]:
    """What lookahead gives, if it beats the greedy tree."""
    budget, price = rows.policy.max_leaves, old.price
    sketch = rows.grow_ahead(most_leaves, budget or old.size, old.objective)
    path = Path(replace(sketch.tree, _decision=old.path.tree._decision), old.objective)
    size = path.size_within(budget) if budget else path.sizes_at(np.array([price])).item()
    saving = old.path.losses[old.size - 1] - path.losses[size - 1] + price * (old.size - size)
    if saving <= path.tolerance:
        return greedy, old
    return sketch, old._replace(path=path, size=size)
