"""`id3fast fit` against a script of `pandas.read_csv` and `fit`, as whole processes. Linux only.

Usage: ID3FAST_DATA=... python bench/reading.py [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import ROUNDS, duration, print_table

N_ROWS = 1_000_000

# It prints the tree, as the command does.
SCRIPT = """
import sys, pandas, id3fast
X = pandas.read_csv(sys.argv[1])
y = X.pop(X.columns[-1])
print(id3fast.ID3Classifier().fit(X, y).to_text())
"""


def write_adult(path: Path) -> None:
    source = Path(os.environ["ID3FAST_DATA"], "data", "adult.csv")
    header, *rows = source.read_text().splitlines(keepends=True)
    with path.open("w") as file:
        file.write(header)
        file.writelines(rows[at % len(rows)] for at in range(N_ROWS))


def write_numbers(path: Path, form: str, n_rows: int = N_ROWS, width: int = 10) -> None:
    """Columns of normal numbers, one of categories, and a class that three of them decide."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(",".join(f"x{j}" for j in range(width)) + ",site,class\n")
        for _ in range(100):  # in parts, since a child's peak memory starts at this process's
            numbers = rng.normal(size=(n_rows // 100, width))
            sites = rng.integers(0, 5, len(numbers))
            classes = numbers[:, 0] + numbers[:, 1] > sites / 5
            cells = np.column_stack([numbers, sites, classes])
            np.savetxt(file, cells, ",".join([form] * width + ["s%d", "c%d"]))


def measure(arguments: list[str], output: Path) -> tuple[float, float, float]:
    """Seconds on the clock and of the processor, and the peak memory in MB."""
    start = time.perf_counter()
    with output.open("w") as file:
        process = subprocess.Popen([sys.executable, *arguments], stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024e-6


def compare(path: Path, n_rounds: int) -> list[str]:
    commands = (
        ["-m", "id3fast", "fit", "--algorithm=id3", "--quiet", str(path)],
        ["-c", SCRIPT, str(path)],
    )
    outputs = (path.with_suffix(".ours"), path.with_suffix(".theirs"))
    rounds = np.array([list(map(measure, commands, outputs)) for _ in range(n_rounds)])
    ours, theirs = np.median(rounds, axis=0)
    ratios = rounds[:, 0] / rounds[:, 1]
    return [
        duration(ours[0]),
        duration(theirs[0]),
        *(f"{statistics.median(one):.2f} ({min(one):.2f}-{max(one):.2f})" for one in ratios.T[:2]),
        f"{ours[2]:.0f} MB",
        f"{theirs[2]:.0f} MB",
        "yes" if outputs[0].read_bytes() == outputs[1].read_bytes() else "no",
    ]


def main() -> None:
    tables = {
        "adult, repeated": write_adult,
        "numbers, 4 decimals": lambda path: write_numbers(path, "%.4f"),
        "numbers, 17 digits": lambda path: write_numbers(path, "%.17g"),
        "4 decimals, 2,000 x 5,000": lambda path: write_numbers(path, "%.4f", 2000, 5000),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, write in tables.items():
            write(path := Path(folder, "table.csv"))
            rows.append([name, *compare(path, int(sys.argv[1]) if sys.argv[1:] else ROUNDS)])
    heads = ["Time ratio", "CPU ratio", "Command's peak", "Script's peak", "Same text"]
    print_table(["Table", "Command", "Script", *heads], rows)


if __name__ == "__main__":
    main()
