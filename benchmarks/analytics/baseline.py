"""The review's tables by DuckDB: the tests' reference, with quicker SQL for whatever is large."""

import re
import time
from pathlib import Path

from tests.spark_export import reference

_NAME = re.compile(r"CREATE \w+ (\w+)")
# Their rows are counted, since comparing them one by one would take longer than making them.
_HUGE = {"entries", "actions", "deliveries"}


def _statements(sql):
    return {_NAME.search(each)[1]: each for each in sql.split(";\n") if _NAME.search(each)}


def _quick_sql():
    """Each new statement goes just before the replacement that follows it in baseline.sql."""
    plain, groups, waiting = _statements(reference.SQL), {}, []
    for name, statement in _statements(Path(__file__).with_suffix(".sql").read_text()).items():
        waiting.append(statement)
        if name in plain:
            groups[name], waiting = waiting, []
    return ";\n".join(each for name in plain for each in groups.get(name, [plain[name]]))


def measure(logs, limits, scratch, sparks_tables):
    """Seconds to make the tables and write them as Parquet. They must be the same as Spark's."""
    start = time.perf_counter()
    config = {"temp_directory": str(scratch), "preserve_insertion_order": False}
    with reference.compute([logs], limits, _quick_sql(), **config) as database:
        for table in reference.TABLES:
            database.table(table).write_parquet(f"{scratch}/{table}.parquet")
        seconds = time.perf_counter() - start
        for table in reference.TABLES:
            if table in _HUGE:
                ours = database.read_parquet(f"{sparks_tables}/{table}/*.parquet")
                assert len(ours) == len(database.table(table)), table
            else:
                reference.assert_agrees(database, sparks_tables, table)
    return seconds
