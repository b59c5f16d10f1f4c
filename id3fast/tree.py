"""The types of what a fitted estimator gives: its tree, its rules and its explanations."""

import math
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from ._base.errors import bad_option
from ._base.types import Array, Floats
from ._base.words import percent_text, weight_text
from ._model.leaves import CLASS_TYPES, MAJORITY, ClassLeaves, Decision
from ._model.number_leaves import NumberLeaves
from ._model.structure import NODE_TYPES, Sides, Structure

__all__ = ["Candidate", "Condition", "Explanation", "PathPoint", "Rule", "Sides", "Step", "Tree"]


Sides.__module__ = __name__  # which pickles name


class Tree(Structure):
    """A fitted tree as read-only arrays: an estimator's `tree_`.

    Nodes are numbered breadth first from the root, 0, and siblings by branch. A regression tree
    has `value` and `mean` in place of all that is about classes.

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

    _leaves: ClassLeaves | NumberLeaves

    def __init__(self, n_classes: int, *arrays: Any, decision: Decision = MAJORITY) -> None:
        """The arrays in the order above. Pickles hold a tree in this form."""
        structure, (starts, index, weights) = Structure(*arrays[:4], *arrays[7:]), arrays[4:7]
        leaves = ClassLeaves(structure, n_classes, starts, index, weights, decision)
        vars(self).update(vars(structure), _leaves=leaves)

    @classmethod
    def _of(cls, leaves: ClassLeaves | NumberLeaves) -> "Tree":
        tree = object.__new__(cls)
        vars(tree).update(vars(leaves.structure), _leaves=leaves)
        return tree

    def _with(self, **arrays: Any) -> "Tree":
        """With some of the structure's arrays changed."""
        return Tree._of(replace(self._leaves, structure=replace(self._leaves.structure, **arrays)))

    def __reduce__(self) -> tuple[object, ...]:
        leaves, state = self._leaves, {"decision": self._leaves.decision._asdict()}
        if isinstance(leaves, NumberLeaves):
            nodes = [getattr(self, name) for name in (*NODE_TYPES, "sides")]
            return _regression_tree, (nodes, *leaves.means, leaves.loss), state
        arrays = (getattr(self, name) for name in (*NODE_TYPES, *CLASS_TYPES, "sides"))
        return Tree, (self.n_classes, *arrays), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self)["_leaves"] = replace(self._leaves, decision=Decision(**state["decision"]))

    def __repr__(self) -> str:
        return f"<Tree of {self.n_nodes} nodes, {self.n_leaves} leaves, depth {self.max_depth}>"

    @property
    def _classes(self) -> ClassLeaves:
        if isinstance(self._leaves, NumberLeaves):
            raise AttributeError("a regression tree has no classes; see its value and its mean")
        return self._leaves

    @property
    def _numbers(self) -> NumberLeaves:
        if isinstance(self._leaves, ClassLeaves):
            raise AttributeError("only a regression tree has that; see label and class_weights")
        return self._leaves

    @property
    def value(self) -> Floats:
        """ndarray of float64, shape (n_nodes,): what each node of a regression tree predicts."""
        return self._numbers.value

    @property
    def mean(self) -> Floats:
        """ndarray of float64, shape (n_nodes,): the mean of its training rows, before smoothing."""
        return self._numbers.mean

    @property
    def n_classes(self) -> int:
        """int: see above."""
        return self._classes.n_classes

    @property
    def class_start(self) -> Array:
        """ndarray: see above."""
        return self._classes.class_start

    @property
    def class_index(self) -> Array:
        """ndarray: see above."""
        return self._classes.class_index

    @property
    def class_weight(self) -> Floats:
        """ndarray: see above."""
        return self._classes.class_weight

    @property
    def weight(self) -> Floats:
        """ndarray of float64, shape (n_nodes,): the rows, by weight, that reached each node."""
        return self._leaves.weight

    @property
    def label(self) -> Array:
        """ndarray of int32, shape (n_nodes,): each node's class, as a position in `classes_`."""
        return self._classes.label

    @property
    def errors(self) -> Floats:
        """ndarray of float64, shape (n_nodes,): the part of `weight` that is not of `label`."""
        return self._classes.errors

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
        dense = self._classes.class_weights(np.reshape(nodes, -1).astype(np.intp, copy=False))
        return dense.reshape((*np.shape(nodes), self.n_classes))


def _regression_tree(
    nodes: list[Any], weight: Floats, mean: Floats, mean_loss: Floats, loss: str
) -> Tree:
    """Pickles name this function."""
    return Tree._of(NumberLeaves(Structure(*nodes), weight, mean, mean_loss, loss, MAJORITY))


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
        The class, or a regression's number.
    coverage : float
        The training weight that the rule covers; 0 for an "otherwise" rule.
    precision : float
        The share of `label` in the training weight at `node`; NaN for a regression.
    otherwise : bool
        Whether the rule is for the values that have no branch at `node`.
    node : int
        Where `apply` puts the rows that match.
    """

    or_missing: tuple[str, ...] = ()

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
        if math.isnan(self.precision):
            return f"{start} {self._label_text} (coverage {weight_text(self.coverage)})"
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
        The class or the number that `predict` gives.
    probabilities : dict of class to float
        What `predict_proba` gives; empty for a regression.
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
    objective, the mean log loss. Rows count with their class weights. For a regression it is
    the mean squared error, or the mean Poisson deviance.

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
