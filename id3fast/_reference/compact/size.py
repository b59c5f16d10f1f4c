"""Chooses how far a grown tree is pruned, and by which loss."""

import math
from typing import NamedTuple

from ..._model.options import CompactOptions
from ..nodes import Node, branch_of
from .folds import Share
from .growth import Grower
from .path import Path

Fold = tuple[Node, list[Share]]  # the tree that was grown without it, and its own rows


class Trial(NamedTuple):
    """The held-out observations' losses at one cost per leaf, summed over the folds."""

    leaf_cost: float
    loss: float
    squares: float

    def error(self, options: CompactOptions, weight: float) -> float:
        if options.loss:
            return options.error_of(self.loss, weight)
        return math.sqrt(max(self.squares - self.loss**2 * options.row_weight / weight, 0))


class Pruning(NamedTuple):
    path: Path
    size: int
    leaf_cost: float
    trials: list[Trial]  # by ascending cost per leaf; none without folds
    is_weak: bool


def choose_pruning(grower: Grower, root: Node, folds: list[Fold] | None) -> Pruning:
    choose = _by_either_objective if grower.options.objective == "auto" else _pruning
    pruning = choose(grower, root, folds)
    scores = [node.score for node, size in pruning.path.sizes(pruning.size).items() if size > 1]
    if pruning.is_weak and scores and sum(scores) <= pruning.path.tolerance:
        return _as_noise(pruning)
    return pruning


def _as_noise(pruning: Pruning) -> Pruning:
    return pruning._replace(
        size=1, leaf_cost=pruning.trials[-1].leaf_cost if pruning.trials else 0.0
    )


def _by_either_objective(grower: Grower, root: Node, folds: list[Fold] | None) -> Pruning:
    accurate = _pruning(grower.with_objective("accuracy"), root, folds)
    sizes = accurate.path.sizes(accurate.size)
    tells_classes = len({accurate.path.verdicts[one].label for one in sizes if sizes[one] == 1}) > 1
    if tells_classes and not accurate.is_weak:
        return accurate
    likely = _pruning(grower.with_objective("log_loss"), root, folds)
    no_better = likely.path.losses[1] - likely.path.tolerance
    if folds is None or any(trial.loss < no_better for trial in likely.trials):
        if tells_classes and likely.is_weak:
            return accurate
        if likely.size > 1:
            return likely
    return _as_noise(accurate)


def _pruning(grower: Grower, root: Node, folds: list[Fold] | None) -> Pruning:
    path, options = grower.path_of(root), grower.options
    if folds is None:
        size = path.size_within(options.max_leaves or len(path.losses))
        return Pruning(path, size, 0.0, [], is_weak=False)
    trials = _cross_validate(grower, folds, path)

    def highest_within(loss: float, among: list[Trial]) -> Trial:
        return max(trial for trial in among if trial.loss <= loss + path.tolerance)

    best = highest_within(min(trial.loss for trial in trials), trials)
    error = best.error(options, root.weight)
    enough, slack = 2 * error, error / 2
    if options.loss:
        enough, slack = 16 * best.loss * options.row_weight / root.weight, error
    lead = min(path.losses[1], trials[-1].loss) - best.loss
    if is_weak := lead <= enough + path.tolerance:
        most = 1 if options.loss and lead <= enough / 4 else 4
        small = [trial for trial in trials if path.size_at(trial.leaf_cost) <= most]
        chosen = highest_within(min(trial.loss for trial in small), small)
    else:
        chosen = highest_within(best.loss + slack, trials)
    return Pruning(path, path.size_at(chosen.leaf_cost), chosen.leaf_cost, trials, is_weak)


def _cross_validate(grower: Grower, folds: list[Fold], whole: Path) -> list[Trial]:
    """From a quarter of a row's weight up to a cost per leaf at which no split can pay."""
    lowest = 0.25 * grower.options.row_weight
    if grower.options.loss:
        lowest *= max(min(whole.losses.values()) / whole.root.weight, 1e-11)
    n_costs = math.ceil(4 * math.log2(max(whole.losses[1] / lowest, 1)) - 1e-9) + 2
    trials = [Trial(lowest * 2 ** (k / 4), 0.0, 0.0) for k in range(n_costs)]
    for root, held_out in folds:
        path = grower.path_of(root)
        sums, ratio = _sums_as_leaves(path, held_out), path.unit / whole.unit
        for at, (leaf_cost, loss, squares) in enumerate(trials):
            sizes = path.sizes(path.size_at(leaf_cost / ratio * root.weight / whole.root.weight))
            reached = [sums[node] for node, size in sizes.items() if size == 1 and node in sums]
            loss += ratio * sum(pair[0] for pair in reached)
            squares += sum(pair[1] for pair in reached)
            trials[at] = Trial(leaf_cost, loss, squares)
    return trials


def _sums_as_leaves(path: Path, shares: list[Share]) -> dict[Node, tuple[float, float]]:
    """The losses, and their squares, of the observations that reach each node, as a leaf."""
    sums: dict[Node, tuple[float, float]] = {}
    for _, (row, label, weight), observation_weight in shares:
        visited = [path.root]
        for node in visited:
            each = path.verdicts[node].row_loss(label, path.objective)
            loss, squares = sums.get(node, (0.0, 0.0))
            sums[node] = loss + weight * each, squares + weight * observation_weight * each**2
            if node.split is not None:
                visited.append(node.children[branch_of(node.split, row)])
    return sums
