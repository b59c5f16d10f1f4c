"""Real SQL engines. Each loads a table under its default settings, and selects from it.

ID3FAST_ENGINES lists those to test, with commas. Spark and MySQL itself run only if it names them.
"""

import contextlib
import datetime as dt
import os
import sqlite3

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import servers

WANTED = os.environ.get("ID3FAST_ENGINES", "sqlite,duckdb,postgresql,mariadb").split(",")


def _arrow(X):
    """Arrow keeps NaN apart from NULL, and float32 apart from float64."""
    table = pa.table({**X, "place": np.arange(len(next(iter(X.values()))))})
    types = [pa.string() if pa.types.is_null(kind) else kind for kind in table.schema.types]
    return table.cast(pa.schema(zip(table.column_names, types, strict=True)))


class Engine:
    quote = '"'
    lacks = frozenset()  # of "nul", "infinity" and "duration"

    def __init__(self, connection):
        self.connection = connection

    def run(self, query):
        return self.connection.execute(query)

    def rows(self, query):
        return self.run(query).fetchall()

    def select(self, *expressions):
        """For each, its value in every row of the table t."""
        found = self.rows(f"SELECT {', '.join(expressions)} FROM t ORDER BY place")
        return [list(column) for column in zip(*found, strict=True)]

    def load(self, X):
        """Makes the table t, with the columns of X and a `place`."""
        table = _arrow(X)
        columns = [f"{self.name(one.name)} {self.sql_type(one.type)}" for one in table.schema]
        self.run("DROP TABLE IF EXISTS t")
        self.run(f"CREATE TABLE t ({', '.join(columns)})")
        cells = ([self.cell(cell) for cell in column.to_pylist()] for column in table.columns)
        self.insert(list(zip(*cells, strict=True)))

    def name(self, text):
        return self.quote + text.replace(self.quote, self.quote * 2) + self.quote

    def sql_type(self, kind):
        name = "zoned" if getattr(kind, "tz", None) else str(kind)
        return next(found for start, found in self.types.items() if name.startswith(start))

    def cell(self, value):
        return value


class Sqlite(Engine):
    dialect = "sqlite"
    lacks = frozenset({"duration"})

    def sql_type(self, kind):
        return ""

    def cell(self, value):
        return str(value) if isinstance(value, dt.date | dt.time) else value

    def insert(self, rows):
        self.connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def rows(self, query):
        # The query around an expression takes some of the parser's stack.
        return super().rows(f"SELECT * FROM (SELECT * FROM ({query}))")


class DuckDb(Engine):
    dialect = "duckdb"

    def load(self, X):
        self.connection.register("cells", _arrow(X))
        self.run("CREATE OR REPLACE TABLE t AS SELECT * FROM cells")


class PostgreSql(Engine):
    dialect = "postgresql"
    lacks = frozenset({"nul"})
    types = {  # noqa: RUF012
        "string": "text", "bool": "boolean", "int": "bigint", "uint": "numeric", "float": "real",
        "double": "float8", "decimal": "numeric", "date": "date", "timestamp": "timestamp",
        "zoned": "timestamptz", "time": "time", "duration": "interval",
    }  # fmt: skip

    def insert(self, rows):
        with self.connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


class MySql(Engine):
    dialect, quote = "mysql", "`"
    lacks = frozenset({"infinity", "duration"})
    types = {  # noqa: RUF012
        "string": "VARCHAR(30)", "bool": "BOOLEAN", "int": "BIGINT", "uint": "BIGINT UNSIGNED",
        "float": "FLOAT", "double": "DOUBLE", "decimal": "DECIMAL(20, 6)", "date": "DATE",
        "timestamp": "DATETIME(6)", "zoned": "DATETIME(6)", "time": "TIME(6)",
    }  # fmt: skip

    def __init__(self, connection):
        super().__init__(connection.cursor())
        self.run("CREATE DATABASE tests CHARACTER SET utf8mb4")
        self.run("USE tests")

    def run(self, query):
        self.connection.execute(query)
        return self.connection

    def cell(self, value):
        if isinstance(value, dt.datetime) and value.tzinfo:
            return value.astimezone(dt.UTC)
        return None if value != value else value

    def insert(self, rows):
        self.connection.executemany(
            f"INSERT INTO t VALUES ({', '.join(['%s'] * len(rows[0]))})", rows
        )


class Spark(Engine):
    dialect, quote = "spark", "`"

    def run(self, query):
        return self.connection.sql(query)

    def rows(self, query):
        found = self.run(query)
        found = found.toDF(*(f"c{at}" for at in range(len(found.columns)))).toArrow()
        return list(zip(*(column.to_pylist() for column in found.columns), strict=True))

    def load(self, X):
        from pyspark.sql.pandas.types import from_arrow_schema

        table = _arrow(X)
        schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
        self.connection.createDataFrame(table, schema).createOrReplaceTempView("t")


def _spark_session():
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        # Or a small table would be answered by the planner, and not by generated code.
        "spark.sql.optimizer.excludedRules": (
            "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"
        ),
    }
    return (
        pytest.importorskip("pyspark.sql").SparkSession.builder.config(map=settings).getOrCreate()
    )


_ENGINES = {
    "sqlite": (Sqlite, lambda: contextlib.closing(sqlite3.connect(":memory:"))),
    "duckdb": (DuckDb, lambda: duckdb.connect(config={"threads": 1})),
    "postgresql": (PostgreSql, servers.postgresql),
    "mariadb": (MySql, lambda: servers.mysql(mariadb=True)),
    "mysql": (MySql, lambda: servers.mysql(mariadb=False)),
    "spark": (Spark, _spark_session),
}


class Engines(contextlib.ExitStack):
    """Starts each engine when it is first wanted, and stops them all at the end."""

    def __init__(self):
        super().__init__()
        self._started = {}

    def __getitem__(self, name):
        if name not in self._started:
            make, connect = _ENGINES[name]
            self._started[name] = make(self.enter_context(connect()))
        return self._started[name]
