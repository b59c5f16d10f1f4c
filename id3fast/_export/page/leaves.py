"""The page's table of the leaves, with their conditions in plain words."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._base.words import weight_text
from ..._model.conditions import Branch
from ..._model.wording import or_missing, threshold_value, value_text
from ..pictures.rates import rate_text
from ..view import Item, View


class Cell(NamedTuple):
    text: str
    key: float | None = None  # to sort by, where the text won't do. NaN comes last.


class Figures(NamedTuple):
    """More columns for the table, from a report."""

    heads: Sequence[str] = ()
    by_node: Mapping[int, Sequence[Cell]] = {}


def leaf_table(view: View, figures: Figures) -> tuple[list[str], list[list[Cell]]]:
    """Each row starts with its node. A test has one if some of a report's rows stopped there."""
    model, wording, rows = view.model, view.wording, []
    measure = "Share right" if model.event is None else f"Rate of {wording.classes[model.event]}"
    heads = [
        "Leaf",
        "When",
        "Prediction",
        f"Training {'weight' if model.has_row_weights else 'rows'}",
    ]
    heads += [f"{measure} in training"] * (not model.is_regression)
    pending = [(0, dict[int, Branch](), view.root.nodes[0] == 0)]
    while pending:
        node, region, is_shown = pending.pop()
        column, label = model.tree.feature.item(node), model.leaves.label.item(node)
        for branch in reversed(wording.branches(model.conditions.at(node))) if column >= 0 else ():
            cells = branch.within(region[column]) if column in region else branch
            pending.append(
                (
                    branch.child,
                    {**region, column: cells},
                    is_shown or branch.child == view.root.nodes[0],
                )
            )
        if not is_shown or (column >= 0 and node not in figures.by_node):
            continue
        clauses = [in_words(view, *one) for one in region.items()]
        clauses += [f"{wording.column(column)} has no one branch"] if column >= 0 else []
        size = model.rows.item(node) * (column < 0)
        row = [
            Cell(str(node), node),
            Cell("\n".join(clauses) or "always"),
            Cell(wording.classes[label], model.answers[label] if model.is_regression else None),
            Cell(f"{size:,.0f}" if size >= 1000 else weight_text(size), size),
        ]
        if not model.is_regression:
            mix = view.mix(Item((node,), label, True))
            rate = mix.get(label if model.event is None else model.event, 0) / sum(mix.values())
            row.append(Cell(rate_text(rate), rate) if column < 0 else Cell("-", math.nan))
        rows.append([*row, *figures.by_node.get(node, ())])
    return [*heads, *figures.heads], rows


def in_words(view: View, column: int, cells: Branch) -> str:
    """Such as "income is above 20 and at most 50, or missing"."""
    wording, kind, cells = view.wording, view.model.schema.kinds[column], view.listed(column, cells)
    if not cells.takes_known:
        return f"{wording.column(column)} is missing"
    if cells.interval:
        words = (
            ("above", "at most") if kind in ("number", "duration") else ("after", "no later than")
        )
        bounds = [
            f"{word} {value_text(threshold_value(bound, kind))}"
            for word, bound in zip(words, cells.interval, strict=True)
            if bound is not None
        ]
        what = view.flag_value(column, cells) or " and ".join(bounds) or "known"
    elif values := wording.members(column, cells.codes):
        listed = " or ".join(filter(None, [", ".join(values[:-1]), values[-1]]))
        what = "anything but " * cells.is_complement + listed
    else:
        what = "known"
    return f"{wording.column(column)} is {what}{or_missing(cells) and ', or missing'}"
