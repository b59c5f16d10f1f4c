"""A tree of any size as a table and a loop, and C4.5's blend in the same form.

The table is JSON, which Python reads in a fraction of the time and memory of a literal.
"""

import json
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from ..._base.types import CLASS_TIE
from ..._model.model import Model
from ..forks import Fork, branch_shares, class_fractions

_STEP = '''\
def _step(row, node):
    """The next node: the same one where the row stops, and -1 where it is shared."""
    if node not in _TESTS:
        return node
    column, threshold, by_key, other, missing = _TESTS[node]
    name, codes = _CODES[column]
    cell = row[name]
    if cell is None:
        return missing
    return by_key.get(codes.get(cell) if threshold is None else cell > threshold, other)'''

_WALK = """\
def _walk(row):
    node, onward = None, 0
    while onward != node:
        node, onward = onward, _step(row, onward)
    return _CLASSES[_LABELS[node]]"""

_BLEND = '''\
def _blend(row):
    """Share the row among the branches of each test whose cell it misses."""
    sums, pending = {}, [(0, 1.0)]
    while pending:
        node, part = pending.pop()
        onward, (branches, classes) = _step(row, node), _SHARES[node]
        if onward == -1:
            pending += [(child, part * share) for child, share in branches]
        elif onward != node:
            pending.append((onward, part))
        else:
            for label, share in classes:
                sums[label] = sums.get(label, 0.0) + part * share
    least = max(sums.values()) - _TIE
    tied = [label for label in sums if sums[label] >= least]
'''
# These repeat `level_ties` and `choose_labels`.
_LIKELIEST = "    return _CLASSES[min(tied)]"
_CHEAPEST = """\
    sums.update(dict.fromkeys(tied, sum(sums[label] for label in tied) / len(tied)))
    risks = [
        sum(share * _COSTS.get((label, guess), label != guess) for label, share in sums.items())
        for guess in range(len(_CLASSES))
    ]
    most = min(risks) + _TIE * _LARGEST_COST
    return next(answer for answer, risk in zip(_CLASSES, risks) if risk <= most)"""

_TESTS = """\
# A test's node, column, threshold, [key, next node] pairs, and next node for any other cell and
# for a missing one. A key is a category's code, or else 1 above the threshold and 0 up to it.
_TESTS = {{
    node: (column, threshold, dict(pairs), other, missing)
    for node, column, threshold, pairs, other, missing in {}
}}"""


def table_source(
    model: Model, forks: dict[int, Fork], categories: dict[int, dict[int, str]], labels: list[str]
) -> list[str]:
    """The definitions that `_blend(row)` takes if the model shares rows, or else `_walk(row)`."""
    codes = []
    for column, values in categories.items():
        pairs = ", ".join(f"{value}: {code}" for code, value in values.items())
        codes.append(f"{column}: ({str.__repr__(model.schema.name(column))}, {{{pairs}}})")
    tests = (
        [node, *fork._replace(by_key=list(fork.by_key.items()))]  # type: ignore[arg-type]
        for node, fork in forks.items()
    )
    walk = _blend_source(model) if model.shares_missing else _walk_source(model)
    return [
        *walk,
        _STEP,
        f"_CLASSES = [{_listed(labels)}]",
        f"# Each column's name, and its categories' codes\n_CODES = {{{_listed(codes)}}}",
        _TESTS.format(_loaded(tests)),
    ]


def _walk_source(model: Model) -> list[str]:
    labels = json.dumps(model.leaves.label.tolist())
    return [_WALK, f'# Each node\'s class\n_LABELS = json.loads("{labels}")']


def _blend_source(model: Model) -> list[str]:
    tree, decision = model.tree, model.leaves.decision
    branches = list(enumerate(branch_shares(tree).tolist()))
    classes = list(zip(tree.class_index.tolist(), class_fractions(tree).tolist(), strict=True))
    spans = (pairwise(starts.tolist()) for starts in (tree.child_start, tree.class_start))
    shares = ([branches[slice(*a)], classes[slice(*b)]] for a, b in zip(*spans, strict=True))
    constants = [
        f"_TIE = {CLASS_TIE!r}  # Probabilities this close are equal, and the first class wins.",
        "# Each node's [child, share] pairs and [class, share] pairs",
        f"_SHARES = {_loaded(shares)}",
    ]
    if decision.costs is None:
        return [_BLEND + _LIKELIEST, "\n".join(constants)]
    costs = (f"({actual}, {guess}): {float(cost)!r}" for actual, guess, cost in decision.costs)
    constants += [
        "# By (actual, predicted) class. Other errors cost 1.",
        f"_COSTS = {{{_listed(costs)}}}",
        f"_LARGEST_COST = {float(decision.cost_matrix(tree.n_classes).max())!r}",
    ]
    return [_BLEND + _CHEAPEST, "\n".join(constants)]


def _listed(items: Iterable[str]) -> str:
    return "\n" + "".join(f"    {item},\n" for item in items)


def _loaded(rows: Iterable[Any]) -> str:
    """An expression for a list of rows that hold no text."""
    lines = ",\n".join(map(json.dumps, rows))
    return f'json.loads("""[\n{lines}\n]""")'
