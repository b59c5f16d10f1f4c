"""Prints how time and memory grow with the job, and what other forms of the input cost."""

import numpy as np
import pandas as pd
import workloads
from memory import added_by_fit
from timing import duration, median_time, print_table, race, timed

import id3fast
from id3fast import ID3Classifier

GROWTH = {
    "base: 100,000 x 20, 4 values, 2 classes": "planted(100_000, [4] * 20)",
    "1,000,000 rows": "planted(1_000_000, [4] * 20)",
    "10,000,000 rows": "planted(10_000_000, [4] * 20)",
    "200 columns": "planted(100_000, [4] * 200)",
    "2,000 columns": "planted(100_000, [4] * 2000)",
    "40 values": "planted(100_000, [40] * 20)",
    "400 values": "planted(100_000, [400] * 20)",
    "20 classes": "planted(100_000, [4] * 20, 20)",
    "1,000 classes": "planted(100_000, [4] * 20, 1000)",
    "1,000,000 rows and an identifier": "with_identifier(2)",
    "the same, 1,000 classes": "with_identifier(1000)",
}
HALF_MISSING = {f"{n:,} x 20": f"half_missing({n})" for n in (10_000, 30_000, 100_000)}
COMPACT = {
    title: call
    for title, call in GROWTH.items()
    if title.startswith(("base", "1,000,000 rows", "40 ", "400 ", "20 classes"))
}
COMPACT["200 classes"] = "planted(100_000, [4] * 20, 200)"


def growth(calls: dict[str, str], estimator: str) -> None:
    rows = []
    for title, call in calls.items():
        data, model = (
            eval(call, vars(workloads)),
            eval(f"id3fast.{estimator}", {"id3fast": id3fast}),
        )
        seconds, _ = median_time(data.suited(model).fit, lambda data=data: (data.X, data.y))
        tree = model.tree_
        visited = tree.weight[tree.feature >= 0].sum() * data.X.shape[1]
        added, _ = added_by_fit(call, estimator)
        per_visit = f"{seconds / visited * 1e9:.2f} ns" if estimator.startswith("ID3") else ""
        memory = [f"{added / 1e6:,.0f} MB", f"{added / data.X.size:.1f}"]
        rows.append([title, duration(seconds), per_visit, f"{tree.n_nodes:,}", *memory])
    print_table([estimator, "Fit", "Per cell visited", "Nodes", "Peak added", "Bytes a cell"], rows)


def forms() -> None:
    data, rng = workloads.tall(), np.random.default_rng(1)
    X, y, frame = data.X, data.y, pd.DataFrame(data.X).astype("category")
    cases = {
        "int64": (X.astype(np.int64), y),
        "Fortran order": (np.asfortranarray(X), y),
        "category columns": (frame, y),
        "one more column, of 2,000 values": (np.c_[X, rng.integers(0, 2000, len(X), np.uint16)], y),
    }
    fit, rows = ID3Classifier(categorical="all").fit, []
    for title, arguments in cases.items():
        result = race(timed(fit, X, y), timed(fit, *arguments))
        rows.append([title, duration(result.theirs), str(result)])
    print_table(["Tall, as", "Fit", "Of the time for uint8 (range)"], rows)


if __name__ == "__main__":
    growth(GROWTH, "ID3Classifier()")
    growth(HALF_MISSING, "C45Classifier(categorical=range(10))")
    growth(COMPACT, "CompactTreeClassifier(max_leaves=16)")
    forms()
