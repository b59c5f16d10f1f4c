"""From a training set to a model, on either backend: the engine behind every public face."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from .. import _reference
from .._base.backend import Backend, native
from .._base.types import CLASS_TIE, TIE, Array, Floats, Progress
from .._encoding.identifiers import find_identifiers, without_identifiers
from .._encoding.tables import Table
from .._encoding.targets import Training, scaled_weights
from .._model.decision import log_losses
from .._model.model import Model
from .._model.policy import ID3, Policy
from .._predict.predictor import Predictor
from ..tree import Tree
from .batches import root_batch, split_policy
from .grow import grow
from .prune import prune, reduce_errors
from .weights import are_whole, as_given, in_rows, may_be_counts, settled


def learn(
    training: Training,
    policy: Policy,
    *,
    backend: Backend,
    n_threads: int = 1,
    progress: Progress | None = None,
) -> Model:
    """The training rows must already have any class scales of the policy."""
    weights, n_rows = training.row_weights, len(training.table)
    if policy.binary_tests:
        model = _learn_compact(training, policy, backend, n_threads, progress)
        return replace(model, has_row_weights=weights is not None)
    total = n_rows if weights is None else float(weights.sum())
    policy = settled(policy, whole=are_whole(weights), total=total, n_rows=n_rows)
    training = in_rows(training, policy.row_weight)
    if backend == "native":
        grown = grow(training, policy, n_threads=n_threads, progress=progress)
        tree = prune(grown, policy, training)
    else:
        tree = _reference.learn(training, policy)
    return Model(
        training.table.schema,
        training.classes,
        as_given(tree),
        shares_missing=policy.shares_missing,
        weighting=policy.weighting,
        has_row_weights=weights is not None,
    )


def without_identifiers_of(training: Training, policy: Policy, kept: Collection[int]) -> Training:
    """`kept` are the columns that stay in any case."""
    table, weights = training.table, training.row_weights
    counts = weights is not None and may_be_counts(policy, whole=are_whole(weights))
    found = find_identifiers(table, kept, may_be_counts=counts)
    return replace(training, table=without_identifiers(table, found)) if found else training


def _learn_compact(
    training: Training, policy: Policy, backend: Backend, n_threads: int, progress: Progress | None
) -> Model:
    # Imported on use, to keep `import id3fast` quick.
    if backend == "python":
        from .._reference import compact

        return compact.learn_compact(training, policy)
    from .compact.learner import learn_compact
    from .compact.local import LocalRows

    return learn_compact(LocalRows(training, policy, n_threads=n_threads, progress=progress))


def resized(model: Model, n_leaves: int, *, backend: Backend) -> Model:
    """A compact tree at another size on its path."""
    assert model.grown is not None
    if backend == "python":
        from .._reference import compact

        return replace(model, tree=compact.resized(model, n_leaves))
    from .compact.path import Path

    return replace(model, tree=Path(model.grown, model.objective).subtree(n_leaves))


def prune_on_held_out(
    predictor: Predictor, table: Table, labels: Array, weights: Floats | None = None
) -> Model:
    """Reduced-error pruning. A class unknown to the model has label -1."""
    model, decision = predictor.model, predictor.model.tree._decision
    if weights is not None:  # The margin for ties is in rows, whatever the scale of the weights.
        weights = weights / weights[weights > 0].mean()
    weights = scaled_weights(weights, labels, decision.class_scales)
    are_whole_sums = weights is None and decision.costs is None and model.objective == "accuracy"
    rounding = 0.0 if are_whole_sums else CLASS_TIE
    if predictor.backend == "python":
        listed = [1.0] * len(table) if weights is None else weights.tolist()
        tree, numbers = _reference.Classifier(model).pruned_on(
            table, labels.tolist(), listed, rounding
        )
    elif model.objective == "log_loss":
        hits = _log_likelihoods(model.tree, predictor.stops(table), labels, weights)
        tree, numbers = reduce_errors(model.tree, *hits, rounding=rounding)
    else:
        hits = predictor.router(table.singles).count_hits(
            table.for_kernels(),
            labels.astype(np.int64),
            weights,
            decision.costs_in_units(len(model.classes)),
        )
        tree, numbers = reduce_errors(model.tree, *hits, rounding=rounding)
    return model.edited(tree, numbers)


def _log_likelihoods(
    tree: Tree, leaves: Array, labels: Array, weights: Floats | None
) -> tuple[Floats, Floats]:
    """As `Router.count_hits`, but a row of a binary tree counts as its negated log loss."""
    known, reaching = labels >= 0, np.zeros((tree.n_nodes, tree.n_classes))
    np.add.at(reaching, (leaves[known], labels[known]), 1.0 if weights is None else weights[known])
    for node in range(tree.n_nodes - 1, 0, -1):
        reaching[tree.parent[node]] += reaching[node]
    as_leaf = -(reaching * log_losses(tree)).sum(axis=1)
    return as_leaf, np.where(tree.feature < 0, as_leaf, 0.0)


def score_columns(training: Training, *, criterion: str, backend: Backend) -> Floats:
    """Each column's gain or gain ratio at the root, by ID3's rules; 0 if it can't split."""
    policy = ID3.with_options(criterion=criterion)
    if backend == "native":
        root = root_batch(training, shares_missing=policy.shares_missing)
        for_kernels = split_policy(
            policy,
            training.table.schema.n_categories,
            total_weight=training.total_weight,
            n_classes=root.n_root_classes,
        )
        scores = native.Scorer(root.layout, for_kernels, native.StopCheck()).score(root)
        gains, split_infos = scores[0].T[:2]
    else:
        gains, split_infos = np.array(_reference.score_columns(training)).T
    gains = np.where(gains > 1e-14, gains, 0.0)  # Less is rounding error.
    if not policy.by_ratio:
        return gains
    ratios = np.zeros(len(gains))
    np.divide(gains, split_infos, out=ratios, where=split_infos > TIE)
    return ratios


def count_cells(training: Training, *, backend: Backend) -> tuple[Array, Floats]:
    """The non-empty cells of a nominal table: rows of (column, code, label), and weights."""
    if backend == "python":
        cells = _reference.count_cells(training)
        return np.array(list(cells)), np.array(list(cells.values()))
    keys, weights = native.count_cells(
        root_batch(training, shares_missing=False, plain_weights=True)
    )
    return keys[:, 1:4], weights
