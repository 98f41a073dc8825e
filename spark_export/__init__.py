"""Session logs → Parquet → Spark tables → report.

From a notebook, with your own `SparkSession`:

    log = spark_export.read_log(spark, ["exports/"])
    tables = spark_export.Tables(log)
    tables["participation"].show()

Each table's own `DataFrame → DataFrame` function is in `spark_export.tables`. The other modules are
private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spark_export.errors import AnalysisError
from spark_export.settings import Settings

if TYPE_CHECKING:
    from spark_export.pipeline import Tables
    from spark_export.reading import Log, read_log
    from spark_export.review import Review, write_review

__all__ = ["AnalysisError", "Log", "Review", "Settings", "Tables", "read_log", "write_review"]

# Exporting must not pay for importing Spark, nor the command line for either.
_HOMES = {
    "Log": "reading",
    "Review": "review",
    "Tables": "pipeline",
    "read_log": "reading",
    "write_review": "review",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"spark_export.{_HOMES[name]}"), name)
