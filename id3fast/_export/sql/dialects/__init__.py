"""What differs between engines. `base` is standard SQL, and each engine overrides some of it.

sqlglot's translations aren't exact: they drop fractions of a second, keep a test for NaN where
there is none, and leave MySQL's collation and Spark's variables to act on users' text.
"""

from .base import Cell, Dialect
from .duckdb import DuckDb
from .mysql import MySql
from .postgresql import PostgreSql
from .spark import Spark
from .sqlite import Sqlite

DIALECTS: dict[str, Dialect] = {
    "sqlite": Sqlite(),
    "duckdb": DuckDb(),
    "postgresql": PostgreSql(),
    "mysql": MySql(),
    "spark": Spark(),
}

__all__ = ["DIALECTS", "Cell", "Dialect"]
