"""From rows, wherever they are, to a compact tree of the right size."""

from typing import Protocol

import numpy as np

from ..._base.types import Array, Floats
from ..._model.model import Grown, Model
from ..._model.policy import Policy
from ...tree import Tree
from .bins import Bins
from .folds import chosen_price, held_out_losses, price_grid
from .growth import Sketch
from .path import Path
from .tests import with_final_tests


class BinnedRows(Protocol):
    """What the learner needs of its training rows. Trees here route raw cells."""

    bins: Bins
    classes: Array

    def grow(self) -> Sketch:
        """The greedy tree of all the rows."""

    def grow_ahead(self, n_leaves: int) -> Sketch:
        """The same with lookahead, as `plan_ahead` describes it."""

    def grow_folds(self) -> list[tuple[Tree, Floats]]:
        """Each fold's tree, grown without it, and its own weight at the leaves: [node, class]."""

    def find_extremes(self, tree: Tree, columns: list[int]) -> list[Floats]:
        """`tests.extremes` of each of those numeric columns."""


def learn_compact(rows: BinnedRows, policy: Policy) -> Model:
    sketch = rows.grow()
    path = Path(sketch.tree, policy.objective)
    total_weight = sketch.tree.weight.item(0)
    price, prices, cv_sums = 0.0, None, None
    if policy.max_leaves is not None:
        size = path.size_within(policy.max_leaves)
    elif len(path.losses) == 1:
        size = 1
    else:
        price, prices, cv_sums = cross_validate(rows, path, policy.objective)
        [size] = path.sizes_at(np.array([price])).tolist()
    if policy.lookahead and len(path.losses) > 1:
        sketch, path, size = _better_ahead(rows, policy, (sketch, path, size), price)

    cv_losses = np.full(len(path.losses), np.nan)
    if prices is not None and cv_sums is not None:
        np.fmin.at(cv_losses, path.sizes_at(prices) - 1, cv_sums[0] / total_weight)
    path.tree = with_final_tests(sketch, rows.bins, rows.find_extremes)
    grown = Grown(
        path.tree, policy.objective, path.losses / total_weight * path.unit, cv_losses * path.unit
    )
    return Model(
        rows.bins.schema, rows.classes, path.subtree(size), shares_missing=False, grown=grown
    )


def cross_validate(rows: BinnedRows, path: Path, objective: str) -> tuple[float, Floats, Floats]:
    """The chosen price of a leaf, all the prices, and the folds' `held_out_losses` added up."""
    prices, total_weight = price_grid(path.losses.item(0)), path.tree.weight.item(0)
    sums = np.zeros((2, len(prices)))
    for tree, at_leaves in rows.grow_folds():
        sums += held_out_losses(
            tree, at_leaves, objective=objective, prices=prices, total_weight=total_weight
        )
    return prices.item(chosen_price(sums, total_weight, path.tolerance)), prices, sums


def _better_ahead(
    rows: BinnedRows, policy: Policy, greedy: tuple[Sketch, Path, int], price: float
) -> tuple[Sketch, Path, int]:
    """The sketch, path and size that lookahead gives, if they beat the greedy ones."""
    _, old_path, old_size = greedy
    sketch = rows.grow_ahead(policy.max_leaves or old_size)
    path = Path(sketch.tree, policy.objective)
    if policy.max_leaves is None:
        [size] = path.sizes_at(np.array([price])).tolist()
    else:
        size = path.size_within(policy.max_leaves)
    saving = old_path.losses[old_size - 1] - path.losses[size - 1] + price * (old_size - size)
    return (sketch, path, size) if saving > path.tolerance else greedy
