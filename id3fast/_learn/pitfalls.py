"""Warns of trees that follow from the input, but are probably not what was wanted."""

import math
from collections.abc import Callable

import numpy as np

from .._base.errors import warn
from .._base.phrases import Phrase, keyword, named
from .._base.types import CLASS_TIE
from .._base.words import percent_text, quoted
from .._encoding.suspects import warn_of_many_classes, warn_of_quantities_as_text
from .._encoding.tables import Table
from .._encoding.targets import Training
from .._model.model import Model
from .._model.policy import Policy

_FEWEST_IDENTIFIERS = 8
_MOST_CODES = 12  # More different integers in one column are more likely amounts.
_MOST_SHARED_COPIES = 30_000_000  # of rows at one test: some seconds of work
_FEWEST_LOPSIDED_ROWS, _LOPSIDED_SHARE = 100, 0.85
_LEAST_TELLING_WEIGHT = 50

_WEIGHTS = Phrase("sample_weight", "--weight")
_DROP = Phrase("Drop it from X", "Use --drop to leave it out")
_WEIGHING = Phrase('class_weight="balanced" or costs=', "--class-weight balanced or --cost")
_RANKING = Phrase(
    'CompactTreeClassifier(objective="log_loss", max_leaves=12) and predict_proba',
    "--algorithm compact --objective log_loss --max-leaves 12, and predict --probabilities",
)


def warn_before_learning(training: Training, policy: Policy) -> None:
    table, (option, least) = training.table, _least_rows(policy)
    if 0 < least < min([1, *(training.class_scales or ())]) and training.row_weights is None:
        warn(
            named(option) + f" is a number of rows, not a share, so {least} sets "
            f"no limit. For that share here, give {math.ceil(least * len(table))}",
            option=option,
        )
    if policy.shares_missing and max(table.n_values) * len(table) > _MOST_SHARED_COPIES:
        _warn_of_shared_rows(table)


def warn_after_learning(
    model: Model,
    policy: Policy,
    *,
    categorical: object,
    n_rows: int,
    relearn: Callable[[Policy], Model],
    table: Table | None = None,
) -> None:
    """`table` has the training rows, if they are in memory."""
    schema = model.schema
    most_values = max(schema.n_categories)
    if most_values > _MOST_CODES and isinstance(categorical, str) and categorical == "auto":
        warned = _warn_of_amounts_as_codes(model)
    else:
        warned = []
    warned += warn_of_quantities_as_text(schema, categorical)
    if most_values >= 0.9 * n_rows:
        _warn_of_identifiers(model, n_rows, skipped=warned)
    if table is not None and table.numbers.size and len(schema) > 1:
        _warn_of_row_numbers(model, table)
    if schema.reading is None:  # A reader has said it in its own words.
        warn_of_many_classes(len(model.classes), n_rows)
    if model.tree.n_nodes == 1 and _warn_of_small_weights(model, policy, n_rows, relearn):
        return
    if policy.binary_tests and not _asks_for_a_leaf(policy):
        _warn_of_light_rows(model.tree.weight.item(0), n_rows)
    is_pruned = policy.binary_tests or policy.pruning is not None
    if is_pruned and policy.objective == "accuracy" and not _asks_for_a_leaf(policy):
        _warn_of_one_class(model, n_rows)


def warn_after_pruning(before: Model, after: Model) -> None:
    """For pruning on held-out rows. The training rows are known only by their weight."""
    if before.tree.n_nodes > 1 and not (before.grown and before.grown.objective == "log_loss"):
        _warn_of_one_class(after, 0)


def _warn_of_shared_rows(table: Table) -> None:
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


def _warn_of_identifiers(model: Model, n_rows: int, *, skipped: list[int]) -> None:
    schema, fewest = model.schema, max(0.9 * n_rows, _FEWEST_IDENTIFIERS)
    tested = sorted(model.tested_columns.difference(skipped))
    for column in [j for j in tested if len(schema.categories[j]) >= fewest]:
        warn(
            f"column {schema.name(column)!r} looks like an identifier: it has "
            f"{len(schema.categories[column])} values in {n_rows} rows, so testing it says nothing "
            "about new rows. " + _DROP,
            column=schema.name(column),
        )


