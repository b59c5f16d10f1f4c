"""Turns tests of bins into tests of the cells themselves."""

import math
from dataclasses import replace

from ..._encoding.schema import Kind, Schema
from ..._encoding.values import sorted_values
from ..nodes import Node, Row, Test

TIME_UNITS = (86_400e6, 3600e6, 60e6, 1e6, 1e3, 1.0)  # in microseconds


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
    """The roundest x with low <= x < high, and among those the nearest to the middle."""
    if low <= 0 < high and kind in ("number", "duration"):
        return 0.0
    # Beside an infinity, any number up to twice as far from 0 will do.
    start = min(2 * high, high - 1) if low == -math.inf else low
    stop = max(2 * low, low + 1) if high == math.inf else high
    if math.isinf(start) or math.isinf(stop):
        return low
    near = start / 2 + stop / 2, start
    if kind == "number":
        first = -math.floor(math.log10(max(abs(start), abs(stop)))) - 1
        found = (_rounded(x, places) for places in range(first, first + 20) for x in near)
    else:
        found = (round(x / unit) * unit for unit in TIME_UNITS for x in near)
    return next((x + 0.0 for x in found if start <= x < stop), low)


def _rounded(number: float, places: int) -> float:
    try:
        return round(number, places)
    except OverflowError:
        return math.inf
