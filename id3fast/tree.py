"""The types of what a fitted estimator gives: its tree, its rules and its explanations."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from ._base.errors import bad_option
from ._base.types import Array, Floats
from ._base.words import percent_text, weight_text
from ._model import decision
from ._model.arrays import ARRAY_TYPES, frozen, ranges

__all__ = ["Candidate", "Condition", "Explanation", "PathPoint", "Rule", "Sides", "Step", "Tree"]


class Sides(NamedTuple):
    """Where the binary tests of a compact tree send each cell: its `tree_.sides`.

    Side 0 is a node's first child, and side 1 its second. A number goes to side 0 if it is at
    most the threshold. Items at a leaf are 0.

    Attributes
    ----------
    member_start : ndarray of int64, shape (n_nodes + 1,)
        Node i's group is ``members[member_start[i]:member_start[i + 1]]``.
    members : ndarray of int32, shape (n_members,)
        Positions in the tested column's `categories_`, ascending within a group.
    rest : ndarray of int8, shape (n_nodes,)
        The side for every value that is not in the group, unseen ones too. In a learned test it
        is the heavier side. The group takes the other.
    missing : ndarray of int8, shape (n_nodes,)
        The side for a missing cell.
    saw_missing : ndarray of int8, shape (n_nodes,)
        1 if that side was learned from missing cells, and 0 if it is just the heavier one.
    """

    member_start: Array
    members: Array
    rest: Array
    missing: Array
    saw_missing: Array


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A fitted tree as read-only arrays: an estimator's `tree_`.

    Nodes are numbered breadth first from the root, 0, and siblings by branch.

    Attributes
    ----------
    n_classes : int
        The length of the estimator's `classes_`.
    feature : ndarray of int32, shape (n_nodes,)
        The column that a node tests, or -1 at a leaf.
    threshold : ndarray of float64, shape (n_nodes,)
        Where a numeric column is cut; NaN elsewhere. Times are microseconds, from 1970 for dates.
    child_start : ndarray of int32, shape (n_nodes + 1,)
        Node i's children are the nodes from ``child_start[i]`` up to ``child_start[i + 1]``.
    branch : ndarray of int32, shape (n_nodes,)
        What leads to a node, or -1 for the root. Under a nominal test, a position in the column's
        `categories_`, or their number for missing. Under a numeric test, 0 for at most the
        threshold, 1 for above it and 2 for missing. In a compact tree, its side: 0 or 1.
    class_start : ndarray of int64, shape (n_nodes + 1,)
        Node i's classes are those from ``class_start[i]`` up to ``class_start[i + 1]`` in the
        next two arrays.
    class_index : ndarray of int32, shape (n_entries,)
        Positions in `classes_`, ascending within a node.
    class_weight : ndarray of float64, shape (n_entries,)
        The training weight of that class at that node; always positive.
    sides : Sides or None
        In a compact tree, which cells take which side. None for ID3 and C4.5.

    Examples
    --------
    >>> from id3fast import ID3Classifier
    >>> tree = ID3Classifier().fit([["clay"], ["clay"], ["loam"]], ["p", "p", "q"]).tree_
    >>> tree
    <Tree of 3 nodes, 2 leaves, depth 1>
    >>> tree.class_weights(list(tree.children(0))).tolist()
    [[2.0, 0.0], [0.0, 1.0]]
    """

    n_classes: int
    feature: Array
    threshold: Floats
    child_start: Array
    branch: Array
    class_start: Array
    class_index: Array
    class_weight: Floats
    sides: Sides | None = None
    _decision: decision.Decision = decision.MAJORITY

    def __post_init__(self) -> None:
        for name in ARRAY_TYPES:
            object.__setattr__(self, name, frozen(getattr(self, name)))
        if self.sides is not None:
            object.__setattr__(self, "sides", Sides(*map(frozen, self.sides)))

    def __reduce__(self) -> tuple[object, ...]:
        arrays = (getattr(self, name) for name in ARRAY_TYPES)
        return Tree, (self.n_classes, *arrays, self.sides), {"decision": self._decision._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        object.__setattr__(self, "_decision", decision.Decision(**state["decision"]))

    def __repr__(self) -> str:
        return f"<Tree of {self.n_nodes} nodes, {self.n_leaves} leaves, depth {self.max_depth}>"

    @property
    def n_nodes(self) -> int:
        """int: the number of tests and leaves."""
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        """int: the number of leaves."""
        return int(np.count_nonzero(self.feature < 0))

    @property
    def max_depth(self) -> int:
        """int: the most tests on any path."""
        return int(self.depth[-1])

    @cached_property
    def depth(self) -> Array:
        """ndarray of int32, shape (n_nodes,): the number of tests above each node."""
        level_start = [0]
        while level_start[-1] < self.n_nodes:
            level_start.append(int(self.child_start[level_start[-1]]))
        sizes = np.diff(level_start)
        return frozen(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))

    @cached_property
    def parent(self) -> Array:
        """ndarray of int32, shape (n_nodes,): each node's parent, or -1 for the root."""
        nodes = np.arange(-1, self.n_nodes, dtype=np.int32)
        return frozen(np.repeat(nodes, np.diff(self.child_start, prepend=0)))

    @cached_property
    def weight(self) -> Floats:
        """ndarray of float64, shape (n_nodes,): the rows, by weight, that reached each node."""
        return frozen(np.add.reduceat(self.class_weight, self.class_start[:-1]))

    @cached_property
    def label(self) -> Array:
        """ndarray of int32, shape (n_nodes,): each node's class, as a position in `classes_`."""
        return frozen(decision.node_labels(self))

    @cached_property
    def errors(self) -> Floats:
        """ndarray of float64, shape (n_nodes,): the part of `weight` that is not of `label`."""
        return frozen(self._errors_in(self.class_weight))

    def _errors_in(self, class_weight: Floats) -> Floats:
        wrong = self.class_index != np.repeat(self.label, np.diff(self.class_start))
        return np.add.reduceat(class_weight * wrong, self.class_start[:-1])

    @cached_property
    def _smoothed(self) -> Floats:
        return decision.smoothed_probabilities(self)

    def children(self, node: int) -> range:
        """The children of a node.

        Parameters
        ----------
        node : int

        Returns
        -------
        range
            Empty for a leaf.
        """
        if node < 0:
            node = range(self.n_nodes)[node]
        return range(self.child_start[node], self.child_start[node + 1])

    def class_weights(self, nodes: "int | Array | list[int]") -> Floats:
        """The training weight of every class at some nodes.

        Parameters
        ----------
        nodes : int, or array-like of int, shape (n,)
            A mask over all the nodes will do too.

        Returns
        -------
        ndarray of float64, shape (n_classes,) or (n, n_classes)
        """
        nodes = np.asarray(nodes)
        if nodes.dtype.kind not in "iu" or nodes.min(initial=0) < 0:
            nodes = np.arange(self.n_nodes)[_as_index(nodes)]
        flat = np.reshape(nodes, -1).astype(np.intp, copy=False)
        first = self.class_start[:-1][flat]
        sizes = self.class_start[1:][flat] - first
        entries = ranges(first, sizes)
        dense = np.zeros((len(flat), self.n_classes))
        dense[np.repeat(np.arange(len(flat)), sizes), self.class_index[entries]] = (
            self.class_weight[entries]
        )
        return dense.reshape((*np.shape(nodes), self.n_classes))


