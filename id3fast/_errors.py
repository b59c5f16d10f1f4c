"""Warnings and the not-fitted error."""

import functools
import sys
import warnings
from types import FrameType


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`. With scikit-learn installed it is also theirs."""

    __module__ = "id3fast"

    def __reduce__(self) -> tuple[object, ...]:
        return not_fitted, self.args


@functools.cache
def _not_fitted_class() -> type[NotFittedError]:
    try:
        from sklearn import exceptions
    except ImportError:
        return NotFittedError
    bases = (NotFittedError, exceptions.NotFittedError)
    return type("NotFittedError", bases, {"__module__": "id3fast"})


def not_fitted(message: str) -> NotFittedError:
    return _not_fitted_class()(message)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "id3fast":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
