"""Runs tasks on threads that live for one call, so that nothing is left to break after a fork."""

import contextlib
import os
import threading
from _thread import start_new_thread
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Generic, TypeAlias, TypeVar

from .errors import bad_option

Task = TypeVar("Task")
Result = TypeVar("Result")
_WorkerMaker: TypeAlias = Callable[[threading.Event | None], Callable[[Task], Sequence[Task]]]

FEWEST_CELLS_FOR_THREADS = 500_000


def count_threads(n_jobs: object, n_cells: int) -> int:
    """Read `n_jobs` as scikit-learn does. Small jobs stay on one thread."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise bad_option("n_jobs", "an integer other than 0", n_jobs, or_none=True)
    if n_cells < FEWEST_CELLS_FOR_THREADS:
        return 1
    n_cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted, n_cpus = int(n_jobs), n_cpus or 1
    return min(wanted, 4 * n_cpus) if wanted > 0 else max(1, n_cpus + 1 + wanted)


def run_tasks(
    tasks: list[Task],
    make_worker: _WorkerMaker[Task],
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
    pool = _Pool(tasks, make_worker)
    try:
        # Thread.start would wait for ever on a thread that has no memory to start with.
        # Here the tasks just go to the threads that did.
        with contextlib.suppress(RuntimeError):
            for _ in range(n_threads - 1):
                start_new_thread(pool.help, ())
        pool.serve()
    except BaseException as error:
        pool.fail(error)
    pool.wait()


class _Pool(Generic[Task]):
    def __init__(self, tasks: list[Task], make_worker: _WorkerMaker[Task]) -> None:
        self.tasks, self.make_worker = tasks, make_worker
        self.stop, self.changed = threading.Event(), threading.Condition(threading.Lock())
        self.failure: BaseException | None = None
        self.n_busy = self.n_helping = 0

    def serve(self) -> None:
        work = None
        while True:
            with self.changed:
                while not self.tasks and self.n_busy and self.failure is None:
                    self.changed.wait()
                if self.failure is not None or not self.tasks:
                    return
                self.n_busy += 1
                task = self.tasks.pop()
            work = work or self.make_worker(self.stop)
            more = work(task)
            while len(more) == 1 and self.failure is None:  # Its rows are in this thread's cache.
                [task] = more
                more = work(task)
            with self.changed:
                self.n_busy -= 1
                self.tasks.extend(more)
                self.changed.notify_all()
            del task, more  # They may hold the last reference to a large batch.

    def help(self) -> None:
        with self.changed:
            self.n_helping += 1
        try:
            self.serve()
        except BaseException as error:
            self.fail(error)
        finally:
            with self.changed:
                self.n_helping -= 1
                self.changed.notify_all()

    def fail(self, error: BaseException) -> None:
        with self.changed:
            self.failure = self.failure or error
            self.changed.notify_all()
        self.stop.set()

    def wait(self) -> None:
        with self.changed:
            while self.n_helping:
                self.changed.wait()
        if self.failure is not None:
            raise self.failure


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
