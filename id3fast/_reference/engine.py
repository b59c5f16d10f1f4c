"""The oracle's `Engine`."""

from .._base.types import Array, Floats
from .._encoding.tables import EncodedTable
from .._encoding.targets import Training
from .._model.learner import Learner
from .._model.model import Model
from .._model.options import CompactOptions, MultiwayOptions, Options
from ..tree import Tree
from .classify import Classifier
from .compact.learner import CompactLearner
from .compact.path import Path
from .costs import costs_of
from .multiway import TextbookLearner
from .nodes import unflatten


def learner(training: Training, options: Options, n_threads: int) -> Learner:
    if isinstance(options, MultiwayOptions):
        return TextbookLearner(training, options)
    assert isinstance(options, CompactOptions)
    return CompactLearner(training, options)


def predictor(model: Model) -> Classifier:
    return Classifier(model)


def best_subtree(
    model: Model, tree: Tree, sizes: range, kept: Array, cost_per_leaf: float
) -> tuple[list[int], float]:
    nodes, decision = unflatten(tree, model.schema), tree._leaves.decision
    costs, fixed = costs_of(decision, len(model.classes)), {nodes[at] for at in kept.tolist()}
    path = Path(nodes[0], model.objective, decision, costs, fixed)
    totals = {size: path.losses[size] + cost_per_leaf * size for size in sizes}
    best = path.fewest(totals)
    under = path.sizes(best)
    return [number for number, node in enumerate(nodes) if under.get(node) == 1], totals[best]


def pruned_on(
    model: Model, table: EncodedTable, labels: Array, weights: Floats | None, rounding: float
) -> tuple[Tree, Array]:
    listed = [1.0] * len(table) if weights is None else weights.tolist()
    return Classifier(model).pruned_on(table, labels.tolist(), listed, rounding)
