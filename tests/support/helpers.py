"""The public tables, seeded random tables, and comparison of trees."""

import csv
import functools
import json
import os
import warnings
from pathlib import Path

import numpy as np
import pytest

from id3fast import CompactTreeClassifier

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
STORED = ROOT / "tests" / "stored"
UNDER_WINE = os.name == "nt" and "WINEPREFIX" in os.environ  # as in tools/windows

# The public tables that the repository holds, with their numeric columns
EXAMPLE_TABLES = {
    "contact-lenses": [],
    "weather-nominal": [],
    "weather-numeric": ["temperature", "humidity"],
}
NOMINAL_TABLES = [
    "breast-cancer", "car", "contact-lenses", "kr-vs-kp", "lenses", "mushroom", "nursery",
    "soybean", "splice", "tic-tac-toe", "vote", "watermelon2", "watermelon2-alpha",
    "weather-nominal",
]  # fmt: skip
MIXED_TABLES = [
    "adult", "credit-g", "diabetes", "hypothyroid", "iris", "sick", "watermelon3",
    "weather-numeric",
]  # fmt: skip


def unaligned(array):
    out = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    out[...] = array
    return out


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


LAYOUTS = {
    "c": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.stack([a, a, a], axis=-1)[..., 1],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read-only": read_only,
}


def shared(relative):
    """A file in the folder that ID3FAST_DATA names."""
    if not os.environ.get("ID3FAST_DATA"):
        pytest.skip("ID3FAST_DATA does not name the folder of public tables")
    return Path(os.environ["ID3FAST_DATA"]) / relative


@functools.cache
def _read_public(name):
    if name in EXAMPLE_TABLES:
        path, numeric = EXAMPLES / f"{name}.csv", EXAMPLE_TABLES[name]
    else:
        path = shared(f"data/{name}.csv")
        numeric = json.loads(shared("data/kinds.json").read_text("utf-8"))[name]["numeric"]
    with open(path, encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return {
        column: np.array([float(cell or "nan") for cell in cells])
        if column in numeric
        else np.array([cell or None for cell in cells], object)
        for column, cells in zip(header, zip(*rows, strict=True), strict=True)
    }


def public_table(name):
    """A dict of columns, and the classes."""
    X = dict(_read_public(name))
    return X, X.popitem()[1]


def take(X, rows):
    return {name: cells[rows] for name, cells in X.items()}


def random_table(seed, *, numeric=True, missing=True, most_rows=300):
    """A dict of columns with many ties, and classes that depend on some of them."""
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([2, 7, 30, most_rows // 3, most_rows]))
    n_classes = int(rng.choice([1, 2, 2, 2, 3, 5, 30]))
    missing = missing and rng.random() < 0.6
    X, signal = {}, np.zeros(n_rows, int)
    for j in range(rng.choice([1, 2, 4, 8, 14])):
        n_values = rng.choice([1, 2, 2, 3, 4, 5, 9, 15, 16, 17, 40, 300])
        codes = rng.integers(0, n_values, n_rows)
        if rng.random() < 0.4:
            signal += codes * 3 // n_values
        if numeric and rng.random() < 0.45:
            cells = (codes - n_values // 2) * rng.choice([1.0, 0.1, 1e-300, 1e300])
            cells = np.where(rng.random(n_rows) < 0.02, rng.choice([-np.inf, np.inf]), cells)
        else:
            cells = np.array([f"v{code}" for code in codes], object)
        if missing and rng.random() < 0.6:
            cells[rng.random(n_rows) < rng.choice([0.05, 0.3, 0.9])] = np.nan
        X[f"c{j}"] = X[f"c{j - 1}"] if j and rng.random() < 0.1 else cells
    noisy = rng.random(n_rows) < rng.choice([0, 0.1, 0.3, 1])
    return X, np.where(noisy, rng.integers(0, n_classes, n_rows), signal % n_classes)


def fit_quietly(model, *arguments):
    """Random tables often have a column that looks like an identifier."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return model.fit(*arguments)


def assert_same_tree(found, expected):
    assert found.categories_ == expected.categories_
    assert_same_nodes(found, expected)


def assert_same_nodes(found, expected):
    """A stored model lacks the categories of the columns that it doesn't test."""
    names = ["feature", "threshold", "child_start", "branch"]
    if hasattr(expected, "classes_"):
        assert found.classes_.tolist() == expected.classes_.tolist()
        names += ["class_start", "class_index"]
    for name in names:
        np.testing.assert_array_equal(
            getattr(found.tree_, name), getattr(expected.tree_, name), name
        )
    weights = "class_weight" if hasattr(expected, "classes_") else "weight"
    np.testing.assert_allclose(
        *(getattr(one.tree_, weights) for one in (found, expected)), rtol=1e-9
    )
    assert (found.tree_.sides is None) == (expected.tree_.sides is None)
    for name in expected.tree_.sides._fields if expected.tree_.sides else ():
        ours, theirs = getattr(found.tree_.sides, name), getattr(expected.tree_.sides, name)
        np.testing.assert_array_equal(ours, theirs, name, strict=True)


def garden_tree(**options):
    """A compact tree with a group, a cut below it, and a learned side for missing in the cut."""
    X = {
        "soil": ["clay", "peat", "loam", "sand", "silt", "loam", "sand", "silt", "loam"],
        "age": [1, 9, 1, 1, 1, 9, 9, 9, None],
    }
    weights = [25, 25, *[10] * 7]
    return CompactTreeClassifier(max_leaves=3, **options).fit(X, list("ppqqqrrrr"), weights)


def houses(n_rows=2000, seed=0, noise=10_000):
    """A frame, prices, and the prices without their noise. `door` and `plot` tell nothing."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": rng.integers(30, 200, n_rows).astype(float),
            "town": rng.choice(["Ayr", "Bath", "Cork", "Derry", "Ely"], n_rows),
            "door": rng.choice(["red", "green", "blue"], n_rows),
            "plot": rng.lognormal(5, 1, n_rows),
        }
    )
    truth = 150_000 + 100_000 * (X["area"] > 100) + 60_000 * X["town"].isin(["Bath", "Ely"])
    return X, (truth + rng.normal(0, noise, n_rows)).round().rename("price"), truth
