"""Runs id3fast and its peers side by side, on one thread, and prints the tables of ratios.

Usage: python bench/compare.py [--patient] [WORK ...]
"""

import argparse
import compileall
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import peers
import r_trees
from memory import added_by_fit
from timing import Race, duration, median_time, print_table, race, timed
from workloads import ADDITIONS, REAL_FRAMES, SMALL_FRAMES, named, predicting_estimator

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, _native

TREES = ["mlpack", "XGBoost", "scikit-learn", "Orange"]
BINARY_TREES = ["scikit-learn", "XGBoost"]
BUDGETED_TREES = ["LightGBM", "scikit-learn", "XGBoost"]
FRAMES = [*SMALL_FRAMES, *REAL_FRAMES]
workload = cache(named)
version = cache(peers.version)

# For each workload, a peer that is the fastest on some machine. Without it there is no ratio.
FAVOURITES = {
    "adult": "mlpack",
    "flights": "scikit-learn",
    "lending": "mlpack",
    "tall": "mlpack",
    "clean": "mlpack",
    "wide": "XGBoost",
    "small": "Orange",
    "numeric": "XGBoost",
    "strings-arrow": "mlpack",
    "strings-object": "mlpack",
    "ragged": "mlpack",
    "mushroom": "Orange",
    "nursery": "Orange",
    "splice": "Orange",
}
TOO_SLOW = {("numeric", "Orange"), ("flights", "Orange")}  # even for --patient


class Line(NamedTuple):
    against: str
    race: Race | None  # None if the peer is absent


peer_rows: list[list[str]] = []
patient = False


def note_fit(name: str, learner: str, fit: peers.Fit) -> None:
    accuracy = "" if fit.accuracy is None else f"{fit.accuracy:.1%}"
    n_leaves = "" if fit.n_leaves is None else f"{fit.n_leaves:,}"
    peer_rows.append([name, learner, duration(fit.seconds), n_leaves, accuracy])


@cache
def fastest_peer(name: str) -> str:
    """Each peer fits once, but is stopped when it is far behind the best so far."""
    seconds: dict[str, float] = {}
    for peer in sorted(TREES, key=lambda peer: peer != FAVOURITES[name]):
        if version(peer) and (name, peer) not in TOO_SLOW:
            limit = 1.5 * min(seconds.values()) + 0.5 if seconds and not patient else 0
            if fit := peers.try_fit(peer, workload(name), limit):
                seconds[peer] = fit.seconds
                note_fit(name, peer, fit)
            else:
                peer_rows.append([name, peer, f"over {duration(limit)}", "", ""])
    return min(seconds, key=seconds.__getitem__)


def fit_ours(name: str, kind: type) -> Callable[[], float]:
    data = workload(name)
    model = data.suited(kind(backend="native"))
    seconds, _ = median_time(lambda: model.fit(data.X, data.y))
    note_fit(name, kind.__name__, peers.result(data, seconds, model.get_n_leaves(), model.predict))
    return timed(model.fit, data.X, data.y)


def against_fastest(name: str, ours: Callable[[], float] | None = None) -> Line:
    ours = ours or fit_ours(name, ID3Classifier)
    if not version(FAVOURITES[name]):
        return Line(FAVOURITES[name], None)
    peer, data = fastest_peer(name), replace(workload(name), X_test=None)
    return Line(peer, race(ours, lambda: peers.PEERS[peer].fit(data).seconds))


def against_best_of(names: list[str], model: Any, name: str, *n_leaves: int) -> Line:
    """Each peer fits once, with the budget of leaves if there is one, and the fastest races."""
    if absent := [peer for peer in names if not version(peer)]:
        return Line(absent[0], None)
    data = workload(name)
    fits = {peer: partial(peers.PEERS[peer].fit, data, *n_leaves) for peer in names}
    peer = min(names, key=lambda peer: fits[peer]().seconds) if names[1:] else names[0]
    return Line(peer, race(timed(model.fit, data.X, data.y), lambda: fits[peer]().seconds))


def against_binary(name: str) -> Line:
    return against_best_of(BINARY_TREES, ID3Classifier(), name)


def compact_with_budget(name: str) -> Line:
    return against_best_of(BUDGETED_TREES, CompactTreeClassifier(max_leaves=16), name, 16)


def compact_with_folds(name: str) -> Line:
    return against_best_of(["scikit-learn"], CompactTreeClassifier(), name)


def against_r(learner: str, name: str, model: Any = None) -> Line:
    """Both choose the size themselves, and rpart does so by five inner folds."""
    if not r_trees.version(learner):
        return Line(learner, None)
    data, model = workload(name), model or CompactTreeClassifier()
    theirs = cache(partial(r_trees.seconds, learner, data))  # One run of R can take a minute.
    return Line(learner, race(timed(model.fit, data.X, data.y), theirs))


