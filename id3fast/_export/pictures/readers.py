"""One view of a fitted model and of a classic nested dict, a node at a time."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._base.errors import bad_option
from ..._base.types import CLASS_TIE, Array
from ..._base.words import printable
from ..._model.class_options import class_positions
from ..._model.model import Model, are_flags
from ..._model.structure import by_depth
from ..._model.wording import distinct_texts, or_missing, value_text
from ...tree import Tree
from ..nested import unpack_node
from ..view import PLAIN, Item, Style, View, numbers_text
from .colours import checked_colour
from .groups import short_groups
from .labels import wrap
from .rates import rate_text, size_text

_MOST_NUMBERS = 3  # of merged leaves
_MISSING = "is missing"
_SIGNS = {"<=": "≤", "!=": "≠"}


class PictureNode(NamedTuple):
    branch: str  # what leads here; empty for the root
    title: str  # the column tested, or a leaf's class
    is_leaf: bool
    size: str  # these two are empty for a nested dict, which holds no counts
    mix: dict[str, float]
    is_group: bool = False  # whether the branch lists several values
    number: str = ""
    listed: tuple[str, ...] = ()  # for the legend: the values of a group that the branch only names
    level: float = 0.0  # its number, in a regression
    value: str = ""  # and that as text
    heading: str = ""  # to show in place of a leaf's class
    remarks: tuple[str, ...] = ()  # lines at the foot of the box
    is_marked: bool = False
    takes_unseen: bool = False  # besides the values that its branch lists
    nodes: tuple[int, ...] = ()  # of `tree_`


class Key(NamedTuple):
    """What the legend is made from."""

    classes: dict[str, float]  # in order, each with its weight in the whole tree
    colours: dict[str, str]  # those that the user chose
    focus: str | None = None  # the class whose rate colours the tree
    notes: tuple[str, ...] = ()
    scale: str = ""  # what a regression's shades stand for
    target: str = ""


class TreeReader(Protocol):
    root: Any
    key: Key

    def children(self, node: Any) -> Sequence[Any]: ...

    def weight(self, node: Any) -> float: ...

    def n_leaves(self, node: Any) -> int: ...

    def read(self, nodes: Sequence[Any]) -> list[PictureNode]:
        """All that a picture shows, with the root first."""


class ModelReader:
    """A node is an item of the model's view."""

    def __init__(self, model: Model, style: Style = PLAIN) -> None:
        if not isinstance(style.target_name, str | None):
            raise bad_option("target_name", "text", style.target_name, or_none=True)
        self._model, self._style = model, style
        self.view = view = View(model, style)
        self.root, names = view.root, view.wording.classes
        colours = view.by_class("class_colors", style.class_colors)
        wanted = [] if style.color_by is None else [style.color_by]
        focus = next(iter(class_positions(model.classes, "color_by", wanted)), model.event)
        target, notes = printable(style.target_name or model.target or ""), self._notes()
        if model.is_regression:
            self.key = Key({}, {}, None, notes, scale=target or "mean")
            return
        # A class may have no weight, and still be named by an option or be the cheapest answer.
        used = {*colours, *np.flatnonzero(np.bincount(model.tree.label)).tolist()}
        counts = dict.fromkeys(used | (set() if focus is None else {focus}), 0.0) | view.mix(
            Item((0,), 0, False)
        )
        self.key = Key(
            {names[label]: counts[label] for label in sorted(counts)},
            {names[label]: checked_colour(colour) for label, colour in colours.items()},
            None if focus is None else names[focus],
            notes,
            target=target,
        )

    def _notes(self) -> tuple[str, ...]:
        model, wording, path = self._model, self.view.wording, [self.root.nodes[0]]
        while path[-1]:
            path.append(model.tree.parent.item(path[-1]))
        where = " and ".join(map(wording.condition, path[-2::-1]))
        notes = [where and f"Only rows where {where}", self._style.evidence_note]
        if (cutoff := model.leaves.decision.cutoff) is not None:
            name = wording.classes[model.event or 0]
            notes.append(f"Predicts {name} from a probability of {rate_text(cutoff)} up")
        elif not model.is_regression:
            notes.append(_note(model.tree))
        return tuple(filter(None, notes))

    def n_leaves(self, node: Item) -> int:
        return int(self._n_leaves[list(node.nodes)].sum())

    @cached_property
    def _n_leaves(self) -> Array:
        tree = self._model.tree
        counts: Array = (tree.feature < 0).astype(int)
        for level in by_depth(tree)[:0:-1]:
            np.add.at(counts, tree.parent[level], counts[level].copy())
        return counts

    def children(self, node: Item) -> Sequence[Item]:
        return self.view.children(node)

    def weight(self, node: Item) -> float:
        return float(sum(map(self._model.rows.item, node.nodes)))

    def read(self, nodes: Sequence[Item]) -> list[PictureNode]:
        wording = self.view.wording
        branches = [self.view.reaching(item) for item in nodes[1:]]
        groups = short_groups(wording, branches)
        result = [self._node(nodes[0], "", False)]
        for item, (column, branch) in zip(nodes[1:], branches, strict=True):
            key = column, branch.codes
            name, listed = groups.named.get(key, ("", ()))
            if name:
                text = f"{'not in' if branch.is_complement else 'in'} {name}"
                if missing := or_missing(branch):  # The comma keeps "not" from covering it.
                    text += f",{missing}"
            else:
                text = wording.branch(column, branch, groups.members.get(key))
            if flag := self.view.flag_value(column, branch):
                text = f"= {flag}{or_missing(branch)}"
            sign, _, rest = text.partition(" ")
            text = _category(rest) if sign == "=" else f"{_SIGNS.get(sign, sign)} {rest}"
            node = self._node(item, text, len(branch.codes) > 1)._replace(listed=listed)
            if (
                self.view.leading_to(item)[1].is_complement
                and not branch.is_complement
                and branch.codes
            ):
                node = node._replace(branch=f"{text} *", takes_unseen=True)
            result.append(node)
        return result

    def _node(self, item: Item, branch: str, is_group: bool) -> PictureNode:
        model, wording = self._model, self.view.wording
        if item.is_leaf:
            title = wording.classes[item.label]
        else:  # quoted if it has outer spaces
            title = value_text(wording.column(model.tree.feature[item.nodes[0]]))
        size = size_text(self.weight(item), model.rows.item(0), model.has_row_weights)
        number = numbers_text(item.nodes[:_MOST_NUMBERS]) + ",…" * (len(item.nodes) > _MOST_NUMBERS)
        style, first = self._style, item.nodes[0]
        node = PictureNode(
            branch,
            title,
            item.is_leaf,
            size,
            {},
            is_group,
            number * bool(style.node_numbers),
            remarks=(style.evidence or {}).get(first, ()),
            is_marked=any(one in style.marked for one in item.nodes),
            nodes=item.nodes,
        )
        if model.is_regression:
            return node._replace(level=model.answers[item.label], value=wording.classes[item.label])
        mix, event, decision = self.view.mix(item), model.event, model.leaves.decision
        node = node._replace(mix={wording.classes[label]: count for label, count in mix.items()})
        if event is None or not item.is_leaf:
            return node
        answer, name = f"predicts {wrap(title)[0]}", wording.classes[event]
        if len(wrap(title)) > 1:
            answer = ""  # The border's colour tells it.
        if are_flags(model.classes) and event and not style.class_names:
            name = self.key.target or name
        remarks = [answer]
        if decision.monotone or decision.cutoff is not None:  # These go by it, not by the rate.
            risk = model.tree._classes.probabilities(np.array([first]))[0, event]
            remarks.insert(0, f"probability {rate_text(risk)}")
        heading = f"{name}: {rate_text(mix.get(event, 0.0) / sum(mix.values()))}"
        return node._replace(heading=heading, remarks=(*filter(None, remarks), *node.remarks))