def _warn_of_row_numbers(model: Model, table: Table) -> None:
    n_rows, head = len(table), np.sort(table.numbers[:64], axis=0)
    if n_rows < _FEWEST_IDENTIFIERS:
        return
    # Among few rows, different whole numbers could fill most of their range by chance.
    widest = 1.1 * n_rows if n_rows < 50 else 2 * n_rows
    may_count = (head[1:] > head[:-1]).all(axis=0) & (head == np.rint(head)).all(axis=0)
    for source in np.flatnonzero(may_count).tolist():
        column = [j for j, kind in enumerate(table.schema.kinds) if kind != "nominal"][source]
        cells, name = table.numbers[:, source], table.schema.name(column)
        if table.schema.kinds[column] != "number" or column not in model.tested_columns:
            continue
        if cells.max() < cells.min().item() + widest and (np.diff(np.sort(cells)) >= 1).all():
            warn(
                f"column {name!r} looks like the numbers of the rows, so testing it says nothing "
                "about new rows. " + _DROP,
                column=name,
            )


def _warn_of_amounts_as_codes(model: Model) -> list[int]:
    """Returns the columns that the warning covers."""
    schema = model.schema
    if schema.names is not None or {type(one[0]) for one in schema.categories if one} != {int}:
        return []
    tested = sorted(model.tested_columns) if set(schema.kinds) == {"nominal"} else []
    if many := [j for j in tested if len(schema.categories[j]) > _MOST_CODES]:
        count = len(schema.categories[many[0]])
        outcome = f"has {count} of them" if model.tree.sides else f"gets {count} branches"
        warn(
            "X holds only integers and has no column names, so it is read as categories, and "
            f"column {schema.name(many[0])!r} {outcome}. "
            'Pass categorical=[] if the integers are amounts, or categorical="all" for codes',
            column=schema.name(many[0]),
            option="categorical",
        )
    return many


def _least_rows(policy: Policy) -> tuple[str, float]:
    """The option that keeps branches from being small, and its value."""
    return ("min_leaf", policy.min_leaf) if policy.binary_tests else ("min_cases", policy.min_cases)


def _warn_of_small_weights(
    model: Model, policy: Policy, n_rows: int, relearn: Callable[[Policy], Model]
) -> bool:
    """For a tree that is one leaf: warn if `min_cases` or `min_leaf` made it so."""
    (option, least), total_weight = _least_rows(policy), model.counts.weight[0]
    if not model.has_row_weights or total_weight >= n_rows or not least or _asks_for_a_leaf(policy):
        return False
    stump = policy.with_options(max_depth=1, pruning=None, max_leaves=2, lookahead=0)

    def splits(policy: Policy) -> bool:
        found = relearn(policy)
        return (found.grown or found).tree.n_nodes > 1

    if splits(stump):
        return False
    lowering_helps = splits(stump.with_options(**{option: 0}))
    # A binary test must also gain the bits that state it, which only more weight can pay for.
    is_too_light = (
        policy.binary_tests and total_weight < 2 * least and len(model.tree.class_index) > 1
    )
    if lowering_helps or is_too_light:
        warn(
            keyword(option, least)
            + " is a weight, and "
            + _WEIGHTS
            + f" adds up to only {total_weight:.3g}, so the tree is one leaf. Scale the weights up"
            + (", or lower " + named(option) if lowering_helps else ""),
            option=option,
        )
    return bool(lowering_helps or is_too_light)


def _warn_of_light_rows(total_weight: float, n_rows: int) -> None:
    """A binary test pays a charge in bits, which light rows can't gain."""
    if total_weight < min(n_rows / 10, _LEAST_TELLING_WEIGHT):
        warn(
            "the compact tree counts a weight as so many rows, and "
            + _WEIGHTS
            + f" adds up to only {total_weight:.3g} in {n_rows:,} rows, which is too little to "
            "choose tests well. Scale the weights up, to a mean of 1",
            option="sample_weight",
        )


def _asks_for_a_leaf(policy: Policy) -> bool:
    return policy.max_depth == 0 or policy.max_leaves == 1


def _warn_of_one_class(model: Model, n_rows: float) -> None:
    """Where one class is nearly all, the fewest errors often come from always guessing it."""
    tree = model.tree
    most = tree.class_weight[: tree.class_start[1]].max()
    if (
        tree._decision.class_scales is None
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
    if tree._decision.class_scales is None and tree._decision.costs is None:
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
        f"the pruned tree predicts {quoted(model.class_values[tree.label[0]])} for every row, "
        + cause
        + ". To rank rows by their chance of it, use "
        + _RANKING,
        option="objective",
    )
