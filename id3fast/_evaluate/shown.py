"""A report's figures as the pictures and the page take them."""

import math

import numpy as np

from .._base.errors import InputError, bad_option
from .._base.words import counted, printable
from .._export.page.leaves import Cell, Figures
from .._export.rules import texts_of_paths
from .._export.view import Style
from .._model.model import Model
from .._model.structure import by_depth
from ..report import Report
from .evidence import answers_by_node


def check_report(model: Model, report: object) -> Report:
    if not isinstance(report, Report):
        raise bad_option("report", "what evaluate returns", report, or_none=True)
    whens, is_alike = texts_of_paths(model), report._answers == answers_by_node(model)
    if not is_alike or any(whens.get(one.node) != one.when for one in report.leaves):
        raise InputError(
            "that report is of another tree, or another cut-off; call this one's evaluate",
            option="report",
        )
    return report


def _lines_by_node(model: Model, report: Report) -> dict[int, tuple[str, ...]]:
    """For a picture's boxes, such as "later: 12% of 340". A test has the sums of its leaves."""
    tree, lines = model.tree, dict[int, tuple[str, ...]]()
    adds_up = report.event is not None or model.is_regression
    for name in (one.sample for one in report.summary):
        sums, outside = np.zeros((tree.n_nodes, 3)), set()
        for one in (one for one in report.leaves if one.sample == name and one.rows):
            sums[one.node] = one.rows, one.weight, one.weight * one.value
            outside |= {one.node} if one.outside and tree.feature[one.node] < 0 else set()
        for level in by_depth(tree)[:0:-1]:
            np.add.at(sums, tree.parent[level], sums[level].copy())
        for node, (rows, weight, total) in enumerate(sums.tolist()):
            size = f"in {counted(int(rows), 'row')}" if model.is_regression else f"of {rows:,.0f}"
            text = f"{report._text(total / weight)} {size}" if rows else "no rows"
            if adds_up or tree.feature[node] < 0:
                line = f"{printable(name)}: {text}" + " !" * (node in outside)
                lines[node] = (*lines.get(node, ()), line)
    return lines


def with_evidence(style: Style, model: Model, report: Report) -> Style:
    if style.merge_leaves:
        raise InputError(
            "a report is of the leaves as they are, so it can't go with merge_leaves",
            option="merge_leaves",
        )
    note = f"Each sample: the {report._measure}, and its rows"
    note += ". ! marks a prediction outside the 95% interval" * any(
        one.outside for one in report.leaves
    )
    return style._replace(evidence=_lines_by_node(model, report), evidence_note=note)


def figures_of(report: Report) -> Figures:
    heads, records = (
        [f"Predicted {report._measure}"],
        {(one.sample, one.node): one for one in report.leaves},
    )
    by_node = {
        one.node: [Cell(report._text(one.predicted), one.predicted)] for one in report.leaves
    }
    for name in (one.sample for one in report.summary):
        heads += [
            f"{printable(name)}:\n{head}"
            for head in ("rows", report._measure, "95% interval", "lift")
        ]
        for node, cells in by_node.items():
            if (one := records.get((name, node))) is None or not one.rows:
                cells += [Cell("0", 0), *[Cell("-", math.nan)] * 3]
                continue
            cells += [
                Cell(f"{one.rows:,}", one.rows),
                Cell(report._text(one.value), one.value),
                Cell("! " * one.outside + report._interval(one), one.low),
                Cell(f"{one.lift:.2f}" if math.isfinite(one.lift) else "-", one.lift),
            ]
    return Figures(heads, by_node)
