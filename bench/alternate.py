"""Compares two builds of id3fast, which take turns at each row on one machine.

Usage: python bench/alternate.py OLD_PYTHON NEW_PYTHON [WORK ...]

Each interpreter has one build installed. Only public names are used, so any two releases compare;
a row is left out if either lacks its method.
"""

import argparse
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

import numpy as np
import timing
from memory import added_by_fit
from workloads import ADDITIONS, REAL_FRAMES, SMALL_FRAMES, WORKLOADS, named, predicting_estimator

import id3fast

workload = cache(named)


def fit(name: str, estimator: str = "ID3Classifier()") -> Callable:
    return partial(
        workload(name).suited(eval(f"id3fast.{estimator}")).fit, *workload(name).training
    )


def predict(name: str, estimator: str = "ID3Classifier()") -> Callable:
    return partial(fit(name, estimator)().predict, workload(name).X)


def by_row(method: str) -> Callable | None:
    call, rows = getattr(fit("tall")(), method, None), list(workload("tall").X[:1000])
    return call and (lambda: list(map(call, rows)))


def create_tree() -> Callable:
    rows = np.c_[workload("tall").X, workload("tall").y][:100_000].tolist()
    return partial(id3fast.create_tree, rows, [f"c{j}" for j in range(20)])


# Each one's workload and estimator
FITS = {
    **{f"fit: {name}": (name, "ID3Classifier()") for name in [*REAL_FRAMES, *WORKLOADS]},
    **{f"fit: tall with {name}": (name, "ID3Classifier()") for name in ADDITIONS},
    **{f"C4.5: {name}": (name, "C45Classifier()") for name in [*REAL_FRAMES, "tall"]},
    **{
        f"compact{title}: {name}": (name, f"CompactTreeClassifier({options})")
        for title, options in (("", ""), (", 16 leaves", "max_leaves=16"))
        for name in [*SMALL_FRAMES, *REAL_FRAMES]
    },
    **{
        f"n_jobs=2: fit {name}": (name, "ID3Classifier(n_jobs=2)")
        for name in ("flights", "tall", "numeric")
    },
}
WORK = {
    **{title: partial(fit, *arguments) for title, arguments in FITS.items()},
    "create_tree: 100,000 rows": create_tree,
    **{
        f"predict: {name}": partial(predict, name, f"{predicting_estimator(name)}(min_cases=50)")
        for name in REAL_FRAMES
    },
    "predict: tall": partial(predict, "tall"),
    **{f"{name}: tall": partial(by_row, name) for name in ("predict_one", "predict_proba_one")},
    "n_jobs=2: predict tall": partial(predict, "tall", "ID3Classifier(n_jobs=2)"),
}


def serve() -> None:
    """Name the build, then answer each title on standard input with its median time, or 0."""
    warnings.simplefilter("ignore")
    timing.BUDGET, prepared = 0.2, lru_cache(1)(lambda title: WORK[title]())
    print(id3fast.__file__, flush=True)
    for line in sys.stdin:
        run = prepared(line.strip())
        print(timing.median_time(run)[0] if run else 0, flush=True)


def ask(server: subprocess.Popen, title: str) -> float:
    print(title, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def peaks(title: str, pythons: list[str]) -> list[str]:
    if title not in FITS:
        return ["", ""]
    name, estimator = FITS[title]
    added = (added_by_fit(f"named({name!r})", estimator, python)[0] for python in pythons)
    return [f"{size / 1e6:.1f} MB" for size in added]


def compare(titles: list[str], servers: list[subprocess.Popen]) -> Iterator[list[str]]:
    for title in titles:
        if all(ask(server, title) for server in servers):
            race = timing.race(*(partial(ask, server, title) for server in servers))
            times = map(timing.duration, (race.ours, race.theirs))
            yield [title, *times, str(race), *peaks(title, [server.args[0] for server in servers])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("work", nargs="*", help="run only the rows whose titles contain these")
    options = parser.parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = partial(subprocess.Popen, **pipes)
    titles = [title for title in WORK if any(word in title for word in options.work or [""])]
    timing.ROUNDS = 7
    with (
        start([options.old, __file__, "--serve"]) as old,
        start([options.new, __file__, "--serve"]) as new,
    ):
        builds = [server.stdout.readline().strip() for server in (old, new)]
        if builds[0] == builds[1]:
            parser.error(f"both interpreters import {builds[0]}; is PYTHONPATH set?")
        header = ["Work", "Old", "New", "New over old (range)", "Old peak added", "New peak added"]
        timing.print_table(header, compare(titles, [old, new]))


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
