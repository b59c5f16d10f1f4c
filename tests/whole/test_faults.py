"""Limits, exhausted resources, signals, threads and forks."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_tree

import id3fast
from id3fast import C45Classifier, ID3Classifier
from id3fast._base import threads

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and resource limits")

PRELUDE = """
import gc, os, signal, sys, time
if sys.platform == "linux":
    import resource
import numpy as np, id3fast
from id3fast import C45Classifier, ID3Classifier
rng = np.random.default_rng(0)
def megabytes(field):
    return next(int(l.split()[1]) for l in open("/proc/self/status") if l.startswith(field)) / 1024
def allow(more_megabytes):
    limit = int((megabytes("VmSize") + more_megabytes) * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
"""


def run(code, *, status=0, **environment):
    """In a process of its own, with a cap on time."""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
    )
    assert done.returncode == status, done.stderr
    return done.stdout


def noisy_table(n_rows):
    rng = np.random.default_rng(0)
    return rng.integers(0, 4, (n_rows, 10), np.uint8), rng.integers(0, 2, n_rows)


@pytest.mark.parametrize("backend", ["native", "python"])
def test_a_tree_5000_levels_deep(backend):
    # Alternating classes make each cut peel off one row.
    X, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    grown = ID3Classifier().fit(X, y)
    model = pickle.loads(pickle.dumps(grown.set_params(backend=backend)))
    assert model.backend_ == backend
    assert model.get_depth() == 5000
    assert model.predict(X[::50]).tolist() == y[::50].tolist()
    assert model.predict_one([5000.0]) == 0
    assert len(model.to_text().splitlines()) == 10_000
    assert_same_tree(pickle.loads(pickle.dumps(model)), model)
    assert model.prune(X[::50], y[::50]).get_n_leaves() == 1


def test_the_oracle_grows_deeper_than_python_recurses():
    """Its time grows with the square of the depth, so this stops short of 5,000 levels."""
    depth = 1100  # The default limit is 1,000 frames.
    X, y = np.arange(depth + 1.0)[:, None], np.arange(depth + 1) % 2
    model = ID3Classifier(backend="python").fit(X, y)
    assert model.get_depth() == depth
    assert_same_tree(model, ID3Classifier().fit(X, y))


def test_c45_prunes_and_blends_a_deep_tree():
    X, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    model = C45Classifier().fit(X, y, np.full(5001, 100_000))
    assert model.get_depth() == 5000
    assert model.predict_proba([[None]])[0] == pytest.approx([2501 / 5001, 2500 / 5001])


def test_threads_share_one_model():
    X, y = noisy_table(20_000)
    expected = C45Classifier(pruning=None).fit(X, y).predict_proba(X)
    model, start = C45Classifier(pruning=None).fit(X, y), threading.Barrier(8)

    def predict(_):
        start.wait()
        return [model.predict_one(row) for row in X[:200]], model.predict_proba(X)

    with ThreadPoolExecutor(8) as pool:
        for labels, probabilities in pool.map(predict, range(8)):
            np.testing.assert_array_equal(probabilities, expected)
            assert labels == expected[:200].argmax(axis=1).tolist()


def test_threads_live_for_one_call_and_small_tables_get_none(monkeypatch):
    started, start = [], threads.start_new_thread
    monkeypatch.setattr(threads, "start_new_thread", lambda *call: started.append(start(*call)))
    ID3Classifier(n_jobs=2).fit(*noisy_table(1000))
    assert not started
    X, y = noisy_table(100_000)
    model, expected = ID3Classifier(n_jobs=2).fit(X, y), ID3Classifier().fit(X, y)
    assert_same_tree(model, expected)
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))
    assert started
    for _ in range(1000):  # They may need a moment to return.
        if not (alive := set(started) & set(sys._current_frames())):
            break
        time.sleep(0.01)
    assert not alive


@linux_only
def test_a_fit_after_fork():
    output = run("""
        X, y = rng.integers(0, 4, (100_000, 10)), rng.integers(0, 2, 100_000)
        print(ID3Classifier(n_jobs=2).fit(X, y).get_n_leaves(), flush=True)
        if os.fork() == 0:
            print(ID3Classifier(n_jobs=2).fit(X, y).get_n_leaves(), flush=True)
            os._exit(0)
        os.wait()
    """)
    parent, child = output.split()
    assert parent == child


@linux_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_that_would_take_hours(n_jobs):
    output = run(f"""
        X, y = np.arange(3e6)[:, None], np.arange(3_000_000) % 2
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        model = ID3Classifier(n_jobs={n_jobs}).fit([["a"]], ["earlier"])
        try:
            model.fit(X, y)
        except KeyboardInterrupt:
            print(model.predict_one(["a"]))
    """)
    assert output == "earlier\n"


def test_the_tree_is_the_same_for_any_hash_seed():
    code = """
        X = rng.choice(np.array(["a", "b", "c", 1, None], object), (200, 4))
        model = ID3Classifier(backend=os.environ["BACKEND"])
        print(model.fit(X, rng.choice(list("pqr"), 200)).to_text())
    """
    assert run(code, PYTHONHASHSEED="1", BACKEND="native") == run(
        code, PYTHONHASHSEED="2", BACKEND="python"
    )


def test_without_the_extension_it_warns_once_and_works():
    code = """
import sys, warnings
sys.modules["id3fast._native"] = None
import numpy as np, pandas as pd, id3fast
from id3fast import kernels
frame = pd.DataFrame({"soil": ["clay", "loam", None], "age": [1, 2, 3]})
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    model = id3fast.ID3Classifier().fit(frame, np.array([5, 6, 7]))
    print(model.backend_, model.predict(frame).tolist(), model.predict_one(["loam", 0]))
    print(id3fast.create_tree(*id3fast.create_data_set()))
    print(kernels.count_tables([[0], [2], [2]], [0, 1, 1])[0].tolist())
print([warning.category.__name__ for warning in caught])
try:
    id3fast.ID3Classifier(backend="native").fit(frame, [5, 6, 7])
except ImportError as error:
    print(str(error)[:44])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines() == [
        "python [5, 6, 7] 6",
        "{'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}",
        "[[1.0, 0.0], [0.0, 0.0], [0.0, 2.0]]",
        "['RuntimeWarning']",
        "id3fast's compiled kernels can't be imported",
    ]


@linux_only
@pytest.mark.memory
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("kind", ["ID3Classifier", "C45Classifier"])
def test_running_out_of_memory_raises_memory_error(kind, n_jobs):
    """Each cap makes another allocation the one that fails."""
    code = f"""
        n = 100_000
        X = {{"a": rng.integers(0, 3000, n), "b": rng.integers(0, 4, n), "d": rng.integers(0, 9, n),
             "c": np.where(rng.random(n) < 0.1, np.nan, rng.random(n)),
             "e": rng.choice(list("uv"), n)}}
        y = rng.integers(0, 3, n)
        model = {kind}(categorical=["a", "b"], n_jobs={n_jobs})
        model.fit({{name: cells[:50] for name, cells in X.items()}}, y[:50])
        uncapped = resource.getrlimit(resource.RLIMIT_AS)  # `allow` needs memory to lift a cap.
        for n_failures in range(400):
            try:
                allow(n_failures / 2)
                model.fit(X, y).predict_proba(X)
                break
            except MemoryError:
                pass
            finally:
                resource.setrlimit(resource.RLIMIT_AS, uncapped)
        print(n_failures)
    """
    assert 0 < int(run(code, MALLOC_ARENA_MAX="1")) < 399


@linux_only
@pytest.mark.memory
def test_10000_fits_leak_nothing():
    output = run("""
        X = {"a": np.array(["u", "v", None] * 10, object), "b": rng.random(30),
             "c": rng.choice(list("uv"), 30)}
        y, codes = rng.integers(0, 2, 30), rng.integers(0, 4, (30, 3))
        for n_rounds in 500, 5000:
            for _ in range(n_rounds):
                C45Classifier().fit(X, y).predict_proba(X)
                ID3Classifier().fit(codes, y).predict_one([0, 1, 2])
            gc.collect()  # which also empties the interpreter's free lists
            print(megabytes("VmRSS"), sys.getallocatedblocks(), sys.getrefcount(codes))
    """)
    before, after = (np.array(line.split(), float) for line in output.splitlines())
    assert (after - before <= [0.5, 500, 0]).all()


@linux_only
@pytest.mark.memory
def test_shared_rows_stay_within_the_stated_bound():
    """docs/limits.md states it."""
    output = run("""
        n = 20_000
        X = rng.integers(0, 4, (n, 20)).astype(float)
        y = (X[:, :3].sum(axis=1) > 4) ^ (rng.random(n) < 0.05)
        X[rng.random(X.shape) < 0.5] = np.nan
        before = megabytes("VmRSS")
        C45Classifier(categorical=list(range(10))).fit(X, y)
        print((megabytes("VmHWM") - before) * 2**20 / X.size)
    """)
    assert float(output) < 40  # bytes a cell


@linux_only
@pytest.mark.memory
def test_input_past_a_limit_is_refused_before_it_is_read():
    with open("huge.json", "wb") as file:
        file.truncate(2**30 + 1)
    output = run("""
        allow(50)
        def table(*shape):
            return np.broadcast_to(np.uint8(0), shape)
        for attempt in (
            lambda: ID3Classifier().fit(table(2**29, 1), table(2**29)),
            lambda: ID3Classifier().fit(table(1, 2**24 + 1), [0]),
            lambda: ID3Classifier().fit([[0]], [0]).predict(table(2**29, 1)),
            lambda: ID3Classifier().fit([[0]], range(2**40)),
            lambda: ID3Classifier().fit([[0], [1]], [0, 1], [1e100, 1e100]),
            lambda: id3fast.load("huge.json"),
            lambda: id3fast.grab_tree("huge.json"),
        ):
            try:
                attempt()
            except ValueError as error:
                print(error)
    """)
    limits = ["536,870,911", "16,777,216", "536,870,911", "536,870,911", "1e+100"]
    for line, limit in zip(output.splitlines(), limits + ["1,073,741,824"] * 2, strict=True):
        assert limit in line


SAVES = {
    "save": "ID3Classifier().fit(rng.random((5000, 2)), rng.integers(0, 2, 5000)).save('old')",
    "store_tree": "id3fast.store_tree({'a': dict.fromkeys(range(50_000), 'p')}, 'old')",
}


@linux_only
@pytest.mark.parametrize("save", SAVES)
def test_a_full_disk_leaves_the_old_file(save):
    Path("old").write_text("the old file")
    output = run(f"""
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            {SAVES[save]}
        except OSError as error:
            print(error.filename)
    """)
    assert (output, os.listdir(), Path("old").read_text()) == ("old\n", ["old"], "the old file")


@linux_only
@pytest.mark.parametrize("save", SAVES)
def test_a_kill_during_a_save_leaves_the_old_file(save):
    Path("old").write_text("the old file")
    code = f"""
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The write past the limit kills it.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        {SAVES[save]}
    """
    run(code, status=-signal.SIGXFSZ)
    assert Path("old").read_text() == "the old file"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")
def test_saving_keeps_a_link_and_the_permissions():
    Path("real").write_text("old")
    os.chmod("real", 0o600)
    os.symlink("real", "link")
    id3fast.store_tree("p", "link")
    assert (id3fast.grab_tree("real"), os.stat("real").st_mode & 0o777) == ("p", 0o600)
