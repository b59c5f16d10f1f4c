"""The oracle's learners at any node of a fitted tree, and its way to change one."""

from .binary import Binary, best_leaves
from .graft import replace_subtrees
from .multiway import Multiway

__all__ = ["Binary", "Multiway", "best_leaves", "replace_subtrees"]
