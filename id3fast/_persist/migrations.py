"""Opens what earlier releases stored. Only this and `old_modules` know of their formats."""

from typing import Any

import numpy as np

from .._encoding.schema import DAY
from .checks import damaged

VERSION = 3

# A number of this many characters that a narrow float holds exactly didn't come by chance.
_TELLING_LENGTH = 8


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """The state in the current format. The checks that follow will find any damage."""
    if state["version"] == VERSION:
        return state
    try:
        # A limit below 1 was none, and would now be a share of the rows.
        params = {
            name: 0 if name in ("min_leaf", "min_cases") and _is_fraction(value) else value
            for name, value in state["params"].items()
        }
        state, model = {**state, "params": params}, state["model"]
        if model is None:
            return state
        # Version 2 kept a model of version 1 as it was, which shows in its having no widths.
        if state["version"] == 1 or model["widths"] is None:
            model = _from_version_1(model)
        return {**state, "version": VERSION, "model": _from_version_2(model, state["params"])}
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise damaged(f"it is not a model of format version {state['version']}") from None


def _is_fraction(value: Any) -> bool:
    return isinstance(value, float) and 0 < value < 1


def _from_version_1(model: dict[str, Any]) -> dict[str, Any]:
    """Version 1 took a narrow float for its exact value, and could cut dates at noon.

    It didn't record the columns' types, so they are told from its thresholds and categories.
    """
    nodes, kinds = model["tree"], model["kinds"]
    thresholds, categories = list(nodes["threshold"]), list(model["categories"])
    widths = [None if kind == "nominal" else 64 for kind in kinds]
    cuts: dict[int, list[int]] = {}
    for node, column in enumerate(nodes["feature"]):
        if thresholds[node] is not None and np.isfinite(thresholds[node]):
            cuts.setdefault(column, []).append(node)
    for column, own in cuts.items():
        old = [thresholds[node] for node in own]
        if kinds[column] == "date":
            new = [one // DAY * DAY for one in old]
        elif kinds[column] == "number" and (found := _as_decimals(old)):
            new = list(map(max, old, found[0]))  # A cell at the threshold must still go left.
        else:
            continue
        for node, threshold in zip(own, new, strict=True):
            thresholds[node] = threshold
    for column, values in enumerate(categories):
        if found := _as_decimals(values):
            categories[column], widths[column] = found[0], 32 if found[1] is np.float32 else None
    root_weights = nodes["class_weight"][: nodes["class_start"][1]]
    return {
        "has_row_weights": any(weight % 1 for weight in root_weights),
        **model,
        "tree": {**nodes, "threshold": thresholds},
        "categories": categories,
        "widths": widths,
        "orders": [],
        "reading": None,
    }


def _as_decimals(values: list[Any]) -> tuple[list[float], type] | None:
    """[0.7] for [0.699999988079071], with its type; None unless they were all narrow floats."""
    if set(map(type, values)) == {float} and max(len(repr(v)) for v in values) >= _TELLING_LENGTH:
        for kind in np.float16, np.float32:
            with np.errstate(all="ignore"):
                narrow = np.array(values, kind)
            if narrow.tolist() == values:
                return narrow.astype(str).astype(float).tolist(), kind
    return None


def _from_version_2(model: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """Version 2 took every weight for a count, and kept the path's losses with the grown tree."""
    model = {**model, "weighting": "counts"}
    if (grown := model.get("grown")) is not None:
        path = {name: grown[name] for name in ("train_losses", "cv_losses")}
        return {**model, "objective": grown["objective"], "path": path, "grown": grown["tree"]}
    decision = model.get("decision") or {}
    if decision.get("smoothing"):
        by_log_loss = not decision["keeps_majority"]
    else:
        by_log_loss = str(params.get("objective")) == "log_loss"
    return {**model, "objective": "log_loss" if by_log_loss else "accuracy"}