def _note(tree: Tree) -> str:
    """Why a leaf's class may not be the one with the highest rate."""
    if tree._leaves.decision.costs is not None:
        return "Each leaf takes the class of least expected cost"
    if tree._leaves.decision.class_scales is not None:
        return "Class weights choose each leaf's class"
    if tree._leaves.decision.smoothing:
        most = np.maximum.reduceat(tree.class_weight, tree.class_start[:-1])
        overturned = tree.weight - tree.errors < most - CLASS_TIE * tree.weight
        if overturned[tree.feature < 0].any():
            return "Smoothing can outweigh a small leaf's own rates"
    return ""


class DictReader:
    """A node is the text of its branch, and its subtree or class."""

    def __init__(self, tree: Any) -> None:
        self.root = ("", tree)
        leaves = _count_leaves(tree)
        ordered = sorted(leaves, key=lambda one: (0, one) if _is_number(one) else (1, str(one)))
        self._names = dict(zip(ordered, distinct_texts(ordered), strict=True))
        self.key = Key({self._names[one]: float(leaves[one]) for one in ordered}, {})

    def children(self, node: tuple[str, Any]) -> list[tuple[str, Any]]:
        if not isinstance(node[1], dict):
            return []
        _, branches = unpack_node(node[1])
        known = [value for value in branches if value is not None]
        texts = dict(zip(known, map(_category, distinct_texts(known)), strict=True))
        return [(texts.get(value, _MISSING), subtree) for value, subtree in branches.items()]

    def weight(self, node: tuple[str, Any]) -> float:
        return 1.0

    def n_leaves(self, node: tuple[str, Any]) -> int:
        return _count_leaves(node[1]).total()

    def read(self, nodes: Sequence[tuple[str, Any]]) -> list[PictureNode]:
        return [self._node(*node) for node in nodes]

    def _node(self, branch: str, subtree: Any) -> PictureNode:
        if isinstance(subtree, dict):
            return PictureNode(branch, value_text(unpack_node(subtree)[0]), False, "", {})
        return PictureNode(branch, self._names[subtree], True, "", {})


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
            pending.extend(unpack_node(node)[1].values())
    return leaves


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)
