"""The tree as rules, of which a row with no missing cell matches exactly one.

Under a compact tree, so does any other row.
"""

import math
from typing import NamedTuple, TypeAlias

from .._model.conditions import Branch, Interval
from .._model.model import Model
from .._model.wording import Wording, or_missing, threshold_value
from ..tree import Condition, Rule


class _Clause(NamedTuple):
    """All that a path asks of one column."""

    cells: Branch
    conditions: tuple[Condition, ...]
    text: str


_Path: TypeAlias = dict[int, _Clause]  # by column, in the order of their first tests


def rules(model: Model) -> list[Rule]:
    tree, wording, classes = model.tree, Wording(model), model.answers
    features, labels = tree.feature.tolist(), model.leaves.label.tolist()
    weights, precisions = model.rows.tolist(), [math.nan] * tree.n_nodes
    if not model.is_regression:
        precisions = (1 - model.counts.errors / model.rows).tolist()

    def rule(node: int, path: _Path) -> Rule:
        clauses, otherwise = path.values(), features[node] >= 0
        gappy = [j for j, clause in path.items() if clause.cells.also_takes_missing]
        return Rule(
            tuple([condition for clause in clauses for condition in clause.conditions]),
            wording.classes[labels[node]],
            tuple(map(model.schema.name, gappy)),
            when=_when(path) if gappy else " and ".join([clause.text for clause in clauses]),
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
        branching = model.conditions.at(node)
        column, branches = branching.column, wording.branches(branching)
        if branching.is_nominal and tree.sides is None:
            pending.append((node, {**path, column: _no_branch(wording, column, branches)}, True))
        for branch in reversed(branches):
            cells = branch.within(path[column].cells) if column in path else branch
            onward = {**path, column: _clause(wording, column, cells)}
            pending.append((branch.child, onward, features[branch.child] < 0))
    return found


def texts_of_paths(model: Model) -> dict[int, str]:
    """By node, in the order of the text: `when` for the rows that stop there."""
    wording, texts, pending = Wording(model), {}, [(0, _Path())]
    while pending:
        node, path = pending.pop()
        if (column := model.tree.feature.item(node)) < 0:
            texts[node] = _when(path) or "always"
            continue
        stays = f"{wording.column(column)} {'is missing or ' * model.shares_missing}has no branch"
        texts[node] = f"{_when(path)} and {stays}" if path else stays
        for branch in reversed(wording.branches(model.conditions.at(node))):
            cells = branch.within(path[column].cells) if column in path else branch
            pending.append((branch.child, {**path, column: _clause(wording, column, cells)}))
    return texts


def _when(path: _Path) -> str:
    texts = []
    for clause in path.values():
        text = clause.text + or_missing(clause.cells)
        texts.append(f"({text})" if or_missing(clause.cells) and len(path) > 1 else text)
    return " and ".join(texts)


def _clause(wording: Wording, column: int, cells: Branch) -> _Clause:
    parts = [cells]
    if cells.interval and None not in cells.interval:
        bounds = Interval(above=cells.interval.above), Interval(up_to=cells.interval.up_to)
        parts = [cells._replace(interval=bound) for bound in bounds]
    name = wording.column(column)
    return _Clause(
        cells,
        tuple([_condition(wording, column, part) for part in parts]),
        " and ".join([f"{name} {wording.known_cells(column, part)}" for part in parts]),
    )


def _condition(wording: Wording, column: int, cells: Branch) -> Condition:
    schema = wording.schema
    name, kind, categories = schema.name(column), schema.kinds[column], schema.categories[column]
    if cells.takes_missing and not cells.takes_known:
        return Condition(name, "is missing", None)
    if cells.interval is None:
        values = tuple([categories[code] for code in wording.in_order(column, cells.codes)])
        if not cells.is_complement:
            return (
                Condition(name, "=", *values) if len(values) == 1 else Condition(name, "in", values)
            )
        if values:
            return Condition(name, "not in", values)
    elif cells.interval.above is not None:
        return Condition(name, ">", threshold_value(cells.interval.above, kind))
    elif cells.interval.up_to is not None:
        return Condition(name, "<=", threshold_value(cells.interval.up_to, kind))
    return Condition(name, "is not missing", None)


def _no_branch(wording: Wording, column: int, branches: list[Branch]) -> _Clause:
    schema = wording.schema
    codes = tuple([code for branch in branches for code in branch.codes])
    values = tuple([schema.categories[column][code] for code in codes])
    listed = ", ".join(wording.members(column, codes))
    return _Clause(
        Branch(-1, codes, is_complement=True),
        (Condition(schema.name(column), "not in", values),),
        f"{wording.column(column)} not in {{{listed}}}",
    )
