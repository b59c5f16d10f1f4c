"""The tree as one SQL expression."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .._model import Model
from .._schema import ABOVE, ABSENT, BELOW
from .sql_blend import blend
from .sql_columns import SqlColumn, tested_columns
from .sql_literals import family, literal, python_time

# Before 3.46, SQLite's parser overflows at 16 levels of CASE. The query around needs room too.
_MOST_NESTED = 8

_Result = str | int  # a class as SQL, or a node that has a test


class _Arm(NamedTuple):
    condition: str
    result: _Result


def to_sql(model: Model) -> str:
    classes = list(map(python_time, model.class_values))
    of_family = family(classes, "the classes")
    labels = [literal(value, of_family, "the classes") for value in classes]
    columns = tested_columns(model)
    cases = _Cases(model, columns, labels).expression()
    if not (model.shares_missing and columns):
        return cases
    return f"COALESCE({cases}, (\n{blend(model, columns, labels)}\n))"


class _Cases:
    """Writes the CASE that follows one path. It gives NULL where C4.5 would share the row.

    The CASEs nest as the tree does where that is shallow. In a deeper tree, a CASE rules out a
    node's other branches and goes straight on with the tests of its largest. So only a subtree
    of at most half the size nests, and at the limit it joins its parent's CASE under an AND.
    """

    def __init__(self, model: Model, columns: dict[int, SqlColumn], labels: list[str]) -> None:
        self.model, self.columns = model, columns
        tree = model.tree
        self.features, self.branches = tree.feature.tolist(), tree.branch.tolist()
        self.labels = [labels[label] for label in tree.label.tolist()]
        self.sizes, self.heights = [1] * tree.n_nodes, [0] * tree.n_nodes
        for node, parent in reversed(list(enumerate(tree.parent.tolist()))[1:]):
            self.sizes[parent] += self.sizes[node]
            self.heights[parent] = max(self.heights[parent], self.heights[node] + 1)

    def expression(self) -> str:
        return self._case(self._result(0), 0, frozenset())

    def _result(self, node: int) -> _Result:
        return node if self.features[node] >= 0 else self.labels[node]

    def _case(self, start: _Result, level: int, known: frozenset[int]) -> str:
        """`level` counts the CASEs around this one; `known` columns can't be missing here."""
        *arms, (_, last) = self._whens(start, level, known)
        if not arms:
            return last
        margin = "\n" + "  " * level
        whens = "".join(f"{margin}  WHEN {condition} THEN {then}" for condition, then in arms)
        return f"CASE{whens}{margin}  ELSE {last}{margin}END"

    def _whens(self, at: _Result, level: int, known: frozenset[int]) -> Iterator[tuple[str, str]]:
        """Conditions and their SQL, to be tried in order. The last condition is empty."""
        while isinstance(at, int):
            column, children = self.features[at], self.model.tree.children(at)
            fits = level + self.heights[at] <= _MOST_NESTED
            onward = None if fits else max(children, key=self.sizes.__getitem__)
            if self.columns[column].kind == "nominal":
                *arms, (_, at) = self._nominal_arms(at, onward)
            else:
                *arms, (_, at) = self._numeric_arms(at, onward, column in known)
            for condition, result in arms:
                inside = self._known_at(result, known)
                if level + 1 < _MOST_NESTED:
                    yield condition, self._case(result, level + 1, inside)
                else:
                    for inner, then in self._whens(result, level, inside):
                        yield f"{condition} AND {inner}" if inner else condition, then
            known = self._known_at(at, known)
            if fits and level + 1 < _MOST_NESTED:
                at = self._case(at, level + 1, known)
        yield "", at

    def _known_at(self, result: _Result, known: frozenset[int]) -> frozenset[int]:
        if isinstance(result, str):
            return known
        column = self.features[self.model.tree.parent[result]]
        if self.columns[column].kind == "nominal" or self.branches[result] == ABSENT:
            return known
        return known if column in known else known | {column}

    def _results(self, node: int) -> tuple[dict[int, _Result], _Result]:
        """What each branch for a known value leads to, and what a missing value does."""
        results = {self.branches[c]: self._result(c) for c in self.model.tree.children(node)}
        missing = self.model.schema.missing_branch(self.features[node])
        if_missing = results.pop(missing, self.labels[node])
        return results, "NULL" if self.model.shares_missing else if_missing

    def _numeric_arms(self, node: int, onward: int | None, is_known: bool) -> list[_Arm]:
        """Arms that cover every cell. The last has no condition, and leads to any `onward`."""
        column, threshold = self.columns[self.features[node]], self.model.tree.threshold[node]
        results, if_missing = self._results(node)
        below, above = (results.get(branch, self.labels[node]) for branch in (BELOW, ABOVE))
        if threshold == math.inf:  # It only tells missing from known.
            left, above = [], below
        else:
            left = [_Arm(column.bound("<=", float(threshold)), below)]
        if if_missing == onward:
            return [*left, _Arm(f"NOT {column.missing}", above), _Arm("", if_missing)]
        first = [] if is_known else [_Arm(column.missing, if_missing)]
        if left and below == onward:
            return [*first, _Arm(column.bound(">", float(threshold)), above), _Arm("", below)]
        return [*first, *left, _Arm("", above)]

    def _nominal_arms(self, node: int, onward: int | None) -> list[_Arm]:
        column, rest = self.columns[self.features[node]], self.labels[node]
        results, if_missing = self._results(node)
        codes: dict[_Result, list[int]] = {}
        for code, result in results.items():
            if result not in (rest, onward):
                codes.setdefault(result, []).append(code)
        arms = [_Arm(column.is_one_of(group), result) for result, group in codes.items()]
        if if_missing == onward:
            return [*arms, _Arm(f"NOT {column.missing}", rest), _Arm("", if_missing)]
        missing = _Arm(column.missing, if_missing)
        if onward is None or self.features[onward] < 0:
            return [*([] if if_missing == rest else [missing]), *arms, _Arm("", rest)]
        others = _Arm(column.compare("<>", self.branches[onward]), rest)
        return [missing, *arms, others, _Arm("", onward)]
