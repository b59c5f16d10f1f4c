"""Runs C5.0 and rpart, from conda-forge's `r-c50` and `r-rpart`."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
from workloads import Workload

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
_PACKAGES = {"C5.0": "C50", "rpart": "rpart"}


@cache
def version(learner: str) -> str | None:
    """None if R or the package is absent."""
    if not shutil.which(RSCRIPT):
        return None
    code = f'cat(format(packageVersion("{_PACKAGES[learner]}")))'
    return subprocess.run([RSCRIPT, "-e", code], capture_output=True, text=True).stdout or None


def cross_validate(learner: str, data: Workload) -> tuple[float, float]:
    score, n_leaves = _run(learner, data, "score")
    return score, n_leaves


def seconds(learner: str, data: Workload) -> float:
    return _run(learner, data, "time")[0]


def _run(learner: str, data: Workload, job: str) -> list[float]:
    """As `trees.R` describes. A target of floats is a number.

    C5.0 refuses some characters, and columns with nothing to test. So categories go as codes.
    """
    columns, kinds, X = {}, "", data.X.loc[:, data.X.nunique() > 1]
    for j, cells in enumerate([*(cells for _, cells in X.items()), pd.Series(data.y)]):
        nominal = cells.dtype == "category"
        columns[f"c{j}"] = (
            cells.cat.codes.astype("Int32").where(cells.notna()) if nominal else cells
        )
        kinds += "c" if nominal or (j == X.shape[1] and data.y.dtype.kind != "f") else "n"
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(columns).to_csv(table := Path(folder, "table.csv"), index=False)
        command = [RSCRIPT, Path(__file__).with_name("trees.R"), learner, table, kinds, job]
        return list(map(float, subprocess.check_output(command).split()))
