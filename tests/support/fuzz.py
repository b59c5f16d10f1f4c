"""Feeds the loaders and `id3fast.kernels` mutated and random input: `python fuzz.py N`.

Each input must give a result or a clear exception. A model that loads must then work.
"""

import contextlib
import copy
import datetime as dt
import faulthandler
import functools
import os
import pickle
import random
import sys
import tempfile
import warnings
from collections import Counter
from decimal import Decimal
from pathlib import Path

import numpy as np
from helpers import LAYOUTS, STORED

import id3fast
from id3fast import kernels
from id3fast._encoding.reading import Reading, dump_reading
from id3fast.estimators import _ESTIMATORS

CELLS = {
    "number": [1.0, 9.0, np.inf],
    "date": [dt.date(2020, 1, 1), dt.date(2020, 3, 1), dt.date(1, 1, 1)],
    "datetime": [dt.datetime(2020, 1, 1), dt.datetime(2020, 3, 1, 9), dt.datetime(1, 1, 1)],
    "utc_datetime": [dt.datetime(year, 2, 1, tzinfo=dt.UTC) for year in (2020, 2021, 1)],
    "duration": [dt.timedelta(0), dt.timedelta(9), dt.timedelta(-99_999)],
}
ODD_VALUES = [
    None, True, -1, 0, 1, 2, 3, 7, 2**31 - 1, 2**31, -(2**31), 2**63, 10**400, 0.5, -0.0, 1e308,
    5e-324, np.inf, -np.inf, np.nan, "", "nominal", "number", "date", "duration", "utc_datetime",
    "c45", "id3", "int8", "str", "datetime64[D]", "python", [], [[]], {}, (), b"x", Decimal("NaN"),
    Decimal("sNaN"), np.zeros(2), "compact", "accuracy", "log_loss", "%Y", ",",
]  # fmt: skip
JSON_PIECES = [
    b"-1", b"0", b"1", b"2", b"99999999999", b"1e999", b"null", b"true", b"[]", b"{}", b'""',
    b"NaN",
    b'{"$float":"inf"}', b'{"$tuple":[[]]}', b'{"$decimal":"sNaN"}', b'{"$microseconds":1e30}',
    b'{"$dict":[[[],1]]}', b'{"$dict":[[1,2]]}', b"1e-100", b"1e100",
]  # fmt: skip


SAMPLES = [(1, "id3"), (1, "c45"), (2, "id3"), (2, "c45"), (2, "compact"), (2, "compact")]


