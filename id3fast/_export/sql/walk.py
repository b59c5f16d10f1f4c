"""C4.5's sharing of a row among branches, as `to_sql` writes it when no dialect is named.

The tree goes into two tables of constants, and a recursive query walks them. That has no limit of
size, but only some engines run it.
"""

from collections.abc import Iterable

import numpy as np

from ..._base.types import CLASS_TIE
from ..._model.decision import Decision
from ..._model.model import Model
from ..forks import branch_shares
from .columns import SqlColumn, own_prefix
from .literals import with_exponent
from .shares import Shares

# A cell becomes a whole number, its bin, and a branch takes a range of bins.
# A part of the row that finds no branch at a node, as at a leaf, ends as that node negated.
# Node 1 stands above the root, so the tree's own numbers go up by 2.
_QUERY = """\
  WITH RECURSIVE
  {_}branches ({_}parent, {_}child, {_}low, {_}high, {_}share, {_}column) AS (VALUES
    {branches}),
  {_}mixes ({_}end, {_}class, {_}fraction) AS (VALUES
    {mixes}),
  {_}walk ({_}node, {_}part, {_}bin) AS (
    SELECT 1, CAST(1 AS DOUBLE PRECISION), 0
    WHERE CASE
      {any_missing}
    END = 1
    UNION ALL
    SELECT
      COALESCE({_}child, -{_}node),
      {_}part * CASE WHEN {_}bin IS NULL THEN {_}share ELSE 1 END,
      CASE {_}column
        {bins}
        ELSE 0
      END
    FROM {_}walk LEFT JOIN {_}branches
      ON {_}parent = {_}node AND COALESCE({_}bin, {_}low) BETWEEN {_}low AND {_}high
    WHERE {_}node > 0)
{choice}"""
_LIKELIEST = """\
  SELECT CASE MIN({_}class)
    {labels}
  END
  FROM (
    SELECT {_}class, SUM({_}part * {_}fraction) AS {_}sum,
      MAX(SUM({_}part * {_}fraction)) OVER () AS {_}best
    FROM {_}walk JOIN {_}mixes ON {_}end = {_}node
    GROUP BY {_}class) AS {_}sums
  WHERE {_}sum >= {_}best - {tie}"""
# Every class is a guess, since the cheapest may be one that none of the row's leaves has seen.
_CHEAPEST = """\
  , {_}guesses ({_}guess) AS (VALUES {guesses}),
  {_}risks AS (
    SELECT {_}guess, SUM({_}part * {_}fraction * CASE
      {costs}
      WHEN {_}class = {_}guess THEN 0e0
      ELSE 1e0
    END) AS {_}risk
    FROM {_}walk JOIN {_}mixes ON {_}end = {_}node CROSS JOIN {_}guesses
    GROUP BY {_}guess)
  SELECT CASE MIN({_}guess)
    {labels}
  END
  FROM (SELECT {_}guess, {_}risk, MIN({_}risk) OVER () AS {_}least FROM {_}risks) AS {_}sums
  WHERE {_}risk <= {_}least + {tie}"""
_ROOT = 2


def walk(model: Model, columns: dict[int, SqlColumn], labels: list[str]) -> str:
    """A query for the class of a row that misses some tested value; NULL for any other row."""
    cuts = _cuts(model, columns)
    bins = (f"WHEN {j} THEN {_bin(column, cuts[j])}" for j, column in columns.items())
    prefix = own_prefix(columns.values())
    return _QUERY.format(
        _=prefix,
        branches=",\n    ".join(_branches(model, cuts)),
        mixes=",\n    ".join(_mixes(model)),
        any_missing="\n      ".join(f"WHEN {c.missing} THEN 1" for c in columns.values()),
        bins="\n        ".join(bins),
        choice=_choice(model.tree._decision, labels, prefix),
    )


def _choice(decision: Decision, labels: list[str], prefix: str) -> str:
    """The end of the query, which repeats `choose_labels` and its rule for ties."""
    named = "\n    ".join(f"WHEN {k} THEN {label}" for k, label in enumerate(labels))
    if decision.costs is None:
        return _LIKELIEST.format(_=prefix, labels=named, tie=with_exponent(CLASS_TIE))
    costs = (
        f"WHEN {prefix}class = {actual} AND {prefix}guess = {guess} THEN {with_exponent(cost)}"
        for actual, guess, cost in decision.costs
    )
    return _CHEAPEST.format(
        _=prefix,
        guesses=", ".join(f"({k})" for k in range(len(labels))),
        costs="\n      ".join(costs),
        labels=named,
        tie=with_exponent(CLASS_TIE * float(decision.cost_matrix(len(labels)).max())),
    )


def _cuts(model: Model, columns: Iterable[int]) -> dict[int, dict[float, int]]:
    """For each column, the bin of each code that has a branch, or of each threshold."""
    found: dict[int, set[float]] = {column: set() for column in columns}
    for column, branch in map(model.tests.leading_to, range(1, model.tree.n_nodes)):
        found[column].update(
            branch.codes, (one for one in branch.interval or () if one is not None)
        )
    return {j: {cut: at for at, cut in enumerate(sorted(cuts))} for j, cuts in found.items()}


def _bin(column: SqlColumn, cuts: dict[float, int]) -> str:
    lines = [f"WHEN {column.missing} THEN NULL"]
    for cut, at in cuts.items():
        test = column.is_one_of([int(cut)]) if column.kind == "nominal" else column.bound("<=", cut)
        lines.append(f"WHEN {test} THEN {at}")
    return "\n          ".join(["CASE", *lines, f"ELSE {len(cuts)} END"])


def _branches(model: Model, cuts: dict[int, dict[float, int]]) -> Iterable[str]:
    tree, features = model.tree, model.tree.feature.tolist()
    shares = branch_shares(tree).tolist()
    yield f"({_ROOT - 1}, {_ROOT}, 0, 0, 1e0, {features[0]})"
    for node, parent in enumerate(tree.parent[1:].tolist(), 1):
        column, branch = model.tests.leading_to(node)
        bins = cuts[column]
        if branch.interval:
            above, up_to = branch.interval
            low = 0 if above is None else bins[above] + 1
            high = len(bins) if up_to is None else bins[up_to]
        else:
            [code] = branch.codes or [None]  # Sharing goes with one branch a value.
            low = high = -1 if code is None else bins[code]
        share = with_exponent(shares[node])
        yield f"({parent + _ROOT}, {node + _ROOT}, {low}, {high}, {share}, {features[node]})"


def _mixes(model: Model) -> Iterable[str]:
    """The classes of each node where a part can end: a leaf, or a test with no branch for it."""
    tree = model.tree
    can_end = np.array([kind == "nominal" for kind in model.schema.kinds])[tree.feature]
    can_end |= np.diff(tree.child_start) < 2
    mix = Shares(tree)
    kept = can_end[mix.nodes]
    entries = (one[kept].tolist() for one in (mix.nodes, tree.class_index, mix.shares))
    for node, label, fraction in zip(*entries, strict=True):
        yield f"({-node - _ROOT}, {label}, {with_exponent(fraction)})"
