"""Finds the log's files under some folders, and sets aside those that cannot be trusted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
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
    set_aside: DataFrame
    """The `file` and the `reason` for each file that was not read."""


def read_log(spark: SparkSession, folders: Sequence[str | PathLike[str]]) -> Log:
    """Reads every export in or under `folders`."""
    places = [Place(spark, str(folder)) for folder in folders]
    for folder, place in zip(folders, places, strict=True):
        if not place.exists():
            raise AnalysisError(f"{folder} does not exist. Make it with `muster export {folder}`.")
    found = (
        spark.read.format("binaryFile")
        .options(recursiveFileLookup=True, pathGlobFilter="*.parquet")
        .load([literal(place.url) for place in places])
    )
    tables = {
        _plain(file): match[1] for file in found.inputFiles() if (match := LOG_FILE.search(file))
    }
    if not tables:
        raise AnalysisError(
            f"There are no session logs in {', '.join(map(str, folders))}. "
            "Write some with `muster export DIR`."
        )
    intact = _intact(found)
    faults = {
        file: why
        for file in sorted(tables.keys() - intact)
        if (why := _examine(Place(spark, file), tables[file]))
    }
    if len(faults) == len(tables):
        file, why = next(iter(faults.items()))
        raise AnalysisError(
            f"None of the {len(faults)} log files can be read. The first is {_shown(file)}: {why}."
        )

    foreign = tables.keys() - intact - faults.keys()
    # Intact files of one name are copies of one file.
    ours = {file.rpartition("/")[2]: file for file in sorted(intact & tables.keys())}.values()

    def read(table: str, files: Iterable[str]) -> DataFrame:
        paths = [literal(file) for file in files if tables[file] == table]
        return spark.read.schema(from_arrow_schema(SCHEMAS[table])).parquet(*paths)

    samples = read("samples", ours).withColumn("file", F.col("_metadata.file_name"))
    if any(tables[file] == "samples" for file in foreign):
        samples = samples.unionByName(read("samples", foreign).withColumn("file", F.lit("")))
    events = {table: read(table, [*ours, *foreign]) for table in SCHEMAS.keys() - {"samples"}}
    return Log(**events, samples=samples, set_aside=_listing(spark, faults))


def _intact(found: DataFrame) -> set[str]:
    """The files whose bytes match the checksum in their name, checked by the executors."""
    checked = found.where(F.col("path").rlike(CHECKED_NAME)).where(
        F.conv(F.regexp_extract("path", CHECKED_NAME, 1), 16, 10)
        == F.crc32("content").cast("string")
    )
    return {row.path for row in checked.select("path").collect()}


def _examine(file: Place, table: str) -> str | None:
    if file.size() > limits.EXAMINED_FILE_BYTES:
        return f"it is not as Muster wrote it, and is over {limits.EXAMINED_FILE_BYTES >> 20} MB"
    return fault(table, file.read())


def _listing(spark: SparkSession, faults: dict[str, str]) -> DataFrame:
    # Made of literals, because `createDataFrame` would need Python on the executors.
    files, reasons = [_shown(file) for file in faults], list(faults.values())
    columns = (
        F.lit(files).cast("array<string>").alias("file"),
        F.lit(reasons).cast("array<string>").alias("reason"),
    )
    return spark.range(1, numPartitions=1).select(F.inline(F.arrays_zip(*columns)))


def _plain(url: str) -> str:
    """`inputFiles` gives encoded URLs; everything else in Spark wants Hadoop's plain form."""
    return unquote(url).replace(":///", ":/", 1)


def _shown(file: str) -> str:
    return file.removeprefix("file:")
