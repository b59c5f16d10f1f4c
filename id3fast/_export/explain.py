"""The path that one row takes through the tree."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .._encoding.columns import Plain
from .._encoding.sources import Source
from .._encoding.tables import Table
from .._encoding.values import is_missing, plain
from .._model import Model
from .._schema import ABOVE, ABSENT, BELOW
from .._types import Floats
from .wording import Wording, indent, percent_text, value_text

Action: TypeAlias = Literal["branch", "shared", "no branch", "leaf"]


@dataclass(frozen=True)
class Step:
    """What happened to the row at one node.

    column  the column that the node tests; None at a leaf
    value   the row's cell in that column; None if it is missing, and at a leaf
    action  "branch": it followed one branch. "shared": the cell is missing, so C4.5 sent it
            down every branch. "no branch": it stopped at this test. "leaf": it reached a leaf
    share   how much of the row came here; below 1 only under a "shared" step
    """

    node: int
    column: str | None
    value: Any
    action: Action
    share: float


@dataclass(frozen=True)
class Explanation:
    """A row's class, each class's probability, and the nodes that it visits, depth first."""

    label: Any
    probabilities: dict[Any, float]
    steps: tuple[Step, ...]
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def explain(model: Model, source: Source, table: Table, probabilities: Floats) -> Explanation:
    """`source` and `table` hold the one row, as it was given and as it is encoded."""
    tree, row = model.tree, _Row(model, source, table)
    steps, lines = [], []
    pending = [(0, 1.0, 0, False)]  # node, share, shared steps above it, whether its parent is one
    while pending:
        node, share, level, as_part = pending.pop()
        if as_part:
            lines.append(
                f"{indent(level - 1)}{percent_text(share)} as {row.wording.condition(node)}"
            )
        action, onward = row.way_on(node)
        column = int(tree.feature[node])
        name, value = (model.schema.name(column), row.value(column)) if column >= 0 else (None,) * 2
        steps.append(Step(node, name, value, action, share))
        lines.append(indent(level) + row.describe(node, action, onward))
        shared, weights = action == "shared", tree.weight[onward]
        parts = zip(onward, (weights / weights.sum()).tolist(), strict=True)
        pending += reversed([(to, share * part, level + shared, shared) for to, part in parts])
    classes, best = model.class_values, int(probabilities.argmax())
    lines.append(
        f"class {row.wording.classes[best]}, probability {percent_text(probabilities[best])}"
    )
    by_class = dict(zip(classes, probabilities.tolist(), strict=True))
    return Explanation(classes[best], by_class, tuple(steps), "\n".join(lines))


class _Row:
    def __init__(self, model: Model, source: Source, table: Table) -> None:
        self.model, self.source, self.wording = model, source, Wording(model)
        codes, numbers = iter(table.codes[0].tolist()), iter(table.numbers[0].tolist())
        self.encoded = [next(codes if k == "nominal" else numbers) for k in model.schema.kinds]

    def value(self, column: int) -> Any:
        cells = self.source.column(column)
        assert isinstance(cells, Plain)
        return None if is_missing(cells.cells[0]) else plain(cells.cells[0])

    def way_on(self, node: int) -> tuple[Action, list[int]]:
        """What the row does at a node, and the children that it goes to."""
        tree, schema = self.model.tree, self.model.schema
        column, children = tree.feature[node], tree.children(node)
        if column < 0:
            return "leaf", []
        branch = cell = self.encoded[column]
        if schema.kinds[column] != "nominal":
            branch = ABSENT if math.isnan(cell) else ABOVE if cell > tree.threshold[node] else BELOW
        if self.model.shares_missing and branch == schema.missing_branch(column):
            return "shared", list(children)
        [places] = (tree.branch[children.start : children.stop] == branch).nonzero()
        return ("branch", [children[places[0]]]) if len(places) else ("no branch", [])

    def describe(self, node: int, action: Action, onward: list[int]) -> str:
        wording, schema = self.wording, self.model.schema
        if action == "leaf":
            return f"leaf: {wording.outcome(node)}"
        column = self.model.tree.feature[node]
        name, value = wording.column(column), self.value(column)
        if action == "shared":
            return f"{name} is missing, so the row is shared among the branches"
        if action == "branch":
            is_number = value is not None and schema.kinds[column] != "nominal"
            return wording.condition(onward[0]) + (f" (it is {value_text(value)})" * is_number)
        # Quotes show why the text "1" found no branch among numbers.
        cell = "is missing" if value is None else f"= {value_text(value, among_other_types=True)}"
        return f"{name} {cell}, which has no branch here: {wording.outcome(node)}"
