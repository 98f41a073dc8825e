"""Finds the log's files under some folders, and sets aside those that cannot be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from spark_export import limits
from spark_export.errors import AnalysisError
from spark_export.examination import fault
from spark_export.files import Place, literal
from spark_export.schema import CHECKED_NAME, LOG_FILE, SCHEMAS


@dataclass(frozen=True)
class Log:
    """The exported tables as they are, with duplicates and raw times."""

    names: DataFrame
    entries: DataFrame
    actions: DataFrame
    deliveries: DataFrame
    presence: DataFrame
    links: DataFrame
    samples: DataFrame
    """Also has `file`: its file's unique name, or empty if Muster did not write that."""
    holdings: DataFrame
    set_aside: DataFrame
    """The `file` and the `reason` for each file that was not read."""


class FoundFile(NamedTuple):
    url: str
    table: str
    size: int
    modified_ms: int
    intact: bool
    """Its bytes match the checksum in its name."""


def read_log(spark: SparkSession, folders: Sequence[str | PathLike[str]]) -> Log:
    """Reads every export in or under `folders`."""
    return LogFiles(spark, folders).read(spark)


class LogFiles:
    """The files of every export in or under some folders, each found sound or at fault."""

    def __init__(self, spark: SparkSession, folders: Sequence[str | PathLike[str]]) -> None:
        self._folders = folders
        self._places = [Place(spark, str(folder)) for folder in folders]
        for folder, place in zip(folders, self._places, strict=True):
            if not place.exists():
                raise AnalysisError(
                    f"{folder} does not exist. Make it with `muster export {folder}`."
                )
        found = _found(spark, self._places)
        self.faults = {
            file: why for file in found if not file.intact and (why := _examine(spark, file))
        }
        # Intact files of one name are copies of one file.
        self._sound = {
            file.url.rpartition("/")[2] if file.intact else file.url: file
            for file in found
            if file not in self.faults
        }.values()

    def size(self, table: str) -> int:
        return sum(file.size for file in self._sound if file.table == table)

    def read(self, spark: SparkSession) -> Log:
        if self.faults and not self._sound:
            file, why = next(iter(self.faults.items()))
            raise AnalysisError(
                f"None of the {len(self.faults)} log files can be read. "
                f"The first is {self._shown(file)}: {why}."
            )
        if not self._sound:
            raise AnalysisError(
                f"There are no session logs in {', '.join(map(str, self._folders))}. "
                "Write some with `muster export DIR`."
            )

        def read(table: str, *intact: bool) -> DataFrame:
            files = [each for each in self._sound if each.table == table and each.intact in intact]
            reader = spark.read.schema(from_arrow_schema(SCHEMAS[table]))
            return reader.parquet(*(literal(file.url) for file in files))

        samples = read("samples", True).withColumn("file", F.col("_metadata.file_name"))
        if any(file.table == "samples" and not file.intact for file in self._sound):
            samples = samples.unionByName(read("samples", False).withColumn("file", F.lit("")))
        events = {table: read(table, True, False) for table in SCHEMAS.keys() - {"samples"}}
        faults = {self._shown(file): why for file, why in self.faults.items()}
        return Log(**events, samples=samples, set_aside=_listing(spark, faults))

    def _shown(self, file: FoundFile) -> str:
        """From the given folder's name on: a review is passed around, and a full path says who."""
        inside = (each.url for each in self._places if f"{file.url}/".startswith(f"{each.url}/"))
        return file.url.removeprefix(next(inside, "").rpartition("/")[0]).lstrip("/")


def _found(spark: SparkSession, places: list[Place]) -> list[FoundFile]:
    """The executors check the checksums; the driver gets one small row a file."""
    files = (
        spark.read.format("binaryFile")
        .options(recursiveFileLookup=True, pathGlobFilter="*.parquet")
        .load([literal(place.url) for place in places])
    )
    promised = F.conv(F.regexp_extract("path", CHECKED_NAME, 1), 16, 10)
    rows = files.where(F.col("path").rlike(LOG_FILE.pattern)).select(
        "path",
        "length",
        F.unix_millis("modificationTime"),
        F.col("path").rlike(CHECKED_NAME) & promised.eqNullSafe(F.crc32("content").cast("string")),
    )
    read = {path: facts for path, *facts in rows.collect()}
    # Spark lists an empty file, but gives no row for it.
    return [
        FoundFile(url, match[1], *read.get(url, (0, 0, False)))
        for url in sorted(set(map(_plain, files.inputFiles())))
        if (match := LOG_FILE.search(url))
    ]


def _examine(spark: SparkSession, file: FoundFile) -> str | None:
    if file.size > limits.EXAMINED_FILE_BYTES:
        return f"it is not as Muster wrote it, and is over {limits.EXAMINED_FILE_BYTES >> 20} MB"
    return fault(file.table, Place(spark, file.url).read() if file.size else b"")


def _listing(spark: SparkSession, faults: dict[str, str]) -> DataFrame:
    # Made of literals, because `createDataFrame` would need Python on the executors.
    files, reasons = list(faults), list(faults.values())
    columns = (
        F.lit(files).cast("array<string>").alias("file"),
        F.lit(reasons).cast("array<string>").alias("reason"),
    )
    return spark.range(1, numPartitions=1).select(F.inline(F.arrays_zip(*columns)))


def _plain(url: str) -> str:
    """`inputFiles` gives encoded URLs; everything else in Spark wants Hadoop's plain form."""
    return unquote(url).replace(":///", ":/", 1)
