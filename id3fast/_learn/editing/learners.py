"""What editing asks of a backend."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from ..._base.backend import Backend
from ..._base.types import Array
from ..._encoding.targets import Training
from ..._model.draft import Draft
from ..._model.model import Model
from ..._model.policy import Policy
from ..._model.splits import Reach, Scores
from ..._reference import editing as oracle
from ...tree import Tree
from ..weights import as_given, divided, in_rows
from .binary import BinaryKernels, best_leaves
from .multiway import MultiwayKernels


class Multiway(Protocol):
    """ID3 or C4.5 at any node, with what they take from the whole table."""

    def score(self, reach: Reach, policy: Policy) -> Scores: ...

    def grow(self, reaches: list[Reach]) -> list[Tree]:
        """The pruned tree of each."""


class Binary(Protocol):
    """The compact tree's learner at any node, with the bins of the whole table."""

    def score(self, reach: Reach, policy: Policy) -> Scores: ...

    def grow(self, reach: Reach, most_leaves: int, allowance: int) -> Tree:
        """Not pruned. An allowance of leaves above 1 is for lookahead."""

    def price(self, *, is_auto: bool) -> float:
        """The lowest price of a leaf that gives the size which the whole table's folds choose.

        With `is_auto` they choose as objective="auto" does, if that takes the policy's objective.
        """


class _InRows(NamedTuple):
    """A `Multiway` that takes and gives weights as the user gave them."""

    learner: Multiway
    row_weight: float

    def score(self, reach: Reach, policy: Policy) -> Scores:
        return self.learner.score(self._in_rows(reach), policy)

    def grow(self, reaches: list[Reach]) -> list[Tree]:
        return list(map(as_given, self.learner.grow(list(map(self._in_rows, reaches)))))

    def _in_rows(self, reach: Reach) -> Reach:
        return reach._replace(weights=divided(reach.weights, self.row_weight))


class Job(NamedTuple):
    """A fitted model with its training rows, and how it learns."""

    model: Model
    training: Training
    policy: Policy
    backend: Backend
    n_threads: int

    def multiway(self) -> Multiway:
        training = in_rows(self.training, self.policy.row_weight)
        if self.backend == "python":
            return _InRows(oracle.Multiway(training, self.policy), self.policy.row_weight)
        return _InRows(
            MultiwayKernels(training, self.policy, self.n_threads), self.policy.row_weight
        )

    def binary(self) -> Binary:
        if self.backend == "python":
            return oracle.Binary(self.training, self.policy)
        return BinaryKernels(self.training, self.policy, self.n_threads)


def replace_subtrees(
    model: Model, tree: Tree, subtrees: Mapping[int, Tree | None], backend: Backend
) -> tuple[Tree, Array]:
    """A tree of the model's columns with those in place of its own, or a leaf for None.

    Also gives each node's number before, which for a new node is beyond the old tree's.
    """
    if backend == "python":
        return oracle.replace_subtrees(tree, model.schema, subtrees)
    draft = Draft(tree)
    draft.make_leaves(list(subtrees))
    for node, subtree in subtrees.items():
        if subtree is not None:
            draft.graft_tree(node, subtree)
    return draft.to_tree()


def cut_back(
    job: Job, tree: Tree, kept: Array, most_leaves: int, price: float
) -> tuple[list[int], float, float]:
    """The leaves of a binary tree's best subtree among those that have the `kept` tests.

    Also gives its loss with their price, and the difference within which such losses are tied.
    """
    objective = job.policy.objective
    if job.backend == "python":
        return oracle.best_leaves(tree, job.model.schema, objective, kept, most_leaves, price)
    return best_leaves(tree, objective, kept, most_leaves, price)
