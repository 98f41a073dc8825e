"""Starts Spark's Java process quietly, sized for the job, and turns its failures into sentences."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING

from spark_export.errors import AnalysisError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

OLDEST_JAVA = 17
# Under this size, Java's optimising compiler costs more time than it saves.
SMALL_BYTES = 48 << 20

_GET_JAVA = (
    f"Install Java {OLDEST_JAVA} or later (on Debian: sudo apt install default-jre-headless), "
    "or point JAVA_HOME at it."
)
_JAVA = "-XX:+UseParallelGC -XX:MetaspaceSize=256m"
# No optimising compiler, and no verifying of Spark's own twenty thousand classes.
_HASTY = "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
# The optimising compiler is kept for code that runs for each row, and spared the planner.
_CHOOSY = (
    "-XX:Tier4InvocationThreshold=200000 -XX:Tier4MinInvocationThreshold=50000 "
    "-XX:Tier4CompileThreshold=400000 -XX:Tier4BackEdgeThreshold=400000"
)
_BUSIEST = (
    "spark-catalyst",
    "spark-sql",
    "scala-library",
    "spark-core",
    "hadoop-client",
    "parquet",
)
_ALWAYS = {
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
_ON_THIS_LAPTOP = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": f"{_JAVA} {_CHOOSY}",
    # Rows are ten times as large in memory as in a shuffle's files, and a task's must fit to sort.
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16m",
    # These serve the web UI, and clusters shared between users.
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "0",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.shuffle.partitions": "64",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "100000",
    # Tables are drafted in a folder of their own, so the slower two-stage commit adds nothing.
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
}
_SMALL = {
    "spark.driver.extraJavaOptions": f"{_JAVA} {_HASTY}",
    "spark.sql.shuffle.partitions": "4",
    "spark.buffer.pageSize": "1m",
    "spark.sql.constraintPropagation.enabled": "false",
}


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    if not java:
        where = f"JAVA_HOME ({home}) has none" if home else "none was found"
        raise AnalysisError(f"Spark needs Java, and {where}. {_GET_JAVA}")
    try:
        said = subprocess.run([java, "-version"], capture_output=True, timeout=60).stderr
    except (OSError, subprocess.TimeoutExpired):
        said = b""
    if not (version := re.search(rb'version "(?:1\.)?(\d+)', said)):
        raise AnalysisError(f"Spark needs Java, and {java} does not run. {_GET_JAVA}")
    if int(version[1]) < OLDEST_JAVA:
        raise AnalysisError(f"{java} is Java {int(version[1])}, too old for Spark. {_GET_JAVA}")


def is_small(folders: Sequence[str]) -> bool:
    """Whether these are local folders that hold little."""
    if not folders or not all(Path(folder).is_dir() for folder in folders):
        return False
    files = (file for folder in folders for file in Path(folder).rglob("day=*/*.parquet"))
    return sum(file.stat().st_size for file in files) < SMALL_BYTES


def configuration(master: str | None, small: bool) -> dict[str, str]:
    if master and not re.fullmatch(r"local(\[.*\])?", master):
        return _ALWAYS | {"spark.master": master}
    local = {"spark.master": master or "local[*]"}
    local["spark.driver.extraClassPath"] = _busiest_jars()
    return _ALWAYS | _ON_THIS_LAPTOP | local | (_SMALL if small else {})


def _busiest_jars() -> str:
    """Java searches Spark's 300 jars in turn for every class, so these had better come first."""
    package = find_spec("pyspark")
    if "SPARK_HOME" in os.environ or not package or not package.origin:
        return ""
    jars = Path(package.origin).with_name("jars")
    return os.pathsep.join(str(jar) for name in _BUSIEST for jar in jars.glob(f"{name}*.jar"))


@contextmanager
def spark_session(conf: Mapping[str, str], verbose: bool = False) -> Iterator["SparkSession"]:
    """A session for one command. Java ends when this process does, however that ends."""
    check_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if conf.get("spark.driver.bindAddress") == "127.0.0.1":
        # A field laptop's name may not resolve.
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")

    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.logger import PySparkLogger
    from pyspark.sql import SparkSession

    if not verbose:
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            PySparkLogger.getLogger(name).disabled = True
        # Py4J logs a lost connection, as on Ctrl+C, besides raising it.
        logging.getLogger("py4j").setLevel(logging.CRITICAL)
    with tempfile.TemporaryFile() as chatter:
        spark = None
        try:
            with _inherited_output(None if verbose else chatter):
                spark = (
                    SparkSession.builder.appName("Muster review")
                    .config(map=dict(conf))
                    .getOrCreate()
                )
            yield spark
        except (Py4JError, PySparkException) as error:
            if verbose:
                raise
            chatter.seek(0)
            said = str(error) if spark else chatter.read().decode(errors="replace") + f"\n{error}"
            raise AnalysisError(f"Spark failed: {_cause(said)} (--verbose shows more)") from error
        finally:
            if spark:
                with suppress(Py4JError, OSError):
                    spark.stop()


@contextmanager
def _inherited_output(file: IO[bytes] | None) -> Iterator[None]:
    """Processes started in this block write to `file`, or else only to stderr, for good."""
    sys.stdout.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    try:
        for number in saved:
            os.dup2(file.fileno() if file else saved[2], number)
        yield
    finally:
        for number, copy in saved.items():
            os.dup2(copy, number)
            os.close(copy)


def _cause(said: str) -> str:
    """The deepest reason in a Java stack trace, or else its first line."""
    if "OutOfMemoryError" in said:
        return "it ran out of memory. Give it more with --conf spark.driver.memory=8g."
    if "UnsupportedOperationException: getSubject" in said:  # older Hadoop, on Java 23 or later
        return "this Java is too new for it. Update pyspark, or point JAVA_HOME at Java 17 or 21."
    reasons = re.findall(r"^(?:Caused by: |: |Exception in .*? )[\w.$]+: (.+)", said, re.MULTILINE)
    lines = [line for line in said.splitlines() if line.strip() and not line.startswith("WARNING")]
    return str((reasons or lines[:1] or ["no reason was given"])[-1][:400])
