"""Runs id3fast and its peers side by side, on one thread, and prints the tables of ratios.

Usage: python bench/compare.py [--chart FILE] [WORK ...]
"""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import peers
from memory import added_by_fit
from timing import Race, duration, median_time, print_table, race, timed
from workloads import WORKLOADS

import id3fast
from id3fast import C45Classifier, ID3Classifier, _native

TREES = ["mlpack", "XGBoost", "scikit-learn", "Orange"]
workload = cache(lambda name: WORKLOADS[name]())
version = cache(peers.version)


class Line(NamedTuple):
    against: str
    race: Race | None  # None if the peer is absent


peer_rows: list[list[str]] = []


def against_fastest(name: str, needed: str, field: list[str] = TREES, kind=ID3Classifier) -> Line:
    """No ratio without `needed`, which is known to be the fastest peer on some machine."""
    data, model = workload(name), kind(backend="native")
    seconds, _ = median_time(lambda: model.fit(data.X, data.y))
    fits = {kind.__name__: peers.result(data, seconds, model.get_n_leaves(), model.predict)}
    present = [peer for peer in field if version(peer)]
    fits |= {peer: peers.PEERS[peer].fit(data) for peer in present}
    for learner, fit in fits.items():
        accuracy = "" if fit.accuracy is None else f"{fit.accuracy:.1%}"
        peer_rows.append([name, learner, duration(fit.seconds), f"{fit.n_leaves:,}", accuracy])
    if needed not in present:
        return Line(needed, None)
    fastest = min(present, key=lambda peer: fits[peer].seconds)
    theirs = peers.PEERS[fastest].fit
    return Line(fastest, race(timed(model.fit, data.X, data.y), lambda: theirs(data).seconds))


def portable() -> Line:
    was_on = _native.set_simd(os.environ.get("ID3FAST_SIMD") != "off")
    _native.set_simd(False)
    n_rows, line = len(peer_rows), against_fastest("tall", "mlpack")
    del peer_rows[n_rows:]
    _native.set_simd(was_on)
    return line


def against_oracle(name: str) -> Line:
    data = workload(name)
    fits = (timed(ID3Classifier(backend=one).fit, data.X, data.y) for one in ("native", "python"))
    return Line("the oracle", race(*fits))


def create_tree() -> Line:
    data = workload("tall")
    rows, names = np.c_[data.X, data.y][:100_000].tolist(), [f"c{j}" for j in range(20)]
    calls = (partial(id3fast.create_tree, backend=one) for one in ("native", "python"))
    return Line("the oracle", race(*(timed(call, rows, names) for call in calls)))


@cache
def fitted_on_tall() -> tuple:
    data = workload("tall")
    return ID3Classifier().fit(data.X, data.y), peers.fit_sklearn(data).model


def predict(one_row: bool) -> Line:
    if not version("scikit-learn"):
        return Line("scikit-learn", None)
    (ours, theirs), X = fitted_on_tall(), workload("tall").X
    if not one_row:
        return Line("scikit-learn", race(timed(ours.predict, X), timed(theirs.predict, X)))

    def per_row(call: Callable, rows: list) -> Callable[[], float]:
        return lambda: median_time(lambda: list(map(call, rows)))[0] / len(rows)

    rows, tables = list(X[:1000]), list(X[:1000, None])
    return Line(
        "scikit-learn", race(per_row(ours.predict_one, rows), per_row(theirs.predict, tables))
    )


def two_threads(name: str, method: str) -> Line:
    data = workload(name)
    arguments = (data.X, data.y) if method == "fit" else (data.X,)
    models = (ID3Classifier(n_jobs=n).fit(data.X, data.y) for n in (2, 1))
    return Line(
        "one thread", race(*(timed(getattr(model, method), *arguments) for model in models))
    )


def fit(name: str, needed: str, target: float, **options) -> dict:
    title = f"fit: {name}" if "kind" not in options else f"C4.5: {name}"
    return {title: (partial(against_fastest, name, needed, **options), target)}


