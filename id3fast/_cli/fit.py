"""`id3fast fit`"""

import os
from argparse import Namespace

from .._backend import choose_backend
from .._classifier import TreeClassifier
from .._threads import count_threads
from ..estimators import C45Classifier, ID3Classifier
from .console import Console, counted
from .dataset import read_dataset
from .export import check_can_draw, write_picture
from .failures import UsageError
from .folder import fit_folder
from .options import PICTURE_FORMATS, TREE_OPTIONS, flag, refuse_options
from .outputs import check_output, suffix_of
from .reports import describe_fit, describe_validation
from .validation import predict_held_out


def run(options: Namespace, console: Console) -> None:
    model = _estimator(options)
    _check_outputs(options)
    if options.cv is None:
        refuse_options(options, ["seed"], "a fit without --cv")
    if options.file != "-" and os.path.isdir(options.file):
        fit_folder(model, options, console)
        _deliver(model, options)
    else:
        refuse_options(options, ["scheduler"], "one file, only to a folder of Parquet files")
        _fit_file(model, options, console)


def _fit_file(model: TreeClassifier, options: Namespace, console: Console) -> None:
    dataset = read_dataset(options, console)
    source, roles = dataset.source, dataset.roles
    if options.cv is not None and options.cv > source.n_rows:
        raise ValueError(f"--cv {options.cv} is more than the {counted(source.n_rows, 'row')}")
    model.set_params(categorical=roles.categorical_names or "auto")
    with console.working():
        model._fit(source, dataset.classes, progress=console.share_of("growing the tree"))
    for line in describe_fit(
        model, dataset.label, roles.target_name, dataset.n_without_class, dataset.remarks
    ):
        console.note(line)
    _deliver(model, options)
    if options.cv is not None:
        with console.working():
            progress = console.share_of("cross-validating")
            predicted = predict_held_out(model, dataset, options.cv, options.seed or 0, progress)
        lines = describe_validation(model, dataset.classes.index, predicted, options.cv)
        print("", *lines, sep="\n")


def _estimator(options: Namespace) -> TreeClassifier:
    model = C45Classifier() if options.algorithm == "c45" else ID3Classifier()
    foreign = [name for name in TREE_OPTIONS if name not in model.get_params()]
    refuse_options(options, foreign, f"--algorithm {options.algorithm}")
    for name in TREE_OPTIONS:
        if (value := getattr(options, name)) is not None:
            model.set_params(**{name: None if value == "none" else value})
    if model.get_params()["pruning"] is None:
        refuse_options(options, ["confidence"], "a tree without --pruning pessimistic")
    try:
        model._settings()
        count_threads(model.n_jobs, 0)
    except ValueError as error:
        name, _, complaint = str(error).partition(" ")
        raise UsageError(f"{flag(name)} {complaint.replace('None or ', '')}") from None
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
        write_picture(model, options.plot, suffix_of(options.plot), options.show_depth)
    print(model.to_text(max_depth=options.show_depth), flush=True)
