"""What a node says of the rows that stop at it, and what it loses by that."""

import math
from typing import NamedTuple

from .._model.leaves import Decision
from .._model.number_leaves import LOSSES
from .costs import Costs
from .nodes import Node, Weights
from .numbers import deviance, noise_of

CLASS_TIE = 1e-9  # of a probability


class Verdict(NamedTuple):
    probabilities: Weights  # A class that is left out has 0.
    label: int
    costs: Costs | None
    # Of a regression: the answer, and the loss that counts as 1
    value: float = 0.0
    unit: float = 1.0

    def row_loss(self, label: int, objective: str) -> float:
        if objective in LOSSES:
            return deviance(label, self.value, objective) / self.unit
        if objective == "accuracy":
            return self.costs.of[label][self.label] if self.costs else float(label != self.label)
        return -math.log(max(self.probabilities.get(label, 0.0), 1e-15))

    def loss(self, weights: Weights, objective: str) -> float:
        return sum(weight * self.row_loss(label, objective) for label, weight in weights.items())


def decide(root: Node, decision: Decision, costs: Costs | None) -> dict[Node, Verdict]:
    """Every node's verdict. Smoothing runs from the root down."""
    verdicts, pending = {}, [(root, _shares(root))]
    for node, probabilities in pending:
        verdicts[node] = _verdict(probabilities, costs)
        for child in node.children.values():
            pending.append((child, _smoothed(child, probabilities, decision, costs)))
    return verdicts


def decide_numbers(root: Node, decision: Decision, loss: str) -> dict[Node, Verdict]:
    summaries = {node: node.summary(loss) for node in root.breadth_first()}
    verdicts = {root: Verdict({}, 0, None, summaries[root].mean, summaries[root].mean_loss or 1.0)}
    for node, above in summaries.items():
        both = sum(one.weight * summaries[one].mean_loss for one in node.children.values())
        for child in node.children.values():
            own, n_rows = summaries[child], child.weight / decision.row_weight
            left = both / node.weight if loss == "poisson" else own.mean_loss
            gap = (own.mean - above.mean) ** 2
            vagueness = max(left, summaries[root].mean_loss / 100) / gap if gap else math.inf
            pull = decision.smoothing * noise_of(left, above, n_rows, loss, vagueness)
            value = own.mean + (verdicts[node].value - own.mean) * (pull / (n_rows + pull))
            if loss == "poisson":
                value = max(value, 1e-15 * verdicts[root].value)
            verdicts[child] = verdicts[root]._replace(value=value)
    return verdicts


def _verdict(probabilities: Weights, costs: Costs | None) -> Verdict:
    tied = _likeliest(probabilities)
    level = sum(probabilities[label] for label in tied) / len(tied)
    levelled = probabilities | dict.fromkeys(tied, level)
    return Verdict(levelled, min(costs.cheapest(levelled) if costs else tied), costs)


def _shares(node: Node) -> Weights:
    total = node.weight
    return {label: weight / total for label, weight in node.weights.items()}


def _likeliest(probabilities: Weights) -> list[int]:
    best = max(probabilities.values())
    return [label for label, share in probabilities.items() if share >= best - CLASS_TIE]


def _smoothed(node: Node, above: Weights, decision: Decision, costs: Costs | None) -> Weights:
    if not node.weights:  # Refitting may leave a node with no rows.
        return above
    if not decision.smoothing:
        return _shares(node)
    own = dict.fromkeys(above, 0.0) | _shares(node)
    pull = min(decision.smoothing * decision.row_weight / node.weight, 1e300)  # against 1
    if decision.keeps_majority and costs:
        own_costs, costs_above = costs.expected(own), costs.expected(above)
        least, favoured = min(own_costs), min(costs_above[label] for label in costs.cheapest(own))
        for label, cost in enumerate(costs_above):
            if cost < favoured:
                pull = min(pull, (own_costs[label] - least) / (favoured - cost) / 2)
    elif decision.keeps_majority:
        top, favoured = max(own.values()), max(above[label] for label in _likeliest(own))
        for label, share in above.items():
            if share > favoured:  # At twice this pull, that class would draw level.
                pull = min(pull, (top - own[label]) / (share - favoured) / 2)
    return {label: (own[label] + pull * share) / (1 + pull) for label, share in above.items()}
