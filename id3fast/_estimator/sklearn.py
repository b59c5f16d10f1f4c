"""scikit-learn's contract for an estimator, kept without importing it."""

import copy
import functools
import inspect
from typing import Any, ClassVar, Self

from .._base.errors import UsageError

_UNCHANGED = "$UNCHANGED$"  # as scikit-learn spells it


@functools.cache
def _defaults_of(estimator_class: Any) -> dict[str, Any]:
    parameters = inspect.signature(estimator_class).parameters.values()
    return {one.name: one.default for one in parameters if one.kind != one.VAR_KEYWORD}


class SklearnEstimator:
    """The parameters are those of `__init__`, which stores them unchecked."""

    _estimator_type: ClassVar[str]
    _metadata_request: Any

    @classmethod
    def _defaults(cls: Any) -> dict[str, Any]:
        return _defaults_of(cls)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The estimator's parameters.

        Parameters
        ----------
        deep : bool, default True
            Has no effect, since no parameter is an estimator.

        Returns
        -------
        dict of str to object
        """
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. They are checked by the next `fit`.

        Parameters
        ----------
        **params
            New values, by name.

        Returns
        -------
        self
        """
        for name in params:
            if name not in self._defaults():
                raise UsageError(
                    f"Invalid parameter {name!r} for {type(self).__name__}; "
                    f"it has {', '.join(self._defaults())}",
                    option=name,
                )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        shown = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        is_classifier, is_of_counts = (
            self._estimator_type == "classifier",
            vars(self).get("loss") == "poisson",
        )
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=True, positive_only=is_of_counts),
            classifier_tags=ClassifierTags() if is_classifier else None,
            regressor_tags=None if is_classifier else RegressorTags(),
            input_tags=InputTags(allow_nan=True, categorical=True, sparse=True, string=True),
        )

    def get_metadata_routing(self) -> Any:
        """Where metadata routing is on, `fit` and `score` take `sample_weight` by default.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):  # the name that scikit-learn's `clone` copies
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="sample_weight", alias=True)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None = _UNCHANGED) -> Self:
        """Say whether scikit-learn's metadata routing passes weights to `fit`.

        Parameters
        ----------
        sample_weight : bool, str or None
            True to take them, False not to, None to refuse them, or the name that they go by.

        Returns
        -------
        self
        """
        return self._request_weights("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None = _UNCHANGED) -> Self:
        """Say whether scikit-learn's metadata routing passes weights to `score`.

        Parameters
        ----------
        sample_weight : bool, str or None
            True to take them, False not to, None to refuse them, or the name that they go by.

        Returns
        -------
        self
        """
        return self._request_weights("score", sample_weight)

    def _request_weights(self, method: str, alias: bool | str | None) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                f"set_{method}_request needs metadata routing; turn it on with "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        request = self.get_metadata_routing()
        if alias != _UNCHANGED:
            getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request = request
        return self
