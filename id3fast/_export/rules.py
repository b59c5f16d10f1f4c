"""The tree as rules, of which a row with no missing cell matches exactly one."""

from itertools import chain
from typing import NamedTuple, TypeAlias

from .._encoding.schema import Schema
from .._model.model import Model
from .._model.node_tests import Branch, NodeTest
from .._model.wording import Wording, threshold_value
from ..tree import Condition, Rule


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
        test = model.tests.at(node)
        column = test.column
        if test.is_nominal:
            pending.append((node, _extend(path, column, _no_branch(wording, test)), True))
        for branch in reversed(wording.branches(test)):
            text = f"{wording.column(column)} {wording.branch(column, branch)}"
            clause = _Clause(_condition(model.schema, column, branch), text)
            ends = features[branch.child] < 0
            pending.append((branch.child, _extend(path, column, clause), ends))
    return found


def _extend(path: _Path, column: int, clause: _Clause) -> _Path:
    """A deeper bound is always the tighter one, so it replaces the bound on its side."""
    operator = clause.condition.operator
    implied = (operator, "is not missing")
    kept = [old for old in path.get(column, ()) if old.condition.operator not in implied]
    return {**path, column: (clause, *kept) if operator == ">" else (*kept, clause)}


def _condition(schema: Schema, column: int, branch: Branch) -> Condition:
    name, kind = schema.name(column), schema.kinds[column]
    if branch.takes_missing:
        return Condition(name, "is missing", None)
    if branch.interval is None:
        [code] = branch.codes
        return Condition(name, "=", schema.categories[column][code])
    if branch.interval.above is not None:
        return Condition(name, ">", threshold_value(branch.interval.above, kind))
    if branch.interval.up_to is not None:
        return Condition(name, "<=", threshold_value(branch.interval.up_to, kind))
    return Condition(name, "is not missing", None)


def _no_branch(wording: Wording, test: NodeTest) -> _Clause:
    schema, column = wording.schema, test.column
    categories = schema.categories[column]
    codes = [code for branch in wording.branches(test) for code in branch.codes]
    listed = ", ".join(wording.category(column, code) for code in codes)
    return _Clause(
        Condition(schema.name(column), "not in", tuple(categories[code] for code in codes)),
        f"{wording.column(column)} not in {{{listed}}}",
    )
