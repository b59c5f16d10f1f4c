"""`fit --why`, and the flags that number nodes and merge leaves."""

import re
from pathlib import Path

import pandas as pd
import pytest
from cli_runner import FIT_ID3, WEATHER, fail, run, succeed, tree, write
from helpers import EXAMPLES

from id3fast import load

NOMINAL = EXAMPLES / "weather-nominal.csv"


def gains(report):
    """By column, from the table under the tree."""
    rows = [re.split(r"  +", line) for line in report.partition("\n\n")[2].splitlines()[2:]]
    return {row[0]: float(row[1]) for row in rows}


def test_the_root_has_the_textbooks_gains():
    report = tree(NOMINAL, "--why")
    assert report == tree("--why", NOMINAL) == tree("--why", 0, NOMINAL)
    assert report.startswith(tree(NOMINAL) + "\nTests at the root:\n")
    expected = {"outlook": 0.247, "humidity": 0.152, "windy": 0.048, "temperature": 0.029}
    assert gains(report) == pytest.approx(expected, abs=5e-4)


def test_a_node_by_number():
    report = tree(NOMINAL, "--why", 3)
    assert "\nTests at node 3, where outlook = sunny:\n" in report
    expected = {"humidity": 0.971, "temperature": 0.571, "windy": 0.020, "outlook": 0}
    assert gains(report) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "compact"])
def test_it_prints_candidates_under_weights_and_costs(algorithm):
    frame = pd.read_csv(write(WEATHER)).assign(w=[3, 1.5, 0, 2, 4, 1, 2] * 2)
    flags = ["--weight", "w", "--class-weight", "no=2", "--cost", "no", "yes", 2, "-o", "m"]
    report = tree(write(frame.to_csv(index=False)), "--algorithm", algorithm, "--why", *flags)
    found = load("m").candidates(frame.iloc[:, :4], frame["play"], sample_weight=frame["w"])
    assert gains(report) == pytest.approx({one.column: one.gain for one in found}, abs=5.1e-5)
    assert all(one.reason in report for one in found)


def test_names_cannot_steer_the_terminal():
    report = tree(write("a\x1b[2J,y\nu\x1b[1m,p\nv,q\n"), "--why")
    assert "a\\x1b[2J" in report
    assert "\x1b" not in report


def test_what_why_refuses():
    status, out, err = run(*FIT_ID3, NOMINAL, "--why", 8, "-q")
    assert (status, out) == (2, tree(NOMINAL))
    assert "--why 8: the last node is 7" in err
    assert "--why: needs a whole number" in fail(*FIT_ID3, NOMINAL, "--why", -1)


@pytest.mark.parametrize("algorithm", [["id3"], ["compact", "--max-leaves", 4]])
def test_a_folder_gives_the_report_of_one_file(algorithm):
    frame = pd.read_csv(write(WEATHER)).assign(w=[3, 1.5, 0, 2, 4, 1, 2] * 2)
    frame.loc[3, "play"] = None
    frame.to_parquet("whole.parquet")
    frame.to_parquet("parts", partition_cols=["outlook"])
    flags = ["--algorithm", *algorithm, "--weight", "w", "--categorical", "temperature", "--why"]
    assert tree("parts", *flags) == tree("whole.parquet", *flags)
    assert len(gains(tree("parts", *flags, 1))) == 4


@pytest.mark.parametrize("option", ["node_numbers", "merge_leaves"])
def test_the_looks_reach_every_form(option):
    table, flag = write("soil,crop\nclay,p\nloam,p\nsand,q\n"), "--" + option.replace("_", "-")
    text, model = tree(table, flag, "-o", "m", "--plot", "fit.png"), load("m")
    assert text == model.to_text(**{option: True}) + "\n" != tree(table)
    assert succeed("export", "m", flag).out == text
    dot = succeed("export", "m", flag, "--format", "dot").out
    assert dot.strip() == model.to_dot(**{option: True}).strip() != model.to_dot().strip()
    succeed("export", "m", flag, "-o", "with.png")
    succeed("export", "m", "-o", "without.png")
    fitted, flagged, plain = (Path(f"{n}.png").read_bytes() for n in ("fit", "with", "without"))
    assert fitted == flagged != plain
    assert f"{flag} doesn't apply to --format sql" in fail("export", "m", flag, "--format", "sql")
