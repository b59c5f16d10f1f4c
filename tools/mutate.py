#!/usr/bin/env python3
"""Checks that the tests can fail: breaks one rule at a time in a copy, and expects a failure.

Usage: tools/mutate.py [MUTATION ...]
Needs a `python` with the test extra, setuptools and Cython.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What is broken: the file, the sound text, and what replaces it.
MUTATIONS = {
    "the tie between columns": (
        "src_pyx/multiway/choose.pyx",
        "while scores[j].gain < best - TIE:",
        "while scores[j].gain < best:",
    ),
    "the tie between classes": (
        "id3fast/_model/leaves.py",
        "sizes) - CLASS_TIE",
        "sizes)",
    ),
    # A weighted count, because counts of rows size the buffers: a wrong one corrupts memory.
    "a count": (
        "src_pyx/multiway/count.pyx",
        "(i & 3)] += weights[i] if",
        "(i & 3)] += weights[start] if",
    ),
    "the direction of a constraint": (
        "src_pyx/binary/split.pyx",
        "self.direction * excess > 0",
        "self.direction * excess < 0",
    ),
    "the spread of pooled rows": (
        "src_pyx/binary/moments.pyx",
        " + gap * gap * one.w",
        " + 0 * one.w",
    ),
    "a pruning bound": ("src_pyx/pruning/prune.pyx", "(estimate + 0.1)", "(estimate + 0.11)"),
    "the bound that skips cuts": (
        "src_pyx/multiway/lists.pyx",
        "pair_info(next_a, b, all_a, all_b, zero))",
        "leaving)",
    ),
    "a histogram by subtraction": (
        "src_pyx/binary/histogram.pyx",
        "whole.total - part.total",
        "whole.total",
    ),
    "the tie between binary splits": (
        "src_pyx/binary/split.pyx",
        "if score > self.best_score + self.tolerance:",
        "if score > self.best_score - self.tolerance:",
    ),
    "a cut inside a bin": ("src_pyx/binary/rows.pyx", "row) > below", "row) >= below"),
    "a node's own draw of columns": (
        "src_pyx/binary/queue.pyx",
        "- 1 - self.nodes.size() % 2)",
        "- 1)",
    ),
    "the second pair of sums": (
        "src_pyx/binary/dense.pyx",
        "2 * (k // 2) * n_bins + k % 2",
        "k % 2",
    ),
    "the sign of a label": ("src_pyx/binary/dense.pyx", "if is_signed and", "if False and"),
}


TESTS = [
    "faces/test_kernels.py",
    *(f"learn/test_{name}.py" for name in ("kernel_steps", "cases", "max_features", "oracle")),
    "learn/test_weka.py",
    "learn/test_monotone.py",
]


def build(copy: Path) -> None:
    # Otherwise a mutation that doesn't compile would install the oracle, and seem caught.
    strict = os.environ | {"ID3FAST_REQUIRE_KERNELS": "1"}
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    subprocess.run(command, cwd=copy, env=strict, check=True, capture_output=True)


def first_failure(built: Path, file: str, sound: str, broken: str) -> str | None:
    """The copy keeps its files' times, so only the unit that changed is built again."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(built, Path(folder, "copy"))
        text = (copy / file).read_text()
        assert text.count(sound) == 1, f"{file} no longer has {sound!r} once"
        (copy / file).write_text(text.replace(sound, broken))
        build(copy)
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-qx", "--tb=no", *(f"tests/{one}" for one in TESTS)],
            cwd=copy,
            env=os.environ | {"PYTHONPATH": str(copy)},
            capture_output=True,
            text=True,
            timeout=600,
            # A wrong count can grow a tree without end.
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
        )
    if done.returncode < 0:
        return f"the tests died of signal {-done.returncode}"
    return next((line for line in done.stdout.splitlines() if line.startswith("FAILED")), None)


if __name__ == "__main__":
    n_missed = 0
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "built")
        shutil.copytree(ROOT, built, ignore=shutil.ignore_patterns(".*", "build", "*.so"))
        build(built)
        for name in sys.argv[1:] or MUTATIONS:
            failure = first_failure(built, *MUTATIONS[name])
            print(f"{name}: {failure or 'NOT CAUGHT'}", flush=True)
            n_missed += failure is None
    sys.exit(n_missed)
