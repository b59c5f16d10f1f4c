"""From a training set to a compact tree of the right size."""

import math
from collections.abc import Sequence

import numpy as np

from ..._encoding.targets import Training
from ..._model.model import Model, PathLosses
from ..._model.policy import Policy
from ...tree import Tree
from ..costs import costs_of
from ..nodes import Example, examples_of, flatten, unflatten
from .bins import Bins
from .folds import N_FOLDS, Groups, Share
from .growth import Grower
from .lookahead import plan_ahead
from .path import Path
from .size import Pruning, Trial, choose_pruning
from .unbin import unbin, with_declared_values


class Learner:
    """A table's binned rows, and the policy as its weights settle it."""

    def __init__(self, training: Training, policy: Policy) -> None:
        self.bins = Bins(training.table, policy.max_bins)
        self.rows, labels, weights = zip(*examples_of(training), strict=True)
        self.examples = list(map(Example, self.bins.rows, labels, weights))
        own = [1.0] * len(labels) if training.row_weights is None else training.row_weights.tolist()
        groups = Groups(list(map(Example, self.bins.rows, labels, own)), self.bins)
        weighting = policy.weighting
        if weighting == "auto":
            are_counts = training.row_weights is None or groups.look_counted()
            weighting = "counts" if are_counts else "relative"
        policy = policy.for_rows(weighting, total_weight=math.fsum(own), n_rows=len(own))
        if policy.max_leaves is None:
            shares, n_observations = groups.deal(are_counts=weighting == "counts")
            self.shares = [_scaled(share, training.class_scales) for share in shares]
            policy = policy.for_observations(n_observations, math.fsum(own))
        costs = costs_of(policy.decision, len(training.classes))
        self.grower = Grower(policy, self.bins.is_ordered, costs)

    def grow_and_prune(self) -> tuple[Pruning, int]:
        """The greedy tree's pruning, and the stage at which it stopped growing."""
        grower = self.grower
        for most_leaves in grower.policy.stages:
            root, folds = grower.grow(self.examples, most_leaves), None
            if root.test and grower.policy.uses_folds(root.weight):
                folds = []
                for fold in range(N_FOLDS):
                    kept = [share.example for share in self.shares if share.fold != fold]
                    held_out = [share for share in self.shares if share.fold == fold]
                    if kept and held_out:
                        folds.append((grower.grow(kept, most_leaves), held_out))
            pruning = choose_pruning(grower, root, folds)
            if len(pruning.path.losses) < most_leaves or pruning.size <= most_leaves / 4:
                break
        return pruning, most_leaves


def _scaled(share: Share, scales: Sequence[float] | None) -> Share:
    scale = scales[share.example.label] if scales else 1.0
    example = share.example._replace(weight=max(share.example.weight * scale, math.ulp(0)))
    return Share(share.fold, example, share.observation_weight * scale)


def learn_compact(training: Training, policy: Policy) -> Model:
    learner, n_classes = Learner(training, policy), len(training.classes)
    (path, size, price, trials, _), most_leaves = learner.grow_and_prune()
    grower = learner.grower.with_objective(path.objective)
    policy, examples = grower.policy, learner.examples
    if policy.lookahead and path.root.test:
        plan = plan_ahead(grower, examples, policy.max_leaves or size)
        ahead = grower.path_of(grower.grow(examples, most_leaves, plan))
        other = ahead.size_within(policy.max_leaves) if policy.max_leaves else ahead.size_at(price)
        if ahead.losses[other] + price * other < path.losses[size] + price * size - ahead.tolerance:
            path, size = ahead, other

    schema = with_declared_values(training.table.schema)
    unbin(path.root, schema, learner.bins.rows, list(learner.rows))
    whole, tree = (
        flatten(root, schema, n_classes, binary=True, decision=policy.decision)
        for root in (path.root, path.subtree(size))
    )
    losses = np.array([list(path.losses.values()), _cv_losses(path, trials)]) / path.root.weight
    if grower.costs and policy.objective == "accuracy":
        losses *= grower.costs.unit
    return Model(
        schema,
        training.classes,
        tree,
        shares_missing=False,
        objective=policy.objective,
        weighting=policy.weighting,
        losses=PathLosses(*losses),
        grown=whole,
    )


def _cv_losses(path: Path, trials: list[Trial]) -> list[float]:
    """For each size, the least held-out loss of the prices that select it."""
    found: dict[int, list[float]] = {size: [] for size in path.losses}
    for trial in trials:
        found[path.size_at(trial.price)].append(trial.loss)
    return [min(losses, default=math.nan) for losses in found.values()]


def resized(model: Model, n_leaves: int) -> Tree:
    """The tree of another size on a model's path."""
    assert model.grown is not None
    whole = model.grown
    costs = costs_of(whole._decision, whole.n_classes)
    path = Path(unflatten(whole, model.schema)[0], model.objective, whole._decision, costs)
    return flatten(
        path.subtree(n_leaves), model.schema, whole.n_classes, binary=True, decision=whole._decision
    )
