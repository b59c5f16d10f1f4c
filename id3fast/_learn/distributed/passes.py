"""Runs a function over every partition of a table, on whichever scheduler Dask has."""

import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import distributed
from dask.callbacks import Callback

from ..._base.errors import InputError, PlacedError, placed
from ..._base.types import Progress
from .parquet import naming_unreadable_files

_log = logging.getLogger("id3fast")
_FAN_IN = 4


class Partition(NamedTuple):
    X: Any
    y: Any
    sample_weight: Any


def current_client() -> Any:
    try:
        return distributed.default_client()
    except ValueError:
        return None


def check_frame(X: Any) -> None:
    if not isinstance(X, dd.DataFrame):
        raise TypeError(f"a Dask X must be a Dask DataFrame, not a Dask {type(X).__name__}")


def shared(value: Any) -> Any:
    """One copy in the graph, however many tasks read it."""
    return dask.delayed(value, name=f"id3fast-{os.urandom(16).hex()}", traverse=False)


class Passes:
    """Each pass computes the partitions anew and drops them, so nothing holds the table."""

    def __init__(self, X: Any, y: Any, sample_weight: Any, progress: Progress | None) -> None:
        check_frame(X)
        for name, series in (("y", y), ("sample_weight", sample_weight)):
            if series is None and name == "sample_weight":
                continue
            if not isinstance(series, dd.Series) or series.npartitions != X.npartitions:
                raise InputError(
                    f"{name} must be a Dask Series with the partitions of X, such as a column "
                    "of the same table. If you persist, do it before you select the columns",
                    option=name,
                )
        self._X, self._progress = X, progress
        # One expression for all three, or Dask could merge their partitions differently.
        self._partitions = dd.map_partitions(
            Partition, X, y, sample_weight, meta=X._meta, enforce_metadata=False
        ).to_delayed()
        self._topic = f"id3fast-{os.urandom(8).hex()}" if progress else None
        self._done = 0.0
        self.n_left = 5  # a guess for the sake of progress, which the caller may better

    def map(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Delayed results of function(partition, *arguments)."""
        job, visit = shared((function, arguments, self._topic)), dask.delayed(_visit)
        return [visit(job, number, part) for number, part in enumerate(self._partitions)]

    def reduce(self, title: str, results: list[Any], merge: Callable[[list[Any]], Any]) -> Any:
        """Merge delayed results in a tree. `merge` never gets None, which stands for nothing."""
        while len(results) > 1:
            starts = range(0, len(results), _FAN_IN)
            results = [dask.delayed(_merge)(merge, *results[at : at + _FAN_IN]) for at in starts]
        return self.compute(title, results)[0]

    def compute(self, title: str, results: Sequence[Any]) -> list[Any]:
        start = time.perf_counter()
        with naming_unreadable_files(self._X), self._watching():
            computed = dask.compute(*results)
        _log.info("pass: %s, in %.1f s", title, time.perf_counter() - start)
        return list(computed)

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        progress, client = self._progress, current_client()
        if progress is None:
            yield
            return
        start, step, n_visited = self._done, (1 - self._done) / self.n_left, 0

        def visited(_: object) -> None:
            nonlocal n_visited
            n_visited += 1
            progress(start + step * min(n_visited / len(self._partitions), 1))

        def finished(_key: Any, _result: Any, _graph: Any, state: Any, _worker: Any) -> None:
            n_left = sum(len(state[stage]) for stage in ("ready", "waiting", "running"))
            progress(start + step * (1 - n_left / (n_left + len(state["finished"]))))

        with contextlib.ExitStack() as stack:
            if client is None:
                stack.enter_context(Callback(posttask=finished))
            else:
                client.subscribe_topic(self._topic, visited)
                stack.callback(client.unsubscribe_topic, self._topic)
            yield
        self._done, self.n_left = start + step, max(self.n_left - 1, 1)


def _visit(job: Any, number: int, partition: Partition) -> Any:
    function, arguments, topic = job
    try:
        result = function(partition, *arguments)
    except PlacedError as error:
        raise placed(error, f"in partition {number}: ") from error
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"in partition {number}: {error}") from error
    if topic is not None:
        with contextlib.suppress(ValueError):  # The local scheduler has no worker to tell.
            distributed.get_worker().log_event(topic, number)
    return result


def _merge(merge: Callable[[list[Any]], Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return merge(present) if present else None
