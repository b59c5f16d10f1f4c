"""Finds a table's independent observations, and deals them to the inner folds."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean, pvariance
from typing import NamedTuple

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

    def __init__(self, examples: list[Example], bins: Bins, *, has_classes: bool) -> None:
        labels = [example.label for example in examples]
        cells = list(map(tuple, bins.cells))
        if not has_classes:  # A number is one more column.
            bins, labels = bins.with_column(labels), [0] * len(labels)
        columns = range(len(bins.words))
        n_values = [_count_values({row[j] for row in bins.cells}, bins, j) for j in columns]
        varying = [j for j in columns if n_values[j] > 1]
        classes = sorted(set(labels))
        n_bits = len(classes).bit_length()
        self.groups: dict[int, list[Example]] = {}
        self.cells: dict[int, object] = {}  # of each group, without the target
        for at, example in enumerate(examples):
            key = _hashed(bins, at, varying) >> n_bits << n_bits | classes.index(labels[at])
            self.groups.setdefault(key, []).append(example)
            self.cells[key] = cells[at]

        self.n_bits, self.n_classes = n_bits, len(classes)
        self.classes_of_row = Counter(key >> n_bits for key in self.groups)
        n_distinct = len(self.classes_of_row)
        numeric = [n_values[j] for j in columns if bins.is_numeric[j]]
        is_measured = any(n > 100 for n in numeric)
        is_one_key = {n_values[j] for j in varying} == {n_distinct}
        has_key = any(4 * n_values[j] >= n_distinct for j in columns if not bins.is_numeric[j])
        self.is_covered = (
            (is_one_key or 4 * n_distinct >= math.prod(n_values))
            and (n_distinct < 30 or n_distinct not in numeric)
            and not is_measured
        )
        self.are_surely_natural = self.is_covered and (is_one_key or n_distinct <= 100)
        self.may_be_natural = self.is_covered or (
            not is_measured and (has_key or n_distinct <= 100)
        )

    def look_counted(self) -> bool:
        weights = [example.weight for group in self.groups.values() for example in group]
        n_rows, n_distinct = list(map(len, self.groups.values())), len(self.classes_of_row)
        if any(weight % 1 for weight in weights):
            return False
        if max(n_rows) > 1:
            is_full = len(n_rows) >= 0.75 * n_distinct * self.n_classes
            return is_full and 4 * pvariance(n_rows) <= fmean(n_rows) <= 20
        is_mixed = sum(n > 1 for n in self.classes_of_row.values()) >= 0.02 * n_distinct
        return is_mixed or self.is_covered or fmean(weights) < 2

    def deal(self, *, are_counts: bool) -> tuple[list[Share], float]:
        """All the shares, and the number of observations."""
        totals = {key: sum(one.weight for one in group) for key, group in self.groups.items()}
        sizes = {
            key: math.ceil(totals[key] * (1 - 1e-12)) if are_counts else len(group)
            for key, group in self.groups.items()
        }
        by_class: dict[int, list[int]] = {}
        for key in self.groups:
            by_class.setdefault(key % 2**self.n_bits, []).append(sizes[key])
        multiple = self._common_multiple(list(sizes.values()))
        are_many = all(sum(own) / multiple >= 5 * len(own) for own in by_class.values())
        are_natural = self.are_surely_natural or (self.may_be_natural and are_many)
        overall = _usual(list(sizes.values()))
        usual = {label: _usual(own) if len(own) >= 10 else 0 for label, own in by_class.items()}
        by_chance = {} if are_natural else self._n_by_dispersion(sizes)
        shares, n_observations = [], 0
        for key, group in self.groups.items():
            size, total = sizes[key], totals[key]
            if are_natural:
                n_own = size // multiple
            else:
                n_own = math.ceil(size / (2 * max(overall, usual[key % 2**self.n_bits])))
                n_own, multiple = max(n_own, by_chance.get(key, 1)), 1
                key = key if by_chance else key >> self.n_bits << self.n_bits
            n_observations += n_own
            ends = [math.ceil(float(end) * size / n_own) for end in _fold_ends(key, n_own)[:-1]]
            counts = [end - start for start, end in pairwise([0, *ends, size])]
            if are_counts:
                parts = enumerate(group[0]._replace(weight=n * (total / size)) for n in counts)
                shares += [Share(fold, one, total / n_own) for fold, one in parts if one.weight > 0]
                continue
            folds = [fold for fold in range(N_FOLDS) for _ in range(counts[fold])]
            for fold, one in zip(folds, _shuffled(key, group, multiple), strict=True):
                shares.append(
                    Share(fold, one, one.weight * multiple if are_natural else total / n_own)
                )
        return shares, n_observations

    def _n_by_dispersion(self, sizes: dict[int, int]) -> dict[int, int]:
        """Each group's observations, if the target's dispersion explains few of the repeats."""
        of_cells, of_target = Counter[object](), Counter[object]()
        pairs = {key: (self.cells[key], group[0].label) for key, group in self.groups.items()}
        for key, (cells, target) in pairs.items():
            of_cells[cells] += sizes[key]
            of_target[target] += sizes[key]
        degrees, mean_size = (len(of_cells) - 1) * (len(of_target) - 1), fmean(sizes.values())
        if degrees < 30 or mean_size < 1.25:
            return {}
        terms = (sizes[key] ** 2 / of_cells[c] / of_target[t] for key, (c, t) in pairs.items())
        dispersion = max(round(of_cells.total() * (math.fsum(terms) - 1) / degrees, 5), 1)
        if dispersion - 1 >= (mean_size - 1) / 4:
            return {}
        n_groups = Counter(target for _, target in pairs.values())
        return {
            key: math.floor(sizes[key] / dispersion + 0.5) if n_groups[target] >= 10 else 1
            for key, (_, target) in pairs.items()
        }

    def _common_multiple(self, sizes: list[int]) -> int:
        is_noisy = len(sizes) > len(self.classes_of_row)
        if is_noisy and len(sizes) >= 100 and min(sizes) < max(sizes) <= 2**53:
            return math.gcd(*sizes)
        return 1


def _usual(sizes: list[int]) -> int:
    return sorted(sizes)[int(0.9 * (len(sizes) - 1))]


def _count_values(cells: set[object], bins: Bins, column: int) -> int:
    n_known = len(cells - {None})
    return (min(n_known, SAMPLE_SIZE + 1) if bins.is_numeric[column] else n_known) + (None in cells)


def _hashed(bins: Bins, row: int, columns: list[int]) -> int:
    words = (bins.words[column][bins.cells[row][column]] for column in columns)
    return mixed_bits(sum(word * (_draw(0, at) | 1) for at, word in enumerate(words)) % WORD)


def _draw(key: int, number: int) -> int:
    return mixed_bits((key + (number + 1) * GOLDEN) % WORD)


def _fold_ends(key: int, size: int) -> list[int]:
    """The observations in the folds up to each one.

    Past 64 draws, their departure from an even deal is scaled to that of all.
    """
    draws = [_draw(key, number) % N_FOLDS for number in range(min(size, MOST_DRAWS))]
    ends = [sum(draw <= fold for draw in draws) for fold in range(N_FOLDS)]
    for fold in range(N_FOLDS) if size > MOST_DRAWS else ():
        even = (fold + 1) / N_FOLDS
        ends[fold] = round(
            size * even + math.sqrt(size / MOST_DRAWS) * (ends[fold] - MOST_DRAWS * even)
        )
    return ends


def _shuffled(key: int, group: list[Example], multiple: int) -> Iterator[Example]:
    """The rows of one observation stay together."""
    by_weight = sorted(group, key=lambda example: example.weight)
    for number in sorted(range(len(group) // multiple), key=lambda n: _draw(~key % WORD, n)):
        yield from by_weight[number * multiple : (number + 1) * multiple]
