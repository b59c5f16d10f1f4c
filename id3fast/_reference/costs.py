"""What answers cost, counted in units of the least cost that is not 0."""

from .._model.leaves import Decision
from .nodes import Weights

COST_TIE = 1e-9  # of the largest cost


class Costs:
    def __init__(self, listed: dict[tuple[int, int], float], n_classes: int) -> None:
        self.classes = range(n_classes)
        given = [
            [listed.get((actual, label), float(actual != label)) for label in self.classes]
            for actual in self.classes
        ]
        self.unit = min(cost for row in given for cost in row if cost > 0)
        self.of = [[cost / self.unit for cost in row] for row in given]  # [actual][predicted]
        self.tolerance = COST_TIE * max(map(max, self.of))

    def expected(self, weights: Weights) -> list[float]:
        """By class: the cost of giving it to all those rows."""
        return [
            sum(weight * self.of[actual][label] for actual, weight in weights.items())
            for label in self.classes
        ]

    def cheapest(self, weights: Weights) -> list[int]:
        """The classes that tie for the least cost, ascending."""
        expected = self.expected(weights)
        enough = min(expected) + self.tolerance * sum(weights.values())
        return [label for label in self.classes if expected[label] <= enough]

    def as_leaf(self, weights: Weights) -> float:
        return self.expected(weights)[self.cheapest(weights)[0]]

    def per_error(self, weights: Weights, label: int) -> float:
        """The mean excess over a right answer, of the errors seen and one more of average cost."""
        excess = {
            actual: max(self.of[actual][label] - self.of[actual][actual], 0.0)
            for actual in self.classes
            if actual != label
        }
        errors = {actual: weights.get(actual, 0.0) + 1 / len(excess) for actual in excess}
        return sum(errors[actual] * excess[actual] for actual in excess) / (
            sum(errors.values()) or 1
        )


def costs_of(decision: Decision, n_classes: int) -> Costs | None:
    if decision.costs is None:
        return None
    return Costs({(actual, label): cost for actual, label, cost in decision.costs}, n_classes)
