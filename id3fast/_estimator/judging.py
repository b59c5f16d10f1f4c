"""The methods that show whether a fitted tree holds up. Each imports its work on use."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import InputError, bad_option, warn
from .._base.words import counted, quoted
from .._encoding.roles import is_whole
from .._encoding.sources import read_table
from .._encoding.suspects import refuse_other_order
from .._encoding.tables import check_not_empty
from .._encoding.targets import check_total_weight, labels_like, read_weights
from .._model.model import Model
from .._model.options import check_seed
from ..table import Table
from .fitted import Fitted, refuse_dask

if TYPE_CHECKING:
    from .._evaluate.evidence import Sample
    from ..report import Report, SplitStability


class Judging(Fitted):
    def evaluate(self, samples: Any, *, event: Any = None) -> Report:
        """How each leaf, and the whole tree, does on some rows.

        Parameters
        ----------
        samples : (X, y), (X, y, sample_weight), or a dict of those by name
            Such as ``{"training": (X, y), "later": (X_later, y_later)}``.
        event : class, optional
            Whose rate to give. By default the tree's `event`, or the rarer of two classes. With
            more classes and no event, each leaf gives the rate of its own class.

        Returns
        -------
        id3fast.report.Report

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> model = ID3Classifier().fit({"soil": ["clay", "sand"]}, ["kale", "thyme"])
        >>> later = {"soil": ["clay"] * 4}, ["kale", "kale", "kale", "thyme"]
        >>> [(one.when, one.rows, one.value) for one in model.evaluate(later).leaves]
        [('soil = clay', 4, 0.25), ('soil = sand', 0, nan)]
        """
        from .._evaluate.evidence import evaluate

        named = samples if isinstance(samples, Mapping) else {"sample": samples}
        if not named or not all(
            isinstance(one, tuple | list) and len(one) in (2, 3) for one in named.values()
        ):
            raise InputError(
                "samples must be (X, y) or (X, y, sample_weight), or a dict of those by name",
                option="samples",
            )
        encoded = {str(name): self._sample(*one) for name, one in named.items()}
        if len(encoded) < len(named):
            raise InputError("two samples have names that read alike", option="samples")
        return evaluate(self._fitted, encoded, event, are_counts=self._weights_count)

    def stability(
        self,
        X: Any,
        y: Any,
        *,
        n_resamples: int = 100,
        random_state: int = 0,
        sample_weight: Any = None,
    ) -> list[SplitStability]:
        """Fit again on resampled rows, with the parameters of the fit, and see which splits recur.

        Parameters
        ----------
        X, y : table and array-like
            The training rows.
        n_resamples : int, default 100
            Each draws as many rows as there are, with replacement.
        random_state : int, default 0
            The seed of those draws.
        sample_weight : array-like of shape (n_rows,), optional
            As given to `fit`.

        Returns
        -------
        list of id3fast.report.SplitStability
            One for each split. The list makes a data frame.
        """
        from tqdm import tqdm

        from .._evaluate.stability import resampled_weights, stability_of

        if not (is_whole(n_resamples) and n_resamples >= 1):
            raise bad_option("n_resamples", "a whole number of at least 1", n_resamples)
        check_seed(random_state)
        model, (rows, _, weights), source = (
            self._model,
            self._sample(X, y, sample_weight),
            read_table(X),
        )
        if source.n_columns < self.n_features_in_:
            raise InputError(
                f"stability needs all {self.n_features_in_} columns, and X has {source.n_columns}"
            )
        are_counts = weights is None or self._weights_count
        twin = self._own_class()().set_params(**model.params)
        twin.set_params(weighting="counts" if are_counts else "relative", backend=self.backend_)
        table = Table(
            replace(self._align(X), names=model.schema.names), categorical=twin.categorical
        )
        weights = np.ones(len(rows)) if weights is None else weights
        draws = resampled_weights(weights, n_resamples, random_state, are_counts=are_counts)

        def refits() -> Iterator[Model]:
            for drawn in tqdm(
                draws, "refitting", n_resamples, leave=False, disable=None, delay=0.5
            ):
                with (
                    warnings.catch_warnings()
                ):  # The fit itself has said what is true of the table.
                    warnings.simplefilter("ignore", UserWarning)
                    refit = twin._fit(table, y, drawn, is_refit=True)._model
                yield refit

        return stability_of(model, refits())

    @property
    def _weights_count(self) -> bool:
        """Whether a weight of 3 on other rows is three rows, as in training or by request."""
        model = self._model
        return self.weighting == "counts" or (model.has_row_weights and model.weighting == "counts")

    def _sample(self, X: Any, y: Any, sample_weight: Any = None) -> Sample:
        from .._evaluate.evidence import Sample

        refuse_dask("this needs the rows", X, y, sample_weight)
        (rows, _), model = self._encode(X), self._model
        check_not_empty(len(rows), len(model.schema))
        labels = labels_like(y, len(rows), model.classes, model.objective)
        if (weights := read_weights(sample_weight, len(rows))) is not None:
            check_total_weight(float(weights.sum()))
        refuse_other_order(X, y=y, sample_weight=sample_weight)
        if not model.is_regression and (n_unknown := int(np.count_nonzero(labels < 0))):
            row = int(labels.argmin())
            rows_text = counted(n_unknown, "row")
            complaint = f"y has a class that training never saw in {rows_text}, such as row {row}"
            # Where one of two is gone, the new class is probably its new name.
            if labels.max() < 0 or (len(model.classes) == 2 and len(np.unique(labels)) < 3):
                known = ", ".join(map(quoted, model.answers[:5]))
                raise InputError(f"{complaint}; training had {known}", row=row)
            warn(f"{complaint}. They count as errors, and not as events", row=row)
        return Sample(rows, labels, weights)
