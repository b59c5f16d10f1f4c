"""The compact tree: bin the columns, grow binary tests best first, and prune exactly."""

from .learner import learn_compact, resized

__all__ = ["learn_compact", "resized"]
