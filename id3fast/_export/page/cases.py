"""What page.js needs to trace a case to `predict`'s answer, as plain data."""

import math
from typing import Any

import numpy as np

from ..._base.types import CLASS_TIE
from ..forks import branch_shares, class_fractions, forks_of
from ..pictures.rates import rate_text
from ..view import View


def tracing_data(view: View) -> dict[str, Any]:
    model, wording, tree = view.model, view.wording, view.model.tree
    forks = forks_of(model)
    data: dict[str, Any] = {
        # In the order of their first tests
        "columns": [_column(view, j) for j in dict.fromkeys(one.column for one in forks.values())],
        "forks": {
            node: {**fork._asdict(), "threshold": _finite(fork.threshold)}
            for node, fork in forks.items()
        },
        "answers": [
            [wording.classes[label], detail]
            for label, detail in zip(model.leaves.label.tolist(), _details(view), strict=True)
        ],
    }
    if model.shares_missing:
        decision = model.leaves.decision
        costs = decision.cost_matrix(tree.n_classes) if decision.costs else None
        data["blend"] = {
            "classes": wording.classes,
            "tie": CLASS_TIE,
            "costs": None if costs is None else (costs / costs.max()).tolist(),
            "childStart": tree.child_start.tolist(),
            "branchShares": branch_shares(tree).tolist(),
            "classStart": tree.class_start.tolist(),
            "classIndex": tree.class_index.tolist(),
            "classShares": class_fractions(tree).tolist(),
        }
    return data


def _finite(threshold: float | None) -> float | None:
    """JSON has no infinity, and no number that a person can type is beyond the largest."""
    return threshold and math.copysign(min(abs(threshold), np.finfo(float).max.item()), threshold)


def _column(view: View, column: int) -> dict[str, Any]:
    schema, wording = view.model.schema, view.wording
    codes = wording.in_order(column, range(len(schema.categories[column])))
    return {
        "id": column,
        "name": wording.column(column),
        "kind": schema.kinds[column],
        "values": [[code, wording.category(column, code)] for code in codes],
    }


def _details(view: View) -> list[str]:
    """By node."""
    model, found = view.model, []
    if model.is_regression:
        return [""] * model.tree.n_nodes
    for node, label in enumerate(model.tree.label.tolist()):
        shown = label if model.event is None else model.event
        share = model.tree._classes.probabilities(np.array([node])).item(shown)
        found.append(f"The probability of {view.wording.classes[shown]} is {rate_text(share)}.")
    return found
