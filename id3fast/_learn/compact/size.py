"""Chooses how far a grown tree is pruned, and by which loss."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats
from ..._model.policy import Policy
from ...tree import Tree
from .path import Path, row_losses

_LOWEST_PRICE, _PRICES_PER_DOUBLING = 0.25, 4  # A price is of a leaf, in rows' worth of loss.
# These are in standard errors of the least held-out loss. The errors of neighbouring folds are
# related, so noise passes the first more often than 1 in 40: a table of few values, 1 in 10.
_STRONG_EVIDENCE = 2  # by which that loss must beat the root's
_SLACK = 0.5  # that a smaller tree may lose by. rpart's 1 costs a tenth of a point.
_MOST_LEAVES_IF_WEAK = 4


class Fold(NamedTuple):
    tree: Tree  # grown without the fold
    # [2, node, class]: the sums, over the fold's observations at each leaf, of their weights and
    # of their squared weights
    at_leaves: Floats


class Pruning(NamedTuple):
    path: Path
    objective: str
    size: int
    price: float = 0.0  # of a leaf, as the folds chose it
    # [2, price]: the prices that the folds tried, ascending, and the held-out loss at each
    trials: Floats | None = None
    is_weak: bool = False  # whether the folds gave only weak evidence for any split

    def cv_losses(self) -> Floats:
        """By size; NaN where no price gives that size."""
        losses = np.full(len(self.path.losses), np.nan)
        if self.trials is not None:
            np.fmin.at(losses, self.path.sizes_at(self.trials[0]) - 1, self.trials[1])
        return losses

    def least_price(self) -> float:
        """The lowest that gives this size, which is just what keeps this tree's noise out."""
        if self.trials is None:
            return 0.0
        return float(self.trials[0, np.argmax(self.path.sizes_at(self.trials[0]) == self.size)])


def choose_pruning(tree: Tree, folds: list[Fold] | None, policy: Policy) -> Pruning:
    """With no folds, the best tree within any budget."""
    if policy.objective != "auto":
        return _pruning(tree, folds, policy)
    accurate = _pruning(tree, folds, policy.with_options(objective="accuracy"))
    labels = accurate.path.tree.label[accurate.path.leaves(accurate.size)]
    tells_classes = labels.min() < labels.max()
    if tells_classes and not accurate.is_weak:
        return accurate
    # Where one class is likeliest nearly everywhere, splits can still tell risks apart.
    likely = _pruning(tree, folds, policy.with_options(objective="log_loss"))
    no_better = likely.path.losses[0] - likely.path.tolerance
    if likely.trials is None or likely.trials[1].min() < no_better:
        if tells_classes and likely.is_weak:
            return accurate
        if likely.size > 1:
            return likely
    # The table looks like noise.
    highest = 0.0 if accurate.trials is None else accurate.trials.item(0, -1)
    return accurate._replace(size=1, price=highest)


def _pruning(tree: Tree, folds: list[Fold] | None, policy: Policy) -> Pruning:
    objective, decision = policy.objective, policy.decision
    path = Path(replace(tree, _decision=decision), objective)
    if folds is None:
        return Pruning(path, objective, path.size_within(policy.max_leaves or tree.n_leaves))
    total_weight = tree.weight.item(0)
    prices = _price_grid(path.losses.item(0) / policy.row_weight) * policy.row_weight
    sums = np.zeros((2, len(prices)))
    for own, at_leaves in folds:
        own_path = Path(replace(own, _decision=decision), objective)
        own_prices = prices * own.weight[0] / total_weight
        sums += _held_out_losses(own_path, objective, at_leaves, own_prices)
    losses, squares = sums
    errors = np.sqrt(np.maximum(squares - losses**2 * (policy.row_weight / total_weight), 0))
    sizes = path.sizes_at(prices)

    def highest_within(loss: float, allowed: Array | bool = True) -> int:
        return int(np.flatnonzero(allowed & (losses <= loss + path.tolerance))[-1])

    best = highest_within(losses.min())
    # The root's own held-out loss is too high: the class that a fold has least of wins without it.
    lead = min(path.losses[0], losses[-1]) - losses[best]
    if is_weak := lead <= _STRONG_EVIDENCE * errors[best] + path.tolerance:
        few = sizes <= _MOST_LEAVES_IF_WEAK
        chosen = highest_within(losses[few].min(), few)
    else:
        chosen = highest_within(losses[best] + _SLACK * errors[best])
    trials = np.array([prices, losses])
    return Pruning(path, objective, sizes.item(chosen), prices.item(chosen), trials, bool(is_weak))


def _price_grid(root_loss: float) -> Floats:
    """Ascending, up to a price at which no test can pay."""
    n_doublings = math.log2(max(root_loss / _LOWEST_PRICE, 1))
    n_prices = math.ceil(_PRICES_PER_DOUBLING * n_doublings - 1e-9) + 2
    return _LOWEST_PRICE * 2.0 ** (np.arange(n_prices) / _PRICES_PER_DOUBLING)


def _held_out_losses(path: Path, objective: str, at_leaves: Floats, prices: Floats) -> Floats:
    """[2, price]: the sums of a fold's losses and of their squares, at each price."""
    tree, weights = path.tree, at_leaves.copy()
    for depth in range(tree.max_depth - 1, -1, -1):
        tests = np.flatnonzero((tree.depth == depth) & (tree.feature >= 0))
        firsts = tree.child_start[tests]
        weights[:, tests] = weights[:, firsts] + weights[:, firsts + 1]
    each = row_losses(tree, objective)
    sums = np.array([(weights[0] * each).sum(axis=1), (weights[1] * each**2).sum(axis=1)])
    sizes, index = np.unique(path.sizes_at(prices), return_inverse=True)
    by_size = [sums[:, path.leaves(size)].sum(axis=1) for size in sizes.tolist()]
    result: Floats = np.array(by_size)[index].T
    return result
