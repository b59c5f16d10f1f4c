"""Runs the examples of the README and of docs/, and checks their links and anchors.

`pycon` blocks are doctests. In `console` blocks each `$` line runs in a shell, and any output
shown must match. `sh` blocks install or benchmark; .ci/run and tools/ run those.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import EXAMPLES, ROOT

import id3fast.kernels

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def blocks(page):
    return FENCED.findall(page.read_text("utf-8"))


def run_commands(block):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        done = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        )
        assert done.returncode == 0 or "error:" in shown, f"{command}\n{done.stdout}"
        matches = doctest.OutputChecker().check_output(shown, done.stdout, FLAGS)
        assert matches or not shown, f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    shutil.copytree(EXAMPLES, "examples")
    runner, names = doctest.DocTestRunner(optionflags=FLAGS), {"__name__": "__main__"}
    for language, block in blocks(page):
        assert language in ("pycon", "console", "sh", "text", "sql", "json")
        if language == "console":
            run_commands(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor, which may be empty, of each link or picture within the project."""
    for target in re.findall(r'(?:\]\(|<img src=")([^)":]+)[)"]', prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    broken = [
        (path.name, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) - {path for path, _ in links(PAGES[0])} == set()
    linked = {path for page in PAGES for path, _ in links(page)}
    assert set((ROOT / "docs").glob("*.png")) - linked == set()


def test_the_reference_has_every_public_name():
    names = [
        *id3fast.__all__,
        *id3fast.kernels.__all__,
        *dir(id3fast.CompactTreeClassifier),
        *id3fast.report.__all__,
    ]
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    words = set(re.findall(r"\w+", text))
    assert [name for name in names if name[0] != "_" and name not in words] == []
