"""C4.5's sharing of a row among branches, as arithmetic.

Give each node a value, such as its share of one class. A row's blend of them at a test is

    CASE <the value where the row ends here> END
    + CASE <how much of it goes on to a child that has a test> END * (<the blend there>)
    + ...

Engines limit nesting, so near the root of a deep tree the products are multiplied out.
"""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..._base.errors import InputError, Subject
from ..._base.phrases import Phrase, keyword
from ..._base.types import CLASS_TIE, Floats
from ..._model.conditions import Branching
from ..._model.model import Model
from ..forks import branch_shares
from .columns import SqlColumn, own_prefix
from .dialects import Dialect
from .literals import refusal
from .shares import Shares

_MOST_DEPTH = 100
# Before 3.46, SQLite's parser overflows at some 18 levels, and the query around needs room too.
_MOST_NESTED = 5
_MOST_ADDED = 16  # in a row. Parsers recurse once for each.

_Lines = list[str]  # Users' text may hold a line break, so indenting goes by these.


class _Terms(NamedTuple):
    """To be added up."""

    terms: list[_Lines]
    nesting: int  # the most parentheses around any part


class Blend:
    def __init__(self, model: Model, columns: dict[int, SqlColumn], dialect: Dialect) -> None:
        if model.tree.max_depth > _MOST_DEPTH:
            raise _too_large(f"is more than {_MOST_DEPTH} tests deep")
        self._tree, self._columns, self._dialect = model.tree, columns, dialect
        self._branching_at = functools.cache(model.conditions.at)
        self._shares, self._parts = Shares(model.tree), branch_shares(model.tree)
        self._n_characters = 0

    def probability(self, label: int) -> str:
        return f"CAST(\n{self._sum(self._shares.of_class(label))}\nAS {self._dialect.double_type})"

    def label(self, labels: list[str]) -> str:
        """The class, by the rule of `choose_labels`. `labels` are the classes as SQL."""
        if len(labels) == 1:  # An edit can split a node of one class.
            return labels[0]
        if len(labels) == 2:
            return self._one_of_two(*labels)
        scores = [
            f"/* score {place} */\n{self._sum(merits)}"
            for place, merits in enumerate(self._merits(), 1)
        ]
        most = self._dialect.most_repeated_characters
        if sum(place * len(score) for place, score in enumerate(scores, 1)) <= most:
            return self._first_unbeaten(scores, labels)
        best = self._dialect.best_label(scores, labels, own_prefix(self._columns.values()))
        if best is None:
            raise _too_large(f"would take more than {most:,} characters")
        return best

    def _first_unbeaten(self, scores: list[str], labels: list[str]) -> str:
        """A score that was passed over isn't the highest, so each faces only the later ones."""
        arms = []
        for place, label in enumerate(labels[:-1], 1):
            later = ",\n".join(scores[place:])
            greatest = self._dialect.greatest * (len(scores) - place > 1)
            rival = f"{greatest}(\n{later}\n) - {self._dialect.tie}"
            arms.append(f"WHEN {scores[place - 1]}\n>= {rival} THEN {label}\n")
        return f"CASE\n{''.join(arms)}ELSE {labels[-1]}\nEND"

    def _one_of_two(self, first: str, second: str) -> str:
        """The second's lead in expected cost is linear in its probability, so a bound decides."""
        costs = self._tree._leaves.decision.cost_matrix(2)
        lead_at_0, lead_at_1 = ((costs[:, 0] - costs[:, 1]) / costs.max()).tolist()
        if (slope := lead_at_1 - lead_at_0) == 0:
            return second if lead_at_0 > CLASS_TIE else first
        bound = f"{'>' if slope > 0 else '<'} {self._number((CLASS_TIE - lead_at_0) / slope)}"
        probability = self._sum(self._shares.of_class(1))
        return f"CASE WHEN\n{probability}\n  {bound} THEN {second}\n  ELSE {first}\nEND"

    def _merits(self) -> Iterator[Floats]:
        """For each class, by node: its share, or with costs its expected cost negated."""
        decision, n_classes = self._tree._leaves.decision, self._tree.n_classes
        if decision.costs is None:
            return map(self._shares.of_class, range(n_classes))
        costs = decision.cost_matrix(n_classes)
        return map(self._shares.weighted, -costs.T / costs.max())

    def _sum(self, values: Floats) -> str:
        """The blend of values by node."""
        terms = self._terms(0, values, self._above(np.flatnonzero(values).tolist()))
        return "\n".join(_indented(_added(terms).terms[0]))

    def _above(self, nodes: Iterable[int]) -> set[int]:
        """Those nodes and their ancestors."""
        found: set[int] = set()
        for node in nodes:
            while node >= 0 and node not in found:
                found.add(node)
                node = self._tree.parent.item(node)
        return found

    def _terms(self, node: int, values: Floats, wanted: set[int]) -> _Terms:
        """The blend at a test. Only the `wanted` nodes have any value at or below them."""
        tree, branching = self._tree, self._branching_at(node)
        children = tree.children(node)
        onward = [child for child in children if tree.feature.item(child) >= 0]
        ends = {child: values.item(child) for child in children} | dict.fromkeys(onward, 0.0)
        # Unlike `sum`, this rounds alike in every version of Python.
        if_missing = math.fsum(self._parts.item(child) * value for child, value in ends.items())
        here = self._case(branching, if_missing, ends, otherwise=values.item(node))
        terms, nesting = [[self._counted(here)]] if here != "0" else [], 0
        for child in (child for child in onward if child in wanted):
            # Going through every branch for each child would be quadratic.
            own = (
                [branching.branches[child - children[0]]]
                if branching.is_nominal
                else branching.branches
            )
            part = self._case(
                branching._replace(branches=own),
                self._parts.item(child),
                {child: 1.0},
                otherwise=0.0,
            )
            below = self._terms(child, values, wanted)
            if len(below.terms) > 1 and (added := _added(below)).nesting < _MOST_NESTED:
                terms.append([f"{self._counted(part)} * (", *_indented(added.terms[0]), ")"])
                nesting = max(nesting, added.nesting + 1)
            else:
                terms += [[f"{self._counted(part)} *", *term] for term in below.terms]
                nesting = max(nesting, below.nesting)
        return _Terms(terms, nesting)

    def _case(
        self,
        branching: Branching,
        if_missing: float,
        by_child: Mapping[int, float],
        *,
        otherwise: float,
    ) -> str:
        """A number by the row's cell. `otherwise` is for a cell that leads to none of these."""
        column, arms = self._columns[branching.column], []
        groups: dict[float, list[int]] = {}
        for branch in branching.branches:
            value = by_child.get(branch.child, otherwise)
            if branch.interval is None:
                if branch.codes and value != otherwise:
                    groups.setdefault(value, []).extend(branch.codes)
            elif branch.interval.up_to is not None:
                arms.append((column.bound("<=", branch.interval.up_to), value))
            else:  # the last branch, which takes all that is left
                if not arms and branch.interval.above is not None:
                    arms.append((column.bound("<=", branch.interval.above), otherwise))
                otherwise = value
        arms += [(column.is_one_of(codes), value) for value, codes in groups.items()]
        if if_missing == otherwise and all(value == otherwise for _, value in arms):
            return self._number(otherwise)
        whens = "".join(
            f" WHEN {condition} THEN {self._number(value)}"
            for condition, value in [(column.missing, if_missing), *arms]
        )
        return f"CASE{whens} ELSE {self._number(otherwise)} END"

    def _number(self, value: float) -> str:
        return str(int(value)) if value in (0, 1) else self._dialect.double(value)

    def _counted(self, text: str) -> str:
        self._n_characters += len(text)
        if self._n_characters > (most := self._dialect.most_blend_characters):
            raise _too_large(f"would take more than {most:,} characters")
        return text


def _added(addends: _Terms) -> _Terms:
    """As one term, with no parentheses around it."""
    terms, nesting = addends
    while len(terms) > _MOST_ADDED:
        runs = (terms[at : at + _MOST_ADDED] for at in range(0, len(terms), _MOST_ADDED))
        terms, nesting = [["(", *_indented(_joined(run)), ")"] for run in runs], nesting + 1
    return _Terms([_joined(terms)], nesting)


def _joined(terms: list[_Lines]) -> _Lines:
    first, *others = terms or [["0"]]
    return first + [line for top, *rest in others for line in (f"+ {top}", *rest)]


def _indented(lines: _Lines) -> _Lines:
    return [f"  {line}" for line in lines]


def _too_large(fault: str) -> InputError:
    forms = Phrase("to_python() and to_onnx()", "--format python and --format onnx")
    return refusal(
        Subject(argument="this tree's blend of branches"),
        f"it {fault}. " + keyword("blend", False) + " gives NULL for the rows that need it, and "
        + forms + " answer them too; or prune the tree",
    )  # fmt: skip
