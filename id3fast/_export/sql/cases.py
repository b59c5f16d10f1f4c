"""The CASE that follows a row's one path down the tree."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._model.conditions import Branch, Branching
from ..._model.model import Model
from .columns import SqlColumn

# Before 3.46, SQLite's parser overflows at 16 levels of CASE. The query around needs room too.
_MOST_NESTED = 8

_Result = str | int  # an answer as SQL, or a node that has a test


class _Arm(NamedTuple):
    condition: str
    result: _Result


def plain_case(
    model: Model, columns: dict[int, SqlColumn], results: list[str], *, null_if_shared: bool = True
) -> str:
    """`results` has, for each node, the SQL for a row whose path ends there."""
    return _Cases(model, columns, results, null_if_shared).expression()


class _Cases:
    """The CASEs nest as the tree does where that is shallow.

    In a deeper tree, a CASE rules out a node's other branches and goes straight on with the tests
    of its largest. So only a subtree of at most half the size nests, and at the limit it joins
    its parent's CASE under an AND.
    """

    def __init__(
        self, model: Model, columns: dict[int, SqlColumn], answers: list[str], null_if_shared: bool
    ) -> None:
        self.model, self.columns = model, columns
        self.answers, self.null_if_shared = answers, null_if_shared
        tree = model.tree
        self.features = tree.feature.tolist()
        self.sizes, self.heights = [1] * tree.n_nodes, [0] * tree.n_nodes
        for node, parent in reversed(list(enumerate(tree.parent.tolist()))[1:]):
            self.sizes[parent] += self.sizes[node]
            self.heights[parent] = max(self.heights[parent], self.heights[node] + 1)

    def expression(self) -> str:
        checks = [column.check for column in self.columns.values() if column.check]
        return _written([*checks, *self._whens(self._result(0), 0, frozenset())], 0)

    def _result(self, node: int) -> _Result:
        return node if self.features[node] >= 0 else self.answers[node]

    def _case(self, start: _Result, level: int, known: frozenset[int]) -> str:
        """`level` counts the CASEs around this one; `known` columns can't be missing here."""
        return _written(list(self._whens(start, level, known)), level)

    def _whens(self, at: _Result, level: int, known: frozenset[int]) -> Iterator[tuple[str, str]]:
        """Conditions and their SQL, to be tried in order. The last condition is empty."""
        while isinstance(at, int):
            branching, children = self.model.conditions.at(at), self.model.tree.children(at)
            fits = level + self.heights[at] <= _MOST_NESTED
            onward = None if fits else max(children, key=self.sizes.__getitem__)
            if self.model.tree.sides is not None:
                *arms, (_, at) = self._binary_arms(branching, onward, known)
            elif branching.is_nominal:
                *arms, (_, at) = self._nominal_arms(at, branching, onward)
            else:
                *arms, (_, at) = self._numeric_arms(at, branching, onward, known)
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
        column, branch = self.model.conditions.leading_to(result)
        if branch.interval is None or branch.takes_missing:
            return known
        return known if column in known else known | {column}

    def _if_missing(self, node: int, branching: Branching) -> _Result:
        if branching.shares_missing:
            return "NULL" if self.null_if_shared else self.answers[node]
        branch = branching.branch_for(None)
        return self.answers[node] if branch is None else self._result(branch.child)

    def _binary_arms(
        self, branching: Branching, onward: int | None, known: frozenset[int]
    ) -> list[_Arm]:
        """An arm for each side, so that no subtree is written twice. The last is any `onward`."""
        first, last = branching.branches
        if first.child == onward or (onward is None and first.is_complement):
            first, last = last, first
        then, otherwise = self._result(first.child), self._result(last.child)
        if then == otherwise:
            return [_Arm("", then)]
        condition = _side(
            self.columns[branching.column], first, can_be_missing=branching.column not in known
        )
        return [_Arm(condition, then), _Arm("", otherwise)]

    def _numeric_arms(
        self, node: int, branching: Branching, onward: int | None, known: frozenset[int]
    ) -> list[_Arm]:
        """Arms that cover every cell. The last has no condition, and leads to any `onward`."""
        column, if_missing = self.columns[branching.column], self._if_missing(node, branching)
        below: _Result = self.answers[node]
        above, threshold = below, None  # With no threshold, `above` takes every known cell.
        for branch in branching.branches:
            if branch.interval and branch.interval.up_to is not None:
                below, threshold = self._result(branch.child), branch.interval.up_to
            elif branch.interval:
                above, threshold = self._result(branch.child), branch.interval.above
        left = [] if threshold is None else [_Arm(column.bound("<=", threshold), below)]
        if if_missing == onward:
            return [*left, _Arm(column.known, above), _Arm("", if_missing)]
        first = [] if branching.column in known else [_Arm(column.missing, if_missing)]
        if threshold is not None and below == onward:
            return [*first, _Arm(column.bound(">", threshold), above), _Arm("", below)]
        return [*first, *left, _Arm("", above)]

    def _nominal_arms(self, node: int, branching: Branching, onward: int | None) -> list[_Arm]:
        column, rest = self.columns[branching.column], self.answers[node]
        if_missing = self._if_missing(node, branching)
        codes: dict[_Result, list[int]] = {}
        for branch in branching.branches:
            if branch.codes and (result := self._result(branch.child)) not in (rest, onward):
                codes.setdefault(result, []).extend(branch.codes)
        arms = [_Arm(column.is_one_of(group), result) for result, group in codes.items()]
        if if_missing == onward:
            return [*arms, _Arm(column.known, rest), _Arm("", if_missing)]
        missing = _Arm(column.missing, if_missing)
        if onward is None or self.features[onward] < 0:
            return [*([] if if_missing == rest else [missing]), *arms, _Arm("", rest)]
        _, branch = self.model.conditions.leading_to(onward)
        return [missing, *arms, _Arm(column.is_none_of(branch.codes), rest), _Arm("", onward)]


def _written(arms: list[tuple[str, str]], level: int) -> str:
    *arms, (_, last) = arms
    if not arms:
        return last
    margin = "\n" + "  " * level
    whens = "".join(f"{margin}  WHEN {condition} THEN {then}" for condition, then in arms)
    return f"CASE{whens}{margin}  ELSE {last}{margin}END"


def _side(column: SqlColumn, side: Branch, *, can_be_missing: bool) -> str:
    """True for just the cells that take one side of a binary test. It can stand beside an AND."""
    above, up_to = side.interval or (None, None)
    if above is not None:
        condition = column.bound(">", above)
    elif up_to is not None:
        condition = column.bound("<=", up_to)
    elif side.codes:
        condition = (column.is_none_of if side.is_complement else column.is_one_of)(side.codes)
    else:
        return column.missing if side.takes_missing else column.known
    if not can_be_missing:
        return condition
    if side.takes_missing:
        return column.or_missing(condition)
    may_pass = above is not None or side.is_complement
    return f"{condition} AND {column.known}" if may_pass else condition
