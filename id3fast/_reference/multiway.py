"""ID3 and C4.5 from start to finish: grow, then prune."""

from .._encoding.schema import Schema
from .._model.policy import Policy
from .c45 import C45
from .costs import Costs
from .id3 import ID3
from .nodes import Example, Node, grow
from .prune import Pruner, collapse, drop_weightless


def learner_for(schema: Schema, policy: Policy, examples: list[Example]) -> ID3 | C45:
    """`examples` are those of the whole table."""
    return C45(schema, policy, examples) if policy.algorithm == "c45" else ID3(schema, policy)


def grow_and_prune(
    learner: ID3 | C45, examples: list[Example], policy: Policy, costs: Costs | None, depth: int = 0
) -> Node:
    """`examples` are those of a node that has `depth` tests above it."""
    root = grow(learner, examples, None if policy.max_depth is None else policy.max_depth - depth)
    if isinstance(learner, C45):
        collapse(root, costs)
    if policy.pruning is not None:
        Pruner(policy, costs).prune(root, examples)
    if isinstance(learner, C45):
        drop_weightless(root)
    return root
