"""`id3fast fit FILE --algorithm c45` against J48 itself, on the files of Debian's `weka`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cli_runner import tree, write

JAR, EXAMPLES = Path("/usr/share/java/weka.jar"), Path("/usr/share/doc/weka/examples")
pytestmark = pytest.mark.skipif(
    not (JAR.exists() and (EXAMPLES / "glass.arff").exists() and shutil.which("java")),
    reason="needs Debian's weka package with its examples, and a Java runtime",
)

SAME = [
    "breast-cancer", "contact-lenses", "diabetes", "ionosphere", "iris", "iris.2D", "labor",
    "segment-test", "soybean", "supermarket", "unbalanced", "vote", "weather.nominal",
    "weather.numeric",
]  # fmt: skip
DIFFERENT = ["credit-g", "glass", "segment-challenge"]  # Each has a test of its cause.


def example(name):
    return EXAMPLES / f"{name}.arff"


def run_j48(path):
    options = ["-XX:TieredStopAtLevel=1", "-cp", JAR, "weka.classifiers.trees.J48", "-no-cv", "-v"]
    return subprocess.run(["java", *options, "-t", path], capture_output=True, text=True)


def branches(lines):
    """Each line with those above it, since Weka orders branches as their values are declared."""
    found, path = set(), []
    for line in lines:
        path[line.count("|   ") :] = [line.replace("|   ", "")]
        found.add(tuple(path))
    return found


def j48(path):
    """Less its empty leaves, and with numbers spelled as id3fast does."""
    text = run_j48(path).stdout.split("-" * 18)[1].split("Number of Leaves")[0].strip()
    lines = re.sub(r"\.0(?=[/)])", "", text.removeprefix(": ")).splitlines()
    return branches(line for line in lines if not line.endswith("(0)"))


def ours(path):
    return branches(tree(path, "--algorithm", "c45").splitlines())


def only_in(first, second):
    return {path[-1] for path in first - second}


def column(name, attribute):
    """The file's header, its rows, and the attribute's place."""
    header, body = re.split(r"(?im)^@data\s*$", example(name).read_text())
    names = re.findall(r"(?im)^@attribute\s+'?([\w-]+)", header)
    rows = [line.split(",") for line in body.splitlines() if line.strip() and line[0] != "%"]
    return header, rows, names.index(attribute)


def written(header, rows):
    return write(header + "@data\n" + "\n".join(map(",".join, rows)) + "\n", "changed.arff")


@pytest.mark.parametrize("name", SAME)
def test_the_tree_is_j48s(name):
    assert ours(example(name)) == j48(example(name))


def test_j48_refuses_the_other_files():
    others = [path for path in EXAMPLES.glob("*.arff") if path.stem not in SAME + DIFFERENT]
    assert len(others) == 6
    for path in others:
        assert re.search("Cannot handle (string attributes|numeric class)", run_j48(path).stderr)
        assert tree(path, "--algorithm", "c45", "--task", "classification")


def test_credit_g_differs_as_j48_gives_a_tie_to_the_class_declared_first():
    mine = ours(example("credit-g"))
    tied = {"property_magnitude = car: bad (2/1)", "purpose = education: bad (4/2)"}
    assert only_in(mine, j48(example("credit-g"))) == tied
    text = re.sub(r"\{ ?good, ?bad\}", "{bad,good}", example("credit-g").read_text())
    assert j48(write(text, "sorted.arff")) == mine


def test_glass_differs_as_j48_will_not_cut_between_close_numbers():
    assert ours(example("glass")) != j48(example("glass"))
    header, rows, place = column("glass", "RI")
    for row in rows:  # Neighbours were 1e-5 apart. Our tree keeps its shape, and J48's takes it.
        row[place] = str(round(float(row[place]) * 1e5))
    scaled = j48(written(header, rows))
    restored = {
        tuple(re.sub(r"(?<=^RI )(\S+ 1)(\d+?)0*\b", r"\1.\2", line) for line in path)
        for path in scaled
    }
    assert restored == ours(example("glass"))


def test_segment_challenge_differs_as_j48_picks_thresholds_with_a_tolerance():
    """When J48 looks for the largest value up to the midpoint, values within 1e-6 are equal."""
    path = example("segment-challenge")
    mine, theirs = ours(path), j48(path)
    swaps = {"hedge-mean": ("0.833336", "0.833335"), "vedge-mean": ("0.333333", "0.333334")}

    def as_theirs(line):
        for name, (our_value, their_value) in swaps.items():
            line = line.replace(our_value, their_value) if line.startswith(name) else line
        return line

    assert mine != theirs == {tuple(map(as_theirs, one)) for one in mine}
    # Four times as far apart, they are beyond that tolerance, but still within the gap of 1e-5.
    header, rows, _ = column("segment-challenge", "hedge-mean")
    for name in swaps:
        place = column("segment-challenge", name)[2]
        for row in rows:
            row[place] = repr(float(row[place]) * 4)
    scaled = j48(written(header, rows))
    assert scaled == ours("changed.arff")
    assert {"hedge-mean <= 3.333344", "vedge-mean > 1.333332"} <= {one[-1] for one in scaled}
