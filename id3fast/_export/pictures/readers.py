"""One view of a fitted model and of a classic nested dict, a node at a time."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from ..._base.words import counted, weight_text
from ..._model.model import Model
from ..._model.wording import Wording, value_text
from ...tree import Tree
from ..nested import split_node
from .groups import short_groups

_MISSING = "is missing"
_SIGNS = {"<=": "≤", "!=": "≠"}


class Node(NamedTuple):
    branch: str  # what leads here; empty for the root
    title: str  # the column tested, or a leaf's class
    is_leaf: bool
    rows: str  # these two are empty for a nested dict, which holds no counts
    mix: dict[str, float]
    is_group: bool = False  # whether the branch lists several values


class Reader(Protocol):
    root: Any
    classes: dict[str, float]  # in order, each with its weight in the whole tree

    def children(self, node: Any) -> Sequence[Any]: ...

    def weight(self, node: Any) -> float: ...

    def read(self, node: Any) -> Node: ...


class ModelReader:
    """A node is its number in the tree."""

    def __init__(self, model: Model) -> None:
        self._tree, self._wording = model.tree, Wording(model)
        self._short_groups = short_groups(self._wording)
        self.root = 0
        self.classes = self._mix(0)

    def children(self, node: int) -> Sequence[int]:
        return self._wording.children(node)

    def weight(self, node: int) -> float:
        return float(self._tree.weight[node])

    def read(self, node: int) -> Node:
        tree, wording = self._tree, self._wording
        branch, is_group = self._branch(node) if node else ("", False)
        rows = counted(weight_text(self.weight(node)), "row", "rows")
        if tree.feature[node] >= 0:
            name = value_text(wording.column(tree.feature[node]))  # quoted if it has outer spaces
            return Node(branch, name, False, rows, self._mix(node), is_group)
        if tree.errors[node]:
            rows += f", {weight_text(float(tree.errors[node]))} wrong"
        name = wording.classes[tree.label[node]]
        return Node(branch, name, True, rows, self._mix(node), is_group)

    def _branch(self, node: int) -> tuple[str, bool]:
        column, branch = self._wording.tests.leading_to(node)
        text = self._wording.branch(column, branch, self._short_groups.get((column, branch.codes)))
        sign, _, rest = text.partition(" ")
        text = _category(rest) if sign == "=" else f"{_SIGNS.get(sign, sign)} {rest}"
        return text, len(branch.codes) > 1

    def _mix(self, node: int) -> dict[str, float]:
        tree = self._tree
        own = slice(tree.class_start[node], tree.class_start[node + 1])
        names = map(self._wording.classes.__getitem__, tree.class_index[own].tolist())
        return dict(zip(names, tree.class_weight[own].tolist(), strict=True))


class DictReader:
    """A node is the text of its branch, and its subtree or class."""

    def __init__(self, tree: Any) -> None:
        self.root = ("", tree)
        leaves = _count_leaves(tree)
        ordered = sorted(leaves, key=lambda one: (0, one) if _is_number(one) else (1, str(one)))
        self._names = dict(zip(ordered, _texts(ordered), strict=True))
        self.classes = {self._names[one]: float(leaves[one]) for one in ordered}

    def children(self, node: tuple[str, Any]) -> list[tuple[str, Any]]:
        if not isinstance(node[1], dict):
            return []
        _, branches = split_node(node[1])
        return [
            (_MISSING if value is None else _category(text), subtree)
            for text, (value, subtree) in zip(_texts(branches), branches.items(), strict=True)
        ]

    def weight(self, node: tuple[str, Any]) -> float:
        return 1.0

    def read(self, node: tuple[str, Any]) -> Node:
        branch, subtree = node
        if isinstance(subtree, dict):
            return Node(branch, value_text(split_node(subtree)[0]), False, "", {})
        return Node(branch, self._names[subtree], True, "", {})


def _category(text: str) -> str:
    return f'"{text}"' if text == _MISSING else text


def _count_leaves(tree: Any) -> Counter[Any]:
    leaves: Counter[Any] = Counter()
    pending, seen = [tree], set()
    while pending:
        node = pending.pop()
        if not isinstance(node, dict):
            is_class = node is not None and isinstance(node, Hashable)
            if not is_class or isinstance(node, Tree) or hasattr(node, "fit"):
                raise TypeError(
                    "tree must be a nested dict with classes as its leaves, a bare class or a "
                    f"fitted id3fast model; found a {type(node).__name__}"
                )
            leaves[node] += 1
        elif id(node) not in seen:  # A subtree may be used twice, or even hold itself.
            seen.add(id(node))
            pending.extend(split_node(node)[1].values())
    return leaves


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _texts(values: Iterable[Any]) -> list[str]:
    mixed = len({isinstance(value, str) for value in values if value is not None}) > 1
    return [value_text(value, mixed) for value in values]
