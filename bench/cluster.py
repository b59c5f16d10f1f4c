"""Fits a planted table from Parquet on two workers whose memory is less than the table.

Usage: python bench/cluster.py [--case NAME ...] [--rows N ...] [--max-leaves N] [--folder PATH]
"""

import argparse
import logging
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client
from timing import duration, print_table
from workloads import tall

from id3fast import CompactTreeClassifier, ID3Classifier

FILE_ROWS = 1_000_000
COLUMNS = [f"c{j}" for j in range(20)]
WORKER_MEMORY = "900MB"


class Watch(logging.Handler):
    """Counts the passes, and samples the resident memory of some processes."""

    def __init__(self, pids: list[int]) -> None:
        super().__init__()
        self.processes = list(map(psutil.Process, pids))
        self.peaks, self.n_passes, self.done = [0] * len(pids), 0, threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        self.n_passes += 1
        print(record.getMessage(), flush=True)

    def sample(self) -> None:
        while not self.done.wait(0.02):
            now = [process.memory_info().rss for process in self.processes]
            self.peaks = list(map(max, self.peaks, now))


def tall_frame(seed: int) -> pd.DataFrame:
    data = tall(FILE_ROWS, seed)
    return pd.DataFrame(data.X, columns=COLUMNS).assign(y=data.y.astype("uint8"))


def mixed_frame(seed: int) -> pd.DataFrame:
    """Eight columns of seven kinds; `amount` is all distinct. A tenth of the classes are noise."""
    rng, n = np.random.default_rng(seed), FILE_ROWS
    towns, grades = rng.integers(0, 200, n), rng.integers(0, 5, n)
    frame = pd.DataFrame(
        {
            "amount": rng.lognormal(size=n),
            "rate": np.where(rng.random(n) < 0.1, np.nan, rng.random(n).round(3)).astype("f4"),
            "age": rng.integers(18, 90, n, np.int16),
            "day": np.datetime64("2020-01-01", "ms") + rng.integers(0, 1500, n).astype("m8[D]"),
            "town": pd.array([f"town {k}" for k in range(200)], "string").take(towns),
            "plan": pd.array(["basic", "plus", "family", None], "string").take(rng.choice(4, n)),
            "grade": pd.Categorical.from_codes(grades, list("EDCBA"), ordered=True),
            "member": rng.random(n) < 0.4,
        }
    )
    small = np.where(towns % 3 == 0, frame.age > 40, (grades > 2) & frame.member)
    large = np.where(frame.day > "2022-01-01", ~(frame.rate <= 0.7), frame.plan.notna())
    return frame.assign(y=np.where(frame.amount > 1.5, large, small) ^ (rng.random(n) < 0.1))


class Case(NamedTuple):
    make_frame: Callable[[int], pd.DataFrame]  # one file's rows, from a seed
    make_model: Callable[[int | None], ID3Classifier | CompactTreeClassifier]  # from the budget
    sizes: list[int]


CASES = {
    "id3": Case(
        tall_frame, lambda _: ID3Classifier(min_cases=1000, categorical="all"), [10**7, 10**8]
    ),
    "compact": Case(mixed_frame, lambda budget: CompactTreeClassifier(max_leaves=budget), [10**7]),
}


def write_file(make_frame: Callable[[int], pd.DataFrame], folder: str, seed: int) -> None:
    make_frame(seed).to_parquet(Path(folder, f"part{seed:04}.parquet"), index=False)


def start_cluster() -> Client:
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_MEMORY}
    return Client(n_workers=2, threads_per_worker=1, **options)


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def measure(case: Case, n_rows: int, max_leaves: int | None, folder: str) -> list[str]:
    with start_cluster() as client:
        seeds = range(n_rows // FILE_ROWS)
        client.gather([client.submit(write_file, case.make_frame, folder, k) for k in seeds])
    with start_cluster() as client:
        workers = client.run(lambda: psutil.Process().pid)
        watch, log = Watch([*workers.values(), psutil.Process().pid]), logging.getLogger("id3fast")
        log.setLevel(logging.INFO)
        log.handlers = [watch]
        threading.Thread(target=watch.sample, daemon=True).start()
        table, start, sent = dd.read_parquet(folder), time.perf_counter(), loopback_bytes()
        model = case.make_model(max_leaves).fit(table.drop(columns="y"), table["y"])
        seconds, sent = time.perf_counter() - start, loopback_bytes() - sent
        watch.done.set()
        assert client.run(lambda: psutil.Process().pid) == workers, "a worker was restarted"
    held_out = case.make_frame(10**6)
    return [
        f"{n_rows:,}",
        duration(seconds),
        str(watch.n_passes),
        " + ".join(f"{peak / 1e6:.0f}" for peak in watch.peaks[:2]) + " MB",
        f"{watch.peaks[2] / 1e6:.0f} MB",
        f"{sent / 1e6:,.0f} MB",
        f"{model.get_n_leaves():,}",
        f"{model.score(held_out.drop(columns='y'), held_out['y']):.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--case", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--rows", type=int, nargs="+", help="in whole millions")
    parser.add_argument(
        "--max-leaves", type=int, default=16, help="of the compact tree; 0 lets its folds choose"
    )
    parser.add_argument("--folder", help="where to write the table for the time of the run")
    options, rows = parser.parse_args(), []
    for name in options.case:
        for n_rows in options.rows or CASES[name].sizes:
            with tempfile.TemporaryDirectory(dir=options.folder) as folder:
                figures = measure(CASES[name], n_rows, options.max_leaves or None, folder)
            rows.append([name, *figures])
    header = ["Case", "Rows", "Time", "Passes", "Workers' peaks", "Client's peak", "Bytes moved"]
    print_table([*header, "Leaves", "Held-out accuracy"], rows)


if __name__ == "__main__":
    main()
