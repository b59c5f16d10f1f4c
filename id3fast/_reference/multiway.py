"""ID3 and C4.5 from start to finish: grow, then prune."""

import math
from bisect import bisect_right
from typing import Any

from .._base.types import Progress
from .._encoding.targets import Training
from .._model.learner import NodeSample, Scores
from .._model.model import Model
from .._model.options import C45Options, MultiwayOptions
from .._model.structure import Split
from ..tree import Tree
from . import c45
from .costs import costs_of
from .id3 import ID3
from .nodes import Example, ScoredSplit, cuts, examples_at, examples_of, flatten, grow
from .prune import Pruner, collapse, drop_weightless


class TextbookLearner:
    """A `Learner`."""

    def __init__(self, training: Training, options: MultiwayOptions) -> None:
        self.examples, self.schema = examples_of(training), training.table.schema
        self.options, self.classes = options, training.classes
        self.rule: ID3 | c45.C45 = ID3(self.schema, options)
        if isinstance(options, C45Options):
            self.rule = c45.C45(self.schema, options, self.examples)

    def fit(self, progress: Progress | None = None) -> Model:
        return Model(self.schema, self.classes, self.grow(None), self.options.shares_missing)

    def grow(self, node: NodeSample | None, most_leaves: int = 0, n_ahead: int = 0) -> Tree:
        options, examples = self.options, examples_at(self.examples, node)
        costs = costs_of(options.decision, len(self.classes))
        root = grow(self.rule, examples, options.below(node.depth if node else 0).max_depth)
        if isinstance(options, C45Options):
            collapse(root, costs)
        if options.pruning is not None:
            Pruner(options, costs).prune(root, examples)
        if isinstance(options, C45Options):
            drop_weightless(root)
        return flatten(root, self.schema, len(self.classes), decision=options.decision)

    def best_splits(self, node: NodeSample | None, **changed_options: Any) -> Scores:
        rule, examples = self.rule, examples_at(self.examples, node)
        is_penalised = self.options.changed(**changed_options).penalises_cuts
        found = [
            rule.candidate(examples, column)
            if isinstance(rule, ID3)
            else _c45_candidate(rule, examples, column, is_penalised=is_penalised)
            for column in range(len(self.schema))
        ]
        winner = rule.choose(examples)
        return Scores(
            [one and one.split for one in found],
            [one.gain if one else -math.inf for one in found],
            None if winner is None else winner.column,
            [one.split_info if one else 0.0 for one in found],
        )


def _c45_candidate(
    learner: c45.C45, examples: list[Example], column: int, *, is_penalised: bool
) -> ScoredSplit | None:
    weight = c45.total(examples)
    if not (known := [example for example in examples if example.row[column] is not None]):
        return None
    if column not in learner.values:
        return learner.nominal_split(known, column, weight)
    if is_penalised:
        return learner.best_cut(known, column, weight)
    side = 0.1 * c45.total(known) / learner.n_classes
    side = learner.min_cases if side <= learner.min_cases else min(side, 25)
    best, values = None, learner.values[column]
    for low, high, *sides in cuts(known, column):
        if all(c45.at_least(sum(one.values()), side) for one in sides):
            threshold = values[bisect_right(values, c45.reach(low, high)) - 1] + 0.0
            candidate = c45.score(Split(column, threshold), sides, weight)
            if c45.above(candidate.gain, best.gain if best else 0.0):
                best = candidate
    return best
