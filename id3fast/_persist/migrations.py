"""Brings the state of an earlier format version up to the current one."""

from typing import Any

VERSION = 2


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """The state may be damaged, which the checks that follow will find."""
    if state["version"] == 1 and isinstance(model := state.get("model"), dict):
        # With no widths, the model goes on comparing float32 cells by their exact values.
        model = {**model, "widths": None, "orders": [], "reading": None}
        state = {**state, "version": 2, "model": model}
    return state
