"""The methods that write a fitted tree in a form that runs elsewhere."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import bad_option, require
from .fitted import Fitted

if TYPE_CHECKING:
    import onnx


class Exporting(Fitted):  # Exports are imported on use, to keep `import id3fast` quick.
    def to_sql(
        self,
        *,
        dialect: str | None = None,
        output: str | tuple[str, Any] | None = None,
        blend: bool = True,
    ) -> str:
        """The tree as one SQL expression, over columns named and typed as in training.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgresql", "mysql", "spark"}
            The engine, which must be named; "mysql" serves MariaDB too.
        output : "class", "value", "leaf" or ("probability", label), optional
            By default what `predict` gives: the class, or a regression's value. Or else what
            `apply` gives, or one column of `predict_proba`.
        blend : bool, default True
            C4.5 shares a row that misses a tested value among the branches. If False, the
            expression is a plain ``CASE``, which is NULL for such a row.

        Returns
        -------
        str

        Raises
        ------
        InputError
            If the engine can't hold one of the tree's names or values, or the blend is too large.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> model = ID3Classifier().fit({"soil": ["clay", "sand"]}, ["kale", "thyme"])
        >>> print(model.to_sql(dialect="spark"))
        CASE
          WHEN `soil` = 'sand' THEN 'thyme'
          ELSE 'kale'
        END
        """
        from .._export.sql.expression import to_sql

        return to_sql(self._model, dialect, output, blend)

    def to_python(self) -> str:
        """The tree as Python source that needs only the standard library.

        Returns
        -------
        str
            A module that defines ``predict(row)``, which gives `predict`'s answer for a dict with
            the tested columns. A small tree is nested ``if`` statements, and a large one a table.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> model = ID3Classifier().fit({"soil": ["clay", "sand"]}, ["kale", "thyme"])
        >>> module = {}
        >>> exec(model.to_python(), module)
        >>> module["predict"]({"soil": "sand"})
        'thyme'
        """
        from .._export.python.source import to_python

        return to_python(self._model)

    def to_onnx(self, *, blend: bool = True) -> "onnx.ModelProto":
        """The tree as an ONNX model. It needs the `onnx` extra.

        Parameters
        ----------
        blend : bool, default True
            Whether C4.5 shares a row that misses a tested cell, as `predict` does. If not, such
            a row gets NaN probabilities and a class that is none of `classes_`. ID3 and compact
            trees share no rows.

        Returns
        -------
        onnx.ModelProto
            Each tested column is an input of shape (n_rows,), named as the column: doubles with
            NaN for missing, or strings with "<missing>". Booleans are 0 and 1, and times are
            microseconds, from 1970 for dates. A bare leaf takes the first column. The outputs
            are the class, and then the probabilities, of shape (n_rows, n_classes). A regression
            has one output, its value.
        """
        if not isinstance(blend, bool | np.bool_):
            raise bad_option("blend", "True or False", blend)
        model = self._model
        require("onnx", "onnx", "to_onnx")
        from .._export.onnx.model import to_onnx

        return to_onnx(model, blend=bool(blend))