def _as_index(nodes: Array) -> Array:
    """A mask as it is, and whole numbers of any type as integers."""
    if nodes.dtype.kind in "bi":
        return nodes
    for node in nodes.ravel().tolist():
        if not (isinstance(node, Real) and float(node).is_integer()):
            raise bad_option("nodes", "whole numbers", node)
    return nodes.astype(np.intp)


class Condition(NamedTuple):
    """One test of a column, in a `Rule`. A missing cell passes only "is missing".

    The exception is a column in the rule's `or_missing`.

    Attributes
    ----------
    column : str
    operator : {"=", "in", "not in", "<=", ">", "is missing", "is not missing"}
    value : object
        A category for "=", a tuple of them for "in" and "not in", a float or a time for "<="
        and ">", and otherwise None.
    """

    column: str
    operator: Literal["=", "in", "not in", "<=", ">", "is missing", "is not missing"]
    value: Any


@dataclass(frozen=True)
class _Record:
    """What a data frame shows of a rule: plain cells, which every library can hold and write."""

    when: str
    label: Any
    coverage: float
    precision: float
    otherwise: bool
    node: int


class Rule(_Record):
    """A row that meets all the conditions gets the class `label`: an item of `rules()`.

    `str` gives it as text, and a list of rules makes a data frame.

    Attributes
    ----------
    conditions : tuple of Condition
    or_missing : tuple of str
        The columns in which a missing cell meets the conditions too. Only a compact tree has any.
    when : str
        The same as text. It says "or missing" only where training had such cells.
    label : object
    coverage : float
        The training weight that the rule covers; 0 for an "otherwise" rule.
    precision : float
        The share of `label` in the training weight at `node`.
    otherwise : bool
        Whether the rule is for the values that have no branch at `node`.
    node : int
        Where `apply` puts the rows that match.
    """

    or_missing: tuple[str, ...]

    def __init__(
        self,
        conditions: tuple[Condition, ...],
        label_text: str,
        or_missing: tuple[str, ...] = (),
        **fields: Any,
    ) -> None:
        super().__init__(**fields)
        self.conditions, self.or_missing, self._label_text = conditions, or_missing, label_text

    def __str__(self) -> str:
        start = f"if {self.when} then" if self.conditions else "always"
        if self.otherwise:
            return f"{start} {self._label_text} (otherwise)"
        coverage, precision = weight_text(self.coverage), percent_text(self.precision)
        return f"{start} {self._label_text} (coverage {coverage}, precision {precision})"


