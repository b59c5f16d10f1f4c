"""The methods that write a fitted tree in a form that runs elsewhere."""

from .fitted import Fitted


class Exporting(Fitted):  # Exports are imported on use, to keep `import id3fast` quick.
    def to_sql(self) -> str:
        """The tree as SQL, for SQLite and DuckDB.

        Returns
        -------
        str
            One expression that gives `predict`'s class, over columns named as in training.
        """
        from .._export.sql.cases import to_sql

        return to_sql(self._model)
