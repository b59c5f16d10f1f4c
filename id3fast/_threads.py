"""Runs tasks on threads that live for one call, so that nothing is left to break after a fork."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

FEWEST_CELLS_FOR_THREADS = 500_000


def count_threads(n_jobs: object, n_cells: int) -> int:
    """Read `n_jobs` as scikit-learn does. Small jobs stay on one thread."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    if n_cells < FEWEST_CELLS_FOR_THREADS:
        return 1
    n_cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted, n_cpus = int(n_jobs), n_cpus or 1
    return min(wanted, 4 * n_cpus) if wanted > 0 else max(1, n_cpus + 1 + wanted)


def run_tasks(
    tasks: list[Task],
    make_worker: Callable[[threading.Event | None], Callable[[Task], Iterable[Task]]],
    n_threads: int,
) -> None:
    """Empty a stack of tasks, each of which may return more.

    Every thread makes its own worker, and gives it the event that is set when another
    thread fails. The calling thread works too, so it sees Ctrl-C.
    """
    if n_threads == 1:
        work = make_worker(None)
        while tasks:
            tasks.extend(work(tasks.pop()))
        return
    stop, changed = threading.Event(), threading.Condition(threading.Lock())
    failures: list[BaseException] = []
    n_busy = 0

    def fail(error: BaseException) -> None:
        failures.append(error)
        stop.set()
        with changed:
            changed.notify_all()

    def serve() -> None:
        nonlocal n_busy
        try:
            work = make_worker(stop)
            while True:
                with changed:
                    while not tasks and n_busy and not failures:
                        changed.wait()
                    if failures or not tasks:
                        return
                    n_busy += 1
                    task = tasks.pop()
                more = work(task)
                with changed:
                    n_busy -= 1
                    tasks.extend(more)
                    changed.notify_all()
                del task, more  # They may hold the last reference to a large batch.
        except BaseException as error:
            fail(error)

    started = []
    try:
        for _ in range(n_threads - 1):
            thread = threading.Thread(target=serve, name="id3fast")
            thread.start()
            started.append(thread)
        serve()
    except BaseException as error:
        fail(error)
    for thread in started:
        thread.join()
    if failures:
        raise failures[0]


def map_stoppable(
    function: Callable[[Task, threading.Event | None], Result],
    items: Sequence[Task],
    n_threads: int,
) -> list[Result]:
    """Like `map_tasks`, for a long function that watches the event of `run_tasks`."""
    if n_threads == 1 or len(items) < 2:
        return [function(item, None) for item in items]
    results: list[Any] = [None] * len(items)

    def make_worker(stop: threading.Event | None) -> Callable[[int], tuple[int, ...]]:
        def work(at: int) -> tuple[int, ...]:
            results[at] = function(items[at], stop)
            return ()

        return work

    run_tasks(list(reversed(range(len(items)))), make_worker, min(n_threads, len(items)))
    return results


def map_tasks(
    function: Callable[[Task], Result], items: Sequence[Task], n_threads: int
) -> list[Result]:
    return map_stoppable(lambda item, _: function(item), items, n_threads)


def even_slices(n: int, n_parts: int) -> list[slice]:
    return [slice(n * part // n_parts, n * (part + 1) // n_parts) for part in range(n_parts)]
