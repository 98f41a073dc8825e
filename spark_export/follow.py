"""Keeps a review current as exports grow, with Structured Streaming.

The stream's source is the arrival of log files, and its checkpoint remembers which it has seen.
A late file can move a clock's offset, or turn a silence into a delivery, and so change any earlier
row. Each batch therefore rebuilds the tables and replaces them, which is also why a batch that is
replayed after a crash counts nothing twice.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import reduce
from os import PathLike

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.streaming.query import StreamingQuery

from spark_export.errors import AnalysisError
from spark_export.files import Place, literal
from spark_export.review import Review, write_review
from spark_export.settings import Settings

_FILES = "path string, modificationTime timestamp, length long, content binary"


def follow(
    spark: SparkSession,
    folders: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    settings: Settings,
    updated: Callable[[Review | AnalysisError], None],
    every_s: float = 2,
) -> StreamingQuery:
    """Starts the stream. `updated` hears of each new review, or of why there is none yet."""
    places = [Place(spark, str(folder)) for folder in folders]
    for place in places:
        place.make_folder()
    arrivals = [
        spark.readStream.format("binaryFile")
        .schema(_FILES)
        # Spark would otherwise ignore a file copied in with a date more than a week old.
        .options(recursiveFileLookup=True, pathGlobFilter="v*.parquet", maxFileAge="36500d")
        .load(literal(place.url))
        .select("path")
        for place in places
    ]

    def rebuild(_files: DataFrame, _batch: int) -> None:
        try:
            updated(write_review(spark, folders, out, settings))
        except AnalysisError as error:
            updated(error)

    # A checkpoint fits one list of sources, and vouches for tables made with one set of settings.
    job = hashlib.sha256(repr(([place.url for place in places], settings)).encode()).hexdigest()
    target = Place(spark, str(out))
    checkpoint = target / f"_follow/{job[:12]}"
    if not (checkpoint.exists() and (target / "report.html").exists()):
        (target / "_follow").remove()
    return (
        reduce(DataFrame.unionByName, arrivals)
        .writeStream.foreachBatch(rebuild)
        .option("checkpointLocation", checkpoint.url)
        .trigger(processingTime=f"{round(every_s * 1000)} milliseconds")
        .start()
    )
