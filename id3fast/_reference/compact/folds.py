"""Finds a table's independent observations, and deals them to the inner folds."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..nodes import Example
from .bins import SAMPLE_SIZE, WORD, Bins, mixed_bits

N_FOLDS = 5
MOST_DRAWS = 64
GOLDEN = 0x9E3779B97F4A7C15


class Share(NamedTuple):
    """A row, or a part of one, in a fold."""

    fold: int
    example: Example
    observation_weight: float  # of the observation that it is in, or of each one in it


class Groups:
    """Binned rows, without class scales, grouped by their cells and their class."""

    def __init__(self, examples: list[Example], bins: Bins) -> None:
        columns = range(len(bins.counts))
        n_values = [_count_values({row[j] for row in bins.cells}, bins, j) for j in columns]
        varying = [j for j in columns if n_values[j] > 1]
        classes = sorted({example.label for example in examples})
        n_bits = len(classes).bit_length()
        self.groups: dict[int, list[Example]] = {}
        for at, example in enumerate(examples):
            key = _hashed(bins, at, varying) >> n_bits << n_bits | classes.index(example.label)
            self.groups.setdefault(key, []).append(example)

        classes_of_row = Counter(key >> n_bits for key in self.groups)
        n_distinct, self.n_mixed = len(classes_of_row), sum(n > 1 for n in classes_of_row.values())
        numeric = [n_values[j] for j in columns if bins.is_numeric[j]]
        self.is_measured = any(n > 100 for n in numeric)
        is_one_key = {n_values[j] for j in varying} == {n_distinct}
        covers = is_one_key or 4 * n_distinct >= math.prod(n_values)
        self.may_recur = self.n_mixed >= 0.02 * n_distinct or (
            covers and (n_distinct < 30 or n_distinct not in numeric) and not self.is_measured
        )

    def look_counted(self) -> bool:
        weights = [example.weight for group in self.groups.values() for example in group]
        if len(weights) > len(self.groups) or any(weight % 1 for weight in weights):
            return False
        return self.may_recur or weights.count(1) > len(weights) / 2

    def deal(self, *, are_counts: bool) -> tuple[list[Share], float]:
        """All the shares, and the number of observations."""
        totals = {key: sum(one.weight for one in group) for key, group in self.groups.items()}
        sizes = totals if are_counts else {key: len(group) for key, group in self.groups.items()}
        multiple = self._common_multiple(list(sizes.values()))
        shares = []
        if not self._are_natural({key: size / multiple for key, size in sizes.items()}):
            for key, group in self.groups.items():
                shares += [Share(_draw(key, 0) % N_FOLDS, one, totals[key]) for one in group]
            return shares, len(self.groups)
        for key, group in self.groups.items():
            n_observations = math.ceil(sizes[key] / multiple * (1 - 1e-12))
            counts = _counts_by_fold(key, n_observations)
            if are_counts:
                each = totals[key] / n_observations
                parts = (group[0]._replace(weight=count * each) for count in counts)
                shares += [Share(fold, one, each) for fold, one in enumerate(parts) if one.weight]
            else:
                folds = [fold for fold in range(N_FOLDS) for _ in range(counts[fold] * multiple)]
                for fold, one in zip(folds, _shuffled(key, group, multiple), strict=True):
                    shares.append(Share(fold, one, one.weight * multiple))
        return shares, sum(sizes.values()) / multiple

    def _common_multiple(self, sizes: list[float]) -> int:
        are_whole = all(size % 1 == 0 and size <= 2**53 for size in sizes)
        if self.n_mixed and len(sizes) >= 100 and len(set(sizes)) > 1 and are_whole:
            return math.gcd(*map(int, sizes))
        return 1

    def _are_natural(self, sizes: dict[int, float]) -> bool:
        by_class: dict[int, list[float]] = {}
        for key, group in self.groups.items():
            by_class.setdefault(group[0].label, []).append(sizes[key])
        are_many = all(sum(own) >= 5 * len(own) for own in by_class.values())
        return self.may_recur or (are_many and not self.is_measured)


def _count_values(cells: set[object], bins: Bins, column: int) -> int:
    n_known = len(cells - {None})
    return (min(n_known, SAMPLE_SIZE + 1) if bins.is_numeric[column] else n_known) + (None in cells)


def _hashed(bins: Bins, row: int, columns: list[int]) -> int:
    key = 0
    for column in columns:
        code, cell = bins.rows[row][column], bins.cells[row][column]
        key = key * GOLDEN + (bins.counts[column] if code is None else code)
        if not bins.is_exact[column] and cell is not None:
            with np.errstate(all="ignore"):
                key += int((np.float32(cell) + np.float32(0)).view(np.uint32)) << 16
        key %= WORD
        key ^= key >> 32
    return mixed_bits(key)


def _draw(key: int, number: int) -> int:
    return mixed_bits((key + (number + 1) * GOLDEN) % WORD)


def _counts_by_fold(key: int, size: int) -> list[int]:
    """Past 64 draws, their departure from an even deal is scaled to that of all."""
    draws = [_draw(key, number) % N_FOLDS for number in range(min(size, MOST_DRAWS))]
    ends = [sum(draw <= fold for draw in draws) for fold in range(N_FOLDS)]
    for fold in range(N_FOLDS) if size > MOST_DRAWS else ():
        even = (fold + 1) / N_FOLDS
        ends[fold] = round(
            size * even + math.sqrt(size / MOST_DRAWS) * (ends[fold] - MOST_DRAWS * even)
        )
    return [end - start for start, end in zip([0, *ends], ends, strict=False)]


def _shuffled(key: int, group: list[Example], multiple: int) -> Iterator[Example]:
    """The rows of one observation stay together."""
    by_weight = sorted(group, key=lambda example: example.weight)
    for number in sorted(range(len(group) // multiple), key=lambda n: _draw(~key % WORD, n)):
        yield from by_weight[number * multiple : (number + 1) * multiple]
