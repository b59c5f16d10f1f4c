"""The nine classic functions."""

import copy
import datetime as dt
import os
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from helpers import EXAMPLES, random_table, shared

from id3fast import (
    calc_shannon_ent,
    choose_best_feature_to_split,
    classify,
    create_data_set,
    create_tree,
    grab_tree,
    majority_vote_sort,
    split_data_set,
    store_tree,
)

FISH = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}


def test_the_example_script():
    output = subprocess.check_output([sys.executable, EXAMPLES / "classic.py"], text=True)
    assert output.splitlines() == [
        "entropy: 0.9709505944546686",
        "rows that must surface: [[1, 'no'], [1, 'no']]",
        "best column: no surfacing",
        "majority: no",
        f"tree: {FISH}",
        "a fish? yes",
        f"read back: {FISH}",
    ]


def test_no_function_changes_its_arguments():
    rows, names = create_data_set()
    tree = create_tree(rows, names)
    split_data_set(rows, 0, 1)[0].clear()
    choose_best_feature_to_split(rows)
    assert [classify(tree, names, row) for row in rows] == [row[-1] for row in rows]
    assert ((rows, names), tree) == (create_data_set(), FISH)


def test_edge_cases():
    assert create_tree([[1, "p"], [2, "p"]], ["a"]) == "p"
    assert create_tree([["q"], ["p"], ["q"]], []) == "q"
    assert create_tree([[0.5, 0.1], [1.5, 0.2]], ["a"]) == {"a": {0.5: 0.1, 1.5: 0.2}}
    assert choose_best_feature_to_split([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]) == -1
    assert majority_vote_sort(["q", "p"]) == "p"
    assert str(calc_shannon_ent([["p"]])) == "0.0"
    assert split_data_set([[None, "p"], [np.nan, "q"], [1, "r"]], 0, None) == [["p"], ["q"]]
    assert classify("p", [], []) == "p"
    assert classify(FISH, ["flippers", "no surfacing"], [7, 1]) == -1
    assert classify(FISH, ["flippers", "no surfacing"], [7, 1], default=None) is None
    assert classify({"a": {None: "p"}}, ["a"], [float("nan")]) == "p"


def textbook_tree(rows, names):
    classes = [row[-1] for row in rows]
    varied = [j for j in range(len(names)) if len({row[j] for row in rows}) > 1]
    if len(set(classes)) == 1 or not varied:
        return majority_vote_sort(classes)
    best = choose_best_feature_to_split(rows)
    best = varied[0] if best < 0 else best
    rest = names[:best] + names[best + 1 :]
    values = {row[best] for row in rows}
    return {names[best]: {v: textbook_tree(split_data_set(rows, best, v), rest) for v in values}}


@pytest.mark.parametrize("seed", range(20))
def test_create_tree_equals_the_recursion_on_the_other_functions(seed, backend):
    X, y = random_table(seed, numeric=False, missing=False, most_rows=90)
    rows = [list(row) for row in zip(*X.values(), y.tolist(), strict=True)]
    assert create_tree(rows, list(X), backend=backend) == textbook_tree(rows, list(X))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: create_tree([], []), "data_set is empty"),
        (lambda: create_tree([[1, "p"], [1]], ["a"]), "ragged rows: row 1"),
        (lambda: create_tree([[1, "p"]], ["a", "b"]), "labels has 2 names"),
        (lambda: create_tree([[1, 2, "p"]], ["a", "a"]), "duplicate column names"),
        (lambda: create_tree([[1, "p"], [[], "q"]], ["a"]), "column 'a' has an unhashable list"),
        (lambda: create_tree([[1, "p"], [2, None]], ["a"]), "class is missing .* row 1"),
        (lambda: split_data_set([[1, "p"]], 2, 1), "axis is 2"),
        (lambda: majority_vote_sort([]), "class_list is empty"),
        (lambda: classify(FISH, ["flippers"], [1]), "tests 'no surfacing'"),
        (lambda: classify(FISH, ["no surfacing", "flippers"], [1]), "test_vec has 1 cells"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("name", ["fish-py2.txt", "fish-py2-crlf.txt"])
def test_files_from_python_2(name):
    assert grab_tree(shared(f"legacy/{name}")) == FISH


def test_chinese_files_from_python_2():
    tree = grab_tree(shared("legacy/melon-py2-utf8.txt"))
    assert "清晰" in tree["纹理"]
    assert grab_tree(shared("legacy/melon-py2-gbk.txt"), encoding="gbk") == tree
    with pytest.raises(ValueError, match="encoding="):
        grab_tree(shared("legacy/melon-py2-gbk.txt"))


PLAIN = [
    np.int64(1), np.float32(2.5), np.str_("clay"), np.bool_(False), np.datetime64("2020-01-02"),
    dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 3, tzinfo=dt.UTC), dt.timedelta(3),
    Decimal("1.5"), b"bytes", (1, "a"), None, "a\r\nb",
]  # fmt: skip


@pytest.mark.parametrize("protocol", [None, *range(pickle.HIGHEST_PROTOCOL + 1)])
def test_plain_values_come_back_in_their_own_types(protocol):
    tree = {"a": dict(enumerate(PLAIN))}
    if protocol is None:
        store_tree(tree, "tree.pickle")
    else:
        Path("tree.pickle").write_bytes(pickle.dumps(tree, protocol))
    assert repr(grab_tree("tree.pickle")) == repr(tree)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


def test_a_pickle_that_names_code_needs_trust():
    store_tree({"a": {1: MakesAFolder()}}, "tree.pickle")
    with pytest.raises(pickle.UnpicklingError, match=r"mkdir.*trusted=True"):
        grab_tree("tree.pickle")
    assert not os.path.exists("made")
    assert grab_tree("tree.pickle", trusted=True) == {"a": {1: None}}


@pytest.mark.parametrize("trusted", [False, True])
def test_a_truncated_pickle(trusted):
    data = pickle.dumps(FISH)
    for size in range(len(data)):
        Path("tree.pickle").write_bytes(data[:size])
        with pytest.raises(ValueError, match=r"tree\.pickle is truncated"):
            grab_tree("tree.pickle", trusted=trusted)


def test_a_tree_that_cannot_be_pickled_leaves_the_old_file():
    store_tree(FISH, "tree.pickle")
    broken = copy.deepcopy(FISH)
    broken["no surfacing"][0] = (cell for cell in "")
    with pytest.raises(TypeError):
        store_tree(broken, "tree.pickle")
    assert (grab_tree("tree.pickle"), os.listdir()) == (FISH, ["tree.pickle"])


def test_a_tree_deeper_than_the_recursion_limit():
    tree = "deepest"
    for _ in range(5000):
        tree = {"a": {0: "p", 1: tree}}
    store_tree(tree, "tree.pickle")
    assert classify(grab_tree("tree.pickle"), ["a"], [1]) == "deepest"


@pytest.mark.parametrize("label", [-1, -1.0, np.int8(-1)])
def test_no_match_is_not_taken_for_the_class_minus_one(label):
    tree, names = {"a": {0: {"b": {0: 1}}, 1: {"b": {0: label}}}}, ["a", "b"]
    assert classify(tree, names, [1, 0]) == -1
    with pytest.raises(ValueError, match=r"column 'b' has no branch for 7.*default=None"):
        classify(tree, names, [0, 7])
    assert classify(tree, names, [0, 7], default=None) is None
    assert classify(tree, names, [0, 7], -1) == -1


def test_minus_one_as_a_value_is_no_class():
    assert classify({"a": {-1: "p", 1: "-1"}}, ["a"], [0]) == -1
