"""The choice of backend, and the steps of learning that are the same for both."""

from collections.abc import Collection
from dataclasses import replace
from typing import Protocol

import numpy as np

from .._base.backend import Backend
from .._base.types import CLASS_TIE, TIE, Array, Floats, Progress
from .._encoding.identifiers import find_identifiers, without_identifiers
from .._encoding.tables import EncodedTable
from .._encoding.targets import Training, scaled_weights
from .._model.learner import Learner
from .._model.model import Model
from .._model.options import ID3Options, MultiwayOptions, Options
from .._predict.predictor import Predictor
from ..tree import Tree
from . import compiled
from .weights import are_whole, as_given, in_rows, may_be_counts, settled

_NO_GAIN = 1e-14  # bits. Less is rounding error.


class Engine(Protocol):
    """A backend: the module `compiled`, or the oracle's `engine`."""

    def learner(self, training: Training, options: Options, n_threads: int) -> Learner: ...

    def predictor(self, model: Model) -> Predictor: ...

    def best_subtree(
        self, model: Model, tree: Tree, sizes: range, kept: Array, cost_per_leaf: float
    ) -> tuple[list[int], float]:
        """Of a binary tree's subtrees that have the `kept` splits and one of those sizes.

        Gives its leaves, and its loss by the model's objective plus their cost.
        """

    def pruned_on(
        self,
        model: Model,
        table: EncodedTable,
        labels: Array,
        weights: Floats | None,
        rounding: float,
    ) -> tuple[Tree, Array]:
        """With a leaf for each subtree that does no better on those rows; its nodes' old numbers.

        Sums that differ by the share `rounding` are equal.
        """


def engine_for(backend: Backend) -> Engine:
    if backend == "native":
        return compiled
    from .._reference import engine  # on use, which keeps `import id3fast` quick

    return engine


def learn(
    training: Training,
    options: Options,
    *,
    backend: Backend,
    n_threads: int = 1,
    progress: Progress | None = None,
) -> Model:
    """The training rows must already have any class scales of the options."""
    weights, n_rows, make = training.row_weights, len(training.table), engine_for(backend).learner
    if not isinstance(options, MultiwayOptions):
        model = make(training, options, n_threads).fit(progress)
        return replace(model, has_row_weights=weights is not None)
    total = n_rows if weights is None else float(weights.sum())
    options = settled(options, whole=are_whole(weights), total=total, n_rows=n_rows)
    model = make(in_rows(training, options.row_weight), options, n_threads).fit(progress)
    if weights is None and options.weighting == model.weighting:
        return model
    tree, has_weights = as_given(model.tree), weights is not None
    return replace(model, tree=tree, weighting=options.weighting, has_row_weights=has_weights)


def without_identifiers_of(training: Training, options: Options, kept: Collection[int]) -> Training:
    """`kept` are the columns that stay in any case."""
    table, weights = training.table, training.row_weights
    counts = weights is not None and may_be_counts(options, whole=are_whole(weights))
    found = find_identifiers(table, kept, may_be_counts=counts)
    return replace(training, table=without_identifiers(table, found)) if found else training


def prune_on_held_out(
    model: Model, table: EncodedTable, labels: Array, weights: Floats | None, *, backend: Backend
) -> Model:
    """Reduced-error pruning. A class unknown to the model has label -1."""
    decision = model.leaves.decision
    if weights is not None:  # The margin for ties is in rows, whatever the scale of the weights.
        weights = weights / weights[weights > 0].mean()
    weights = scaled_weights(weights, labels, decision.class_scales)
    are_whole_sums = weights is None and decision.costs is None and model.objective == "accuracy"
    rounding = 0.0 if are_whole_sums else CLASS_TIE
    # Pooling and a cut-off apply to whichever tree is left.
    plain = model.with_decision(monotone=(), cutoff=None)
    pruned = model.edited(*engine_for(backend).pruned_on(plain, table, labels, weights, rounding))
    return pruned.with_decision(monotone=decision.monotone, cutoff=decision.cutoff)


def score_columns(training: Training, *, criterion: str, backend: Backend) -> Floats:
    """Each column's gain or gain ratio at the root, by ID3's rules; 0 if it can't split."""
    options = ID3Options(criterion=criterion)
    scores = engine_for(backend).learner(training, options, 1).best_splits(None)
    gains, split_infos = np.array(scores.gains), np.array(scores.split_infos)
    gains = np.where(gains > _NO_GAIN, gains, 0.0)
    if not options.by_ratio:
        return gains
    ratios = np.zeros(len(gains))
    np.divide(gains, split_infos, out=ratios, where=split_infos > TIE)
    return ratios
