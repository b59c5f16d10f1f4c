"""What every learner does: ID3, C4.5 and the compact tree, with the kernels or in the oracle."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .._base.types import Array, Floats, Progress
from .._encoding.targets import Training
from ..tree import Tree
from .model import Model
from .structure import Split


class NodeSample(NamedTuple):
    """The training rows at a node, and how much of each gets there."""

    rows: Array
    weights: Floats
    depth: int

    def of(self, whole: Training) -> Training:
        weights = None if (self.weights == 1).all() else self.weights
        table, labels = whole.table.take(self.rows), whole.labels[self.rows]
        return Training(table, labels, whole.classes, weights)


class Scores(NamedTuple):
    """What a learner makes of a node, by column."""

    splits: Sequence[Split | None]  # the best that it allows
    gains: Sequence[float]  # in bits a row, less any penalty
    winner: int | None
    split_infos: Sequence[float] = ()  # under ID3 and C4.5


class Learner(Protocol):
    """It is made from a `Training` and `Options`. A node's are its own rows among those.

    Whatever follows from the whole table, such as bins, stays the same at every node.
    """

    def fit(self, progress: Progress | None = None) -> Model: ...

    def best_splits(self, node: NodeSample | None, **changed_options: Any) -> Scores:
        """None stands for the root."""

    def grow(self, node: NodeSample, most_leaves: int, n_ahead: int) -> Tree:
        """ID3 and C4.5 prune the subtree, and ignore those numbers.

        A compact one has up to `most_leaves`, and looks ahead to a size of `n_ahead`, unless 0.
        """
