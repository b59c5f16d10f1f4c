"""A tree as its text and its pictures show it: with display names, and perhaps merged leaves."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import UsageError, bad_option
from .._base.phrases import named
from .._base.types import CLASS_TIE, Array
from .._base.words import quoted
from .._encoding.roles import column_position, is_whole
from .._model.class_options import class_positions
from .._model.conditions import Branch, Interval
from .._model.model import Model
from .._model.wording import Wording, value_text


class Style(NamedTuple):
    """The options of text, pictures and the page. The last three have been worked out already."""

    node_numbers: bool = False
    class_names: Mapping[Any, str] | None = None
    merge_leaves: bool = False
    class_colors: Mapping[Any, str] | None = None
    color_by: Any = None
    column_names: Mapping[Any, str] | None = None
    target_name: str | None = None
    node: int = 0  # to start at
    marked: Collection[int] = ()  # the nodes on one row's path
    evidence: Mapping[int, tuple[str, ...]] | None = None  # lines from a report, by node
    evidence_note: str = ""


PLAIN = Style()
_SHORT_LIST = 36  # characters


class Item(NamedTuple):
    """One line of text, or one box."""

    nodes: tuple[int, ...]  # several where sibling leaves are merged
    label: int
    is_leaf: bool


class View:
    def __init__(self, model: Model, style: Style) -> None:
        for option in ("node_numbers", "merge_leaves"):
            if not isinstance(value := getattr(style, option), bool | np.bool_):
                raise bad_option(option, "True or False", value)
        self.model, self.wording = model, Wording(model)
        self._rename(self.by_class("class_names", style.class_names))
        self._rename_columns(style.column_names)
        self._merges = style.merge_leaves
        tree = model.tree
        self._leaf_label = (
            _agreed_labels(model)
            if self._merges
            else np.where(tree.feature < 0, model.leaves.label, -1)
        )
        if not (is_whole(style.node) and 0 <= style.node < tree.n_nodes):
            raise bad_option(
                "node", f"the number of a node, from 0 to {tree.n_nodes - 1}", style.node
            )
        self.root = self._item(int(style.node))

    def children(self, item: Item) -> list[Item]:
        if item.is_leaf:
            return []
        children = [self._item(child) for child in self.wording.children(item.nodes[0])]
        if not self._merges or self.model.tree.sides:  # Two sides that agree become their parent.
            return children
        families: dict[int, list[Item]] = {}  # A test's key is its own, and no label.
        for child in children:
            families.setdefault(child.label if child.is_leaf else ~child.nodes[0], []).append(child)
        return [
            family[0]._replace(nodes=tuple([one.nodes[0] for one in family]))
            for family in families.values()
        ]

    def leading_to(self, item: Item) -> tuple[int, Branch]:
        """The column tested above an item, and the cells that reach any of its nodes."""
        column, first = self.model.conditions.leading_to(item.nodes[0])
        if len(item.nodes) == 1:
            return column, first
        return column, _either([self.model.conditions.leading_to(node)[1] for node in item.nodes])

    def reaching(self, item: Item) -> tuple[int, Branch]:
        """As `leading_to`, but by the values that can get there: "= c", and not "not in {a, b}"."""
        (column, cells), tree = self.leading_to(item), self.model.tree
        node = tree.parent.item(item.nodes[0])
        while tree.sides and node and cells.interval is None:
            above, branch = self.model.conditions.leading_to(node)
            if above == column:
                cells = cells.within(branch)._replace(missing_by_default=cells.missing_by_default)
            node = tree.parent.item(node)
        return column, self.listed(column, cells)

    def listed(self, column: int, cells: Branch) -> Branch:
        """A complement as the values that it takes, unless their list is long and the longer."""
        n_values = len(self.model.schema.categories[column])
        if not (
            cells.is_complement
            and 0 < len(cells.codes) < n_values <= 2 * len(cells.codes) + _SHORT_LIST
        ):
            return cells
        codes = tuple(sorted(set(range(n_values)).difference(cells.codes)))
        taken, others = (
            len(", ".join(self.wording.members(column, one))) for one in (codes, cells.codes)
        )
        if len(codes) > 1 and taken > max(others, _SHORT_LIST):
            return cells
        return cells._replace(codes=codes, is_complement=False)

    def flag_value(self, column: int, cells: Branch) -> str | None:
        """The one value that takes a branch, if its column held only 0 and 1."""
        if column not in self.model.flags or cells.interval is None:
            return None
        values = [str(one) for one in (0, 1) if cells.interval.holds(one)]
        return values[0] if len(values) == 1 else None

    def mix(self, item: Item) -> dict[int, float]:
        """The counts of the classes that have any, in order."""
        tree, counts = self.model.tree, self.model.counts.class_weight
        mix: dict[int, float] = {}
        for node in item.nodes:
            own = slice(tree.class_start[node], tree.class_start[node + 1])
            for label, count in zip(
                tree.class_index[own].tolist(), counts[own].tolist(), strict=True
            ):
                mix[label] = mix.get(label, 0.0) + count
        return dict(sorted(mix.items()))

    def outcome(self, item: Item) -> str:
        node = item.nodes[0]
        if len(item.nodes) == 1 and item.label == self.model.leaves.label[node]:
            return self.wording.outcome(node)
        if self.model.is_regression:
            return self.wording.counted_class(item.label, self.model.rows[node], 0)
        mix = self.mix(item)
        errors = sum(count for label, count in mix.items() if label != item.label)
        return self.wording.counted_class(item.label, sum(mix.values()), errors)

    def by_class(self, option: str, given: object) -> dict[int, str]:
        """An option's texts, by position among the classes."""
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            raise bad_option(option, "a dict by class", given, or_none=True)
        for key, text in given.items():
            if not isinstance(text, str):
                complaint = f" must give text for the class {quoted(key)}, not {quoted(text)}"
                raise UsageError(named(option) + complaint, option=option)
        positions = class_positions(self.model.classes, option, given)
        return dict(zip(positions, given.values(), strict=True))

    def _rename(self, names: dict[int, str]) -> None:
        classes = self.wording.classes
        for position, name in names.items():
            classes[position] = value_text(name)
        uses = Counter(classes if names else ())
        for position in names:
            if uses[classes[position]] > 1:
                complaint = f" would show two classes as {quoted(names[position])}"
                raise UsageError(named("class_names") + complaint, option="class_names")

    def _rename_columns(self, names: object) -> None:
        if names is None:
            return
        if not isinstance(names, Mapping) or not all(
            isinstance(one, str) for one in names.values()
        ):
            raise bad_option("column_names", "a dict of texts by column", names, or_none=True)
        schema, wording = self.model.schema, self.wording
        wording.column_names = {
            column_position(key, schema, "column_names"): name for key, name in names.items()
        }
        for name, n in Counter(map(wording.column, self.model.used_columns)).most_common(1):
            if n > 1:
                raise UsageError(
                    f"column_names would show two columns as {quoted(name)}", option="column_names"
                )

    def _item(self, node: int) -> Item:
        label = self._leaf_label.item(node)
        return Item(
            (node,), label if label >= 0 else self.model.leaves.label.item(node), label >= 0
        )