def with_relative_weights(name: str, **options: Any) -> Line:
    """A cost, like `with_addition`."""
    data, fit = workload(name), CompactTreeClassifier(**options).fit
    weights = np.random.default_rng(1).uniform(0.5, 2, len(data.y))
    result = race(timed(fit, data.X, data.y), timed(fit, data.X, data.y, weights))
    return Line("no weights", result._replace(ours=result.theirs, theirs=result.ours))


def against_j48(name: str) -> Line:
    ours, fits = fit_ours(name, C45Classifier), []
    if not version("J48"):
        return Line("J48", None)

    def theirs() -> float:
        fits.append(peers.fit_j48(workload(name)))
        return fits[-1].seconds

    result = race(ours, theirs)
    note_fit(name, "J48", fits[0]._replace(seconds=result.theirs))
    return Line("J48", result)


def portable() -> Line:
    data = workload("tall")
    was_on = _native.set_simd(os.environ.get("ID3FAST_SIMD") != "off")
    _native.set_simd(False)
    line = against_fastest("tall", timed(ID3Classifier(categorical="all").fit, data.X, data.y))
    _native.set_simd(was_on)
    return line


def with_addition(name: str) -> Line:
    """Here the ratio is a cost: the time with the addition, over the time without."""
    tables = workload("tall"), named(name)
    result = race(*(timed(one.suited(ID3Classifier()).fit, *one.training) for one in tables))
    return Line("plain tall", result._replace(ours=result.theirs, theirs=result.ours))


def against_oracle(name: str) -> Line:
    data = workload(name)
    fits = (
        timed(data.suited(ID3Classifier(backend=one)).fit, data.X, data.y)
        for one in ("native", "python")
    )
    return Line("the oracle", race(*fits))


def create_tree() -> Line:
    data = workload("tall")
    rows, names = np.c_[data.X, data.y][:100_000].tolist(), [f"c{j}" for j in range(20)]
    calls = (partial(id3fast.create_tree, backend=one) for one in ("native", "python"))
    return Line("the oracle", race(*(timed(call, rows, names) for call in calls)))


@cache
def sklearn_on_tall() -> Any:
    return peers.fit_sklearn(workload("tall")).model


@cache
def ours_on_tall() -> ID3Classifier:
    return ID3Classifier(categorical="all").fit(*workload("tall").training)


def predict_frame(name: str, model: Any = None, gaps: float = 0) -> Line:
    """Against a tree of as many leaves, on a ready matrix."""
    if not version("scikit-learn"):
        return Line("scikit-learn", None)
    data = workload(name)
    if gaps:
        data = replace(data, X=data.X.mask(np.random.default_rng(0).random(data.X.shape) < gaps))
    model = model or getattr(id3fast, predicting_estimator(name))(min_cases=50)
    ours = model.fit(data.X, data.y)
    theirs, matrix = peers.fit_sklearn(data, ours.get_n_leaves()).model, peers.as_codes(data.X)
    return Line("scikit-learn", race(timed(ours.predict, data.X), timed(theirs.predict, matrix)))


def predict_compact(name: str) -> Line:
    return predict_frame(name, CompactTreeClassifier(max_leaves=16))


def predict_tall() -> Line:
    if not version("scikit-learn"):
        return Line("scikit-learn", None)
    X = workload("tall").X
    theirs = timed(sklearn_on_tall().predict, X.astype(np.float32))
    return Line("scikit-learn", race(timed(ours_on_tall().predict, X), theirs))


def per_row(call: Callable, as_table: bool = False) -> Callable[[], float]:
    X = workload("tall").X[:1000]
    rows = list(X[:, None].astype(np.float32) if as_table else X)
    return lambda: median_time(lambda: list(map(call, rows)))[0] / len(rows)


def predict_one() -> Line:
    if not version("scikit-learn"):
        return Line("scikit-learn", None)
    theirs = per_row(sklearn_on_tall().predict, as_table=True)
    return Line("scikit-learn", race(per_row(ours_on_tall().predict_one), theirs))


def predict_proba_one() -> Line:
    """A cost, like `with_addition`."""
    result = race(per_row(ours_on_tall().predict_one), per_row(ours_on_tall().predict_proba_one))
    return Line("predict_one", result._replace(ours=result.theirs, theirs=result.ours))


def two_threads(name: str, method: str, kind: type = ID3Classifier) -> Line:
    data = workload(name)
    arguments = (data.X, data.y) if method == "fit" else (data.X,)
    models = (data.suited(kind(n_jobs=n)).fit(data.X, data.y) for n in (2, 1))
    return Line(
        "one thread", race(*(timed(getattr(model, method), *arguments) for model in models))
    )