@dataclass(frozen=True)
class Step:
    """What happened to a row at one node: an item of `Explanation.steps`.

    Attributes
    ----------
    node : int
        A node of `tree_`.
    column : str or None
        The column that the node tests; None at a leaf.
    value : object
        The row's cell in that column; None if it is missing, and at a leaf.
    action : {"branch", "shared", "no branch", "leaf"}
        The row followed one branch; or its cell is missing, so C4.5 sent it down every branch;
        or it stopped at this test; or it reached a leaf.
    share : float
        How much of the row came here; below 1 only under a "shared" step.
    """

    node: int
    column: str | None
    value: Any
    action: Literal["branch", "shared", "no branch", "leaf"]
    share: float


@dataclass(frozen=True)
class Explanation:
    """Why a row gets its class: what `explain` returns. `str` gives it as text.

    Attributes
    ----------
    label : object
        The class that `predict` gives.
    probabilities : dict of class to float
        What `predict_proba` gives.
    steps : tuple of Step
        The nodes that the row visits, depth first.
    """

    label: Any
    probabilities: dict[Any, float]
    steps: tuple[Step, ...]
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


class PathPoint(NamedTuple):
    """The best tree of one size: an item of a compact tree's `path_`.

    A loss is the share of rows that are wrong, or with `costs` their mean cost; or under that
    objective, the mean log loss. Rows count with their class weights.

    Attributes
    ----------
    n_leaves : int
    train_loss : float
        On the training rows.
    cv_loss : float
        In the inner cross-validation. NaN if none ran, or if no price of a leaf selects this size.
    """

    n_leaves: int
    train_loss: float
    cv_loss: float


class Candidate(NamedTuple):
    """One column's best test at a node: an item of `candidates()`.

    Attributes
    ----------
    column : str
    test : str
        Such as "warmth <= 20" or "soil = clay | sand"; empty if the column has none there.
        A long list of values is cut short.
    gain : float
        In bits a row, before any charge for the column's values.
    split_info : float
        The entropy of the branches' sizes, in bits.
    gain_ratio : float
        `gain` over `split_info`.
    chosen : bool
        Whether the node tests this column. If so, the test and the scores are the tree's own.
    reason : str
        Why it won or lost, in words for people.
    """

    column: str
    test: str
    gain: float
    split_info: float
    gain_ratio: float
    chosen: bool
    reason: str
