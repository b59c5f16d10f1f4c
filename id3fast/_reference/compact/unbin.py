"""Turns tests of bins into tests of the cells themselves."""

import math
from dataclasses import replace
from fractions import Fraction

from ..._encoding.schema import Kind, Schema
from ..._encoding.values import sorted_values
from ..nodes import Node, Row, Test

TIME_UNITS = (86_400 * 10**6, 3600 * 10**6, 60 * 10**6, 10**6, 1000, 1)  # in microseconds


def with_declared_values(schema: Schema) -> Schema:
    """Ordered values that no row has become categories too, so that they can take a side."""
    declared = {column: tuple(sorted_values(order)) for column, order in schema.orders.items()}
    categories = (declared.get(column, seen) for column, seen in enumerate(schema.categories))
    return replace(schema, categories=tuple(categories))


def unbin(root: Node, schema: Schema, binned: list[Row], rows: list[Row]) -> None:
    """`schema` has the declared values. `binned` has the bins of the training `rows`."""
    pending = [(root, list(range(len(rows))))]
    while pending:
        node, reached = pending.pop()
        if (test := node.test) is None:
            continue
        parts = [[at for at in reached if test.branch(binned[at]) == side] for side in (0, 1)]
        pending += [(node.children[0], parts[0]), (node.children[1], parts[1])]
        if test.column in schema.orders:
            node.test = _as_group(test, schema)
        elif test.threshold not in (None, math.inf):
            below, above = ({rows[at][test.column] for at in part} - {None} for part in parts)
            threshold = roundest(max(below), min(above), schema.kinds[test.column])
            node.test = test._replace(threshold=threshold)


def _as_group(test: Test, schema: Schema) -> Test:
    assert test.routes is not None
    assert test.threshold is not None
    group = frozenset(
        schema.codes[test.column][value]
        for rank, value in enumerate(schema.orders[test.column])
        if (rank > test.threshold) != test.routes.rest
    )
    return Test(test.column, None, test.routes._replace(group=group))


def roundest(low: float, high: float, kind: Kind) -> float:
    """The roundest number in the middle half of the gap; the lower of two whole neighbours."""
    # Beside an infinity, any number up to twice as far from 0 will do.
    first = min(2 * high, high - 1) if low == -math.inf else low
    last = max(2 * low, low + 1) if high == math.inf else high
    if math.isinf(first) or math.isinf(last):
        return 0.0 if low <= 0 < high else low
    start, stop = Fraction(repr(first)), Fraction(repr(last))
    gap, middle = stop - start, (start + stop) / 2
    if any(gap == unit and start % unit == 0 for unit in ([1] if kind == "number" else TIME_UNITS)):
        return first + 0.0
    steps = list(map(Fraction, TIME_UNITS))
    if kind == "number":
        power = Fraction(10) ** (len(str(gap.numerator)) - len(str(gap.denominator)) + 2)
        steps = [power / 10**k / half for k in range(5) for half in (1, 2)]
    for step in steps:
        below = middle // step * step
        nearest = min(below, below + step, key=lambda x: abs(x - middle))
        if abs(nearest - middle) <= gap / 4 and low <= float(nearest) < high:
            return float(nearest) + 0.0
    return low
