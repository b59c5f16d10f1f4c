"""Turns the tests of a sketch, which list codes, into groups, thresholds and sides for missing."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal, localcontext
from typing import NamedTuple

import numpy as np

from ..._base.types import CLASS_TIE, Array, Floats
from ..._encoding.decimals import as_decimals
from ..._encoding.schema import DAY, Kind
from ..._model.arrays import ranges
from ...tree import Sides, Tree
from .bins import Bins
from .growth import Sketch

_TIME_UNITS = [Decimal(int(unit)) for unit in (DAY, 3600e6, 60e6, 1e6, 1e3, 1)]  # in microseconds
_EXACT = Context(prec=700)  # digits enough for the sum of any two doubles


class Gaps(NamedTuple):
    """By node: the greatest cell on side 0 of its cut and the least on side 1, or else NaN."""

    below: Floats
    above: Floats


def with_final_tests(
    sketch: Sketch, bins: Bins, find_extremes: Callable[[Tree, list[int]], list[Floats]]
) -> Tree:
    """`find_extremes` gives the `extremes` of some columns, over the rows that grew the sketch."""
    tree, gaps = decoded(sketch, bins)
    if columns := binned_cuts(tree, bins, gaps):
        for column, at_leaves in zip(columns, find_extremes(tree, columns), strict=True):
            narrow_gaps(gaps, tree, column, at_leaves)
    return with_short_thresholds(tree, bins, gaps)


def decoded(sketch: Sketch, bins: Bins) -> tuple[Tree, Gaps]:
    """A tree that routes raw cells, with cuts at edges of bins, and the gaps that the bins show.

    A bin or an ordered value that a node lacks takes the side of the nearer one that it has.
    """
    tree, n_nodes = sketch.tree, sketch.tree.n_nodes
    tests = np.flatnonzero(tree.feature >= 0)
    first_child, columns = tree.child_start[tests], tree.feature[tests]
    test_of_member = np.repeat(np.arange(len(tests)), sketch.n_members)
    starts, codes, sides = _starts(sketch.n_members), sketch.members >> 1, sketch.members & 1
    n_known = np.array([one.n_known for one in bins.columns])[columns]
    is_known = codes < n_known[test_of_member]

    heavier = tree.weight[first_child + 1] > tree.weight[first_child] * (1 + CLASS_TIE)
    saw_missing = ~is_known[starts + sketch.n_members - 1]
    missing = np.where(saw_missing, sides[starts + sketch.n_members - 1], heavier)
    # In an ordered column the known codes of side 0 come first. `cuts` is the first bin of side 1.
    n_first = np.bincount(test_of_member[is_known & (sides == 0)], minlength=len(tests))
    low, high = codes[starts + n_first - 1], codes[starts + n_first]
    cuts = np.where(high < n_known, (low + high) // 2 + 1, n_known)
    # Values that the node lacks take the heavier side, unless the test is only of missingness.
    n_with_missing = np.bincount(test_of_member, sides == missing[test_of_member], len(tests))
    rest = np.where(saw_missing & (n_with_missing == 1), 1 - missing, heavier)

    threshold, below, above = np.full((3, n_nodes), np.nan)
    is_plain = np.array([not one.is_ordered for one in bins.columns])[columns]
    listed = is_known & is_plain[test_of_member] & (sides != rest[test_of_member])
    nodes, members = [tests[test_of_member[listed]]], [codes[listed]]
    for column in np.unique(columns[~is_plain]).tolist():
        one, own = bins.columns[column], np.flatnonzero(columns == column)
        if one.edges is not None:
            threshold[tests[own]] = np.where(
                high[own] < one.n_known, one.edges[cuts[own] - 1], np.inf
            )
            own = own[high[own] < one.n_known]
            below[tests[own]], above[tests[own]] = one.edges[low[own]], one.edges[high[own]]
        elif one.codes is not None:
            sizes = np.where(rest[own], cuts[own], one.n_known - cuts[own])
            nodes.append(np.repeat(tests[own], sizes))
            members.append(one.codes[ranges(np.where(rest[own], 0, cuts[own]), sizes)])
    node_of_member, member = np.concatenate(nodes), np.concatenate(members)

    def by_node(flags: Array) -> Array:
        result = np.zeros(n_nodes, np.int8)
        result[tests] = flags
        return result

    found = Sides(
        member_start=np.append(0, np.cumsum(np.bincount(node_of_member, minlength=n_nodes))),
        members=member[np.lexsort([member, node_of_member])].astype(np.int32),
        rest=by_node(rest),
        missing=by_node(missing),
        saw_missing=by_node(saw_missing),
    )
    return replace(tree, threshold=threshold, sides=found), Gaps(below, above)


def _starts(sizes: Array) -> Array:
    starts: Array = np.cumsum(sizes) - sizes
    return starts


def binned_cuts(tree: Tree, bins: Bins, gaps: Gaps) -> list[int]:
    """The columns whose gaps only the cells themselves can tell."""
    cut = np.unique(tree.feature[~np.isnan(gaps.below)]).tolist()
    return [column for column in cut if not bins.columns[column].is_exact]


def extremes(stops: Array, cells: Array, n_nodes: int) -> Floats:
    """[2, node]: the greatest known cell that stops at each leaf, and the greatest negated one."""
    result = np.full((2, n_nodes), -np.inf)
    cells = cells.astype(np.float64, copy=False)
    np.fmax.at(result[0], stops, cells)
    np.fmax.at(result[1], stops, -cells)
    return result


def narrow_gaps(gaps: Gaps, tree: Tree, column: int, at_leaves: Floats) -> None:
    """Put a binned column's true gaps, from its `extremes`, in place of its edges."""
    most, negated_least = at_leaves.tolist()
    for node, parent in reversed(list(enumerate(tree.parent.tolist()))[1:]):
        most[parent] = max(most[parent], most[node])
        negated_least[parent] = max(negated_least[parent], negated_least[node])
    cuts = np.flatnonzero((tree.feature == column) & ~np.isnan(gaps.below))
    gaps.below[cuts] = np.take(most, tree.child_start[cuts])
    gaps.above[cuts] = -np.take(negated_least, tree.child_start[cuts] + 1)


