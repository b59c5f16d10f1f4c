"""The oracle's rows and tree, and the recursion that ID3 and C4.5 share."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .._encoding.schema import Schema
from .._encoding.tables import EncodedTable
from .._encoding.targets import Training
from .._model.conditions import missing_branch
from .._model.learner import NodeSample
from .._model.leaves import MAJORITY, ClassLeaves, Decision
from .._model.number_leaves import NumberLeaves
from .._model.structure import ABOVE, BELOW, NO_SPLIT, Split, split_at, structure_of
from ..tree import Tree
from .numbers import Summary, summary_of

Row: TypeAlias = list[Any]  # a code or a number for each column; None if missing
Branch: TypeAlias = int | None  # a code, BELOW, ABOVE or a side; None for missing
Weights: TypeAlias = dict[Any, float]  # by class, or by the number of a regression


class Example(NamedTuple):
    row: Row
    label: Any
    weight: float


def branch_of(split: Split, row: Row) -> Branch:
    value: Any = row[split.column]
    if value is None:
        return None if split.group is None else split.missing
    if split.threshold is not None:
        return BELOW if value <= split.threshold else ABOVE
    if split.group is None:
        return int(value)
    return 1 - split.rest if value in split.group else split.rest


class ScoredSplit(NamedTuple):
    split: Split
    gain: float
    split_info: float


@dataclass(eq=False)
class Node:
    weights: Weights
    split: Split | None = None
    children: dict[Branch, Node] = field(default_factory=dict)
    score: float = 0.0  # in a compact tree: the gain of its best split, less the penalty
    stored: Summary | None = None  # of a fitted regression, whose `weights` then give only the sum

    @property
    def weight(self) -> float:
        return sum(self.weights.values())

    @property
    def errors(self) -> float:
        return self.weight - max(self.weights.values(), default=0.0)

    def summary(self, loss: str) -> Summary:
        return self.stored or summary_of(self.weights, loss)

    def make_leaf(self) -> None:
        self.split, self.children = None, {}

    def branches(self) -> list[tuple[Branch, Node]]:
        return sorted(self.children.items(), key=lambda item: (item[0] is None, item[0]))

    def breadth_first(self) -> list[Node]:
        nodes = [self]
        for node in nodes:
            nodes.extend(child for _, child in node.branches())
        return nodes


class SplitRule(Protocol):
    def choose(self, examples: list[Example]) -> Split | None: ...

    def partition(self, examples: list[Example], split: Split) -> Parts: ...


Parts: TypeAlias = Iterable[tuple[Branch, list[Example]]]

# A recursive function, written as a generator that yields each call it would make.
Call: TypeAlias = Generator["Call", Any, Any]


def run(call: Call) -> Any:
    """Run such a function on a stack of our own, which has no limit on depth."""
    stack, result = [call], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as returned:
            stack.pop()
            result = returned.value
    return result


def class_weights(examples: Iterable[Example]) -> Weights:
    weights: Weights = {}
    for example in examples:
        weights[example.label] = weights.get(example.label, 0.0) + example.weight
    return weights


def group_by_branch(examples: list[Example], split: Split) -> dict[Branch, list[Example]]:
    groups: dict[Branch, list[Example]] = {}
    for example in examples:
        groups.setdefault(branch_of(split, example.row), []).append(example)
    return groups


def cuts(known: list[Example], column: int) -> Iterable[tuple[float, float, Weights, Weights]]:
    """Each pair of neighbouring values, with the class weights below and above it."""
    known = sorted(known, key=lambda example: example.row[column])
    below, above = dict.fromkeys(class_weights(known), 0.0), class_weights(known)
    for example, following in pairwise(known):
        below[example.label] += example.weight
        above[example.label] -= example.weight
        if example.row[column] < following.row[column]:
            yield example.row[column], following.row[column], below, above


def midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return (middle if low <= middle < high else low) + 0.0


def grow(rule: SplitRule, examples: list[Example], max_depth: int | None) -> Node:
    def grow_node(examples: list[Example], depth: int) -> Call:
        node = Node(class_weights(examples))
        if len(node.weights) > 1 and depth != max_depth:
            node.split = rule.choose(examples)
        if node.split is not None:
            for branch, part in rule.partition(examples, node.split):
                node.children[branch] = yield grow_node(part, depth + 1)
        return node

    root: Node = run(grow_node(examples, 0))
    return root


def rows_of(table: EncodedTable, wanted: list[int] | slice = slice(None)) -> list[Row]:
    codes, numbers = iter(table.codes[wanted].T.tolist()), iter(table.numbers[wanted].T.tolist())
    columns = []
    for column, kind in enumerate(table.schema.kinds):
        if kind == "nominal":
            missing = table.schema.missing_code(column)
            columns.append([None if code == missing else code for code in next(codes)])
        else:
            cells = next(numbers)
            if column in table.float32_columns:
                cells = [float(str(np.float32(value))) for value in cells]
            columns.append([None if math.isnan(value) else value for value in cells])
    return [list(row) for row in zip(*columns, strict=True)]


def examples_of(training: Training) -> list[Example]:
    labels = training.labels.tolist()
    weights = [1.0] * len(labels) if training.weights is None else training.weights.tolist()
    return list(map(Example, rows_of(training.table), labels, weights))


def examples_at(whole: list[Example], node: NodeSample | None) -> list[Example]:
    if node is None:
        return whole
    pairs = zip(node.rows.tolist(), node.weights.tolist(), strict=True)
    return [whole[row]._replace(weight=weight) for row, weight in pairs]


def flatten(
    root: Node,
    schema: Schema,
    n_classes: int,
    *,
    binary: bool = False,
    decision: Decision = MAJORITY,
    loss: str | None = None,
    centre: float = 0.0,
) -> Tree:
    """A regression has a `loss`, and its labels lack the `centre`."""
    nodes = root.breadth_first()
    splits = [node.split or NO_SPLIT for node in nodes]
    branches = [
        [missing_branch(schema, split.column) if one is None else one for one, _ in node.branches()]
        for node, split in zip(nodes, splits, strict=True)
    ]
    if loss is not None:
        rows = [(node.weight, *node.summary(loss)) for node in nodes]
        (weight, mean, mean_loss), structure = np.array(rows).T, structure_of(splits, None)
        return Tree._of(NumberLeaves(structure, weight, mean + centre, mean_loss, loss, decision))
    weights = [sorted(node.weights.items()) for node in nodes]
    leaves = ClassLeaves(
        structure_of(splits, None if binary else branches),
        n_classes,
        np.array(list(accumulate(map(len, weights), initial=0))),
        np.array([label for pairs in weights for label, _ in pairs]),
        np.array([weight for pairs in weights for _, weight in pairs]),
        decision,
    )
    return Tree._of(leaves)


def unflatten(tree: Tree, schema: Schema) -> list[Node]:
    """The nodes, in the flat tree's order."""
    if isinstance(tree._leaves, NumberLeaves):
        rows = np.array(tree._leaves.means).T.tolist()
        nodes = [Node({0: weight}, stored=Summary(*rest)) for weight, *rest in rows]
    else:
        pairs = list(zip(tree.class_index.tolist(), tree.class_weight.tolist(), strict=True))
        nodes = [Node(dict(pairs[slice(*span)])) for span in pairwise(tree.class_start.tolist())]
    branches = tree.branch.tolist()
    for i, column in enumerate(tree.feature.tolist()):
        if column >= 0:
            nodes[i].split = split_at(tree, i)
            missing = missing_branch(schema, column) if tree.sides is None else None
            for child in tree.children(i):
                branch = None if branches[child] == missing else branches[child]
                nodes[i].children[branch] = nodes[child]
    return nodes
