"""The same job on a standalone master with two workers, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark
import pytest

import spark_export
from tests.spark_export import reference

SPARK_HOME = Path(pyspark.__file__).parent
# Five short-lived Java processes would spend most of their time optimising themselves.
ENVIRONMENT = {
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_SCALA_VERSION": "2.13",
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
}


def logged(log, words):
    deadline = time.monotonic() + 240
    while words not in (text := log.read_text()):
        assert time.monotonic() < deadline, text
        time.sleep(0.1)
    return text.partition(words)[2].split()[0]


@pytest.fixture
def master(tmp_path):
    started = []

    def start(role, name, *arguments):
        command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}"]
        command += ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0", *arguments]
        quiet = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
        with (tmp_path / name).open("w") as log:
            environment = os.environ | ENVIRONMENT | quiet
            started.append(subprocess.Popen(command, stdout=log, stderr=log, env=environment))

    try:
        start("master.Master", "master.log")
        url = logged(tmp_path / "master.log", "Starting Spark master at ")
        for worker in "ab":
            size = ["--cores", "1", "--memory", "1g", "--work-dir", tmp_path / worker]
            start("worker.Worker", f"{worker}.log", *size, url)
        yield url
    finally:
        for process in started:
            for each in (*psutil.Process(process.pid).children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


@pytest.mark.timeout(900)
def test_spark_submit_on_two_workers_gives_the_same_tables(master, logs, tmp_path):
    events, out = tmp_path / "events", tmp_path / "review"
    events.mkdir()
    conf = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.adaptive.enabled": "false",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.locality.wait": 0,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events,
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.executor.extraJavaOptions": ENVIRONMENT["JAVA_TOOL_OPTIONS"],
    }
    exports = logs.root / "generated"
    command = [SPARK_HOME / "bin/spark-submit", "--master", master]
    command += [f"--conf={key}={value}" for key, value in conf.items()]
    command += [Path(spark_export.__file__).with_name("__main__.py"), f"file://{exports}"]
    command += ["--out", out, "--limit", "thrust=2400"]
    done = subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]

    assert "Vehicle was cut off" in (out / "report.html").read_text(encoding="utf-8")
    with reference.compute([exports], {"thrust": 2400}) as database:
        for table in reference.TABLES:
            reference.assert_agrees(database, out / "tables", table)
    (history,) = events.glob("app-*")
    tasks = [json.loads(line) for line in history.read_text().splitlines() if "TaskStart" in line]
    assert {task["Task Info"]["Executor ID"] for task in tasks} == {"0", "1"}
