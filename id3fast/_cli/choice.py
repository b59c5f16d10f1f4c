"""The estimator that the flags ask for. Which one may depend on the target, once that is read."""

from argparse import Namespace
from dataclasses import replace

from .._base.backend import choose_backend
from .._base.errors import InputError, UsageError, refuse_options
from .._base.phrases import flag
from .._base.threads import count_threads
from .._base.words import quoted
from .._estimator.estimator import TreeEstimator
from .._read.options import ReadOptions
from .._read.roles import Roles
from ..estimators import _ESTIMATORS
from .class_flags import ClassFlags
from .options import TREE_OPTIONS, read_options

_ABOUT_CLASSES = ("objective", "class_weight", "cost", "event")


class Choice:
    """Checks at once what can be checked without the table."""

    def __init__(self, options: Namespace) -> None:
        self._options, self.flags, task = options, ClassFlags(options), options.task or "auto"
        given = [flag(name) for name in _ABOUT_CLASSES if getattr(options, name) is not None]
        if options.algorithm != "compact":
            given.insert(0, f"--algorithm {options.algorithm}")
            refuse_options(
                options, ["event", "monotone"], f"{given[0]}; it needs --algorithm compact"
            )
        self._for_classes = given[0] if given else None  # a flag that only a classifier takes
        if task == "classification":
            refuse_options(options, ["loss"], "--task classification")
        elif task == "regression" or options.loss is not None:
            task = "regression"
            if given:
                raise UsageError(f"{given[0]} is for classes, and not for a regression")
        self.reading: ReadOptions = replace(
            read_options(options), task=None if given and task == "auto" else task
        )
        self._plain(is_regression=task == "regression")

    def estimator(self, roles: Roles, classes: list[object] | None) -> TreeEstimator:
        """`classes` is None for a regression."""
        if classes is None and self._for_classes:
            raise InputError(
                f"the target, {quoted(roles.target_name)}, holds amounts, and {self._for_classes} "
                "is for classes. Choose another with --target; or if each number is a class, use "
                "--task classification",
                column=roles.target_name,
                option="task",
            )
        return self._plain(is_regression=classes is None).set_params(
            categorical=roles.categorical_names or "auto",
            **self.flags.parameters(classes or (), roles.feature_names),
        )

    def _plain(self, *, is_regression: bool) -> TreeEstimator:
        options = self._options
        model = _ESTIMATORS["regression" if is_regression else options.algorithm]()
        for name in TREE_OPTIONS:
            if (value := getattr(options, name)) is None:
                continue
            if name not in model.get_params():
                owners = [key for key, one in _ESTIMATORS.items() if name in one._defaults()]
                remedy = " or ".join(key for key in owners if key != "regression")
                refuse_options(
                    options,
                    [name],
                    f"--algorithm {options.algorithm}; it needs --algorithm {remedy}",
                )
            model.set_params(**{name: None if value == "none" else value})
        if model.get_params().get("pruning") is None:
            refuse_options(options, ["confidence"], "a tree without --pruning pessimistic")
        model._options()
        count_threads(model.n_jobs, 0)
        choose_backend(model.backend)
        return model
