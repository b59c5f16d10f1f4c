"""`id3fast fit`"""

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.backend import choose_backend
from .._base.errors import UsageError, refuse_options
from .._base.threads import count_threads
from .._base.words import counted
from .._estimator.classifier import TreeClassifier
from .._export.pictures.plot import check_can_draw
from .._read.dataset import read_dataset
from .._read.formats import suffix_of
from ..estimators import _ESTIMATORS
from .class_flags import ClassFlags
from .console import Console
from .export import as_text, write_picture
from .folder import fit_folder
from .options import PICTURE_FORMATS, TREE_OPTIONS, read_options
from .outputs import check_output
from .reports import describe_candidates, describe_fit
from .scorecard import describe_validation
from .validation import predict_held_out


def run(options: Namespace, console: Console) -> None:
    model, class_flags = _estimator(options), ClassFlags(options)
    _check_outputs(options)
    if options.cv is None:
        refuse_options(options, ["seed"], "a fit without --cv")
    if options.file != "-" and os.path.isdir(options.file):
        read_rows = fit_folder(model, class_flags, options, console)
        _deliver(model, options)
        if options.why is not None:
            _print_why(model, options.why, read_rows)
    else:
        refuse_options(options, ["scheduler"], "one file, only to a folder of Parquet files")
        _fit_file(model, class_flags, options, console)


def _fit_file(
    model: TreeClassifier, class_flags: ClassFlags, options: Namespace, console: Console
) -> None:
    with console.counting_rows("read") as rows_read:
        dataset = read_dataset(options.file, read_options(options), rows_read)
    source, roles, weights = dataset.source, dataset.roles, dataset.weights
    n_usable = source.n_rows if weights is None else int(np.count_nonzero(weights))
    if options.cv is not None and options.cv > n_usable:
        which = "" if n_usable == source.n_rows else " of positive weight"
        raise ValueError(f"--cv {options.cv} is more than the {counted(n_usable, 'row')}{which}")
    model.set_params(categorical=roles.categorical_names or "auto")
    model.set_params(**class_flags.parameters(dataset.classes.values))
    with console.working("growing the tree") as progress:
        model._fit(source, dataset.classes, weights, progress=progress)
    for line in dataset.notes:
        console.note(f"{dataset.label}: {line}")
    for line in describe_fit(
        model, dataset.label, roles, source.n_rows, dataset.n_without_class, dataset.remarks
    ):
        console.note(line)
    _deliver(model, options)
    if options.why is not None:
        _print_why(model, options.why, lambda: (source, dataset.classes, weights))
    if options.cv is not None:
        with console.working("cross-validating") as progress:
            held_out = predict_held_out(model, dataset, options.cv, options.seed or 0, progress)
        print("", *describe_validation(model._model, held_out, options.cv), sep="\n")


def _print_why(
    model: TreeClassifier, node: int, read_rows: Callable[[], tuple[Any, Any, Any]]
) -> None:
    if node > (last := model.tree_.n_nodes - 1):
        raise UsageError(f"--why {node}: the last node is {last}; see --node-numbers")
    X, y, weights = read_rows()
    found = model.candidates(X, y, node, sample_weight=weights)
    print("", *describe_candidates(model._model, node, found), sep="\n", flush=True)


def _estimator(options: Namespace) -> TreeClassifier:
    model = _ESTIMATORS[options.algorithm]()
    for name in TREE_OPTIONS:
        if name not in model.get_params():
            owners = [key for key, other in _ESTIMATORS.items() if name in other().get_params()]
            remedy = f"; it needs --algorithm {' or '.join(owners)}"
            refuse_options(options, [name], f"--algorithm {options.algorithm}{remedy}")
    for name in TREE_OPTIONS:
        if (value := getattr(options, name)) is not None:
            model.set_params(**{name: None if value == "none" else value})
    if model.get_params().get("pruning") is None:
        refuse_options(options, ["confidence"], "a tree without --pruning pessimistic")
    model._options()
    count_threads(model.n_jobs, 0)
    choose_backend(model.backend)
    return model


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


def _deliver(model: TreeClassifier, options: Namespace) -> None:
    # Files come first, so that a reader who stops early, such as `head`, doesn't lose them.
    if options.output is not None:
        model.save(options.output)
    if options.plot is not None:
        write_picture(model, options.plot, suffix_of(options.plot), options)
    print(as_text(model, "text", options), flush=True)
