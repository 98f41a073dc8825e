"""One's own questions, in Spark SQL, of a review's tables or straight of exports."""

import re
from os import PathLike

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from spark_export.errors import AnalysisError
from spark_export.files import Place, literal
from spark_export.pipeline import STEPS, WRITTEN, Tables
from spark_export.reading import read_log


def ask(spark: SparkSession, folder: str | PathLike[str], query: str) -> DataFrame:
    """Runs `query` with the tables as views. `folder` is a review, its `tables/`, or exports."""
    words = set(re.findall(r"\w+", query.lower()))
    # Opening a table takes a moment, so only those that the query could mean are opened.
    wanted = [name for name in STEPS if name in words or "show" in words]
    place = Place(spark, str(folder))
    made = next((each for each in (place / "tables", place) if (each / "trends").exists()), None)
    if made:
        views = {
            name: spark.read.parquet(literal((made / name).url))
            for name in wanted
            if name in WRITTEN
        }
    else:
        tables = Tables(read_log(spark, [folder]))
        views = {name: tables[name] for name in wanted}
    for name, view in views.items():
        view.createOrReplaceTempView(name)
    try:
        return spark.sql(query)
    except AnalysisException as error:
        if error.getCondition() == "TABLE_OR_VIEW_NOT_FOUND":
            missing = (error.getMessageParameters() or {}).get("relationName", "of that name")
            if missing.lower() == "`samples`":
                raise AnalysisError(
                    "A review holds no copy of the samples. Give the folder of exports instead."
                ) from error
            raise AnalysisError(f"There is no table {missing}. Try: {', '.join(STEPS)}.") from error
        raise AnalysisError(str(error).split("SQLSTATE")[0].strip()) from error
