"""Inner cross-validation, which chooses the price of a leaf."""

import math
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats
from ...tree import Tree
from .bins import mixed_bits
from .path import Path, row_losses

N_FOLDS = 5
_LOWEST_PRICE, _PRICES_PER_DOUBLING = 0.25, 4


class Deal(NamedTuple):
    """Each row's weight in units, which go to the folds in turn from its first."""

    first: Array
    n_units: Array | None  # None if every row is one unit of weight 1
    unit: Floats | None

    def held_out(self, fold: int) -> Floats:
        if self.n_units is None or self.unit is None:
            return np.where(self.first == fold, 1.0, 0.0)
        return self._units_in(fold) * self.unit

    def kept(self, fold: int) -> Floats:
        if self.n_units is None or self.unit is None:
            return np.where(self.first == fold, 0.0, 1.0)
        return (self.n_units - self._units_in(fold)) * self.unit

    def _units_in(self, fold: int) -> Floats:
        assert self.n_units is not None
        units: Floats = np.ceil((self.n_units - (fold - self.first) % N_FOLDS) / N_FOLDS) + 0.0
        return units


def deal(codes: Array, labels: Array, weights: Floats | None, n_classes: int) -> Deal:
    """Line the rows up by class and by a hash of their codes, and deal them out.

    Identical rows pool their weight in one of them, so their positions never matter.
    """
    keys = np.zeros(len(labels), np.uint64)
    for cells in codes.T:
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys += cells
        keys ^= keys >> np.uint64(32)
    n_bits = np.uint64(n_classes.bit_length())
    keys = mixed_bits(keys) >> n_bits | labels.astype(np.uint64) << (np.uint64(64) - n_bits)
    order, first = np.argsort(keys), np.zeros(len(keys), np.int64)
    if weights is None:
        first[order] = np.arange(len(keys)) % N_FOLDS
        return Deal(first, None, None)
    starts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0))
    pooled, rows = np.add.reduceat(weights[order], starts), order[starts]
    n_units, unit = np.zeros(len(keys)), np.zeros(len(keys))
    n_units[rows] = np.ceil(pooled - np.minimum(1e-9 * pooled, 1e-3))
    unit[rows] = pooled / n_units[rows]
    steps = (n_units[rows] % N_FOLDS).astype(np.int64)
    first[rows] = (np.cumsum(steps) - steps) % N_FOLDS
    return Deal(first, n_units, unit)


def price_grid(root_loss: float) -> Floats:
    """Ascending, up to a price at which no test can pay."""
    n_prices = math.ceil(_PRICES_PER_DOUBLING * math.log2(max(root_loss / _LOWEST_PRICE, 1))) + 2
    return _LOWEST_PRICE * 2.0 ** (np.arange(n_prices) / _PRICES_PER_DOUBLING)


def held_out_losses(
    tree: Tree, at_leaves: Floats, *, objective: str, prices: Floats, total_weight: float
) -> Floats:
    """[2, price]: the sums of a fold's losses and of their squares, under its tree at each price.

    `at_leaves` has the fold's weight at each leaf: [node, class].
    """
    weights = at_leaves.copy()
    for depth in range(tree.max_depth - 1, -1, -1):
        tests = np.flatnonzero((tree.depth == depth) & (tree.feature >= 0))
        weights[tests] = weights[tree.child_start[tests]] + weights[tree.child_start[tests] + 1]
    each = row_losses(tree, objective)
    squares = each**2
    if (scales := tree._decision.class_scales) is not None:
        squares *= scales  # A scale multiplies a row's loss. It doesn't make more rows of it.
    sums = np.array([(weights * each).sum(axis=1), (weights * squares).sum(axis=1)])
    path = Path(tree, objective)
    sizes, index = np.unique(
        path.sizes_at(prices * tree.weight[0] / total_weight), return_inverse=True
    )
    by_size = [sums[:, path.leaves(size)].sum(axis=1) for size in sizes.tolist()]
    result: Floats = np.array(by_size)[index].T
    return result


def chosen_price(sums: Floats, total_weight: float, tolerance: float) -> int:
    """The position of the highest price whose loss is within half a standard error of the best."""
    losses, squares = sums
    best = np.flatnonzero(losses <= losses.min() + tolerance)[-1]
    error = math.sqrt(max(squares[best] - losses[best] ** 2 / total_weight, 0))
    return int(np.flatnonzero(losses <= losses[best] + error / 2 + tolerance)[-1])
