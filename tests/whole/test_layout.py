"""Imports run one way, and every public name documents itself."""

import ast
import doctest
import graphlib
import inspect

import pytest
from helpers import ROOT

import id3fast
import id3fast.cli
import id3fast.kernels

# Each may import only from those before it, or beside it.
STAGES = [
    {"_base", "_native"},
    {"_encoding"},
    {"_model", "table", "tree"},
    {"_predict"},
    {"_reference"},
    {"_learn", "_export", "_persist", "_read"},
    {"report"},
    {"_evaluate"},
    {"_estimator"},
    {"estimators", "classic", "files", "kernels"},
    {"_cli"},
    {"cli"},
]
RANKS = {name: rank for rank, names in enumerate(STAGES) for name in names}


def test_imports_run_one_way():
    package, backwards = ROOT / "id3fast", []
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and parts[0] in RANKS:
                stage = (node.module or node.names[0].name).partition(".")[0]
                if stage != "__version__" and RANKS[stage] > RANKS[parts[0]]:
                    backwards.append((str(path), stage))
    assert backwards == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    paths = {path.with_suffix(""): path for path in (ROOT / "id3fast").rglob("*.py")}
    imported = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                named = module.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                imported[module] |= {named, *(named / one.name for one in node.names)} & set(paths)
    assert sum(map(len, imported.values())) > len(paths)
    graphlib.TopologicalSorter(imported).prepare()


def public_objects():
    for module in (id3fast, id3fast.tree, id3fast.report, id3fast.kernels, id3fast.cli):
        for name in module.__all__:
            yield name, (found := getattr(module, name))
            for member in dir(found) if inspect.isclass(found) else ():
                value = inspect.getattr_static(found, member)
                if member[0] != "_" and (inspect.isfunction(value) or isinstance(value, property)):
                    yield f"{name}.{member}", value


PUBLIC = dict(public_objects())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_describes_each_parameter_and_its_examples_run(name):
    found = PUBLIC[name]
    text = inspect.getdoc(found)
    assert text
    if inspect.isfunction(found) or hasattr(found, "fit"):
        entries = [
            line.partition(" : ")[0] for line in text.partition("Parameters\n")[2].split("\n")
        ]
        described = {one.lstrip("*") for entry in entries for one in entry.split(", ")}
        assert set(inspect.signature(found).parameters) - {"self"} <= described
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0
