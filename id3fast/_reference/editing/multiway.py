"""ID3 and C4.5 on the rows of one node."""

from bisect import bisect_right

from ..._encoding.targets import Training
from ..._model.policy import Policy
from ..._model.splits import Reach, Scores, Split
from ...tree import Tree
from .. import c45
from ..costs import costs_of
from ..id3 import ID3
from ..multiway import grow_and_prune, learner_for
from ..nodes import Candidate, Example, Test, cuts, examples_of, flatten


def examples_at(whole: list[Example], reach: Reach) -> list[Example]:
    pairs = zip(reach.rows.tolist(), reach.weights.tolist(), strict=True)
    return [whole[row]._replace(weight=weight) for row, weight in pairs]


class Multiway:
    def __init__(self, training: Training, policy: Policy) -> None:
        self.examples, self.schema = examples_of(training), training.table.schema
        self.policy, self.n_classes = policy, len(training.classes)

    def score(self, reach: Reach, policy: Policy) -> Scores:
        learner = learner_for(self.schema, policy, self.examples)
        examples = examples_at(self.examples, reach)
        found = [
            learner.candidate(examples, column)
            if isinstance(learner, ID3)
            else _c45_candidate(learner, examples, column, is_charged=policy.charges_for_cuts)
            for column in range(len(self.schema))
        ]
        winner = learner.choose(examples)
        return Scores(
            [one and (Split(one.test.column, one.test.threshold), one.gain) for one in found],
            None if winner is None else winner.column,
        )

    def grow(self, reaches: list[Reach]) -> list[Tree]:
        policy, trees = self.policy, []
        learner = learner_for(self.schema, policy, self.examples)
        costs = costs_of(policy.decision, self.n_classes)
        for reach in reaches:
            examples = examples_at(self.examples, reach)
            root = grow_and_prune(learner, examples, policy, costs, reach.depth)
            trees.append(flatten(root, self.schema, self.n_classes, decision=policy.decision))
        return trees


def _c45_candidate(
    learner: c45.C45, examples: list[Example], column: int, *, is_charged: bool
) -> Candidate | None:
    weight = c45.total(examples)
    if not (known := [example for example in examples if example.row[column] is not None]):
        return None
    if column not in learner.values:
        return learner.nominal_test(known, column, weight)
    if is_charged:
        return learner.best_cut(known, column, weight)
    side = 0.1 * c45.total(known) / learner.n_classes
    side = learner.min_cases if side <= learner.min_cases else min(side, 25)
    best, values = None, learner.values[column]
    for low, high, *sides in cuts(known, column):
        if all(c45.at_least(sum(one.values()), side) for one in sides):
            threshold = values[bisect_right(values, c45.reach(low, high)) - 1] + 0.0
            candidate = c45.score(Test(column, threshold), sides, weight)
            if c45.above(candidate.gain, best.gain if best else 0.0):
                best = candidate
    return best
