"""Pickles of version 1 name private modules that have moved."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# Each one's new place. `_export.rules` still imports the Rule and Condition that they find there.
_MOVED = {
    "_errors": "_base.errors",
    "_export.explain": "tree",
    "_export.plot": "_export.pictures.plot",
    "_scores": "_estimator.scores",
    "_tree": "tree",
}


def restore_old_modules() -> None:
    for old, new in _MOVED.items():
        module = sys.modules[f"id3fast.{old}"] = ModuleType(f"id3fast.{old}")
        vars(module)["__getattr__"] = partial(_find, new)


def _find(place: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module(f"id3fast.{place}"), name)
