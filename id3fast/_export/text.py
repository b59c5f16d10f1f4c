"""The tree as indented text, laid out as Weka prints it."""

from .._model.model import Model
from .._model.wording import check_max_depth, indent
from .view import PLAIN, Style, View, numbers_text


def to_text(model: Model, max_depth: int | None = None, style: Style = PLAIN) -> str:
    check_max_depth(max_depth)
    view = View(model, style)
    wording, lines, pending = view.wording, [], [(view.root, 0)]
    while pending:
        item, depth = pending.pop()
        parts = []
        if depth:
            column, branch = view.leading_to(item)
            parts.append(f"{wording.column(column)} {wording.branch(column, branch)}")
        if item.is_leaf:
            parts.append(view.outcome(item))
        elif depth == max_depth:
            parts.append(f"{view.outcome(item)} ...")
        else:
            pending.extend((child, depth + 1) for child in reversed(view.children(item)))
        text = ": ".join(parts)
        if style.node_numbers:
            text = f"{numbers_text(item.nodes)} {text or '(root)'}"
        if text:
            lines.append(indent(depth - 1) + text)
    return "\n".join(lines)
