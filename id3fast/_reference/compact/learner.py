"""From a training set to a compact tree of the right size."""

import math

import numpy as np

from ..._encoding.targets import Training
from ..._model.model import Grown, Model
from ..._model.policy import Policy
from ...tree import Tree
from ..costs import costs_of
from ..nodes import Example, examples_of, flatten, unflatten
from .bins import Bins
from .folds import Trial, chosen_price, cross_validate, deal
from .growth import Grower, Plan
from .lookahead import plan_ahead
from .path import Path
from .unbin import unbin, with_declared_values


def learn_compact(training: Training, policy: Policy) -> Model:
    bins, n_classes = Bins(training.table, policy.max_bins), len(training.classes)
    rows, labels, weights = zip(*examples_of(training), strict=True)
    examples = list(map(Example, bins.rows, labels, weights))
    costs = costs_of(policy.decision, n_classes)
    grower = Grower(policy, bins.is_ordered, costs)

    def grow(plan: Plan) -> Path:
        return grower.path_of(grower.grow(examples, policy.most_grown_leaves, plan))

    def size_on(path: Path) -> int:
        return path.size_within(policy.max_leaves) if policy.max_leaves else path.size_at(price)

    def cost_of(path: Path) -> float:
        return path.losses[size_on(path)] + price * size_on(path)

    path, price, trials = grow({}), 0.0, list[Trial]()
    if policy.max_leaves is None and path.root.test:
        own = [1.0] * len(rows) if training.row_weights is None else training.row_weights.tolist()
        unscaled = list(map(Example, bins.rows, labels, own))
        folds = deal(unscaled, bins.counts, training.class_scales or [1.0] * n_classes)
        trials = cross_validate(grower, folds, path)
        price = chosen_price(trials, path)
    if policy.lookahead and path.root.test:
        ahead = grow(plan_ahead(grower, examples, policy.max_leaves or size_on(path)))
        if cost_of(ahead) < cost_of(path) - ahead.tolerance:
            path = ahead

    schema = with_declared_values(training.table.schema)
    unbin(path.root, schema, bins.rows, list(rows))
    whole, tree = (
        flatten(root, schema, n_classes, binary=True, decision=policy.decision)
        for root in (path.root, path.subtree(size_on(path)))
    )
    losses = np.array([list(path.losses.values()), _cv_losses(path, trials)]) / path.root.weight
    if costs and policy.objective == "accuracy":
        losses *= costs.unit
    grown = Grown(whole, policy.objective, losses[0], losses[1])
    return Model(schema, training.classes, tree, shares_missing=False, grown=grown)


def _cv_losses(path: Path, trials: list[Trial]) -> list[float]:
    """For each size, the least held-out loss of the prices that select it."""
    found: dict[int, list[float]] = {size: [] for size in path.losses}
    for trial in trials:
        found[path.size_at(trial.price)].append(trial.loss)
    return [min(losses, default=math.nan) for losses in found.values()]


def resized(model: Model, n_leaves: int) -> Tree:
    """The tree of another size on a model's path."""
    assert model.grown is not None
    whole = model.grown.tree
    costs = costs_of(whole._decision, whole.n_classes)
    path = Path(unflatten(whole, model.schema)[0], model.grown.objective, whole._decision, costs)
    return flatten(
        path.subtree(n_leaves), model.schema, whole.n_classes, binary=True, decision=whole._decision
    )
