"""A numeric target. A row's label is its number, so a node's `weights` are its distribution."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Summary(NamedTuple):
    mean: float
    mean_loss: float


def deviance(actual: float, answer: float, loss: str) -> float:
    if loss != "poisson":
        return (actual - answer) ** 2
    if actual <= 0 or answer <= 0:
        return 2 * answer
    return max(2 * (actual * math.log(actual / answer) - actual + answer), 0)


def summary_of(weights: Mapping[float, float], loss: str) -> Summary:
    total, least = math.fsum(weights.values()), min(weights)
    mean = least + math.fsum(w / total * (y - least) for y, w in weights.items())
    return Summary(mean, math.fsum(w / total * deviance(y, mean, loss) for y, w in weights.items()))


def dispersion_of(weights: Mapping[float, float], loss: str) -> float:
    mean, variance = summary_of(weights, "squared_error")
    return variance / mean if loss == "poisson" else variance


def noise_of(left: float, parent: Summary, n_rows: float, loss: str, vagueness: float) -> float:
    """The factor on `smoothing`, at a node of so many rows with that mean loss.

    `vagueness` is its variance over its squared distance from its parent.
    """
    if not parent.mean_loss:
        return 0.0
    doubt = (8 / max(n_rows, 1)) ** 4 * (n_rows < 30.5)
    if loss != "poisson":
        doubt = min(doubt, vagueness * 1e4 ** (2 / max(n_rows - 1, 0.5)))
    share = min(left / parent.mean_loss + doubt, 1)
    return share * parent.mean_loss / parent.mean if loss == "poisson" else share
