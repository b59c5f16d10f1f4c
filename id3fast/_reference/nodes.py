"""The oracle's rows and tree, and the recursion that ID3 and C4.5 share."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .._encoding.schema import Schema
from .._encoding.tables import Table
from .._encoding.targets import Training
from .._model.arrays import typed_arrays
from .._model.decision import MAJORITY, Decision
from .._model.node_tests import ABOVE, BELOW, missing_branch
from ..tree import Sides, Tree

Row: TypeAlias = list[Any]  # a code or a number for each column; None if missing
Branch: TypeAlias = int | None  # a code, BELOW, ABOVE or a side; None for missing
Weights: TypeAlias = dict[int, float]  # by class


class Example(NamedTuple):
    row: Row
    label: int
    weight: float


class Routes(NamedTuple):
    """Which side of a binary test, 0 or 1, takes the cells that no threshold decides."""

    group: frozenset[int] = frozenset()  # the codes that don't go with the rest
    rest: int = 0
    missing: int = 0
    saw_missing: bool = False

    def side(self, value: Any, threshold: float | None) -> int:
        if value is None:
            return self.missing
        if threshold is not None:
            return int(value > threshold)
        return 1 - self.rest if value in self.group else self.rest


class Test(NamedTuple):
    column: int
    threshold: float | None = None
    routes: Routes | None = None  # of a binary test

    def branch(self, row: Row) -> Branch:
        value: Any = row[self.column]
        if self.routes is not None:
            return self.routes.side(value, self.threshold)
        if value is None or self.threshold is None:
            return None if value is None else int(value)
        return BELOW if value <= self.threshold else ABOVE


class Candidate(NamedTuple):
    test: Test
    gain: float
    split_info: float


@dataclass(eq=False)
class Node:
    weights: Weights
    test: Test | None = None
    children: dict[Branch, Node] = field(default_factory=dict)

    @property
    def weight(self) -> float:
        return sum(self.weights.values())

    @property
    def errors(self) -> float:
        return self.weight - max(self.weights.values(), default=0.0)

    def make_leaf(self) -> None:
        self.test, self.children = None, {}

    def branches(self) -> list[tuple[Branch, Node]]:
        return sorted(self.children.items(), key=lambda item: (item[0] is None, item[0]))

    def breadth_first(self) -> list[Node]:
        nodes = [self]
        for node in nodes:
            nodes.extend(child for _, child in node.branches())
        return nodes


class Learner(Protocol):
    def choose(self, examples: list[Example]) -> Test | None: ...

    def partition(self, examples: list[Example], test: Test) -> Parts: ...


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


def group_by_branch(examples: list[Example], test: Test) -> dict[Branch, list[Example]]:
    groups: dict[Branch, list[Example]] = {}
    for example in examples:
        groups.setdefault(test.branch(example.row), []).append(example)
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


def grow(learner: Learner, examples: list[Example], max_depth: int | None) -> Node:
    def grow_node(examples: list[Example], depth: int) -> Call:
        node = Node(class_weights(examples))
        if len(node.weights) > 1 and depth != max_depth:
            node.test = learner.choose(examples)
        if node.test is not None:
            for branch, part in learner.partition(examples, node.test):
                node.children[branch] = yield grow_node(part, depth + 1)
        return node

    root: Node = run(grow_node(examples, 0))
    return root


def rows_of(table: Table, wanted: list[int] | slice = slice(None)) -> list[Row]:
    codes, numbers = iter(table.codes[wanted].T.tolist()), iter(table.numbers[wanted].T.tolist())
    columns = []
    for column, kind in enumerate(table.schema.kinds):
        if kind == "nominal":
            missing = table.schema.missing_code(column)
            columns.append([None if code == missing else code for code in next(codes)])
        else:
            cells = next(numbers)
            if column in table.singles:
                cells = [float(str(np.float32(value))) for value in cells]
            columns.append([None if math.isnan(value) else value for value in cells])
    return [list(row) for row in zip(*columns, strict=True)]


def examples_of(training: Training) -> list[Example]:
    labels = training.labels.tolist()
    weights = [1.0] * len(labels) if training.weights is None else training.weights.tolist()
    return list(map(Example, rows_of(training.table), labels, weights))


def flatten(
    root: Node,
    schema: Schema,
    n_classes: int,
    *,
    binary: bool = False,
    decision: Decision = MAJORITY,
) -> Tree:
    nodes = root.breadth_first()
    tests = [node.test or Test(-1) for node in nodes]
    weights = [sorted(node.weights.items()) for node in nodes]
    branches = [
        missing_branch(schema, test.column) if branch is None else branch
        for node, test in zip(nodes, tests, strict=True)
        for branch, _ in node.branches()
    ]
    arrays = typed_arrays(
        feature=[test.column for test in tests],
        threshold=[math.nan if test.threshold is None else test.threshold for test in tests],
        child_start=list(accumulate((len(node.children) for node in nodes), initial=1)),
        branch=[-1, *branches],
        class_start=list(accumulate(map(len, weights), initial=0)),
        class_index=[label for pairs in weights for label, _ in pairs],
        class_weight=[weight for pairs in weights for _, weight in pairs],
    )
    sides = _flat_sides([test.routes or Routes() for test in tests]) if binary else None
    return Tree(n_classes, *arrays, sides, decision)


def _flat_sides(routes: list[Routes]) -> Sides:
    return Sides(
        member_start=np.array([0, *accumulate(len(one.group) for one in routes)], np.int64),
        members=np.array([code for one in routes for code in sorted(one.group)], np.int32),
        rest=np.array([one.rest for one in routes], np.int8),
        missing=np.array([one.missing for one in routes], np.int8),
        saw_missing=np.array([one.saw_missing for one in routes], np.int8),
    )


def _routes_at(sides: Sides, node: int) -> Routes:
    group = sides.members[sides.member_start[node] : sides.member_start[node + 1]].tolist()
    rest, missing = int(sides.rest[node]), int(sides.missing[node])
    return Routes(frozenset(group), rest, missing, bool(sides.saw_missing[node]))


def unflatten(tree: Tree, schema: Schema) -> list[Node]:
    """The nodes, in the flat tree's order."""
    pairs = list(zip(tree.class_index.tolist(), tree.class_weight.tolist(), strict=True))
    starts, branches = tree.class_start.tolist(), tree.branch.tolist()
    nodes = [Node(dict(pairs[starts[i] : starts[i + 1]])) for i in range(tree.n_nodes)]
    for i, column in enumerate(tree.feature.tolist()):
        if column >= 0:
            nominal, missing = schema.kinds[column] == "nominal", missing_branch(schema, column)
            routes = None if tree.sides is None else _routes_at(tree.sides, i)
            nodes[i].test = Test(column, None if nominal else float(tree.threshold[i]), routes)
            for child in tree.children(i):
                branch = None if routes is None and branches[child] == missing else branches[child]
                nodes[i].children[branch] = nodes[child]
    return nodes
