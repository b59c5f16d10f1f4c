"""The peak memory that one fit adds, measured in a new process. Linux only."""

import ctypes
import subprocess
import sys
from pathlib import Path

import workloads

import id3fast

TREE_ARRAYS = [
    "feature", "threshold", "child_start", "branch", "class_start", "class_index", "class_weight",
]  # fmt: skip


def added_by_fit(
    workload: str, estimator: str = "ID3Classifier()", python: str = sys.executable
) -> tuple[int, int]:
    """The peak's bytes and the tree's. The arguments are calls, in `workloads` and `id3fast`."""
    added, tree = subprocess.check_output(
        [python, "-Wignore", __file__, workload, estimator]
    ).split()
    return int(added), int(tree)


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024


if __name__ == "__main__":
    data, model = (
        eval(sys.argv[1], vars(workloads)),
        eval(f"id3fast.{sys.argv[2]}", {"id3fast": id3fast}),
    )
    type(model)().fit([[0.0], [1.0]], [0, 1])  # which imports the learner
    ctypes.CDLL(None).malloc_trim(0)  # Freed memory that the fit reuses would not be counted.
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _status("VmRSS")
    tree = data.suited(model).fit(*data.training).tree_
    arrays = [getattr(tree, name) for name in TREE_ARRAYS]
    print(_status("VmHWM") - before, sum(array.nbytes for array in arrays))
