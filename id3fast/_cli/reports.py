"""What `fit` says of the table, the tree and the cross-validation."""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from .._base.phrases import Phrase, as_phrase
from .._base.types import Array
from .._base.words import counted
from .._estimator.classifier import TreeClassifier
from .._model.wording import Wording

_KIND_NAMES = {
    "number": "numbers",
    "date": "dates",
    "datetime": "dates and times",
    "utc_datetime": "dates and times, in UTC",
    "duration": "durations",
}
_LINE_WIDTH = 100
_MOST_CLASSES_IN_A_MATRIX = 40


def describe_fit(
    model: TreeClassifier,
    label: str,
    target: str,
    n_without_class: int,
    remarks: Sequence[Sequence[str | Phrase]] | None = None,
) -> Iterator[str]:
    schema, wording = model._model.schema, Wording(model._model)
    n_rows = round(float(model.tree_.weight[0]))
    yield f"{label}: {counted(n_rows, 'row')}" + (
        f", and {n_without_class:,} left out for having no class" if n_without_class else ""
    )
    rows = []
    for j, kind in enumerate(schema.kinds):
        reading = _KIND_NAMES.get(kind) or counted(
            len(schema.categories[j]), "category", "categories"
        )
        said = filter(None, remarks[j] if remarks else ())
        details = "; ".join(as_phrase(remark).command_line for remark in said)
        rows.append((wording.column(j), f"{reading} ({details})" if details else reading))
    rows.append((target, f"the target: {counted(len(model.classes_), 'class', 'classes')}"))
    width = min(max(_width(name) for name, _ in rows), 40)
    for name, reading in rows:
        yield f"  {name}{_padding(name, width)}  {reading}"
    yield (
        f"{model._preset.algorithm}, {model.backend_} backend: "
        f"{counted(model.get_n_leaves(), 'leaf', 'leaves')}, depth {model.get_depth()}"
    )


def describe_validation(
    model: TreeClassifier, actual: Array, predicted: Array, n_folds: int
) -> Iterator[str]:
    """`actual` and `predicted` are positions among the model's classes."""
    classes = Wording(model._model).classes
    n_right = np.count_nonzero(actual == predicted)
    yield (
        f"Accuracy in {n_folds}-fold cross-validation: {n_right / len(actual):.2%} "
        f"({n_right:,} of {len(actual):,})"
    )
    pairs = actual.astype(np.int64) * len(classes) + predicted
    if len(classes) <= _MOST_CLASSES_IN_A_MATRIX:
        counts = np.bincount(pairs, minlength=len(classes) ** 2)
        yield from _matrix(classes, counts.reshape(len(classes), -1))
        return
    pairs, counts = np.unique(pairs, return_counts=True)
    cells = zip(*np.divmod(pairs, len(classes)), counts, strict=True)
    rows = [[classes[one], classes[other], str(count)] for one, other, count in cells]
    yield from _aligned([["actual", "predicted", "rows"], *rows])


def _matrix(classes: list[str], counts: Array) -> Iterator[str]:
    heads = classes
    if sum(_width(name) + 2 for name in classes) + max(map(_width, classes)) > _LINE_WIDTH:
        heads = [f"#{number}" for number in range(1, len(classes) + 1)]
        classes = [f"{head} {name}" for head, name in zip(heads, classes, strict=True)]
    rows = [[name, *map(str, row)] for name, row in zip(classes, counts.tolist(), strict=True)]
    return _aligned([["actual \\ predicted", *heads], *rows])


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    """The first column to the left, and the others to the right."""
    first, *widths = (max(map(_width, cells)) for cells in zip(*rows, strict=True))
    for head, *cells in rows:
        padded = (_padding(cell, width) + cell for cell, width in zip(cells, widths, strict=True))
        yield "  ".join([head + _padding(head, first), *padded])


def _padding(text: str, width: int) -> str:
    return " " * (width - _width(text))


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two places."""
    return len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)
