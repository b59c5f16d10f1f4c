"""`id3fast fit FOLDER`: trains on a folder of Parquet files, with Dask."""

import contextlib
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

from .._base.errors import UsageError, refuse_options, require
from .._encoding.suspects import MOST_CLASS_CODES
from .._encoding.targets import encode_labels
from .._encoding.values import python_values
from .._estimator.estimator import TreeEstimator
from .._read.chunks import Place
from .._read.roles import Roles, assign_roles, no_class
from .._read.weights import check_total
from .choice import Choice
from .console import Console
from .reports import describe_fit


def fit_folder(
    choice: Choice, options: Namespace, console: Console
) -> tuple[TreeEstimator, Callable[[], tuple[Any, Any, Any]]]:
    """Also returns a function that reads X, y and the weights into this process's memory."""
    reading, subject = choice.reading, "a folder of Parquet files"
    reading.refuse_text_options(subject)
    refuse_options(options, ["cv"], subject)
    if options.algorithm == "c45":
        raise UsageError(
            f"--algorithm {options.algorithm} needs the table in one file. For a folder, the "
            "nearest is --algorithm id3 --criterion gain_ratio --pruning pessimistic"
        )
    for package in ("dask", "pandas", "pyarrow"):
        require(package, "dask", "training on a folder")
    from .._read.parquet_folder import Weighing, read_folder

    with _cluster(options.scheduler), console.working("growing the tree") as progress:
        table = read_folder(options.file)
        roles = assign_roles(list(table.columns), reading, options.file)
        target, weight = roles.target_name, None
        if roles.weight is not None:
            weight = roles.names[roles.weight]
            table = read_folder(options.file, Weighing(weight, target))
        counts = table[target].isna().value_counts().compute()
        n_rows, n_without_class = int(counts.get(False, 0)), int(counts.get(True, 0))
        if not n_rows:
            raise no_class(options.file, target)
        roles.check_classes(options.file, n_rows + n_without_class, n_rows)
        if n_without_class:
            table = table.dropna(subset=[target])
        classes = None
        if not _is_regression(table[target], roles):
            classes = list(_classes(table[target]) if choice.flags.names_classes else ())
        model = choice.estimator(roles, classes)
        weights = None if weight is None else table[weight]
        if weight is not None:
            check_total(table[weight].sum().compute(), Place(options.file, weight))
        model._fit(table[roles.feature_names], table[target], weights, progress=progress)
    for line in describe_fit(model, options.file, roles, n_rows, n_without_class):
        console.note(line)

    def in_memory() -> tuple[Any, Any, Any]:
        rows = table[
            [*roles.feature_names, target, *([] if weight is None else [weight])]
        ].compute()
        return rows[roles.feature_names], rows[target], None if weight is None else rows[weight]

    return model, in_memory


def _is_regression(target: Any, roles: Roles) -> bool:
    """Each partition shows a few more numbers than classes could have."""
    if target.dtype.kind not in "iuf" or roles.task in ("classification", "regression"):
        return roles.task == "regression"
    values = target.map_partitions(_first_values).compute().drop_duplicates().astype(float)
    return roles.is_regression(len(values), has_fractions=bool((values % 1).any()))


def _first_values(cells: Any) -> Any:
    return cells.drop_duplicates().head(MOST_CLASS_CODES + 1)


def _classes(target: Any) -> Sequence[Any]:
    distinct = target.drop_duplicates(split_out=1).compute()
    return python_values(encode_labels(distinct, len(distinct))[0])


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
