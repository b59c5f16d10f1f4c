"""Chooses how far a grown tree is pruned, and by which loss."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._base.threads import map_tasks
from ..._base.types import Array, Floats
from ..._model.options import CompactOptions
from .growth import Grown
from .path import Path

_LOWEST_COST, _COSTS_PER_DOUBLING = 0.25, 4  # A leaf's cost is in rows' worth of loss.
# These are in standard errors of the least held-out loss. The errors of neighbouring folds are
# related, so noise passes the first more often than 1 in 40: a table of few values, 1 in 10.
_STRONG_EVIDENCE = 2  # by which that loss must beat the root's
_SLACK = 0.5  # that a smaller tree may lose by. rpart's 1 costs a tenth of a point.
_MOST_LEAVES_IF_WEAK = 4
# A few large errors swamp the standard error of a number's loss, but they are the same for every
# size. A lead of d rows' losses has a standard error of 2 * sqrt(d), so 16 is two of those.
# Under one of them, the tree is a leaf.
_STRONG_LEAD = 16
_LEAST_NOISE = 1e-11  # of the root's loss


class Pruning(NamedTuple):
    path: Path
    objective: str
    size: int
    leaf_cost: float = 0.0  # of a leaf, as the folds chose it
    # [3, trial]: the costs per leaf that the folds tried, ascending; the held-out loss at each; and
    # its standard error
    trials: Floats | None = None
    is_weak: bool = False  # whether the folds gave only weak evidence for any split

    def cv_losses(self) -> Floats:
        """[2, size], with their errors; NaN where no cost per leaf gives that size."""
        losses = np.full((2, len(self.path.losses)), np.nan)
        if self.trials is not None:
            order = np.argsort(self.trials[1], kind="stable")
            sizes, firsts = np.unique(self.path.sizes_at(self.trials[0])[order], return_index=True)
            losses[:, sizes - 1] = self.trials[1:, order[firsts]]
        return losses

    def as_noise(self) -> "Pruning":
        return self._replace(
            size=1, leaf_cost=0.0 if self.trials is None else self.trials.item(0, -1)
        )

    def least_leaf_cost(self) -> float:
        """The lowest that gives this size, which is just what keeps this tree's noise out."""
        if self.trials is None:
            return 0.0
        return float(self.trials[0, np.argmax(self.path.sizes_at(self.trials[0]) == self.size)])


def path_of(grown: Grown, options: CompactOptions) -> Path:
    return Path(grown.shape.child_start, grown.totals, options.decision, options.objective)


def choose_pruning(
    tree: Grown, folds: list[Grown] | None, options: CompactOptions, n_threads: int
) -> Pruning:
    """`folds` are the trees grown without each. With none, the best tree within any budget."""
    auto = options.objective == "auto"
    pruning = (_by_either_objective if auto else _pruning)(tree, folds, options, n_threads)
    if pruning.is_weak:  # Then the splits must at least gain more than their penalties.
        nodes, sizes = pruning.path.subtree(pruning.size)
        splits = tree.tree.records(tree.shape.nodes[nodes[sizes > 1]].tolist())
        if splits and sum(one["score"] for one in splits) <= pruning.path.tolerance:
            return pruning.as_noise()
    return pruning


def _by_either_objective(
    tree: Grown, folds: list[Grown] | None, options: CompactOptions, n_threads: int
) -> Pruning:
    accurate = _pruning(tree, folds, options.changed(objective="accuracy"), n_threads)
    labels = accurate.path.labels[accurate.path.leaves(accurate.size)]
    tells_classes = labels.min() < labels.max()
    if tells_classes and not accurate.is_weak:
        return accurate
    # Where one class is likeliest nearly everywhere, splits can still tell risks apart.
    likely = _pruning(tree, folds, options.changed(objective="log_loss"), n_threads)
    no_better = likely.path.losses[0] - likely.path.tolerance
    if likely.trials is None or likely.trials[1].min() < no_better:
        if tells_classes and likely.is_weak:
            return accurate
        if likely.size > 1:
            return likely
    return accurate.as_noise()


def _pruning(
    tree: Grown, folds: list[Grown] | None, options: CompactOptions, n_threads: int
) -> Pruning:
    path, *others = map_tasks(partial(path_of, options=options), [tree, *(folds or ())], n_threads)
    objective = options.objective
    if folds is None:
        return Pruning(path, objective, path.size_within(options.max_leaves or tree.n_leaves))
    total_weight = path.weight
    # A number's noise may be a tiny part of its variance, and a leaf need only beat the noise.
    noise = max(path.losses.min() / total_weight, _LEAST_NOISE) if options.loss else 1.0
    row_loss = noise * options.row_weight
    leaf_costs = _cost_grid(path.losses.item(0) / row_loss) * row_loss
    sums = np.zeros((2, len(leaf_costs)))
    for own in others:
        ratio = own.unit / path.unit
        own_sizes = own.sizes_at(leaf_costs * (own.weight / ratio) / total_weight)
        sums += own.held_out[:, own_sizes - 1] * ratio
    losses, squares = sums
    sizes = path.sizes_at(leaf_costs)

    def highest_within(loss: float, allowed: Array | bool = True) -> int:
        return int(np.flatnonzero(allowed & (losses <= loss + path.tolerance))[-1])

    best = highest_within(losses.min())
    # The root's own held-out loss is too high: the class that a fold has least of wins without it.
    lead = min(path.losses[0], losses[-1]) - losses[best]
    least = losses.item(best)
    if options.loss:
        errors = losses * options.error_of(1, total_weight)
        enough, slack = _STRONG_LEAD * least * options.row_weight / total_weight, errors[best]
    else:
        errors = np.sqrt(np.maximum(squares - losses**2 * (options.row_weight / total_weight), 0))
        enough, slack = _STRONG_EVIDENCE * errors[best], _SLACK * errors[best]
    if is_weak := lead <= enough + path.tolerance:
        few = sizes <= (1 if options.loss and lead <= enough / 4 else _MOST_LEAVES_IF_WEAK)
        chosen = highest_within(losses[few].min(), few)
    else:
        chosen = highest_within(least + slack)
    trials = np.array([leaf_costs, losses, errors])
    return Pruning(
        path, objective, sizes.item(chosen), leaf_costs.item(chosen), trials, bool(is_weak)
    )


def _cost_grid(root_loss: float) -> Floats:
    """Ascending, up to a cost per leaf at which no split can pay."""
    n_doublings = math.log2(max(root_loss / _LOWEST_COST, 1))
    n_costs = math.ceil(_COSTS_PER_DOUBLING * n_doublings - 1e-9) + 2
    return _LOWEST_COST * 2.0 ** (np.arange(n_costs) / _COSTS_PER_DOUBLING)
