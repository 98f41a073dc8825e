"""The job for `spark-submit`, which owns the master, the configuration and the logging."""

import argparse
import sys

from pyspark.sql import SparkSession

from spark_export import AnalysisError, Settings, write_review
from spark_export.settings import parse_settings


def main() -> None:
    parser = argparse.ArgumentParser(description="Analyses Muster's exported session logs.")
    parser.add_argument("folders", nargs="+", metavar="DIR")
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--pause-hours", type=float, default=Settings.pause_hours)
    parser.add_argument("--limit", action="append", default=[], metavar="CHANNEL=VALUE")
    parser.add_argument("--exercise")
    given = parser.parse_args()
    try:
        settings = parse_settings(given.pause_hours, given.limit, given.exercise)
        micros = "spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"
        with SparkSession.builder.config(*micros).getOrCreate() as spark:
            print(write_review(spark, given.folders, given.out, settings).report)
    except AnalysisError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
