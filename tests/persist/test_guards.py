"""Pickles that would crash Python, and files that may not be written."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import UNDER_WINE

from id3fast import ID3Classifier, grab_tree, store_tree

DEEP = 300_000
FROZENSET = b"cbuiltins\nfrozenset\nq\x000"  # kept as 0 in the memo
KEYS = {
    "tuples": b")" + b"\x85" * DEEP,
    "pairs": b")" + b"N\x86" * DEEP,
    "marked tuples": b"(" * DEEP + b"t" * DEEP,
    "frozensets": b"(" * DEEP + b"\x91" * DEEP,
    "called frozensets": FROZENSET + b"h\x00]" * DEEP + b"N" + b"a\x85R" * DEEP,
    "instances": FROZENSET + b"(h\x00]" * DEEP + b"N" + b"ao" * DEEP,
    "doubling tuples": b")" + b"2\x86" * 200,
    "functions": b"cbuiltins\ncomplex\nN}V__doc__\n" * DEEP + b"N" + b"s\x86b" * DEEP,
}


def in_a_process(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", KEYS)
def test_a_deeply_nested_key_is_refused(kind):
    Path("tree").write_bytes(b"\x80\x04}" + KEYS[kind] + b"Ns.")
    code = "import id3fast\ntry: id3fast.grab_tree('tree')\nexcept ValueError as e: print(e)"
    assert ("attributes" if kind == "functions" else "tuple") in in_a_process(code)


def test_deep_lists_do_no_harm():
    Path("tree").write_bytes(b"\x80\x04}N" + b"]" * DEEP + b"a" * (DEEP - 1) + b"s.")
    assert in_a_process("import id3fast; print(list(id3fast.grab_tree('tree')))") == "[None]\n"


@pytest.mark.parametrize("protocol", range(6))
def test_ordinary_nested_keys_open(protocol):
    key = frozenset([(1, 2)])
    for _ in range(100):
        key = (key, "a")
    Path("tree").write_bytes(pickle.dumps({"x": {key: "yes"}}, protocol))
    assert grab_tree("tree") == {"x": {key: "yes"}}


def test_a_deep_tree_with_tuples_as_keys_opens():
    tree = "leaf"
    for level in range(3000):
        tree = {"x": {(level, ()): tree}}
    store_tree(tree, "tree")
    tree = grab_tree("tree")
    for level in reversed(range(3000)):
        tree = tree["x"][level, ()]
    assert tree == "leaf"


@pytest.fixture
def folder_of_a_user():
    """Root may write any file, so it acts as another user meanwhile."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with tempfile.TemporaryDirectory() as folder:
        if is_root:
            os.chown(folder, 65534, -1)
            os.seteuid(65534)
        try:
            yield Path(folder)
        finally:
            if is_root:
                os.seteuid(0)


@pytest.fixture(params=["save", "store_tree"])
def write(request):
    model = ID3Classifier().fit([["a"], ["b"]], [0, 1])
    return model.save if request.param == "save" else lambda path: store_tree("leaf", path)


@pytest.mark.skipif(UNDER_WINE, reason="Wine lets root write any file, and has no other user")
def test_a_read_only_file_is_not_replaced(write, folder_of_a_user):
    file = folder_of_a_user / "kept"
    file.write_text("old")
    file.chmod(0o444)
    with pytest.raises(PermissionError, match="kept"):
        write(file)
    assert [one.read_text() for one in folder_of_a_user.iterdir()] == ["old"]
    file.chmod(0o644)
    write(file)
    assert file.read_bytes() != b"old"
