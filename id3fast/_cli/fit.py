"""`id3fast fit`"""

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.errors import InputError, UsageError, refuse_options
from .._base.words import counted, quoted
from .._encoding.columns import Indexed, Plain
from .._encoding.targets import read_numbers
from .._estimator.estimator import TreeEstimator
from .._export.pictures.plot import check_can_draw
from .._read.dataset import read_dataset
from .._read.formats import suffix_of
from .choice import Choice
from .console import Console
from .export import as_text, write_picture
from .folder import fit_folder
from .options import PICTURE_FORMATS
from .outputs import check_output
from .reports import describe_candidates, describe_fit
from .scorecard import describe_regression, describe_validation
from .validation import Folds


def run(options: Namespace, console: Console) -> None:
    choice = Choice(options)
    _check_outputs(options)
    if options.cv is None:
        refuse_options(options, ["seed"], "a fit without --cv")
    if options.file != "-" and os.path.isdir(options.file):
        model, read_rows = fit_folder(choice, options, console)
        _deliver(model, options)
        if options.why is not None:
            _print_why(model, options.why, read_rows)
    else:
        refuse_options(options, ["scheduler"], "one file, only to a folder of Parquet files")
        _fit_file(choice, options, console)


def _fit_file(choice: Choice, options: Namespace, console: Console) -> None:
    with console.counting_rows("read") as rows_read:
        dataset = read_dataset(options.file, choice.reading, rows_read)
    source, roles, weights = dataset.source, dataset.roles, dataset.weights
    n_usable = source.n_rows if weights is None else int(np.count_nonzero(weights))
    if options.cv is not None and options.cv > n_usable:
        which = "" if n_usable == source.n_rows else " of positive weight"
        raise ValueError(f"--cv {options.cv} is more than the {counted(n_usable, 'row')}{which}")
    target = dataset.target
    model = choice.estimator(roles, list(target.values) if isinstance(target, Indexed) else None)
    if isinstance(target, Plain):
        _check_amounts(target, model, f"{dataset.label}, column {quoted(roles.target_name)}")
    weight_name = None if roles.weight is None else roles.names[roles.weight]
    with console.working("growing the tree") as progress:
        model._fit(source, dataset.target, weights, progress, (roles.target_name, weight_name))
    for line in dataset.notes:
        console.note(f"{dataset.label}: {line}")
    for line in describe_fit(
        model, dataset.label, roles, source.n_rows, dataset.n_without_class, dataset.remarks
    ):
        console.note(line)
    _deliver(model, options)
    if options.why is not None:
        _print_why(model, options.why, lambda: (source, dataset.target, weights))
    if options.cv is not None:
        with console.working("cross-validating") as progress:
            folds = Folds(model, dataset, options.cv, options.seed or 0, progress)
            if model._model.is_regression:
                lines = describe_regression(folds.numbers(), options.cv)
            else:
                lines = describe_validation(model._model, folds.classes(), options.cv)
        print("", *lines, sep="\n")


def _check_amounts(target: Plain, model: TreeEstimator, place: str) -> None:
    """The estimator would speak of y, and count its rows from 0."""
    try:
        read_numbers(target, len(target.cells), model._options().loss)
    except InputError as error:
        rule = str(error).rpartition("; ")[2]
        raise InputError(f"{place} has {target.cells[error.row or 0]}; {rule}") from None


def _print_why(
    model: TreeEstimator, node: int, read_rows: Callable[[], tuple[Any, Any, Any]]
) -> None:
    if node > (last := model.tree_.n_nodes - 1):
        raise UsageError(f"--why {node}: the last node is {last}; see --node-numbers")
    X, y, weights = read_rows()
    found = model.candidates(X, y, node, sample_weight=weights)
    print("", *describe_candidates(model._model, node, found), sep="\n", flush=True)


def _check_outputs(options: Namespace) -> None:
    if options.output == "-":
        raise UsageError("--output needs a file, since the tree goes to standard output")
    if options.plot is not None:
        if suffix_of(options.plot) not in PICTURE_FORMATS:
            raise UsageError(f"--plot needs a .png, .svg or .pdf file, not {options.plot!r}")
        check_can_draw()
    files = [path for path in (options.output, options.plot) if path is not None]
    if len(set(map(os.path.realpath, files))) < len(files):
        raise UsageError("--output and --plot name the same file")
    for path in ["-", *files]:
        check_output(path, options.file)


def _deliver(model: TreeEstimator, options: Namespace) -> None:
    # Files come first, so that a reader who stops early, such as `head`, doesn't lose them.
    if options.output is not None:
        model.save(options.output)
    if options.plot is not None:
        write_picture(model, options.plot, suffix_of(options.plot), options)
    print(as_text(model, "text", options), flush=True)
