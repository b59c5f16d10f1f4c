"""The fuzzer's raw material: odd values, damaged bytes, and random arrays and tables."""

import contextlib
from decimal import Decimal

import numpy as np
import pandas as pd
from helpers import LAYOUTS

ODD_VALUES = [
    None, True, -1, 0, 1, 2, 3, 7, 2**31 - 1, 2**31, -(2**31), 2**63, 10**400, 0.5, -0.0, 1e308,
    5e-324, np.inf, -np.inf, np.nan, "", "nominal", "number", "date", "duration", "utc_datetime",
    "c45", "id3", "int8", "str", "datetime64[D]", "python", [], [[]], {}, (), b"x", Decimal("NaN"),
    Decimal("sNaN"), np.zeros(2), "compact", "accuracy", "log_loss", "%Y", ",",
]  # fmt: skip


@contextlib.contextmanager
def never_refused():
    """For steps whose input is known to be sound."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise AssertionError("sound input was refused") from error


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.choice(
            [rng.randbytes(1), rng.randbytes(4), b"\xff\xff\xff\x7f", data[other : other + 9], b""]
        )
    return data


def random_array(rng, shape, high):
    """Usually sound; sometimes of another shape, type or range."""
    generator = np.random.default_rng(rng.getrandbits(32))
    if rng.random() < 0.03:
        shape = tuple(rng.randrange(4) for _ in range(rng.randrange(4)))
    dtype = rng.choice(["u1", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"])
    array = np.asarray(generator.integers(0, max(high, 1), shape)).astype(dtype)
    if array.size and rng.random() < 0.1:
        limits = np.iinfo(dtype)
        array.flat[rng.randrange(array.size)] = rng.choice(
            [limits.min, limits.max, limits.max // 2]
        )
    if rng.random() < 0.03:
        array = array.astype(rng.choice(["f2", "f8", "?", "O", "U3", "c8", "m8[s]"]))
    return (
        LAYOUTS[rng.choice(list(LAYOUTS))](array) if array.ndim and array.dtype != object else array
    )


def _categories(codes, n_values, *, ordered):
    """Declared in no sorted order, and with some that no row has."""
    return pd.Categorical.from_codes(
        codes, [f"c{code * 7919 % 10007}" for code in range(n_values + 2)], ordered=ordered
    )


# Each makes a column from codes below some number.
_COLUMNS = [
    lambda codes, n: (codes - n // 2) / 10,
    lambda codes, n: np.where(codes == 1, np.inf, np.where(codes == 2, -np.inf, codes * 1e300)),
    lambda codes, n: (codes - n // 2) * 5e-324,
    lambda codes, n: (codes / 10).astype("f4"),
    lambda codes, n: (1 + codes * 2.0**-23).astype("f4"),
    lambda codes, n: codes - n // 2,
    lambda codes, n: codes + 2**53 - n - 2,
    lambda codes, n: codes.astype("u2"),
    lambda codes, n: codes % 2 == 0,
    lambda codes, n: np.datetime64("1969-12-01") + codes,
    lambda codes, n: np.datetime64("2020-01-01T00:00:00") + codes * 1001,
    lambda codes, n: (codes - 3).astype("m8[ms]"),
    lambda codes, n: np.char.add("v", codes.astype(str)),
    lambda codes, n: np.array([f"é{code}" for code in codes], object),
    lambda codes, n: pd.array([f"some long text {code}" for code in codes], "string[pyarrow]"),
    lambda codes, n: _categories(codes, n, ordered=False),
    lambda codes, n: _categories(codes, n, ordered=True),
]


def random_columns(rng, n_rows):
    """A dict of columns of any type, and classes that depend on some of them."""
    generator = np.random.default_rng(rng.getrandbits(32))
    X, signal = {}, np.zeros(n_rows, int)
    makers = rng.choice([_COLUMNS, _COLUMNS, rng.sample(_COLUMNS, 2), _COLUMNS[-2:]])
    for j in range(rng.choice([1, 2, 3, 6])):
        n_values = rng.choice([1, 2, 3, 4, 5, 16, 17, 70, 126, 254, 255, 300, 10_000])
        codes = generator.integers(0, n_values, n_rows)
        signal += rng.choice([0, codes * 3 // n_values, codes * 3 // n_values, codes % 3])
        cells = rng.choice(makers)(codes, n_values)
        if share := rng.choice([0, 0, 0, 0.05, 0.5, 0.95]):
            cells = pd.Series(cells).mask(generator.random(n_rows) < share)
        elif isinstance(cells, np.ndarray) and cells.dtype != object:
            cells = LAYOUTS[rng.choice(list(LAYOUTS))](cells)
        X[f"x{j}"] = cells
    n_classes = rng.choice([1, 2, 2, 2, 3, 5, 30])
    noisy = generator.random(n_rows) < rng.choice([0, 0.1, 0.3])
    y = np.where(noisy, generator.integers(0, n_classes, n_rows), signal % n_classes)
    return X, y.astype(rng.choice([int, int, "u1", str, object]))


def random_weights(rng, y):
    generator = np.random.default_rng(rng.getrandbits(32))
    whole, by_class = generator.integers(0, 4, len(y)), np.where(y == y[0], 2.5, 1)
    return rng.choice([None, None, None, whole, by_class, generator.uniform(0.1, 9, len(y))])


def random_options(rng, algorithm, y):
    first, last = np.unique(y)[[0, -1]].tolist()
    choices = {
        "class_weight": [None, None, "balanced", {first: 3.5}],
        "costs": [None, None, {(first, last): 4}, {(last, first): 0.1, (first, first): 0.5}],
        "max_depth": [None, None, 1, 4],
        "weighting": ["auto", "auto", "counts", "relative"],
    }
    if algorithm == "compact":
        choices |= {
            "max_leaves": [None, 1, 2, 5, 12],
            "objective": ["auto", "accuracy", "log_loss"],
            "lookahead": [0, 0, 0, 2],
            "min_leaf": [0, 1, 1, 5],
            "smoothing": [0, 10],
            "max_bins": [2, 16, 255, 4095],
        }
    elif algorithm == "id3":
        choices |= {"criterion": ["gain", "gain_ratio"], "pruning": [None, "pessimistic"]}
    else:
        choices |= {"min_cases": [1, 2, 5], "subtree_raising": [True, True, False]}
    options = {name: rng.choice(values) for name, values in choices.items()}
    if options.get("lookahead") == 0:
        options["max_features"] = rng.choice([None, None, 1, 0.5])
    return options
