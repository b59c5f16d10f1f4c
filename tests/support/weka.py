"""Reads the trees and counts that Weka 3.6.14 printed for the public tables."""

import json
import re
from dataclasses import dataclass, field

from helpers import EXAMPLE_TABLES, ROOT, shared

_LINE = re.compile(
    r"(?P<bars>(\| +)*)(?P<column>.+?) (?P<sign>=|<=|>) (?P<value>.+?)"
    r"(: (?P<label>.+?)( \((?P<weight>[\d.]+)(/(?P<errors>[\d.]+))?\))?)?"
)
_BARE_LEAF = re.compile(r": (?P<label>.+?) \((?P<weight>[\d.]+)(/(?P<errors>[\d.]+))?\)")


@dataclass
class Node:
    column: str | None = None
    threshold: float | None = None
    children: dict = field(default_factory=dict)  # by value, or by "<=" and ">"
    label: str | None = None
    weight: float | None = None
    errors: float = 0.0


def _file(table, name):
    return ROOT / "tests/learn/weka" / name if table in EXAMPLE_TABLES else shared(f"weka/{name}")


def _leaf(match):
    weight = match["weight"] and float(match["weight"])
    return Node(label=match["label"], weight=weight, errors=float(match["errors"] or 0))


def printed_tree(name, kind):
    """`kind` is "id3", "j48" or "j48U"."""
    path = [Node()]
    for line in _file(name, f"{name}.{kind}.txt").read_text("utf-8").splitlines():
        if match := _BARE_LEAF.fullmatch(line):
            return _leaf(match)
        if match := _LINE.fullmatch(line):
            del path[match["bars"].count("|") + 1 :]
            parent, nominal = path[-1], match["sign"] == "="
            parent.column = match["column"]
            parent.threshold = None if nominal else float(match["value"])
            path.append(_leaf(match))
            parent.children[match["value"] if nominal else match["sign"]] = path[-1]
    return path[0]


def results(name, kind):
    return json.loads(_file(name, "results.json").read_text("utf-8"))["datasets"][name][kind]
