"""Fits a planted table from Parquet on two workers whose memory is less than the table.

Usage: python bench/cluster.py [--rows N ...] [--folder PATH]
"""

import argparse
import logging
import tempfile
import threading
import time
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import psutil
from distributed import Client
from timing import duration, print_table
from workloads import tall

from id3fast import ID3Classifier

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


def write_file(folder: str, seed: int) -> None:
    data = tall(FILE_ROWS, seed)
    frame = pd.DataFrame(data.X, columns=COLUMNS).assign(y=data.y.astype("uint8"))
    frame.to_parquet(Path(folder, f"part{seed:04}.parquet"), index=False)


def start_cluster() -> Client:
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_MEMORY}
    return Client(n_workers=2, threads_per_worker=1, **options)


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def measure(n_rows: int, folder: str) -> list[str]:
    with start_cluster() as client:
        client.gather([client.submit(write_file, folder, k) for k in range(n_rows // FILE_ROWS)])
    with start_cluster() as client:
        workers = client.run(lambda: psutil.Process().pid)
        watch, log = Watch([*workers.values(), psutil.Process().pid]), logging.getLogger("id3fast")
        log.setLevel(logging.INFO)
        log.handlers = [watch]
        threading.Thread(target=watch.sample, daemon=True).start()
        table, start, sent = dd.read_parquet(folder), time.perf_counter(), loopback_bytes()
        model = ID3Classifier(min_cases=1000, categorical="all").fit(table[COLUMNS], table["y"])
        seconds, sent = time.perf_counter() - start, loopback_bytes() - sent
        watch.done.set()
        assert client.run(lambda: psutil.Process().pid) == workers, "a worker was restarted"
    held_out = tall(0, seed=10**6)
    return [
        f"{n_rows:,}",
        duration(seconds),
        str(watch.n_passes),
        " + ".join(f"{peak / 1e6:.0f}" for peak in watch.peaks[:2]) + " MB",
        f"{watch.peaks[2] / 1e6:.0f} MB",
        f"{sent / 1e6:,.0f} MB",
        f"{model.get_n_leaves():,}",
        f"{model.score(held_out.X_test, held_out.y_test):.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000, 100_000_000])
    parser.add_argument("--folder", help="where to write the table for the time of the run")
    options, rows = parser.parse_args(), []
    for n_rows in options.rows:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            rows.append(measure(n_rows, folder))
    header = ["Rows", "Time", "Passes", "Workers' peaks", "Client's peak", "Bytes moved"]
    print_table([*header, "Leaves", "Held-out accuracy"], rows)


if __name__ == "__main__":
    main()