def numbers_text(nodes: Sequence[int]) -> str:
    return ",".join(f"#{node}" for node in nodes)


def _agreed_labels(model: Model) -> Array:
    """By node: the class of every row that reaches it, or -1 if their answers can differ."""
    tree = model.tree
    # A row can stop at a test that has no branch for it, but a compact tree has none such.
    can_stop = ((tree.feature < 0) | (tree.sides is None))[:, None]
    answers = model.leaves.label[:, None]
    if model.is_regression:  # Equal numbers share the label of the first.
        _, firsts, places = np.unique(tree.value, return_index=True, return_inverse=True)
        answers = firsts[places, None]
    elif model.objective == "log_loss" and model.leaves.decision.cutoff is None:
        # Such a tree is there to tell probabilities apart.
        answers = np.column_stack([answers, tree._classes.probabilities(np.arange(tree.n_nodes))])
    low, high = np.where(can_stop, answers, np.inf), np.where(can_stop, answers, -np.inf)
    levels = list(pairwise(np.cumsum(np.bincount(tree.depth)).tolist()))
    for start, stop in reversed(levels):
        np.minimum.at(low, tree.parent[start:stop], low[start:stop].copy())
        np.maximum.at(high, tree.parent[start:stop], high[start:stop].copy())
    return np.where((high - low).max(axis=1) <= CLASS_TIE, low[:, 0].astype(int), -1)


def _either(branches: list[Branch]) -> Branch:
    """Siblings as one branch. They aren't a compact tree's."""
    intervals = [one.interval for one in branches if one.interval is not None]
    return Branch(
        branches[0].child,
        tuple(sorted(code for one in branches for code in one.codes)),
        Interval() if len(intervals) > 1 else next(iter(intervals), None),
        any(one.takes_missing for one in branches),
    )
