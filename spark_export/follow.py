"""Keeps a review current as exports grow, with Structured Streaming.

The stream's source is the arrival of log files, and its checkpoint remembers which it has seen.
A late file can move a clock's offset, or turn a silence into a delivery, and so change any earlier
row. Each batch therefore rebuilds the tables and replaces them, which is also why a batch that is
replayed after a crash counts nothing twice.

Spark reports a file once, even one that is still being copied. So a second source ticks, and on
each tick the files that were set aside are looked at again.
"""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from functools import reduce
from os import PathLike

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.streaming.query import StreamingQuery

from spark_export.errors import AnalysisError
from spark_export.files import Place, literal
from spark_export.reading import LogFiles
from spark_export.review import Review, review_files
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
    ticks = spark.readStream.format("rate-micro-batch").options(rowsPerBatch=1, numPartitions=1)
    arrivals.append(ticks.load().selectExpr("string(NULL) AS path"))

    # A checkpoint fits one list of sources, and vouches for tables made with one set of settings.
    job = hashlib.sha256(repr(([place.url for place in places], settings)).encode()).hexdigest()
    target = Place(spark, str(out))
    checkpoint = target / f"_follow/{job[:12]}"
    if not (checkpoint.exists() and (target / "report.html").exists()):
        (target / "_follow").remove()
    reviewed = checkpoint / "reviewed.json"

    def rebuild(_batch: DataFrame, number: int) -> None:
        arrived = _arrivals(checkpoint, number)
        if _is_current(spark, reviewed, arrived):
            return
        faults: list[tuple[str, int, int]] = []
        try:
            files = LogFiles(spark, folders)
            faults = [(file.url, file.size, file.modified_ms) for file in files.faults]
            updated(review_files(spark, files, out, settings))
        except AnalysisError as error:
            updated(error)
        reviewed.write(json.dumps([arrived, faults]).encode())

    return (
        reduce(DataFrame.unionByName, arrivals)
        .writeStream.foreachBatch(rebuild)
        .option("checkpointLocation", checkpoint.url)
        .trigger(processingTime=f"{round(every_s * 1000)} milliseconds")
        .start()
    )


def _arrivals(checkpoint: Place, batch: int) -> list[str]:
    """How far each folder's source has got. The batch cannot say: an empty file has no row."""
    return re.findall(r'"logOffset":(\d+)', (checkpoint / f"offsets/{batch}").read().decode())


def _is_current(spark: SparkSession, reviewed: Place, arrived: list[str]) -> bool:
    """Whether no file has come since the last review, and none that it set aside has changed."""
    try:
        seen, faults = json.loads(reviewed.read()) if reviewed.exists() else ([], [])
    except ValueError:  # cut short by a crash
        return False
    for url, size, modified_ms in faults:
        file = Place(spark, url)
        if not file.exists() or file.size() != size or (size and file.modified_ms() != modified_ms):
            return False
    return bool(seen == arrived)
