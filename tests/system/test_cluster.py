"""The job as a command: on a standalone master with two workers, and by `spark-submit`."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark
import pytest

import spark_export
from spark_export import drafting
from spark_export.export import Export
from tests.spark_export import reference
from tests.spark_export.generated import generate
from tests.support.processes import MUSTER, wait_until

SPARK_HOME = Path(pyspark.__file__).parent
JOB = Path(spark_export.__file__).with_name("__main__.py")
# Short-lived Java processes would spend most of their time optimising themselves.
ENVIRONMENT = {
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_SCALA_VERSION": "2.13",
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
}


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
        log = tmp_path / "master.log"
        url = wait_until(lambda: re.search(r"master at (spark://\S+)\n", log.read_text()), log)[1]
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


def test_following_on_two_workers_gives_the_same_tables(java, master, tmp_path):
    exports, events, out = tmp_path / "logs", tmp_path / "events", tmp_path / "review"
    generate(exports, seconds=200, edits=300, rate_hz=2)
    events.mkdir()
    conf = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        # As for a huge log: the steps that read its bulk are spread out, and the rest are not.
        drafting.SMALL_SETTING: 70_000,
        # Every join of theirs is a real shuffle, and none waits for a compiler.
        **drafting.INTERPRETED,
        "spark.sql.shuffle.partitions": 2,
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.locality.wait": 0,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events,
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.executor.extraJavaOptions": ENVIRONMENT["JAVA_TOOL_OPTIONS"],
    }
    command = [MUSTER, "analyze", f"file://{exports}", "--out", out, "--limit", "thrust=2400"]
    command += ["--follow", "--master", master]
    command += [f"--conf={key}={value}" for key, value in conf.items()]
    environment = os.environ | ENVIRONMENT | java
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as following:
        try:
            assert following.stdout.readline() == f"{out / 'report.html'}\n"
            following.send_signal(signal.SIGINT)
            assert following.wait(120) == 130
        finally:
            following.kill()

    assert "Vehicle was cut off" in (out / "report.html").read_text(encoding="utf-8")
    with reference.compute([exports], {"thrust": 2400}) as database:
        for table in reference.TABLES:
            reference.assert_agrees(database, out / "tables", table)
    (history,) = events.glob("app-*")
    lines = history.read_text().splitlines()[:-1]
    tasks = [json.loads(line) for line in lines if "ListenerTaskEnd" in line]
    shuffling = [task for task in tasks if task["Task Type"] == "ShuffleMapTask"]
    assert {task["Task Info"]["Executor ID"] for task in shuffling} == {"0", "1"}


def test_the_job_reviews_a_team_that_has_done_nothing(java, tmp_path):
    with Export(tmp_path / "logs", "new", "session") as export:
        export.add("names", [{"kind": "team", "id": "new", "name": "New"}])
    command = [sys.executable, "-P", JOB, tmp_path / "logs", "--out", tmp_path / "review"]
    done = subprocess.run(command, env=os.environ | java, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "no activity yet" in (tmp_path / "review/report.html").read_text(encoding="utf-8")


def test_spark_submit_runs_the_job(tmp_path):
    """As far as Spark's first answer: the rest would only warm up another Java."""
    command = [
        SPARK_HOME / "bin/spark-submit",
        "--master=local[1]",
        "--conf=spark.ui.enabled=false",
    ]
    command += [JOB, tmp_path / "absent", "--out", tmp_path / "review"]
    done = subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 1
    assert "absent does not exist" in done.stdout + done.stderr
