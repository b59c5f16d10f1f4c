"""A numeric target as the kernels take it, and the sums that they give back.

They see z = (y - centre) / unit, which is at most 1 in size. The centre is the y nearest to 0, so
prices near 1e12 keep their digits. The unit is a power of two, so dividing by it never rounds.
Both are the same for any order or partitions of the rows.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._base.errors import InputError
from ..._base.types import Floats
from ..._encoding.targets import LARGEST_NUMBER
from ..._model.number_leaves import Means, deviance

EXACT_BITS = 52  # of a double, which a sum of rounded amounts may fill


def exact_step(total: float) -> float:
    """Sums of its multiples, up to that total, never round."""
    return math.ldexp(1, max(math.frexp(1.1 * total)[1] - EXACT_BITS, -1074))


class TargetScale(NamedTuple):
    loss: str
    low: float
    high: float
    weight: float
    distance: float  # the sum of weight * |y - centre|

    @classmethod
    def of(cls, y: Floats, weights: Floats | None, loss: str) -> TargetScale:
        scale = cls(loss, y.min().item(), y.max().item(), len(y), 0.0)
        distances = np.abs(y - scale.centre)
        if weights is None:
            return scale._replace(distance=distances.sum().item())
        return scale._replace(weight=weights.sum().item(), distance=(distances * weights).sum())

    def joined(self, other: TargetScale) -> TargetScale:
        both = self._replace(low=min(self.low, other.low), high=max(self.high, other.high))
        distances = (s.distance + s.weight * abs(s.centre - both.centre) for s in (self, other))
        return both._replace(weight=self.weight + other.weight, distance=sum(distances))

    @property
    def centre(self) -> float:
        return 0.0 if self.loss == "poisson" else min(max(self.low, 0.0), self.high)

    @property
    def unit(self) -> float:
        if 0 < self.high - self.low < 1 / LARGEST_NUMBER:
            raise InputError(f"y varies by less than {1 / LARGEST_NUMBER:g}; give it another unit")
        return math.ldexp(1, math.frexp(max(self.high - self.centre, self.centre - self.low))[1])

    def rounded(self, products: Floats) -> Floats:
        """Weights times z, so that they add and subtract exactly."""
        step = exact_step(self.distance / self.unit)
        rounded: Floats = np.rint(products / step) * step
        return rounded


class NodeSums:
    """By node, the fields of that struct in src_pyx/binary/moments.pyx. They add, for Dask."""

    def __init__(self, fields: Floats, scale: TargetScale) -> None:
        self.fields, self.scale = fields, scale

    def weight(self, node: int) -> float:
        return float(self.fields[node, 0])

    def _mean(self) -> Floats:
        weight, total, remainder, _ = self.fields.T
        mean: Floats = (total + remainder) / np.where(weight > 0, weight, 1)
        return mean

    def __add__(self, other: NodeSums) -> NodeSums:
        both = NodeSums(self.fields + other.fields, self.scale)
        for one in self, other:
            moved = deviance(one._mean(), both._mean(), self.scale.loss)
            both.fields[:, 3] += one.fields[:, 0] * moved
        return both

    def means(self) -> Means:
        """In the unit of y, less its centre."""
        weight, unit = self.fields[:, 0], self.scale.unit
        loss = self.fields[:, 3] / np.where(weight > 0, weight, 1) * unit
        return Means(weight, self._mean() * unit, loss * (self.scale.loss == "poisson" or unit))
