"""Grows a binary tree best first."""

import heapq
import math
from typing import NamedTuple, TypeAlias

from ..._model.options import CompactOptions
from ..._model.structure import Split
from ..costs import Costs
from ..nodes import Example, Node, class_weights, group_by_branch
from .bins import WORD, mixed_bits
from .path import Path
from .search import Scored, Search

SCORE_STEP = 1e-9  # of the root's weight

# The splits that lookahead chose. The root is node 1, and node k has the children 2k and 2k + 1.
Plan: TypeAlias = dict[int, Split]


class _Waiting(NamedTuple):
    """A leaf with the split that it would take. The least goes first."""

    rank: float  # the least score on the way to the split, in whole steps and negated
    number: int  # as in a plan, so breadth first
    node: Node
    split: Split
    examples: list[Example]


class Grower(NamedTuple):
    options: CompactOptions
    is_ordered: list[bool]  # by column
    costs: Costs | None

    def with_objective(self, objective: str) -> "Grower":
        return self._replace(options=self.options.changed(objective=objective))

    def path_of(self, root: Node) -> Path:
        return Path(root, self.options.objective, self.options.decision, self.costs)

    def search(self, examples: list[Example]) -> Search:
        return Search(examples, self.is_ordered, self.options)

    def _best_drawn(self, search: Search, number: int) -> Scored | None:
        """Among the first of a node's draws of columns that has a split."""
        n_columns, key = len(self.is_ordered), mixed_bits(self.options.seed + 1)
        for side in bin(number)[3:]:
            key = mixed_bits((key - 2 + int(side)) % WORD)
        shuffled = sorted(
            range(n_columns), key=lambda column: mixed_bits((key + column + 1) % WORD)
        )
        n_drawn = self.options.n_drawn(n_columns)
        draws = (sorted(shuffled[at : at + n_drawn]) for at in range(0, n_columns, n_drawn))
        return next(filter(None, map(search.best, draws)), None)

    def grow(
        self, examples: list[Example], most_leaves: int, plan: Plan | None = None, depth: int = 0
    ) -> Node:
        """Planned splits go before all others. The root has `depth` splits above it."""
        queue: list[_Waiting] = []
        whole = self.search(examples)
        step = SCORE_STEP * whole.weight * whole.dispersion

        def add_leaf(examples: list[Example], number: int, rank_above: float) -> Node:
            node = Node(class_weights(examples))
            if depth + number.bit_length() - 1 == self.options.max_depth:
                return node
            if plan and number in plan:
                heapq.heappush(queue, _Waiting(rank_above, number, node, plan[number], examples))
            elif found := self._best_drawn(search := self.search(examples), number):
                node.score = found.score
                rank = max(-((found.score * search.dispersion / step + 0.5) // 1), rank_above)
                heapq.heappush(queue, _Waiting(rank, number, node, found.split, examples))
            return node

        root, n_leaves = add_leaf(examples, 1, -math.inf), 1
        while queue and n_leaves < most_leaves:
            rank, number, node, split, examples = heapq.heappop(queue)
            node.split, parts = split, group_by_branch(examples, split)
            node.children = {
                side: add_leaf(parts[side], 2 * number + side, rank) for side in (0, 1)
            }
            n_leaves += 1
        return root
