"""The compact tree's learner on the rows of one node."""

from ..._base.types import Array
from ..._encoding.schema import Schema
from ..._encoding.targets import Training
from ..._model.policy import Policy
from ..._model.splits import Reach, Scores, Split, split_at
from ...tree import Tree
from ..compact.bins import Bins
from ..compact.growth import Grower
from ..compact.learner import Learner
from ..compact.lookahead import plan_ahead
from ..compact.path import Choice, Path
from ..compact.search import Wanted
from ..compact.unbin import unbin
from ..costs import costs_of
from ..nodes import Example, Node, examples_of, flatten, unflatten
from .multiway import examples_at


class _PathAround(Path):
    """Of the subtrees that have some given tests."""

    def __init__(self, root: Node, objective: str, tree: Tree, kept: set[Node]) -> None:
        self.kept = kept
        super().__init__(root, objective, tree._decision, costs_of(tree._decision, tree.n_classes))

    def _choose(self, node: Node) -> dict[int, Choice]:
        best = super()._choose(node)
        if node in self.kept:
            del best[1]
        return best

    def best_within(self, most_leaves: int, price: float) -> tuple[int, float]:
        """The size of least loss plus price, and that sum."""
        costs = {n: loss + price * n for n, loss in self.losses.items() if n <= most_leaves}
        size = self._fewest(costs)
        return size, costs[size]


class Binary:
    def __init__(self, training: Training, policy: Policy) -> None:
        self.schema, self.n_classes = training.table.schema, len(training.classes)
        self.training, self.policy = training, policy
        self.costs = costs_of(policy.decision, self.n_classes)
        self.bins = Bins(training.table, policy.max_bins)
        self.rows, labels, weights = zip(*examples_of(training), strict=True)
        self.examples = list(map(Example, self.bins.rows, labels, weights))

    def score(self, reach: Reach, policy: Policy) -> Scores:
        grower = Grower(policy.with_options(max_depth=1), self.bins.is_ordered, self.costs)
        examples = examples_at(self.examples, reach)
        search, found = grower.search(examples), list[tuple[Split, float] | None]()
        for column in range(len(self.schema)):
            if (best := search.best_of(Wanted(column))) is None:
                found.append(None)
                continue
            stump = self._flat(grower.grow(examples, 2, {1: best.test}), reach)
            found.append((split_at(stump, 0), best.score / search.weight))
        winner = search.best()
        return Scores(found, None if winner is None else winner.test.column)

    def grow(self, reach: Reach, most_leaves: int, allowance: int) -> Tree:
        policy, examples = self.policy, examples_at(self.examples, reach)
        if policy.max_depth is not None:
            policy = policy.with_options(max_depth=policy.max_depth - reach.depth)
        grower = Grower(policy, self.bins.is_ordered, self.costs)
        plan = plan_ahead(grower, examples, allowance) if allowance > 1 else {}
        return self._flat(grower.grow(examples, most_leaves, plan), reach)

    def price(self, *, is_auto: bool) -> float:
        policy = self.policy.with_options(objective="auto") if is_auto else self.policy
        (path, size, _, trials, _), _ = Learner(self.training, policy).grow_and_prune()
        if path.objective != self.policy.objective:
            return self.price(is_auto=False)
        return min((one.price for one in trials if path.size_at(one.price) == size), default=0.0)

    def _flat(self, root: Node, reach: Reach) -> Tree:
        own = reach.rows.tolist()
        unbin(root, self.schema, [self.bins.rows[at] for at in own], [self.rows[at] for at in own])
        return flatten(
            root, self.schema, self.n_classes, binary=True, decision=self.policy.decision
        )


def best_leaves(
    tree: Tree, schema: Schema, objective: str, kept: Array, most_leaves: int, price: float
) -> tuple[list[int], float, float]:
    """Of the best subtree that has the `kept` tests; its loss with their price; the tolerance."""
    nodes = unflatten(tree, schema)
    path = _PathAround(nodes[0], objective, tree, {nodes[at] for at in kept.tolist()})
    size, cost = path.best_within(most_leaves, price)
    sizes = path.sizes(size)
    leaves = [number for number, node in enumerate(nodes) if sizes.get(node) == 1]
    return leaves, cost, path.tolerance
