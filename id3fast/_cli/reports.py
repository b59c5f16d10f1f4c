"""What `fit` says of the table, the tree and the tests that it could have chosen."""

import math
from collections.abc import Iterator, Sequence

from .._base.aligned import aligned, padding, width_of
from .._base.phrases import Phrase, as_phrase
from .._base.words import counted, printable, weight_text
from .._estimator.estimator import TreeEstimator
from .._model.model import Model
from .._model.options import CompactOptions
from .._model.wording import Wording
from .._read.roles import Roles
from ..tree import Candidate

_KIND_NAMES = {
    "number": "numbers",
    "date": "dates",
    "datetime": "dates and times",
    "utc_datetime": "dates and times, in UTC",
    "duration": "durations",
}


def describe_fit(
    model: TreeEstimator,
    label: str,
    roles: Roles,
    n_rows: int,
    n_without_class: int,
    remarks: Sequence[Sequence[str | Phrase]] | None = None,
) -> Iterator[str]:
    schema, wording = model._model.schema, Wording(model._model)
    is_regression, directions = model._model.is_regression, model.monotone or {}
    yield f"{label}: {counted(n_rows, 'row')}" + (
        f", and {n_without_class:,} left out for having no {'target' if is_regression else 'class'}"
        if n_without_class
        else ""
    )
    rows = []
    for j, kind in enumerate(schema.kinds):
        reading = _KIND_NAMES.get(kind) or counted(
            len(schema.categories[j]), "category", "categories"
        )
        if j in schema.identifiers:
            reading = "left out, as an identifier"
        said = list(filter(None, remarks[j] if remarks else ()))
        if direction := directions.get(schema.name(j)):
            said.append(f"monotone, {'rising' if direction > 0 else 'falling'}")
        details = "; ".join(as_phrase(remark).command_line for remark in said)
        rows.append((wording.column(j), f"{reading} ({details})" if details else reading))
    if roles.weight is not None:
        how = "as counts of rows" if model.weighting_ == "counts" else "as relative ones"
        total = weight_text(model._model.rows[0])
        rows.append((printable(roles.names[roles.weight]), f"the weights, {how}: {total} in all"))
    classes = counted(len(model._model.classes), "class", "classes")
    rows.append(
        (
            roles.target_name,
            f"the target: {'numbers, so this is a regression' if is_regression else classes}",
        )
    )
    width = min(max(width_of(name) for name, _ in rows), 40)
    for name, reading in rows:
        yield f"  {name}{padding(name, width)}  {reading}"
    yield (
        f"{model._options_type.algorithm}, {model.backend_} backend: "
        f"{counted(model.get_n_leaves(), 'leaf', 'leaves')}, depth {model.get_depth()}"
    )
    fitted, options = model._model, model._options()
    if not isinstance(options, CompactOptions):
        return
    if fitted.objective != options.objective and fitted.objective == "log_loss":
        yield "  pruned by log loss, since no tree was clearly more accurate than one class for all"
    if options.max_leaves is None:
        options = options.changed(row_weight=fitted.tree._leaves.decision.row_weight)
        if not options.uses_folds(fitted.tree.weight.item(0)):
            yield "  too few different rows to cross-validate the size, so the tree fits them all"


def describe_candidates(model: Model, node: int, candidates: Sequence[Candidate]) -> Iterator[str]:
    wording, path, at = Wording(model), [], node
    while at:
        path.append(wording.condition(at))
        at = int(model.tree.parent[at])
    where = f"node {node}, where {' and '.join(reversed(path))}" if node else "the root"
    yield f"Tests at {where}:"
    rows = [["column", "gain", "split info", "gain ratio", "reason", "test"]]  # the widest last
    for one in candidates:
        scores = map(_score_text, (one.gain, one.split_info, one.gain_ratio))
        rows.append(list(map(printable, [one.column, *scores, one.reason, one.test or "-"])))
    yield from aligned(rows, left=(0, 4, 5))


def _score_text(score: float) -> str:
    if math.isnan(score):
        return "-"
    return f"{score:.4f}" if abs(score) >= 0.001 or not score else f"{score:.2g}"
