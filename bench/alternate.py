"""Compares two builds of id3fast, which take turns at each row on one machine.

Usage: python bench/alternate.py OLD_PYTHON NEW_PYTHON [WORK ...]

Each interpreter has one build installed. Only public names are used, so any two releases compare.
"""

import argparse
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import timing
from workloads import WORKLOADS

import id3fast
from id3fast import C45Classifier, ID3Classifier

workload = cache(lambda name: WORKLOADS[name]())


def fit(name: str, kind: type = ID3Classifier, **options) -> Callable:
    return partial(kind(**options).fit, workload(name).X, workload(name).y)


def predict(name: str, **options) -> Callable:
    return partial(fit(name, **options)().predict, workload(name).X)


def predict_one() -> Callable:
    model, rows = fit("tall")(), list(workload("tall").X[:1000])
    return lambda: list(map(model.predict_one, rows))


def create_tree() -> Callable:
    rows = np.c_[workload("tall").X, workload("tall").y][:100_000].tolist()
    return partial(id3fast.create_tree, rows, [f"c{j}" for j in range(20)])


WORK = {
    **{f"fit: {name}": partial(fit, name) for name in WORKLOADS},
    **{f"C4.5: {name}": partial(fit, name, C45Classifier) for name in ("tall", "adult")},
    "create_tree: 100,000 rows": create_tree,
    "predict: tall": partial(predict, "tall"),
    "predict_one: tall": predict_one,
    **{f"n_jobs=2: fit {name}": partial(fit, name, n_jobs=2) for name in ("tall", "numeric")},
    "n_jobs=2: predict tall": partial(predict, "tall", n_jobs=2),
}


def serve() -> None:
    """Answer each title on standard input with its median time."""
    warnings.simplefilter("ignore")
    timing.BUDGET, prepared = 0.3, cache(lambda title: WORK[title]())
    for line in sys.stdin:
        print(timing.median_time(prepared(line.strip()))[0], flush=True)


def ask(server: subprocess.Popen, title: str) -> float:
    print(title, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("work", nargs="*", help="run only the rows whose titles contain these")
    options = parser.parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = partial(subprocess.Popen, **pipes)
    rows, timing.ROUNDS = [], 7
    with (
        start([options.old, __file__, "--serve"]) as old,
        start([options.new, __file__, "--serve"]) as new,
    ):
        for title in WORK:
            if any(word in title for word in options.work or [""]):
                race = timing.race(partial(ask, old, title), partial(ask, new, title))
                rows.append([title, *map(timing.duration, (race.ours, race.theirs)), str(race)])
    timing.print_table(["Work", "Old", "New", "New over old (range)"], rows)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
