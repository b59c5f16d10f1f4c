"""Warns of trees that follow from the input, but are probably not what was wanted."""

import numpy as np

from .._base.errors import Subject, warn
from .._base.phrases import Phrase
from .._base.types import CLASS_TIE
from .._base.words import percent_text, quoted
from .._encoding.identifiers import FEWEST_NUMBERED_ROWS, is_name_of_identifier, tell_of_identifiers
from .._encoding.suspects import warn_of_many_classes
from .._encoding.tables import EncodedTable
from .._encoding.targets import Training
from .._model.model import Model
from .._model.options import CompactOptions, MultiwayOptions, Options

_MOST_SHARED_COPIES = 30_000_000  # of rows at one test: some seconds of work
_FEWEST_LOPSIDED_ROWS, _LOPSIDED_SHARE = 100, 0.85

_DROP = Phrase("Drop it from X", "Use --drop to leave it out")
_WEIGHING = Phrase('class_weight="balanced" or costs=', "--class-weight balanced or --cost")
_RANKING = Phrase(
    'a compact tree with objective="auto", and predict_proba',
    "a compact tree with --objective auto, and predict --probabilities",
)


def warn_before_learning(training: Training, options: Options) -> None:
    table = training.table
    if options.shares_missing and max(table.n_values) * len(table) > _MOST_SHARED_COPIES:
        _warn_of_shared_rows(table)


def warn_after_learning(
    model: Model,
    options: Options,
    *,
    n_rows: int,
    table: EncodedTable | None = None,
    has_chosen_classes: bool = False,
) -> None:
    """`table` has the training rows, if they are in memory."""
    schema = model.schema
    tell_of_identifiers(schema)
    if table is not None and table.numbers.size and len(schema) > 1 and schema.reading is None:
        _check_row_numbers(model, table)
    if schema.reading is None:  # A reader has said it in its own words.
        warn_of_many_classes(model.classes, n_rows, is_chosen=has_chosen_classes)
    if _prunes_by_accuracy(options):
        _warn_of_one_class(model, n_rows)


def warn_after_pruning(before: Model, after: Model) -> None:
    """For pruning on held-out rows. The training rows are known only by their weight."""
    if before.tree.n_nodes > 1 and before.objective == "accuracy":
        _warn_of_one_class(after, 0)


def _warn_of_shared_rows(table: EncodedTable) -> None:
    nominal = [j for j, kind in enumerate(table.schema.kinds) if kind == "nominal"]
    for column, codes in zip(nominal, table.codes.T, strict=True):
        n_values = len(table.schema.categories[column])
        if not table.codes_missing[column] or n_values * len(table) <= _MOST_SHARED_COPIES:
            continue
        if (n_missing := np.count_nonzero(codes == n_values)) * n_values > _MOST_SHARED_COPIES:
            name = table.schema.name(column)
            warn(
                f"column {name!r} has {n_values:,} values and {n_missing:,} missing cells. A test "
                "of it copies each such row into every branch, so this fit may be very slow. Fill "
                "those cells with a value of their own, group the values, or "
                + Phrase("drop it from X", "use --drop"),
                column=name,
            )


def _check_row_numbers(model: Model, table: EncodedTable) -> None:
    n_rows, head = len(table), np.sort(table.numbers[:64], axis=0)
    if n_rows < FEWEST_NUMBERED_ROWS:
        return
    # Among few rows, different whole numbers could fill most of their range by chance.
    widest = 1.1 * n_rows if n_rows < 50 else 2 * n_rows
    may_count = (head[1:] > head[:-1]).all(axis=0) & (head == np.rint(head)).all(axis=0)
    for source in np.flatnonzero(may_count).tolist():
        column = [j for j, kind in enumerate(table.schema.kinds) if kind != "nominal"][source]
        cells, name = table.numbers[:, source], table.schema.name(column)
        if table.schema.kinds[column] != "number" or column not in model.used_columns:
            continue
        if cells.max() < cells.min().item() + widest and (np.diff(np.sort(cells)) >= 1).all():
            complaint = "looks like the numbers of the rows, which say nothing about new rows. "
            if is_name_of_identifier(name):
                raise Subject(name).error(complaint + _DROP + "; or if it is an amount, rename it")
            warn(f"column {name!r} " + complaint + _DROP, column=name)


def _prunes_by_accuracy(options: Options) -> bool:
    """And doesn't ask for a bare leaf."""
    if isinstance(options, CompactOptions):
        return (
            options.objective == "accuracy" and options.max_leaves != 1 and options.max_depth != 0
        )
    assert isinstance(options, MultiwayOptions)
    return options.pruning is not None and options.max_depth != 0


def _warn_of_one_class(model: Model, n_rows: float) -> None:
    """Where one class is nearly all, the fewest errors often come from always guessing it."""
    tree = model.tree
    most = tree.class_weight[: tree.class_start[1]].max()
    if (
        tree._leaves.decision.class_scales is None
        and most < (_LOPSIDED_SHARE - CLASS_TIE) * tree.weight[0]
    ):
        return  # without working out every node's class
    counts = model.counts
    if max(n_rows, counts.weight[0]) < _FEWEST_LOPSIDED_ROWS:
        return
    share = 1 - counts.errors[0] / counts.weight[0]
    if not counts.errors[0] or share < _LOPSIDED_SHARE - CLASS_TIE:
        return
    if (tree.label[tree.feature < 0] != tree.label[0]).any():
        return
    cause: str | Phrase
    if tree._leaves.decision.class_scales is None and tree._leaves.decision.costs is None:
        cause = (
            f"since that class holds {percent_text(share)} of them. If missing a rarer class is "
            "the worse error, say so with " + _WEIGHING
        )
    else:
        cause = (
            f"since that class holds {percent_text(share)} of them, and no test paid off even "
            "with the class weights or costs. Raise those, if missing a rarer class is worse"
        )
    warn(
        f"the pruned tree predicts {quoted(model.answers[tree.label[0]])} for every row, "
        + cause
        + ". To rank rows by their chance of it, use "
        + _RANKING,
        option="objective",
    )
