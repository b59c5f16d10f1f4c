"""Inner cross-validation, which chooses the price of a leaf."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..nodes import Example, Node, Row
from .bins import WORD, mixed_bits
from .growth import Grower
from .path import Path

N_FOLDS = 5


class Trial(NamedTuple):
    """The held-out rows' losses at one price, summed over the folds."""

    price: float
    loss: float
    squares: float


def deal(
    examples: list[Example], n_bins: list[int], scales: Sequence[float]
) -> Iterator[tuple[list[Example], list[Example]]]:
    """Each fold's kept and held-out rows.

    Identical rows pool their weight. It is cut into equal units of at most 1, which go to the
    folds in turn, by class and then by a hash of the bins. Only then does each class's scale apply.
    """
    pools: dict[tuple[int, int], list[Example]] = {}
    for example in examples:
        key = example.label, _hashed(example.row, n_bins) >> len(scales).bit_length()
        pools.setdefault(key, []).append(example)
    for fold in range(N_FOLDS):
        kept: list[Example] = []
        held_out: list[Example] = []
        n_dealt = 0
        for _, pool in sorted(pools.items()):
            weight = sum(example.weight for example in pool)
            n_units = math.ceil(weight - min(1e-9 * weight, 1e-3))
            n_held = n_units // N_FOLDS + ((fold - n_dealt) % N_FOLDS < n_units % N_FOLDS)
            for part, count in (kept, n_units - n_held), (held_out, n_held):
                if count:
                    scaled = count * (weight / n_units) * scales[pool[0].label]
                    part.append(pool[0]._replace(weight=max(scaled, math.ulp(0))))
            n_dealt += n_units
        if kept and held_out:
            yield kept, held_out


def _hashed(row: Row, n_bins: list[int]) -> int:
    key = 0
    for cell, missing in zip(row, n_bins, strict=True):
        key = (key * 0x9E3779B97F4A7C15 + (missing if cell is None else cell)) % WORD
        key ^= key >> 32
    return mixed_bits(key)


def cross_validate(
    grower: Grower, folds: Iterator[tuple[list[Example], list[Example]]], whole: Path
) -> list[Trial]:
    """By ascending price, from a quarter up to one at which no test can pay."""
    n_prices = math.ceil(4 * math.log2(max(whole.losses[1] / 0.25, 1))) + 2
    trials, policy = [Trial(0.25 * 2 ** (k / 4), 0.0, 0.0) for k in range(n_prices)], grower.policy
    for kept, held_out in folds:
        path = grower.path_of(grower.grow(kept, policy.most_grown_leaves))
        sums = _sums_as_leaves(path, held_out, policy.class_scales)
        for at, (price, loss, squares) in enumerate(trials):
            sizes = path.sizes(path.size_at(price * path.root.weight / whole.root.weight))
            reached = [sums[node] for node, size in sizes.items() if size == 1 and node in sums]
            loss += sum(pair[0] for pair in reached)
            squares += sum(pair[1] for pair in reached)
            trials[at] = Trial(price, loss, squares)
    return trials


def _sums_as_leaves(
    path: Path, examples: list[Example], scales: Sequence[float] | None
) -> dict[Node, tuple[float, float]]:
    """The losses, and their squares, of the rows that reach each node, if it were a leaf."""
    sums: dict[Node, tuple[float, float]] = {}
    for row, label, weight in examples:
        visited, scale = [path.root], scales[label] if scales else 1.0
        for node in visited:
            each = path.verdicts[node].row_loss(label, path.objective)
            loss, squares = sums.get(node, (0.0, 0.0))
            sums[node] = loss + weight * each, squares + weight * scale * each**2
            if node.test is not None:
                visited.append(node.children[node.test.branch(row)])
    return sums


def chosen_price(trials: list[Trial], whole: Path) -> float:
    """The highest price whose loss is within half a standard error of the best."""

    def highest_within(loss: float) -> Trial:
        return max(trial for trial in trials if trial.loss <= loss + whole.tolerance)

    best = highest_within(min(trial.loss for trial in trials))
    error = math.sqrt(max(best.squares - best.loss**2 / whole.root.weight, 0))
    return highest_within(best.loss + error / 2).price
