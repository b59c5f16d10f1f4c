"""Puts the source together: `predict` first, and then what it calls."""

from ..._base.errors import Subject
from ..._model.model import Model
from ..forks import forks_of, tested_codes
from .literals import Literals
from .nested import Nested
from .readers import reading_source
from .tables import table_source

# Python allows 100 levels of indentation, and a person reads neither those nor this many nodes.
_MOST_NESTED_LEVELS = 50
_MOST_NESTED_NODES = 5000

_HEAD = '"""A decision tree, written by id3fast."""'
_PREDICT = '''\
def predict(row):
    """The answer for a row: a dict by column name, with None for a missing cell."""'''


def to_python(model: Model) -> str:
    tree, schema, forks, literals = model.tree, model.schema, forks_of(model), Literals()
    labels = list(map(literals.label, model.answers))
    if not forks:
        return _module([f"return {labels[model.leaves.label[0]]}"], [], literals.modules)
    categories = {}
    for column, codes in tested_codes(forks.values()).items():
        values, subject = schema.categories[column], Subject(schema.name(column))
        categories[column] = {code: literals.category(values[code], subject) for code in codes}
    parts, modules = reading_source(schema, categories, literals)
    is_small = tree.max_depth <= _MOST_NESTED_LEVELS and tree.n_nodes <= _MOST_NESTED_NODES
    if is_small:
        body = ["row = _read(row)", *Nested(model, forks, categories, labels).lines()]
    else:
        body = [f"return {'_blend' if model.shares_missing else '_walk'}(_read(row))"]
    if model.shares_missing or not is_small:
        parts += table_source(model, forks, categories, labels)
        modules.add("json")
    return _module(body, parts, modules | literals.modules)


def _module(body: list[str], parts: list[str], modules: set[str]) -> str:
    imports = "".join(f"\nimport {module}" for module in sorted(modules))
    head = f"{_HEAD}\n{imports}" if imports else _HEAD
    return "\n\n\n".join([head, "\n    ".join([_PREDICT, *body]), *parts]) + "\n"
