"""Turns splits of bins into splits of the cells themselves."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ..._encoding.schema import Kind, Schema
from ..._encoding.values import sorted_values
from ..._model.structure import Split
from ..nodes import Node, Row, branch_of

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
        if (split := node.split) is None:
            continue
        parts = [[at for at in reached if branch_of(split, binned[at]) == side] for side in (0, 1)]
        pending += [(node.children[0], parts[0]), (node.children[1], parts[1])]
        if split.column in schema.orders:
            node.split = _as_group(split, schema)
        elif split.threshold is not None:
            below, above = ({rows[at][split.column] for at in part} - {None} for part in parts)
            threshold = (
                roundest(max(below), min(above), schema.kinds[split.column]) if above else math.inf
            )
            node.split = split._replace(threshold=threshold)


def _as_group(split: Split, schema: Schema) -> Split:
    last: Any = split.threshold
    group = (
        schema.codes[split.column][value]
        for rank, value in enumerate(schema.orders[split.column])
        if (rank > last[0]) != split.rest
    )
    return split._replace(threshold=None, group=tuple(sorted(group)))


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
