"""The methods that show a fitted tree to a person."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from .._encoding.sources import table_of_row
from .._encoding.tables import encode_like
from .._export.nested import to_dict
from .._export.text import to_text
from .._export.view import Style
from ..tree import Explanation, Rule
from .fitted import Fitted

if TYPE_CHECKING:  # Exports are imported on use, to keep `import id3fast` quick.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..report import Report


class Looks(TypedDict, total=False):
    """The options that every picture takes."""

    node_numbers: bool
    class_names: Mapping[Any, str] | None
    merge_leaves: bool
    column_names: Mapping[Any, str] | None
    target_name: str | None
    class_colors: Mapping[Any, str] | None
    color_by: Any
    node: int
    highlight: Any
    report: Report | None


class Showing(Fitted):
    def to_dict(self) -> Any:
        """The classic form of the tree. It can't hold thresholds, or a compact tree's groups.

        Returns
        -------
        dict or class
            ``{column: {value: subtree or class}}``, or the class of a bare leaf.
        """
        return to_dict(self._model)

    def to_text(
        self,
        *,
        max_depth: int | None = None,
        node_numbers: bool = False,
        class_names: Mapping[Any, str] | None = None,
        merge_leaves: bool = False,
        column_names: Mapping[Any, str] | None = None,
    ) -> str:
        """The tree as indented text.

        Parameters
        ----------
        max_depth : int, optional
            The most tests to show on a path.
        node_numbers : bool, default False
            Whether to show each node's number in `tree_`, as ``#3``.
        class_names : dict of class to str, optional
            Names to show in place of some or all of the classes.
        merge_leaves : bool, default False
            Whether to show sibling leaves of one class as one leaf. The model doesn't change.
        column_names : dict of column to str, optional
            Names to show in place of some or all of the columns.

        Returns
        -------
        str
            One line a branch. A leaf shows its class and (rows) or (rows/errors), or its number
            and (rows).
        """
        return to_text(
            self._model,
            max_depth,
            Style(node_numbers, class_names, merge_leaves, column_names=column_names),
        )

    def rules(self) -> list[Rule]:
        """The tree as rules, of which a complete row matches exactly one.

        Returns
        -------
        list of id3fast.tree.Rule
            One a leaf, and an "otherwise" rule for the values that have no branch at a test. A
            compact tree has a side for every value, and so no such rules.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> print(model.rules()[0])
        if soil = clay then kale (coverage 2, precision 100%)
        """
        from .._export.rules import rules

        return rules(self._model)

    def explain(self, row: Any) -> Explanation:
        """The path that one row takes, and the class that it gets.

        Parameters
        ----------
        row : sequence of shape (n_columns,), dict, named tuple or pandas row
            All cells in the order of training, or at least the tested ones by column name.

        Returns
        -------
        id3fast.tree.Explanation

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> print(model.explain(["sand", 20]))
        soil = sand
        leaf: thyme (2)
        class thyme, probability 100%
        """
        from .._predict.explain import explain

        source = self._align(table_of_row(row))
        table = encode_like(source, self._model.schema, watched=True, only=self._model.used_columns)
        return explain(self._fitted, source, table)

    def plot(
        self, *, max_depth: int | None = None, ax: Axes | None = None, **options: Unpack[Looks]
    ) -> Figure:
        """Draw the tree with matplotlib, which the `plot` extra installs.

        Parameters
        ----------
        max_depth : int, optional
            The most tests to show on a path.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure of the size that the tree needs.
        **options
            Any of those below.

        Other Parameters
        ----------------
        node_numbers, class_names, merge_leaves, column_names
            As for `to_text`.
        target_name : str, optional
            By default, the name that y had.
        class_colors : dict of class to str, optional
            Colours for some or all of the classes: ``"#rrggbb"``, or matplotlib's names.
        color_by : class, optional
            Shade every box by its rate of this class. By default, of the `event`.
        node : int, default 0
            Where to start.
        highlight : row, optional
            Mark this row's path. It is given as to `explain`.
        report : id3fast.report.Report, optional
            From `evaluate`. Each box then shows its figures.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .._export.pictures.plot import plot_model

        return plot_model(self._model, max_depth, ax, self._style(options))

    def to_dot(self, *, max_depth: int | None = None, **options: Unpack[Looks]) -> str:
        """The tree in Graphviz's language.

        Parameters
        ----------
        max_depth, **options
            As for `plot`.

        Returns
        -------
        str
        """
        from .._export.pictures.dot import to_dot

        return to_dot(self._model, max_depth, self._style(options))

    def to_html(
        self, *, title: str | None = None, max_depth: int | None = None, **options: Unpack[Looks]
    ) -> str:
        """One page that needs no network: the tree, a table of its leaves, and a form for a case.

        Parameters
        ----------
        title : str, optional
        max_depth : int, optional
            The branches below start folded.
        **options
            As for `plot`, but `node_numbers` is on. A `report` goes into the table too.

        Returns
        -------
        str
            It is all ASCII, so it can be written in any encoding.
        """
        from .._evaluate.shown import figures_of
        from .._export.page.document import to_html

        style, report = self._style({"node_numbers": True, **options}), options.get("report")
        if report is None:
            return to_html(self._model, max_depth, style, title)
        return to_html(
            self._model, max_depth, style, title, figures_of(report), report._summary_cells()
        )

    def _style(self, options: Looks) -> Style:
        for name in options.keys() - Looks.__optional_keys__:
            raise TypeError(
                f"{name!r} is no option of a picture; they are {', '.join(Looks.__annotations__)}"
            )
        own: dict[str, Any] = dict(options)
        row, report = own.pop("highlight", None), own.pop("report", None)
        marked = () if row is None else {step.node for step in self.explain(row).steps}
        style = Style(**own, marked=marked)
        if report is None:
            return style
        from .._evaluate.shown import check_report, with_evidence

        return with_evidence(style, self._model, check_report(self._model, report))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook shows."""
        from .._export.page.document import mime_bundle

        return mime_bundle(repr(self), self._model if self._predictor else None)