@functools.cache
def sample(version, algorithm):
    """A model that was stored in that format. In version 2 it has every optional field."""
    if version == 1:
        return pickle.loads((STORED / f"format-1-{algorithm}.pickle").read_bytes())
    rows = np.arange(60)
    X = {
        "soil": [[*"abcde", None][row % 6] for row in rows],
        "size": [["low", "mid", "high", "top"][row // 15] for row in rows],
        "age": np.where(rows % 5 == 0, np.nan, rows % 4),
    }
    y = np.where(rows % 5 == 0, 2, (rows % 6 < 2) ^ (rows >= 30) & (rows % 4 > 1))
    options = {"class_weight": {0: 2.5}, "costs": {(1, 0): 3, (2, 2): 0.5}}
    model = _ESTIMATORS[algorithm](max_depth=4, **options).fit(X, y, [9] * len(y))
    state = model.__getstate__()
    if algorithm != "compact":  # whose grown tree an edit would drop
        state["model"]["forced"] = [0]
    state["model"]["orders"] = [[1, ["none", "low", "mid", "high", "top"]]]
    state["model"]["reading"] = dump_reading(Reading(("?",), (None, None, ","), 1950))
    model.__setstate__(state)
    return model


@functools.cache
def sample_file(version, algorithm):
    if version == 1:
        return (STORED / f"format-1-{algorithm}.json").read_bytes()
    sample(version, algorithm).save("sample.json")
    return Path("sample.json").read_bytes()


def rows_for(model):
    """Rows that suit its columns, whatever they have become: the last has only missing cells."""
    pairs = zip(model._model.schema.kinds, model.categories_, strict=True)
    columns = [CELLS.get(kind) or [*values[:2], "new", "new", "new"][:3] for kind, values in pairs]
    return [*map(list, zip(*columns, strict=True)), [None] * len(columns)]


def use(model):
    """Whatever loads must predict and export. SQL and files may refuse a type of value."""
    try:
        rows = rows_for(model)
        model.to_text(), model.to_dot(), model.feature_importances_, model.rules(), repr(model)
        pickle.loads(pickle.dumps(model))
        with refusing("a model file can't keep"):
            model.save("again.json")
        assert model.predict_proba(rows).shape == (len(rows), len(model.classes_))
        assert model.predict_one(rows[0]) == model.predict(rows)[0]
        model.apply(rows), model.explain(rows[1]), model.explain(rows[-1])
        with refusing("can't be written in SQL"):
            model.to_sql()
        if path := getattr(model, "path_", None):
            for size in (1 + len(path) // 2, len(path)):
                other = model.with_leaves(size)
                assert other.get_n_leaves() == size
                other.predict_proba(rows), other.rules()
        model.prune(rows, model.classes_[[0, -1, 0, -1]], [1, 2, 0, 0.5]).predict(rows)
        pickle.loads(pickle.dumps(model))
    except (ValueError, TypeError) as error:
        raise AssertionError("a model loaded, but can't be used") from error


@contextlib.contextmanager
def refusing(words):
    try:
        yield
    except (id3fast.InputError, id3fast.InputTypeError) as error:
        if words not in str(error):
            raise


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.choice(
            [rng.randbytes(1), rng.randbytes(4), b"\xff\xff\xff\x7f", data[other : other + 9], b""]
        )
    return data


def places_in(container):
    for key in list(container) if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from places_in(container[key])


def fuzz_state(rng):
    version, algorithm = rng.choice(SAMPLES)
    state = copy.deepcopy(sample(version, algorithm).__getstate__())
    for _ in range(rng.choice([1, 1, 2, 3])):
        container, key = rng.choice(list(places_in(state)))
        action, old = rng.random(), container[key]
        if action < 0.1:
            del container[key]
        elif action < 0.2 and isinstance(container, list):
            container.insert(key, old)
        elif action < 0.6 and type(old) is int:
            container[key] = rng.randrange(-1, 14)  # plausible indices, which make cycles
        else:
            container[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    model = _ESTIMATORS[algorithm]()
    model.__setstate__(state)
    if state["model"] is not None:  # which is how an unfitted estimator pickles
        use(model)


def fuzz_model_file(rng):
    data = sample_file(*rng.choice(SAMPLES))
    if rng.random() < 0.3:
        data = mutate_bytes(data, rng)
    else:
        items = data.split(b",")
        for _ in range(rng.choice([1, 1, 2])):
            items[rng.randrange(len(items))] = rng.choice(rng.choice([JSON_PIECES, items]))
        data = b",".join(items)
    Path("fuzzed").write_bytes(data)
    use(id3fast.load("fuzzed"))


def fuzz_classic_pickle(rng):
    values = [
        np.int64(3),
        np.str_("a"),
        np.datetime64("2020-01-01"),
        dt.date(2020, 1, 1),
        Decimal(1),
    ]
    tree = {"a": {0: "no", 1: {"b": dict(enumerate(values)) | {(1, 2.5): b"yes"}}}}
    Path("fuzzed").write_bytes(mutate_bytes(pickle.dumps(tree, rng.randrange(6)), rng))
    id3fast.classify(id3fast.grab_tree("fuzzed"), ["a", "b"], [1, 2])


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


def fuzz_kernels(rng):
    n_rows, n_columns = rng.choice([0, 1, 2, 9, 33, 130, 600]), rng.choice([0, 1, 3, 17, 70])
    codes = random_array(rng, (n_rows, n_columns), rng.choice([1, 2, 4, 16, 17, 120]))
    labels = random_array(rng, (n_rows,), rng.choice([1, 2, 2, 3, 50]))
    rows = rng.choice([None, None, random_array(rng, (rng.randrange(40),), n_rows)])
    weights = random_array(rng, (n_rows,), 4) if rng.random() < 0.3 else None
    action = rng.randrange(5)
    by_class = {
        "class_weight": rng.choice([None, "balanced", {0: rng.choice([3, 1e-90, 1e90])}]),
        "costs": rng.choice([None, None, {(0, 1): rng.choice([0, 1e-6, 4]), (1, 1): 0.5}]),
    }
    if action == 0:
        parts = kernels.partition(codes, rng.randrange(-1, n_columns + 1), rows=rows)
        assert sum(map(len, parts.values())) == len(codes if rows is None else rows)
    elif action == 1:
        assert np.isfinite(kernels.gains(codes, labels, rows=rows, weights=weights)).all()
    elif action == 2:
        sizes = {name: rng.choice([None] * 60 + ODD_VALUES) for name in ("n_values", "n_classes")}
        tables = kernels.count_tables(codes, labels, rows=rows, weights=weights, **sizes)
        assert tables[0].sum() == tables[-1].sum()
    elif action == 3:
        model = id3fast.CompactTreeClassifier(
            max_leaves=rng.choice([None, 1, 3, 8]),
            objective=rng.choice(["accuracy", "log_loss"]),
            lookahead=rng.choice([0, 0, 0, 2]),
            min_leaf=rng.choice([0, 1, 5]),
            max_depth=rng.choice([2, 6]),
            max_bins=rng.choice([2, 16, 255]),
            categorical=rng.choice(["auto", []]),
            **by_class,
        ).fit(codes, labels, weights)
        size = rng.choice(model.path_).n_leaves
        assert model.with_leaves(size).get_n_leaves() == size
        model.predict_proba(random_array(rng, (40, n_columns), 20))
    else:
        kind = rng.choice(list(_ESTIMATORS.values()))
        model = kind(categorical=rng.choice(["auto", []]), **by_class).fit(codes, labels, weights)
        model.predict_proba(random_array(rng, (40, n_columns), 20))


TARGETS = [fuzz_state, fuzz_model_file, fuzz_classic_pickle, fuzz_kernels]


def run(target, seed):
    """Return "result" or "refused". Any other exception is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            target(random.Random(seed))
        except (ValueError, TypeError):
            return "refused"
        except BaseException as error:
            error.add_note(f"from {target.__name__} with seed {seed}")
            raise
    return "result"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for target in TARGETS:
            outcomes = Counter()
            for seed in range(int(sys.argv[1]) // len(TARGETS)):
                faulthandler.dump_traceback_later(20, exit=True)  # a hang
                outcomes[run(target, seed)] += 1
            print(target.__name__, dict(outcomes), flush=True)