WORK = {
    **fit("tall", "mlpack", 70),
    **fit("clean", "mlpack", 100),
    **fit("wide", "XGBoost", 120),
    **fit("small", "Orange", 12),
    **fit("numeric", "XGBoost", 10, field=TREES[:3]),  # Orange takes many minutes.
    **fit("strings-arrow", "mlpack", 15),
    **fit("strings-object", "mlpack", 15),
    **fit("ragged", "mlpack", 20),
    **fit("mushroom", "Orange", 10),
    **fit("nursery", "Orange", 10),
    **fit("splice", "Orange", 10),
    **fit("tall", "J48", 50, field=["J48"], kind=C45Classifier),
    **fit("adult", "J48", 15, field=["J48"], kind=C45Classifier),
    "portable: tall": (portable, 10),
    "oracle: nursery": (partial(against_oracle, "nursery"), 50),
    "oracle: splice": (partial(against_oracle, "splice"), 50),
    "create_tree: 100,000 rows": (create_tree, 30),
    "predict: tall": (partial(predict, one_row=False), 10),
    "predict_one: tall": (partial(predict, one_row=True), 100),
    "n_jobs=2: fit tall": (partial(two_threads, "tall", "fit"), 1.6),
    "n_jobs=2: fit numeric": (partial(two_threads, "numeric", "fit"), 1.6),
    "n_jobs=2: predict tall": (partial(two_threads, "tall", "predict"), 1.6),
}


def cells(title: str, line: Line) -> list[str]:
    if line.race is None:
        return [title, "", line.against, "absent", "no ratio", f"{WORK[title][1]}x"]
    times = duration(line.race.ours), duration(line.race.theirs)
    return [title, times[0], line.against, times[1], str(line.race), f"{WORK[title][1]}x"]


def draw_chart(lines: dict[str, Line], path: str) -> None:
    from matplotlib.figure import Figure

    shown = {
        f"{title}, against {line.against}": line.race.ratio
        for title, line in lines.items()
        if line.race and title.startswith(("fit", "C4.5", "predict"))
    }
    figure = Figure(figsize=(7.5, 0.9 + 0.27 * len(shown)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(shown), shown.values(), color="#3572a5"), fmt="%.0fx", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.08, y=0.01)
    axes.set_xlabel("times faster than the fastest peer, on one thread")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def print_scale() -> None:
    X = workload("tall").X
    print(f"\nA plain copy of tall takes {duration(timed(X.copy)())}.")
    added, tree = added_by_fit("tall()")
    print(
        f"Fitting it adds {added / 1e6:.0f} MB at the peak: its tree of {tree / 1e6:.0f} MB, and "
        f"{(added - tree) / X.nbytes:.1f} times its {X.nbytes / 1e6:.0f} MB."
    )
    code = "import numpy, time; t = time.time(); import id3fast; print(time.time() - t)"
    runs = [float(subprocess.check_output([sys.executable, "-P", "-c", code])) for _ in range(11)]
    print(f"`import id3fast` takes {duration(np.median(runs))} after `import numpy`.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", nargs="*", help="run only the lines whose titles contain these")
    parser.add_argument("--chart", metavar="FILE", help="also draw the ratios")
    options = parser.parse_args()
    lines = {}
    for title, (measure, _) in WORK.items():
        if any(word in title for word in options.work or [""]):
            try:
                lines[title] = measure()
                print(*cells(title, lines[title]), sep="  ", file=sys.stderr)
            except FileNotFoundError as error:
                print(f"{title}  skipped: {error}", file=sys.stderr)
    header = ["Work", "id3fast", "Against", "Its time", "Ratio (range)", "Target"]
    print_table(header, [cells(title, line) for title, line in lines.items()])
    print_table(["Workload", "Learner", "Fit", "Leaves", "Held-out accuracy"], peer_rows)
    if not options.work:
        print_scale()
    versions = ", ".join(f"{peer} {version(peer) or 'absent'}" for peer in peers.PEERS)
    print(f"\nPython {platform.python_version()}, NumPy {np.__version__}, {versions}.")
    if options.chart:
        draw_chart(lines, options.chart)


if __name__ == "__main__":
    main()