def with_short_thresholds(tree: Tree, bins: Bins, gaps: Gaps) -> Tree:
    schema, threshold = bins.schema, tree.threshold.copy()
    cuts = np.flatnonzero(~np.isnan(gaps.below))
    ends = np.array([gaps.below[cuts], gaps.above[cuts]])
    if schema.singles:
        narrow = np.isin(tree.feature[cuts], list(schema.singles))
        ends[:, narrow] = as_decimals(ends[:, narrow].astype(np.float32).ravel()).reshape(2, -1)
    kinds = [schema.kinds[column] for column in tree.feature[cuts].tolist()]
    threshold[cuts] = list(map(roundest_between, *ends.tolist(), kinds))
    return replace(tree, threshold=threshold)


def roundest_between(low: float, high: float, kind: Kind) -> float:
    """The roundest number in the middle half of the gap: 150 for 100 and 190, and 1 for 1 and 2."""
    # Beside an infinity, any number up to twice as far from 0 will do.
    ends = (
        low if low > -math.inf else min(2 * high, high - 1),
        high if high < math.inf else max(2 * low, low + 1),
    )
    if math.isinf(ends[0]) or math.isinf(ends[1]):
        return 0.0 if low <= 0 < high else low
    with localcontext(_EXACT):
        start, stop = (Decimal(repr(end)) for end in ends)
        gap, middle = stop - start, (start + stop) / 2
        power = Decimal(1).scaleb(gap.adjusted())
        steps = [10 * power, 5 * power, power, power / 2] if kind == "number" else _TIME_UNITS
        if gap in ((1,) if kind == "number" else _TIME_UNITS) and start % gap == 0:
            return ends[0] + 0.0  # Nothing lies between neighbours.
        for step in steps:
            nearest = (middle / step - Decimal("0.5")).to_integral_value(ROUND_CEILING) * step
            if 4 * abs(nearest - middle) <= gap and low <= float(nearest) < high:
                return float(nearest) + 0.0
    return low
