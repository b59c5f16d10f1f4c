"""The `Engine` of the kernels. The compact tree is imported on use, for a quick start."""

import numpy as np

from .._base.types import Array, Floats
from .._encoding.tables import EncodedTable
from .._encoding.targets import Training
from .._model.draft import Draft
from .._model.learner import Learner
from .._model.model import Model
from .._model.number_leaves import NumberLeaves, as_judged, deviance
from .._model.options import CompactOptions, MultiwayOptions, Options
from .._model.structure import by_depth
from .._predict.predictor import CompiledPredictor
from ..tree import Tree
from .multiway.learner import MultiwayLearner

_HELD_OUT_TIE = 1e-6  # rows
_LEAST_PROBABILITY = 1e-15  # for log loss


def learner(training: Training, options: Options, n_threads: int) -> Learner:
    if isinstance(options, MultiwayOptions):
        return MultiwayLearner(training, options, n_threads)
    from .binary.learner import BinaryLearner

    assert isinstance(options, CompactOptions)
    return BinaryLearner(training, options, n_threads)


def predictor(model: Model) -> CompiledPredictor:
    return CompiledPredictor(model)


def best_subtree(
    model: Model, tree: Tree, sizes: range, kept: Array, cost_per_leaf: float
) -> tuple[list[int], float]:
    from .binary.path import path_of_tree

    path = path_of_tree(tree, model.objective, kept)
    costs = path.losses[sizes.start - 1 : sizes.stop - 1] + cost_per_leaf * np.array(sizes)
    best = int(np.argmax(costs <= costs.min() + path.tolerance))
    return path.leaves(sizes[best]).tolist(), costs.item(best)


def pruned_on(
    model: Model, table: EncodedTable, labels: Array, weights: Floats | None, rounding: float
) -> tuple[Tree, Array]:
    tree, leaves, router = model.tree, model.leaves, predictor(model)
    # By node: the worth of the rows that reach it, were it a leaf, and of those that stop at it
    if isinstance(leaves, NumberLeaves):
        nodes, as_leaf = router.stops(table), np.zeros(tree.n_nodes)
        answers = as_judged(leaves.value, leaves.loss)
        worths = -(np.ones(len(nodes)) if weights is None else weights)
        while len(nodes):
            losses = deviance(labels, answers[nodes], leaves.loss) / (leaves.mean_loss[0] or 1)
            as_leaf += np.bincount(nodes, worths * losses, tree.n_nodes)
            labels, worths, nodes = (one[nodes > 0] for one in (labels, worths, nodes))
            nodes = tree.parent.take(nodes.astype(np.intp))
        as_is = np.where(tree.feature < 0, as_leaf, 0.0)
    elif model.objective == "log_loss":
        known, reaching = labels >= 0, np.zeros((tree.n_nodes, tree.n_classes))
        cells = router.stops(table)[known], labels[known]
        np.add.at(reaching, cells, 1.0 if weights is None else weights[known])
        for level in by_depth(tree)[:0:-1]:
            np.add.at(reaching, tree.parent[level], reaching[level])
        probabilities = leaves.probabilities(np.arange(tree.n_nodes))
        as_leaf = (reaching * np.log(np.maximum(probabilities, _LEAST_PROBABILITY))).sum(axis=1)
        as_is = np.where(tree.feature < 0, as_leaf, 0.0)
    else:
        costs = leaves.decision.costs_in_units(tree.n_classes)
        as_leaf, as_is = router.router(table.float32_columns).count_hits(
            leaves, table.for_kernels(), labels.astype(np.int64), weights, costs
        )
    draft = Draft(tree)
    for level in reversed(by_depth(tree)):
        worth = as_leaf[level]
        is_cut = as_is[level] <= worth + _HELD_OUT_TIE + rounding * np.abs(worth)
        draft.make_leaves(level.start + np.flatnonzero(is_cut))
        if level.start:
            np.add.at(as_is, tree.parent[level], np.where(is_cut, worth, as_is[level]))
    return draft.to_tree()
