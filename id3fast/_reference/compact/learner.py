"""From a training set to a compact tree of the right size."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.types import Floats, Progress
from ..._encoding.targets import Training
from ..._model.learner import NodeSample, Scores
from ..._model.model import Model, PathLosses
from ..._model.options import CompactOptions
from ...tree import Tree
from ..costs import costs_of
from ..nodes import Example, Node, examples_at, examples_of, flatten
from .bins import Bins
from .folds import N_FOLDS, Groups, Share
from .growth import Grower
from .lookahead import plan_ahead
from .path import Path
from .size import Pruning, Trial, choose_pruning
from .unbin import unbin, with_declared_values


class CompactLearner:
    """A `Learner`."""

    def __init__(self, training: Training, options: CompactOptions) -> None:
        self.training, self.options, self.n_classes = training, options, len(training.classes)
        self.schema = with_declared_values(training.table.schema)
        self.rows, labels, weights = zip(*examples_of(training), strict=True)
        # So that prices near 1e12 keep their digits
        self.centre = min(labels, key=abs) if options.loss == "squared_error" else 0
        labels = tuple(label - self.centre for label in labels)
        own = [1.0] * len(labels) if training.row_weights is None else training.row_weights.tolist()
        self.bins = Bins(training.table, own, options.max_bins)
        self.examples = list(map(Example, self.bins.rows, labels, weights))
        self.unscaled = list(map(Example, self.bins.rows, labels, own))

    def fit(self, progress: Progress | None = None) -> Model:
        grower, shares = self._settle()
        (path, size, leaf_cost, trials, _), most_leaves = self._grow_and_prune(grower, shares)
        least = min(
            (one.leaf_cost for one in trials if path.size_at(one.leaf_cost) == size), default=0.0
        )
        grower = grower.with_objective(path.objective)
        options, budget = grower.options, grower.options.max_leaves
        if options.lookahead and path.root.split:
            plan = plan_ahead(grower, self.examples, budget or size)
            ahead = grower.path_of(grower.grow(self.examples, most_leaves, plan))
            other = ahead.size_within(budget) if budget else ahead.size_at(leaf_cost)
            saving = path.losses[size] - ahead.losses[other] + leaf_cost * (size - other)
            if saving > options.least_saving(path.losses[size], path.root.weight) + ahead.tolerance:
                path, size = ahead, other
        whole = self._finished(path.root, None, options)
        losses = (
            np.array([list(path.losses.values()), *_cv_losses(path, trials, options)])
            / path.root.weight
        )
        losses *= path.unit
        return Model(
            self.schema,
            self.training.classes,
            self._flattened(path.subtree(size), options),
            shares_missing=False,
            objective=options.objective,
            weighting=options.weighting,
            losses=PathLosses(losses[0], losses[1], losses[2], least),
            grown=lambda: whole,
        )

    def best_splits(self, node: NodeSample | None, **changed_options: Any) -> Scores:
        examples = examples_at(self.examples, node)
        grower = self._grower(self.options.changed(max_depth=1, **changed_options))
        search = grower.search(examples)
        found, winner = list(map(search.best_of, range(len(self.schema)))), search.best()
        stumps = [one and grower.grow(examples, 2, {1: one.split}) for one in found]
        for stump in filter(None, stumps):
            self._finished(stump, node, self.options)
        return Scores(
            [one.split if one else None for one in stumps],
            [one.score / search.weight if one else -math.inf for one in found],
            None if winner is None else winner.split.column,
        )

    def grow(self, node: NodeSample, most_leaves: int, n_ahead: int) -> Tree:
        grower, examples = (
            self._grower(self.options.below(node.depth)),
            examples_at(self.examples, node),
        )
        plan = plan_ahead(grower, examples, n_ahead) if n_ahead > 1 else {}
        return self._finished(grower.grow(examples, most_leaves, plan), node, self.options)

    def _grower(self, options: CompactOptions) -> Grower:
        return Grower(options, self.bins.is_ordered, costs_of(options.decision, self.n_classes))

    def _finished(self, root: Node, node: NodeSample | None, options: CompactOptions) -> Tree:
        """Also changes the nodes' own splits from bins to cells."""
        own = range(len(self.rows)) if node is None else node.rows.tolist()
        unbin(root, self.schema, [self.bins.rows[at] for at in own], [self.rows[at] for at in own])
        return self._flattened(root, options)

    def _flattened(self, root: Node, options: CompactOptions) -> Tree:
        return flatten(
            root,
            self.schema,
            self.n_classes,
            binary=True,
            decision=options.decision,
            loss=options.loss,
            centre=self.centre,
        )

    def _settle(self) -> tuple[Grower, list[Share]]:
        """What the weights mean, and the rows' folds."""
        options, shares = self.options, list[Share]()
        groups = Groups(self.unscaled, self.bins, has_classes=not options.loss)
        total, weighting = math.fsum(one.weight for one in self.unscaled), options.weighting
        if weighting == "auto":
            are_counts = self.training.row_weights is None or groups.look_counted()
            weighting = "counts" if are_counts else "relative"
        options = options.for_rows(weighting, total_weight=total, n_rows=len(self.rows))
        if options.max_leaves is None:
            shares, n_observations = groups.deal(are_counts=weighting == "counts")
            options = options.for_observations(n_observations, total)
        return self._grower(options), [_scaled(one, self.training.class_scales) for one in shares]

    def _grow_and_prune(self, grower: Grower, shares: list[Share]) -> tuple[Pruning, int]:
        """The greedy tree's pruning, and the stage at which it stopped growing."""
        options, loss = grower.options, math.inf
        for most_leaves in options.stages:
            root, folds = grower.grow(self.examples, most_leaves), None
            if root.split and grower.options.uses_folds(root.weight):
                folds = []
                for fold in range(N_FOLDS):
                    kept = [share.example for share in shares if share.fold != fold]
                    held_out = [share for share in shares if share.fold == fold]
                    if kept and held_out:
                        folds.append((grower.grow(kept, most_leaves), held_out))
            pruning = choose_pruning(grower, root, folds)
            before, loss = loss, min((trial.loss for trial in pruning.trials), default=0.0)
            has_room = options.has_room(pruning.size, most_leaves, (before - loss) / root.weight)
            if len(pruning.path.losses) < most_leaves or has_room:
                break
        return pruning, most_leaves


def _scaled(share: Share, scales: Sequence[float] | None) -> Share:
    scale = scales[share.example.label] if scales else 1.0
    example = share.example._replace(weight=max(share.example.weight * scale, math.ulp(0)))
    return Share(share.fold, example, share.observation_weight * scale)


def _cv_losses(path: Path, trials: list[Trial], options: CompactOptions) -> Floats:
    """For each size, the least held-out loss of the costs per leaf that select it; its error."""
    found: dict[int, list[tuple[float, float]]] = {size: [] for size in path.losses}
    for trial in trials:
        found[path.size_at(trial.leaf_cost)].append(
            (trial.loss, trial.error(options, path.root.weight))
        )
    return np.array([min(pairs, default=(math.nan, math.nan)) for pairs in found.values()]).T
