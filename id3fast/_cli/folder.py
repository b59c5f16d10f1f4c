"""`id3fast fit FOLDER`: trains on a folder of Parquet files, with Dask."""

import contextlib
from argparse import Namespace
from typing import Any

from .._classifier import TreeClassifier
from .console import Console
from .failures import UsageError
from .options import TEXT_OPTIONS, refuse_options
from .outputs import require
from .reports import describe_fit
from .roles import assign_roles


def fit_folder(model: TreeClassifier, options: Namespace, console: Console) -> None:
    refuse_options(options, (*TEXT_OPTIONS, "numeric", "cv"), "a folder of Parquet files")
    if options.algorithm == "c45":
        raise UsageError(
            "--algorithm c45 needs the table in one file. For a folder, the nearest is "
            "--criterion gain_ratio --pruning pessimistic"
        )
    for package in ("dask", "pandas", "pyarrow"):
        require(package, "dask", "training on a folder")
    from .._distributed.parquet import naming_unreadable_files, read_folder

    with _cluster(options.scheduler), console.working():
        table = read_folder(options.file)
        roles = assign_roles(list(table.columns), options, options.file)
        target = roles.target_name
        console.progress("counting rows")
        with naming_unreadable_files(table):
            counts = table[target].isna().value_counts().compute()
        n_without_class = int(counts.get(True, 0))
        if not counts.get(False, 0):
            raise roles.no_class(options.file)
        if n_without_class:
            table = table.dropna(subset=[target])
        model.set_params(categorical=roles.categorical_names or "auto")
        progress = console.share_of("growing the tree")
        model._fit(table[roles.feature_names], table[target], progress=progress)
    for line in describe_fit(model, options.file, target, n_without_class):
        console.note(line)


def _cluster(address: str | None) -> contextlib.AbstractContextManager[Any]:
    if address is None:
        return contextlib.nullcontext()
    require("distributed", "dask", "--scheduler")
    from distributed import Client

    try:
        client: contextlib.AbstractContextManager[Any] = Client(address)
    except (OSError, ValueError, RuntimeError) as error:
        raise OSError(f"--scheduler: can't connect to {address}: {error}") from None
    return client
