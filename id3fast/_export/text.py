"""The tree as indented text, laid out as Weka prints it."""

from .._model import Model
from .wording import Wording, check_max_depth

_MOST_INDENTS = 50  # Deeper lines give their depth instead, so the text stays linear in size.


def to_text(model: Model, max_depth: int | None = None) -> str:
    check_max_depth(max_depth)
    tree, wording = model.tree, Wording(model)
    lines, pending = [], [0]
    while pending:
        node = pending.pop()
        depth, children = int(tree.depth[node]), tree.children(node)
        parts = [wording.condition(node)] if node else []
        if not children:
            parts.append(wording.outcome(node))
        elif depth == max_depth:
            parts.append(f"{wording.outcome(node)} ...")
        else:
            pending.extend(reversed(children))
        if parts:
            lines.append(_indent(depth) + ": ".join(parts))
    return "\n".join(lines)


def _indent(depth: int) -> str:
    if depth - 1 > _MOST_INDENTS:
        return "|   " * _MOST_INDENTS + f"[{depth}] "
    return "|   " * (depth - 1)
