"""The tree as a list of rules, of which a row matches at most one."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeAlias

from .._model import Model
from .._schema import BELOW
from .wording import Wording, percent_text, threshold_value, weight_text


class Condition(NamedTuple):
    """One test of a column. A missing cell passes only "is missing".

    `value` is a tuple for "not in", and None for "is missing" and "is not missing".
    """

    column: str
    operator: Literal["=", "not in", "<=", ">", "is missing", "is not missing"]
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
    """A row that meets all the conditions gets the class `label`.

    conditions  a tuple of `Condition`
    when        the same as text
    coverage    the training weight that the rule covers; 0 for an "otherwise" rule
    precision   the share of `label` in the training weight at `node`
    otherwise   whether the rule is for the values that have no branch at `node`
    node        where `apply` puts the rows that match
    """

    def __init__(self, conditions: tuple[Condition, ...], label_text: str, **fields: Any) -> None:
        super().__init__(**fields)
        self.conditions, self._label_text = conditions, label_text

    def __str__(self) -> str:
        start = f"if {self.when} then" if self.conditions else "always"
        if self.otherwise:
            return f"{start} {self._label_text} (otherwise)"
        coverage, precision = weight_text(self.coverage), percent_text(self.precision)
        return f"{start} {self._label_text} (coverage {coverage}, precision {precision})"


class _Clause(NamedTuple):
    condition: Condition
    text: str


_Path: TypeAlias = dict[int, tuple[_Clause, ...]]  # by column, in the order of their first tests


def rules(model: Model) -> list[Rule]:
    tree, wording, classes = model.tree, Wording(model), model.class_values
    features, labels, weights = tree.feature.tolist(), tree.label.tolist(), tree.weight.tolist()
    precisions = (1 - tree.errors / tree.weight).tolist()

    def rule(node: int, path: _Path) -> Rule:
        clauses, otherwise = list(chain.from_iterable(path.values())), features[node] >= 0
        return Rule(
            tuple([clause.condition for clause in clauses]),
            wording.classes[labels[node]],
            when=" and ".join([clause.text for clause in clauses]),
            label=classes[labels[node]],
            coverage=0.0 if otherwise else weights[node],
            precision=precisions[node],
            otherwise=otherwise,
            node=node,
        )

    found = []
    # Each entry is a node, its path, and whether the path ends there.
    pending: list[tuple[int, _Path, bool]] = [(0, {}, features[0] < 0)]
    while pending:
        node, path, ends = pending.pop()
        if ends:
            found.append(rule(node, path))
            continue
        column = features[node]
        if model.schema.kinds[column] == "nominal":
            pending.append((node, _extend(path, column, _no_branch(wording, node)), True))
        for child in reversed(tree.children(node)):
            clause = _Clause(_condition(model, node, child), wording.condition(child))
            pending.append((child, _extend(path, column, clause), features[child] < 0))
    return found


def _extend(path: _Path, column: int, clause: _Clause) -> _Path:
    """A deeper bound is always the tighter one, so it replaces the bound on its side."""
    operator = clause.condition.operator
    implied = (operator, "is not missing")
    kept = [old for old in path.get(column, ()) if old.condition.operator not in implied]
    return {**path, column: (clause, *kept) if operator == ">" else (*kept, clause)}


def _condition(model: Model, node: int, child: int) -> Condition:
    tree, schema = model.tree, model.schema
    column, branch = int(tree.feature[node]), int(tree.branch[child])
    name, kind, threshold = schema.name(column), schema.kinds[column], tree.threshold[node]
    if branch == schema.missing_branch(column):
        return Condition(name, "is missing", None)
    if kind == "nominal":
        return Condition(name, "=", schema.categories[column][branch])
    if threshold == math.inf:
        return Condition(name, "is not missing", None)
    return Condition(name, "<=" if branch == BELOW else ">", threshold_value(threshold, kind))


def _no_branch(wording: Wording, node: int) -> _Clause:
    tree, schema = wording.tree, wording.schema
    column, children = int(tree.feature[node]), tree.children(node)
    categories = schema.categories[column]
    codes = [c for c in tree.branch[children.start : children.stop].tolist() if c < len(categories)]
    listed = ", ".join(wording.category(column, code) for code in codes)
    return _Clause(
        Condition(schema.name(column), "not in", tuple(categories[code] for code in codes)),
        f"{wording.column(column)} not in {{{listed}}}",
    )
