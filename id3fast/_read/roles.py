"""Which column is the class, which holds any weights, and which the tree may test."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.errors import InputError, UsageError
from .._base.phrases import keyword, named
from .._base.words import quoted
from .._encoding.suspects import MOST_CLASS_CODES
from .chunks import Declared
from .names import Names
from .options import ReadOptions

FEW_CLASS_CODES = 20  # So few whole numbers in a target are classes.
_NAMES_OF_CLASSES = ("class", "target", "label")


@dataclass(frozen=True)
class Roles:
    """Columns are places among `names`."""

    names: Sequence[str]
    target: int
    features: list[int]
    categorical: set[int]
    numeric: set[int]
    as_typed: set[int]  # the categorical ones that were listed by name, and not by "all"
    weight: int | None = None
    is_target_guessed: bool = False  # whether it is the class only for being last
    task: str | None = None

    def check_classes(self, label: str, n_rows: int, n_with_class: int) -> None:
        """A last column that is mostly empty is more likely one of remarks."""
        if self.is_target_guessed and 2 * n_with_class < n_rows:
            raise InputError(
                f"the last column of {label}, {quoted(self.target_name)}, is empty in "
                f"{n_rows - n_with_class:,} of {n_rows:,} rows. Name the class column with "
                + keyword("target"),
                column=self.target_name,
                option="target",
            )

    def is_regression(self, n_values: int, *, has_fractions: bool) -> bool:
        """For a target of numbers. With no task, as from `id3fast.read`, nothing is ambiguous."""
        if self.task in ("classification", "regression"):
            return self.task == "regression"
        if has_fractions or n_values > MOST_CLASS_CODES:
            return True
        if self.task == "auto" and n_values > FEW_CLASS_CODES:
            raise InputError(
                f"the target, {quoted(self.target_name)}, has {n_values} different whole numbers, "
                "which could be amounts or the codes of classes. Say which, with --task regression "
                "or --task classification",
                column=self.target_name,
                option="task",
            )
        return False

    @property
    def target_name(self) -> str:
        return self.names[self.target]

    @property
    def feature_names(self) -> list[str]:
        return [self.names[j] for j in self.features]

    @property
    def categorical_names(self) -> list[str]:
        return [self.names[j] for j in self.features if j in self.categorical]


def no_class(label: str, column: str) -> InputError:
    return InputError(
        f"no row of {label} has a class in column {quoted(column)}; "
        "choose another with " + keyword("target"),
        column=column,
        option="target",
    )


def assign_roles(
    names: Sequence[str], options: ReadOptions, label: str, declared: Declared | None = None
) -> Roles:
    if len(names) < 2:
        raise InputError(
            f"{label} needs a class column and another, but has {Names(names)}; "
            "see " + keyword("delimiter") + " and " + keyword("skip_rows"),
            option="delimiter",
        )
    finder = Names(names)
    dropped = set(finder.places(options.drop, "drop"))
    numeric = set(finder.places(options.numeric, "numeric"))
    categorical = set(finder.places(options.categorical, "categorical"))
    target = None if options.target is None else finder.place(options.target, "target")
    by_name = [item for item in options.categorical or () if item != "all"]
    as_typed = set(finder.places(by_name, "categorical"))
    weight = None if options.weight is None else finder.place(options.weight, "weight")
    if weight is not None:
        for option, places in ("target", {target}), ("drop", dropped), ("categorical", as_typed):
            if weight in places:
                raise _named_twice("weight", option, names[weight])
        dropped.add(weight)
    if declared is not None:
        dropped |= {j for j, name in enumerate(names) if name in declared.ignored} - {target}
        if target is None and declared.target and names.index(declared.target) not in dropped:
            target = names.index(declared.target)
    kept = [j for j in range(len(names)) if j not in dropped]
    if len(kept) < 2:
        option = "drop" if weight is None or options.drop else "weight"
        raise UsageError(named(option) + " must leave a class column and another", option=option)
    if is_guessed := target is None:
        target = kept[-1]
        likely = [names[j] for j in kept if names[j].casefold() in _NAMES_OF_CLASSES]
        if likely and names[target] not in likely and not (declared and declared.nominal):
            raise InputError(
                f"the class of {label} may be {quoted(likely[0])} or the last column, "
                f"{quoted(names[target])}. Name it with " + keyword("target"),
                column=likely[0],
                option="target",
            )
    assert target is not None
    if target in dropped:
        raise UsageError(
            named("drop") + f" lists the target, {quoted(names[target])}",
            column=names[target],
            option="drop",
        )
    kept.remove(target)
    if both := numeric & as_typed:
        raise _named_twice("numeric", "categorical", names[min(both)])
    task = options.task
    if task == "regression" and target in as_typed:
        raise _named_twice("task", "categorical", names[target])
    if task != "regression" and (
        target in categorical - numeric or (declared and names[target] in declared.nominal)
    ):
        task = "classification"
    elif task == "classification":
        categorical.add(target)
    return Roles(
        names, target, kept, categorical - numeric, numeric, as_typed, weight, is_guessed, task
    )


def _named_twice(option: str, other: str, name: str) -> UsageError:
    both = "both " + named(option) + " and " + named(other)
    return UsageError(both + f" list {quoted(name)}", column=name, option=option)
