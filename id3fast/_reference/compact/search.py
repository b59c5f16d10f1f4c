"""The best binary split of some binned rows: the most bits gained, less the bits to state it."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from ..._model.options import CompactOptions
from ..._model.structure import Split
from ..nodes import Example, Weights, branch_of, class_weights
from ..numbers import deviance, dispersion_of, summary_of

TIE = 1e-10  # bits, for each unit of weight
WEIGHT_TIE = 1e-9  # of a weight
NUMBER_TIE = 1e-6  # bits
MOST_ORDERS = 20

Histogram: TypeAlias = dict[Any, Weights]  # the bins that a node has, ascending; missing is last


class Scored(NamedTuple):
    split: Split
    score: float


class Search:
    def __init__(
        self, examples: list[Example], is_ordered: list[bool], options: CompactOptions
    ) -> None:
        self.examples, self.is_ordered = examples, is_ordered
        self.min_leaf, self.row_weight = options.min_leaf * (1 - WEIGHT_TIE), options.row_weight
        self.counts_rows = options.weighting == "relative"  # for `min_leaf`
        self.weights = class_weights(examples)
        self.weight = sum(self.weights.values())
        self.tolerance, self.monotone = TIE * self.weight, dict(options.monotone)
        self.loss, self.dispersion, self.mean, self.variance = options.loss, 1.0, 0.0, 0.0
        if (self.loss or self.monotone) and len(self.weights) > 1:
            self.mean, self.variance = summary_of(self.weights, "squared_error")
        if self.loss and self.variance:
            self.tolerance += NUMBER_TIE * self.row_weight
            self.dispersion = dispersion_of(self.weights, self.loss)

    def best(self, columns: list[int] | None = None) -> Scored | None:
        best = None
        for column in columns or range(len(self.is_ordered)):
            found = self.best_of(column)
            if found and (best is None or found.score > best.score + self.tolerance):
                best = found
        return best

    def best_of(self, column: int) -> Scored | None:
        if len(self.weights) < 2:
            return None
        is_ordered = self.is_ordered[column]
        histogram, rows = self.histogram(self.bins_of(column))
        best: list[list[Any]] | None = None
        most, n = -math.inf, len(histogram)
        for order, tried in self._orders(histogram, is_ordered=is_ordered):
            for n_first, gain in self._cuts(order, histogram, rows, column):
                penalty = math.log2(n - 1) / (3 if self.loss else 1)
                if not is_ordered and n > 2:
                    penalty = _group_penalty(n, n_first) / (2 if self.loss else 1)
                score = gain - penalty * self.row_weight
                if n_first in tried and score > most + self.tolerance:
                    best, most = [order[:n_first], order[n_first:]], score
        return Scored(self._split_of_bins(column, histogram, best), most) if best else None

    def bins_of(self, column: int) -> list[Any]:
        cells = (example.row[column] for example in self.examples)
        return [cell[0] if self.is_ordered[column] and cell else cell for cell in cells]

    def restated(self, split: Split) -> Split | None:
        """With the same bins on each side, if that suits these rows.

        A divided bin joins the side with fewer bins.
        """
        column, is_ordered = split.column, self.is_ordered[split.column]
        (histogram, rows), sides = self.histogram(self.bins_of(column)), list[list[Any]]([[], []])
        cut: Any = split.threshold
        lead = is_ordered and sum(
            (key < cut[0]) - (key > cut[0]) for key in histogram if key is not None
        )
        for key in histogram:
            cell = (
                (key, math.inf if lead > 0 else -math.inf)
                if is_ordered and key is not None
                else key
            )
            sides[branch_of(split._replace(column=0), [cell]) or 0].append(key)
        sides[0].sort(key=lambda key: key is not None)
        allowed = dict(self._cuts(sides[0] + sides[1], histogram, rows, column))
        if (
            len(self.weights) < 2
            or len(sides[0]) not in allowed
            or (is_ordered and sides[0] == [None])
        ):
            return None
        return self._split_of_bins(column, histogram, sides)

    def of_less_regret(self, old: Split, regrets: list[float]) -> Split | None:
        """A row's regret counts if it is on side 0. Each error saved is worth two bits."""
        pairs, best = list(zip(self.examples, regrets, strict=True)), None
        most = -2 * sum(regret for one, regret in pairs if branch_of(old, one.row) == 0)
        for column, is_ordered in enumerate(self.is_ordered):
            histogram, rows = self.histogram(keys := self.bins_of(column))
            sums, n = dict.fromkeys(histogram, 0.0), len(histogram)
            for key, regret in zip(keys, regrets, strict=True):
                sums[key] += regret
            means = {
                key: (sums[key] / sum(own.values()) * 2**36 + 0.5) // 1
                for key, own in histogram.items()
            }
            by_regret = [(sorted(histogram, key=means.__getitem__), range(n))]
            for order, tried in (
                self._orders(histogram, is_ordered=True) if is_ordered else by_regret
            ):
                for n_first, _ in self._cuts(order, histogram, rows):
                    penalty = math.log2(n - 1) if is_ordered else _group_penalty(n, n_first)
                    score = (
                        -2 * sum(map(sums.__getitem__, order[:n_first])) - penalty * self.row_weight
                    )
                    if n_first in tried and score > most + self.tolerance:
                        best, most = (column, histogram, [order[:n_first], order[n_first:]]), score
        if best is None:
            return None
        column, histogram, sides = best
        if self.is_ordered[column]:  # It stays between bins.
            histogram = {key if key is None else (key, 0): own for key, own in histogram.items()}
            sides = [[key if key is None else (key, 0) for key in side] for side in sides]
        return self._split(column, histogram, sides)

    def _split_of_bins(self, column: int, histogram: Histogram, sides: list[list[Any]]) -> Split:
        if self.is_ordered[column]:
            histogram, rows = self.histogram([example.row[column] for example in self.examples])
            sides = self._refined(sides, histogram, rows, column)
        return self._split(column, histogram, sides)

    def histogram(self, keys: list[Any]) -> tuple[Histogram, Counter[Any]]:
        """By each row's key; and the number of rows that have each."""
        groups: dict[Any, list[Example]] = {}
        for key, example in zip(keys, self.examples, strict=True):
            groups.setdefault(key, []).append(example)
        ascending = sorted(groups, key=lambda key: (key is None, key))
        return {key: class_weights(groups[key]) for key in ascending}, Counter(keys)

    def _orders(
        self, histogram: Histogram, *, is_ordered: bool
    ) -> Iterator[tuple[list[Any], range]]:
        """The orders to cut, each with the numbers of bins that side 0 may have."""
        ascending, every = list(histogram), range(1, len(histogram))
        if is_ordered or len(histogram) <= 2:
            yield ascending, every
            if None in histogram:  # Missing alone against the rest has been tried.
                yield [None, *ascending[:-1]], every[1:]
            return
        labels = [] if self.loss else sorted(self.weights)
        if self.loss:
            step = math.sqrt(self.variance * math.log(2 if self.loss == "poisson" else 4)) / 2**24
            means = {
                key: (self._excess(own) / sum(own.values()) / step + 0.5) // 1
                for key, own in histogram.items()
            }
            yield sorted(ascending, key=means.__getitem__), every
        if len(labels) == 2:  # Either class gives the same cuts.
            del labels[1]
        labels.sort(key=lambda label: -_share(self.weights, label))
        for label in labels[:MOST_ORDERS]:
            shares = {key: _share(weights, label) for key, weights in histogram.items()}
            yield sorted(ascending, key=shares.__getitem__), every
        if len(labels) > 2:
            yield sorted(ascending, key=lambda key: _majority(histogram[key])), every
        if 2 * math.log2(len(histogram)) < len(histogram) - 1:
            alone = max(ascending, key=lambda key: self._contrast(histogram[key]))
            yield sorted(ascending, key=lambda key: key != alone), range(1, 2)

    def _contrast(self, weights: Weights) -> int:
        """Chi-squared of a bin against the others, over the weight and in whole steps."""
        own = sum(weights.values())
        share = own / self.weight
        if self.loss:
            spread = share * (self._excess(weights) / own) ** 2 / self.variance
        else:
            spread = sum(one / own * one / self.weights[k] for k, one in weights.items()) - share
        return int(spread / max(1 - share, WEIGHT_TIE) * 2**36 + 0.5)

    def _excess(self, weights: Weights) -> float:
        """The sum of some rows' distances from the node's mean. Two classes are 0 and 1."""
        return float(sum(weight * (label - self.mean) for label, weight in weights.items()))

    def _cuts(
        self, order: list[Any], histogram: Histogram, rows: Counter[Any], column: int = -1
    ) -> Iterator[tuple[int, float]]:
        """Each number of bins that side 0 may have, with its gain in bits over all the rows."""
        sizes = [rows[one] if self.counts_rows else sum(histogram[one].values()) for one in order]
        before, after = [0.0, *accumulate(sizes)], [*accumulate(reversed(sizes))][::-1]
        parts, direction = [histogram[key] for key in order], self.monotone.get(column, 0)
        gains = self._falls(parts, self.loss) if self.loss else self._information_gains(parts)
        excess = 0.0
        for n_first, gain in enumerate(gains, 1):
            excess += direction and self._excess(parts[n_first - 1])
            if direction * excess > 0 and gain > self.tolerance and order[n_first] is not None:
                continue
            if min(before[n_first], after[n_first]) >= self.min_leaf:
                yield n_first, gain

    def _information_gains(self, parts: list[Weights]) -> Iterator[float]:
        below, above, whole = dict.fromkeys(self.weights, 0.0), {**self.weights}, bits(self.weights)
        for part in parts[:-1]:
            for label, weight in part.items():
                below[label] += weight
                above[label] -= weight
            yield whole - bits(below) - bits(above)

    def _falls(self, parts: list[Weights], loss: str) -> Iterator[float]:
        """The fall in loss at each cut, over twice the dispersion, and from nats into bits."""
        weight = excess = 0.0
        for part in parts[:-1]:
            weight, excess = weight + sum(part.values()), excess + self._excess(part)
            sides = [(weight, excess), (self.weight - weight, -excess)] * (weight < self.weight)
            fall = sum(w * deviance(self.mean + own / w, self.mean, loss) for w, own in sides)
            yield fall / (2 * math.log(2) * self.dispersion)

    def _refined(
        self, sides: list[list[Any]], values: Histogram, rows: Counter[Any], column: int
    ) -> list[list[Any]]:
        """From the bins of each side to their values, with the best cut in the two that meet."""
        order = sorted(values, key=lambda one: (one is None) != (None in sides[0]))
        bins, best, most = [one and one[0] for one in order], 0, -math.inf
        near = {sides[0][-1], sides[1][0]}
        if None in near:
            best = bins.index(sides[1][0])
        for n_first, gain in () if best else self._cuts(order, values, rows, column):
            if {bins[n_first - 1], bins[n_first]} <= near and gain > most + self.tolerance:
                best, most = n_first, gain
        return [order[:best], order[best:]]

    def _split(self, column: int, histogram: Histogram, sides: list[list[Any]]) -> Split:
        first, second = (sum(sum(histogram[key].values()) for key in side) for side in sides)
        heavier = int(second > first * (1 + WEIGHT_TIE))
        missing = int(None in sides[1]) if None in histogram else heavier
        known = [[key for key in side if key is not None] for side in sides]
        rest = heavier if all(known) else 1 - missing  # A split may be only of missingness.
        split = Split(column, None, (), rest, missing, saw_missing=None in histogram)
        if not self.is_ordered[column]:
            return split._replace(group=tuple(sorted(known[1 - rest])))
        low, high = known[0][-1], known[1][0] if known[1] else (math.inf,)
        # A bin that the node lacks takes the side of the nearer one that it has.
        last: Any = low if low[0] == high[0] else ((low[0] + high[0]) / 2, math.inf)
        return split._replace(threshold=last)


def _group_penalty(n_values: int, size: int) -> float:
    return min(n_values - 1, math.log2(n_values) + math.log2(math.comb(n_values, size)))


def _majority(weights: Weights) -> int:
    return int(max(sorted(weights), key=lambda label: _share(weights, label)))


def bits(weights: Weights) -> float:
    """The entropy of some rows, times their weight."""
    present = [weight for weight in weights.values() if weight > 0]
    total = sum(present)
    return sum(weight * (math.log2(total) - math.log2(weight)) for weight in present)


def _share(weights: Weights, label: int) -> int:
    """In whole steps, so that rounding can't decide an order."""
    return int(weights.get(label, 0.0) / sum(weights.values()) * 2**36 + 0.5)
