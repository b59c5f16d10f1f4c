"""Pickles made by earlier releases name private modules that have since moved."""

import sys
from types import ModuleType


def keep_importable(module_name: str, *contents: object) -> None:
    """Let pickle find these classes and functions in a module that no longer has a file."""
    module = sys.modules[module_name] = ModuleType(module_name)
    vars(module).update({one.__name__: one for one in contents})  # type: ignore[attr-defined]
