"""The path that one row takes through the tree."""

import math
from typing import Any, Literal, TypeAlias

from .._base.types import CLASS_TIE, Floats
from .._base.words import number_text, percent_text
from .._encoding.columns import Plain
from .._encoding.decimals import with_decimals
from .._encoding.sources import Source
from .._encoding.tables import EncodedTable
from .._encoding.values import is_missing, plain
from .._model.leaves import Decision, choose_labels
from .._model.model import Model
from .._model.wording import Wording, indent, or_missing, value_text
from ..tree import Explanation, Step
from .predictor import Predictor

_Action: TypeAlias = Literal["branch", "shared", "no branch", "leaf"]


def explain(predictor: Predictor, source: Source, table: EncodedTable) -> Explanation:
    """`source` and `table` hold the one row, as it was given and as it is encoded."""
    model = predictor.model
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
    if model.is_regression:
        return Explanation(model.answers[node], {}, tuple(steps), "\n".join(lines))
    probabilities = predictor.probabilities(table)[0]
    classes, best = (
        model.answers,
        int(choose_labels(probabilities[None], tree._leaves.decision)[0]),
    )
    names, kind = row.wording.classes, _kind_of_probability(tree._leaves.decision, len(steps))
    lines.append(f"class {names[best]}, {kind} {percent_text(probabilities[best])}")
    if (cutoff := tree._leaves.decision.cutoff) is not None and (event := model.event) is not None:
        risk, how = percent_text(probabilities[event]), "reaches" if best == event else "is below"
        lines.append(f"{names[event]}, at {risk}, {how} the cut-off of {percent_text(cutoff)}")
    elif best != probabilities.argmax():
        lines.append(_why_cheaper(best, probabilities, tree._leaves.decision, names))
    by_class = dict(zip(classes, probabilities.tolist(), strict=True))
    return Explanation(classes[best], by_class, tuple(steps), "\n".join(lines))


def _kind_of_probability(decision: Decision, n_steps: int) -> str:
    """Says what was done to it, or it would seem at odds with the leaf's counts."""
    smoothed = "smoothed " if decision.smoothing and n_steps > 1 else ""
    return smoothed + ("class-weighted probability" if decision.class_scales else "probability")


def _why_cheaper(chosen: int, probabilities: Floats, decision: Decision, names: list[str]) -> str:
    """Why costs made the likeliest class lose."""
    rival, matrix = int(probabilities.argmax()), decision.cost_matrix(len(names))
    ours, theirs = (probabilities @ matrix[:, [chosen, rival]]).tolist()
    how = "as likely" if probabilities[rival] == probabilities[chosen] else "likelier"
    start = f"{names[rival]} is {how} ({percent_text(probabilities[rival])}), but"
    if chosen < rival and theirs - ours <= CLASS_TIE * matrix.max():
        return f"{start} both have an expected cost of {ours:.6g}, and {names[chosen]} sorts first"
    digits = next((n for n in range(3, 17) if f"{ours:.{n}g}" != f"{theirs:.{n}g}"), 17)
    more, less = (number_text(float(f"{cost:.{digits}g}")) for cost in (theirs, ours))
    return f"{start} its expected cost is {more}, against {less} for {names[chosen]}"


class _Row:
    def __init__(self, model: Model, source: Source, table: EncodedTable) -> None:
        self.model, self.source, self.wording = model, source, Wording(model)
        codes, numbers = iter(table.codes[0].tolist()), iter(table.numbers[0].tolist())
        self.encoded: list[float | None] = []  # a code or a number; None if missing
        for column, kind in enumerate(model.schema.kinds):
            cell = next(codes if kind == "nominal" else numbers)
            is_missing_code = kind == "nominal" and cell == model.schema.missing_code(column)
            self.encoded.append(None if is_missing_code or math.isnan(cell) else cell)

    def value(self, column: int) -> Any:
        cells = self.source.column(column)
        assert isinstance(cells, Plain)
        [cell] = with_decimals([cells.cells[0]])
        return None if is_missing(cell) else plain(cell)

    def way_on(self, node: int) -> tuple[_Action, list[int]]:
        """What the row does at a node, and the children that it goes to."""
        if self.model.tree.feature[node] < 0:
            return "leaf", []
        branching = self.model.for_routing().conditions.at(node)
        cell = self.encoded[branching.column]
        if cell is None and branching.shares_missing:
            return "shared", list(self.wording.children(node))
        taken = branching.branch_for(cell)
        return ("no branch", []) if taken is None else ("branch", [taken.child])

    def describe(self, node: int, action: _Action, onward: list[int]) -> str:
        wording = self.wording
        if action == "leaf":
            return f"leaf: {wording.outcome(node)}"
        column = self.model.tree.feature[node]
        name, value = wording.column(column), self.value(column)
        if action == "shared":
            return f"{name} is missing, so the row is shared among the branches"
        if action == "branch":
            cell = self._cell_taking(onward[0])
            return wording.condition(onward[0]) + (cell and f" (it is {cell})")
        # Quotes show why the text "1" found no branch among numbers.
        cell = "is missing" if value is None else f"= {value_text(value, among_other_types=True)}"
        return f"{name} {cell}, which has no branch here: {wording.outcome(node)}"

    def _cell_taking(self, child: int) -> str:
        """Words for the cell that led to a child; empty if the condition says it all."""
        column, branch = self.model.conditions.leading_to(child)
        cell = self.encoded[column]
        if cell is None:
            if not branch.also_takes_missing:
                return ""
            return (
                "missing, which takes the heavier side" if branch.missing_by_default else "missing"
            )
        if self.model.schema.kinds[column] != "nominal":
            return value_text(self.value(column))
        if cell > self.model.schema.missing_code(column):
            unseen = value_text(self.value(column), among_other_types=True)
            return f"{unseen}, which training never saw"
        is_named = len(branch.codes) == 1 and not branch.is_complement and not or_missing(branch)
        return "" if is_named else self.wording.category(column, int(cell))
