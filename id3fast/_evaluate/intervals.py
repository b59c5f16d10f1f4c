"""95% intervals. `n` is the effective number of rows; where it is too small they are NaN."""

import math
from statistics import NormalDist

import numpy as np

from .._base.types import Floats

_LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + _LEVEL) / 2)


def wilson(rate: Floats, n: Floats) -> tuple[Floats, Floats]:
    pull = _Z**2 / n
    centre, half = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return np.where(rate == 0, 0, low), np.where(rate == 1, 1, high)


def poisson(events: Floats) -> tuple[Floats, Floats]:
    """For the expected count: Byar's, and exact where none was seen."""

    def end(count: Floats, z: float) -> Floats:
        root: Floats = np.maximum(1 - 1 / (9 * count) + z / (3 * np.sqrt(count)), 0)
        return count * root**3

    low, high = end(events, -_Z), end(events + 1, _Z)
    return np.where(events > 0, low, 0), np.where(events > 0, high, -math.log((1 - _LEVEL) / 2))


def student(mean: Floats, variance: Floats, n: Floats) -> tuple[Floats, Floats]:
    """`variance` is the mean squared distance from the mean."""
    degrees = np.where(n >= 2 - 1e-9, n - 1, np.nan)
    half = _t_quantile(np.minimum(degrees, 1e6)) * np.sqrt(variance / degrees)
    return mean - half, mean + half


def _t_quantile(degrees: Floats) -> Floats:
    """With t = sqrt(degrees) * tan(angle), the density of the angle is a power of its cosine.

    That is integrated by Gauss's rule. Newton's method rises to the angle from the normal's.
    """
    points, weights = np.polynomial.legendre.leggauss(32)
    ratios = [math.exp(math.lgamma(one / 2) - math.lgamma(one / 2 + 0.5)) for one in degrees]
    wanted, angle = _LEVEL * math.sqrt(math.pi) / 2 * np.array(ratios), np.arctan(_Z / degrees**0.5)
    for _ in range(12):
        area = np.cos(np.outer(angle, (points + 1) / 2)) ** (degrees[:, None] - 1) @ weights
        angle += (wanted - area * angle / 2) / np.cos(angle) ** (degrees - 1)
    quantiles: Floats = np.sqrt(degrees) * np.tan(angle)
    return quantiles
