"""`id3fast fit FOLDER`: trains on a folder of Parquet files, with Dask."""

import contextlib
from argparse import Namespace
from typing import Any

from .._base.errors import UsageError, refuse_options, require
from .._estimator.classifier import TreeClassifier
from .._read.roles import assign_roles
from .console import Console
from .options import read_options
from .reports import describe_fit


def fit_folder(model: TreeClassifier, options: Namespace, console: Console) -> None:
    reading, subject = read_options(options), "a folder of Parquet files"
    reading.refuse_text_options(subject)
    refuse_options(options, ["cv"], subject)
    if model._policy().needs_all_rows:
        raise UsageError(
            f"--algorithm {options.algorithm} needs the table in one file. For a folder, the "
            "nearest is --criterion gain_ratio --pruning pessimistic"
        )
    for package in ("dask", "pandas", "pyarrow"):
        require(package, "dask", "training on a folder")
    from .._read.parquet_folder import read_folder

    with _cluster(options.scheduler), console.working("growing the tree") as progress:
        table = read_folder(options.file)
        roles = assign_roles(list(table.columns), reading, options.file)
        target = roles.target_name
        counts = table[target].isna().value_counts().compute()
        n_without_class = int(counts.get(True, 0))
        if not counts.get(False, 0):
            raise roles.no_class(options.file)
        if n_without_class:
            table = table.dropna(subset=[target])
        model.set_params(categorical=roles.categorical_names or "auto")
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
