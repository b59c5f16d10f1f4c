"""Runs Weka's J48, from Debian's `weka` package and a JDK."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def _java(*arguments: object) -> str:
    source = Path(__file__).with_name("RunJ48.java")
    command = ["java", "-Xmx8g", "-XX:+UseSerialGC", "-cp", JAR, source, *arguments]
    return subprocess.check_output(list(map(str, command)), text=True)


def version() -> str | None:
    return _java("version").strip() if os.path.exists(JAR) and shutil.which("javac") else None


def run(mode: str, table: Path, *arguments: object) -> list[float]:
    return list(map(float, _java(mode, table, *arguments).split()))


def write_arff(X: pd.DataFrame, y: np.ndarray, folder: str) -> Path:
    """Categories are written as their codes, which keeps their order."""
    path, columns, header = Path(folder, "table.arff"), {}, ["@relation table"]
    for j, cells in enumerate([*(cells for _, cells in X.items()), pd.Series(y, dtype="category")]):
        nominal = cells.dtype == "category"
        kind = (
            ",".join(map(str, range(len(cells.cat.categories)))).join("{}") if nominal else "real"
        )
        header.append(f"@attribute c{j} {kind}")
        columns[j] = cells.cat.codes.astype("Int32").where(cells.notna()) if nominal else cells
    path.write_text("\n".join([*header, "@data\n"]))
    pd.DataFrame(columns).to_csv(path, mode="a", header=False, index=False, na_rep="?")
    return path
