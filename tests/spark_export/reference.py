"""Runs reference.sql in DuckDB, and compares its tables with Spark's."""

import glob
from pathlib import Path

import duckdb
import numpy as np

from spark_export.pipeline import WRITTEN
from spark_export.schema import SCHEMAS

# The two that are left out are about files, where the others are about events.
TABLES = sorted(set(WRITTEN) - {"set_aside", "sample_blocks"})
SQL = Path(__file__).with_suffix(".sql").read_text()


def compute(folders, limits, sql=SQL, **config):
    """A DuckDB connection that holds every table of the review."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False, **config})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    for table, schema in SCHEMAS.items():
        files = [
            glob.escape(str(file))
            for each in folders
            for file in each.glob(f"*/{table}/*/*.parquet")
        ]
        # An empty table gives the columns that older files lack.
        database.from_arrow(schema.empty_table()).create(f"no_{table}")
        options = (
            f"hive_partitioning = false, union_by_name = true, filename = {table == 'samples'}"
        )
        found = f"UNION ALL BY NAME FROM read_parquet({files}, {options})" if files else ""
        database.execute(f"CREATE VIEW log_{table} AS FROM no_{table} {found}")
    database.execute("CREATE TABLE limits (channel VARCHAR, top DOUBLE)")
    for limit in limits.items():
        database.execute("INSERT INTO limits VALUES (?, ?)", limit)
    database.execute(sql)
    return database


def assert_agrees(database, tables, name):
    """Every column of every row, in any order, with real numbers equal to within rounding."""
    ours = database.read_parquet(
        [glob.escape(str(each)) for each in tables.glob(f"{name}/*.parquet")]
    )
    theirs = database.table(name)
    assert sorted(ours.columns) == sorted(theirs.columns)
    kinds = dict(zip(ours.columns, map(str, ours.types), strict=True))
    real = [column for column in kinds if kinds[column] == "DOUBLE"]
    exact = [
        f'epoch_us("{column}")' if "TIMESTAMP" in kind else f'"{column}"'
        for column, kind in kinds.items()
        if column not in real
    ]
    select = ", ".join(exact + [f'"{column}"' for column in real])
    found, expected = (each.select(select).order("ALL").fetchall() for each in (ours, theirs))
    assert [row[: len(exact)] for row in found] == [row[: len(exact)] for row in expected]
    for index, column in enumerate(real, len(exact)):
        values = [np.array([row[index] for row in rows], float) for rows in (found, expected)]
        np.testing.assert_allclose(*values, rtol=1e-6, atol=1e-6, err_msg=column)
    return len(found)
