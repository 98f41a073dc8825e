"""Writes every table, each from the written tables that it needs, and each in a way that fits.

Most steps have little to read, even when the log is huge. Spark's usual way costs such a step half
a dozen jobs and as many runs of a Java compiler, which is far more than its rows do. So a step with
little to read runs as one task with no shuffle, and one with next to nothing is not compiled.
"""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import fields
from enum import Enum, auto
from functools import cache
from graphlib import TopologicalSorter

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from spark_export.files import Place, literal
from spark_export.pipeline import NEEDS, STEPS, WRITTEN
from spark_export.reading import Log, LogFiles
from spark_export.settings import Settings

# The bytes of Parquet under which a step is tiny, or small. The setting replaces the second.
TINY_BYTES, SMALL_BYTES, SMALL_SETTING = 400 << 10, 4 << 20, "spark.muster.smallStepBytes"
# A byte of samples is about this much more work than a byte of other events.
_SAMPLE_WEIGHT = 4
# The bulk of what each step reads from the log.
_READS = {
    "launches": ["entries"],
    "exercises": ["actions"],
    "entries": ["entries"],
    "actions": ["actions"],
    "deliveries": ["deliveries"],
    "sample_blocks": ["samples"],
    "samples": ["samples"],
    "names": ["names"],
    "links": ["links"],
    "outages": ["presence"],
}
_ONE_TASK = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.maxSinglePartitionBytes": str(2**63 - 1),
    "spark.sql.shuffle.partitions": "1",
}
INTERPRETED = _ONE_TASK | {
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
}
# The least and greatest of a column of ids help no query, and cost a comparison for every value.
_PARQUET = {
    "parquet.column.statistics.enabled": "false",
    "parquet.column.statistics.enabled#time": "true",
    "parquet.column.statistics.enabled#exercise": "true",
    "parquet.size.statistics.enabled": "false",
}
# Planning one table overlaps with running another.
_AT_ONCE = 3


class _Size(Enum):
    TINY = auto()
    SMALL = auto()
    LARGE = auto()


class Draft:
    """The tables in a folder, each under its name."""

    def __init__(
        self, spark: SparkSession, files: LogFiles, settings: Settings, folder: Place
    ) -> None:
        self._files, self._settings, self._folder = files, settings, folder
        self._small_bytes = int(spark.conf.get(SMALL_SETTING, None) or SMALL_BYTES)
        self._sessions = {
            _Size.TINY: session_with(spark, INTERPRETED),
            _Size.SMALL: session_with(spark, _ONE_TASK),
            _Size.LARGE: spark,
        }
        self._schemas: dict[str, StructType] = {}
        self._bytes: dict[str, int] = {}
        self._log, self._open = cache(self._read_log), cache(self._read_table)

    def table(self, name: str) -> DataFrame:
        return self._open(name, self._size(self._bytes[name]))

    def write(self, done: Callable[[str], None]) -> None:
        self._log(_Size.TINY)  # says at once if there is nothing to read
        order = TopologicalSorter({name: STEPS.keys() & NEEDS[name] for name in STEPS})
        order.prepare()
        running: dict[Future[None], str] = {}
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            while order.is_active():
                running |= {pool.submit(self._write, name): name for name in order.get_ready()}
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    order.done(name := running.pop(future))
                    done(name)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _write(self, name: str) -> None:
        reads = sum(self._bytes.get(need, 0) for need in NEEDS[name]) + sum(
            self._files.size(table) * (_SAMPLE_WEIGHT if table == "samples" else 1)
            for table in _READS.get(name, ())
        )
        if name not in WRITTEN:
            self._bytes[name] = reads
            return
        table, place = self._define(name, self._size(reads)), self._folder / name
        table.sparkSession.sparkContext.setJobDescription(f"Muster: {name}")
        table.write.options(**_PARQUET).mode("overwrite").parquet(place.url)
        self._schemas[name], self._bytes[name] = table.schema, place.size()

    def _size(self, reads: int) -> _Size:
        if reads >= self._small_bytes:
            return _Size.LARGE
        return _Size.TINY if reads < TINY_BYTES else _Size.SMALL

    def _define(self, name: str, size: _Size) -> DataFrame:
        def given(need: str) -> object:
            if need == "settings":
                return self._settings
            return self._log(size) if need == "log" else self._open(need, size)

        return STEPS[name](*map(given, NEEDS[name]))

    def _read_log(self, size: _Size) -> Log:
        log = self._files.read(self._sessions[size])
        if size is _Size.LARGE:
            return log
        return Log(**{each.name: getattr(log, each.name).coalesce(1) for each in fields(log)})

    def _read_table(self, name: str, size: _Size) -> DataFrame:
        if name not in WRITTEN:
            return self._define(name, size)
        reader = self._sessions[size].read.schema(self._schemas[name])
        table = reader.parquet(literal((self._folder / name).url))
        return table if size is _Size.LARGE else table.coalesce(1)


def session_with(spark: SparkSession, conf: dict[str, str]) -> SparkSession:
    """Another session of the same Spark, with these settings changed."""
    session = spark.newSession()
    inherited = session.conf.getAll
    changed = {
        key: value for key, value in spark.conf.getAll.items() if inherited.get(key) != value
    }
    for key, value in (changed | conf).items():
        session.conf.set(key, value)
    return session
