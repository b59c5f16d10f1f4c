"""The tree as indented text, laid out as Weka prints it."""

from .._model.model import Model
from .._model.wording import Wording, check_max_depth, indent


def to_text(model: Model, max_depth: int | None = None) -> str:
    check_max_depth(max_depth)
    tree, wording = model.tree, Wording(model)
    lines, pending = [], [0]
    while pending:
        node = pending.pop()
        depth, children = int(tree.depth[node]), wording.children(node)
        parts = [wording.condition(node)] if node else []
        if not children:
            parts.append(wording.outcome(node))
        elif depth == max_depth:
            parts.append(f"{wording.outcome(node)} ...")
        else:
            pending.extend(reversed(children))
        if parts:
            lines.append(indent(depth - 1) + ": ".join(parts))
    return "\n".join(lines)
