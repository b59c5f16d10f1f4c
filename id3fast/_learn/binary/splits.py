"""Turns the splits that the kernels found, which are of bins, into groups and thresholds."""

import math
from decimal import ROUND_CEILING, Context, Decimal, localcontext
from typing import Any

import numpy as np

from ..._base.types import Array
from ..._encoding.decimals import as_decimals
from ..._encoding.schema import DAY, Kind
from ..._model.leaves import ClassLeaves, Decision
from ..._model.number_leaves import NumberLeaves
from ..._model.structure import NO_SPLIT, Split, structure_of
from ...tree import Tree
from .bins import Bins
from .growth import Grown
from .numbers import NodeSums

_TIME_UNITS = [Decimal(int(unit)) for unit in (DAY, 3600e6, 60e6, 1e6, 1e3, 1)]  # in microseconds
_EXACT = Context(prec=700)  # digits enough for the sum of any two doubles


def finished(
    grown: Grown, bins: Bins, decision: Decision, subtree: tuple[Array, Array] | None = None
) -> Tree:
    """The whole tree, or one of its `Path.subtree`s."""
    (nodes, child_start), totals = grown.shape, grown.totals.training
    places, sizes = subtree or (np.arange(len(nodes)), np.diff(child_start))
    records = iter(grown.tree.records(nodes[places[sizes > 1]].tolist()))
    splits = [split_of(next(records), bins) if size > 1 else NO_SPLIT for size in sizes.tolist()]
    structure = structure_of(splits, None)
    if isinstance(totals, NodeSums):
        (weight, mean, mean_loss), scale = totals.means(), totals.scale
        mean = np.clip(mean + scale.centre, scale.low, scale.high)
        numbers = NumberLeaves(structure, weight, mean, mean_loss, scale.loss, decision)
        return Tree._of(numbers.take(places, structure))
    starts, cells = totals.arrays(0)
    weights = starts, cells["label"], cells["weight"]
    classes = ClassLeaves(structure, totals.n_classes, *weights, decision)
    return Tree._of(classes.take(places, structure))


def split_of(record: dict[str, Any], bins: Bins) -> Split:
    """`record` is the struct `Split` of binary.pxd."""
    column, low, high = record["column"], record["low"], record["high"]
    own, threshold, group = bins.columns[column], None, record["group"]
    if own.codes is not None:  # An ordered value that the node lacks goes with the nearer one.
        cut = (low + high) // 2 + 1 if high < own.n_known else own.n_known
        group = sorted((own.codes[:cut] if record["rest"] else own.codes[cut:]).tolist())
    elif own.edges is not None and high == own.n_known:
        threshold = math.inf
    elif own.edges is not None:
        ends = record["below"], record["above"]
        if own.is_exact:
            ends = own.edges.item(low), own.edges.item(high)
        if column in bins.schema.float32_columns:
            ends = as_decimals(np.array(ends, np.float32)).tolist()
        threshold = roundest_between(*ends, bins.schema.kinds[column])
    rest, missing = int(record["rest"]), int(record["missing"])
    return Split(column, threshold, tuple(group), rest, missing, record["saw_missing"])


def roundest_between(low: float, high: float, kind: Kind) -> float:
    """The roundest number in the middle half of the gap: 150 for 100 and 190, and 1 for 1 and 2."""
    if kind == "number" and low.is_integer() and high.is_integer() and -1e9 < low < high < 1e9:
        return _roundest_between_whole(low, high) + 0.0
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


def _roundest_between_whole(low: float, high: float) -> float:
    """The same in floats, which are exact here, and several times quicker."""
    gap, middle = high - low, (low + high) / 2
    power = 10.0 ** (len(str(int(gap))) - 1)
    for step in (10 * power, 5 * power, power, power / 2) if gap > 1 else ():
        if 4 * abs((nearest := math.ceil(middle / step - 0.5) * step) - middle) <= gap:
            return nearest
    return low