def each(title: str, measure: Callable[..., Line], names: Iterable[str]) -> dict:
    return {title.format(name): partial(measure, name) for name in names}


# How many times faster, with the real frames first
SPEEDS = {
    **each("compact, 16 leaves: {}", compact_with_budget, FRAMES),
    **each("compact, defaults: {}", compact_with_folds, FRAMES),
    **each("compact, beside rpart: {}", partial(against_r, "rpart"), FRAMES),
    **each("compact, beside C5.0: {}", partial(against_r, "C5.0"), FRAMES),
    "n_jobs=2: compact flights": partial(two_threads, "flights", "fit", CompactTreeClassifier),
    **each("fit: {}", against_fastest, REAL_FRAMES),
    **each("fit, binary peers: {}", against_binary, REAL_FRAMES),
    **each("C4.5: {}", against_j48, ["adult"]),
    **each("predict: {}", predict_frame, REAL_FRAMES),
    **each("predict, a tenth missing: {}", partial(predict_frame, gaps=0.1), ["adult", "flights"]),
    **each("predict, 16 leaves: {}", predict_compact, ["adult", "flights"]),
    **each("fit: {}", against_fastest, [name for name in FAVOURITES if name not in REAL_FRAMES]),
    **each("C4.5: {}", against_j48, ["tall"]),
    "predict: tall": predict_tall,
    "predict_one: tall": predict_one,
    "portable: tall": portable,
    **each("oracle: {}", against_oracle, ["nursery", "splice"]),
    "create_tree: 100,000 rows": create_tree,
    **each("n_jobs=2: fit {}", partial(two_threads, method="fit"), ["flights", "tall", "numeric"]),
    "n_jobs=2: predict tall": partial(two_threads, "tall", "predict"),
}
# How many times as long
COSTS = {
    **each(
        "compact, 16 leaves, relative weights: {}",
        partial(with_relative_weights, max_leaves=16),
        ["adult", "rotterdam"],
    ),
    **each(
        "compact, defaults, relative weights: {}", with_relative_weights, ["adult", "rotterdam"]
    ),
    **each("fit: tall with {}", with_addition, ADDITIONS),
    "predict_proba_one: tall": predict_proba_one,
}


def measure(work: dict, words: list[str]) -> Iterator[list[str]]:
    """The table's rows for the titles that contain any of the words."""
    for title, run in work.items():
        if not any(word in title for word in words):
            continue
        try:
            against, result = run()
        except FileNotFoundError as error:
            print(f"{title} skipped: {error}", file=sys.stderr)
            continue
        if result is None:
            yield [title, "", against, "absent", "no ratio"]
        else:
            yield [title, duration(result.ours), against, duration(result.theirs), str(result)]


def print_scale() -> None:
    X = workload("tall").X
    print(f"\nA plain copy of tall takes {duration(timed(X.copy)())}.")
    added, tree = added_by_fit("tall()")
    print(
        f"Fitting it adds {added / 1e6:.0f} MB at the peak: its tree of {tree / 1e6:.0f} MB, and "
        f"{(added - tree) / X.nbytes:.1f} times its {X.nbytes / 1e6:.0f} MB."
    )
    compileall.compile_dir(id3fast.__path__[0], quiet=1)  # as an install does
    steps = ["import numpy", "import id3fast", "id3fast.CompactTreeClassifier"]
    code = "from time import time\n" + "".join(
        f"t = time(); {one}; print(time() - t)\n" for one in steps
    )
    runs = [subprocess.check_output([sys.executable, "-P", "-c", code]).split() for _ in range(11)]
    times = map(duration, np.median(np.array(runs, float), axis=0))
    print("In turn,", ", ".join(map("`{}` takes {}".format, steps, times)) + ".")


def main() -> None:
    global patient
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", nargs="*", help="run only the lines whose titles contain these")
    parser.add_argument("--patient", action="store_true", help="let the slower peers finish")
    options = parser.parse_args()
    patient, words = options.patient, options.work or [""]
    header = ["Work", "id3fast", "Against", "Its time"]
    print_table([*header, "Times faster (range)"], measure(SPEEDS, words))
    print_table([*header, "Times as long (range)"], measure(COSTS, words))
    print_table(["Workload", "Learner", "Fit", "Leaves", "Held-out accuracy"], peer_rows)
    if not options.work:
        print_scale()
    versions = ", ".join(f"{peer} {version(peer) or 'absent'}" for peer in peers.PEERS)
    print(f"\nPython {platform.python_version()}, NumPy {np.__version__}, {versions}.")


if __name__ == "__main__":
    main()
