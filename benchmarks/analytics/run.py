"""The analytics benchmarks. Prints a Markdown table.

    python -m benchmarks.analytics.run [--quick] [scale] [duckdb] [hour] [logging]

Logs are generated once into --data and reused. `duckdb` reuses the time that `scale` measured.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.analytics import logging_cost
from tests.spark_export import reference
from tests.spark_export.generated import generate

# About 5 million events: 3.6 million samples, and 170,000 edits with their deliveries.
SECONDS, EDITS = 3600, 170_000
COUNT_ROWS = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", False).getOrCreate()
print(spark.read.option("recursiveFileLookup", True).parquet(sys.argv[1]).count())
"""


class Bench:
    def __init__(self, data, quick):
        self.data, self.share = data, 0.02 if quick else 1

    def logs(self, seconds, edits, rate_hz=1000):
        size = {"seconds": int(seconds * self.share), "edits": int(edits * self.share)}
        folder = self.data / f"{size['seconds']}s-{size['edits']}-edits-{rate_hz}hz"
        if not (folder / "_events").exists():
            (folder / "_events").write_text(str(generate(folder, **size, rate_hz=rate_hz)))
        return folder, int((folder / "_events").read_text())

    def analyze(self, folder):
        out = folder.with_name(f"{folder.name}-review")
        memory = "--conf=spark.driver.memory=2g"
        seconds = timed("-m", "app", "analyze", folder, "--out", out, "--limit=thrust=2400", memory)
        (out / "seconds.json").write_text(json.dumps(seconds))
        return seconds

    def scale(self):
        (small, few), (large, many) = (self.logs(SECONDS * n, EDITS * n) for n in (1, 10))
        base, full = self.analyze(small), self.analyze(large)
        yield (
            f"{many / 1e6:.1f} million events, against {few / 1e6:.1f} million; 2 GB driver",
            f"{full:.0f} s against {base:.0f} s: {full / base:.1f}×",
            "at most 11×",
        )

    def duckdb(self):
        folder, events = self.logs(SECONDS * 10, EDITS * 10)
        out = folder.with_name(f"{folder.name}-review")
        if not (out / "seconds.json").exists():
            self.analyze(folder)
        ours = json.loads((out / "seconds.json").read_text())
        with tempfile.TemporaryDirectory(dir=self.data) as scratch:
            start = time.perf_counter()
            with reference.compute([folder], {"thrust": 2400}, temp_directory=scratch) as database:
                for table in reference.TABLES:
                    database.table(table).write_parquet(f"{scratch}/{table}.parquet")
                theirs = time.perf_counter() - start
                for table in ("trends", "activity", "latency", "feeds", "missed"):
                    reference.assert_agrees(database, out / "tables", table)
        yield (
            f"The same tables of {events / 1e6:.1f} million events, against DuckDB",
            f"{ours:.0f} s against {theirs:.0f} s: {ours / theirs:.1f}×",
            "at most 5×",
        )

    def hour(self):
        for rate_hz in (10, 1000):
            folder, events = self.logs(3600, 6000, rate_hz)
            counting, ours = timed("-c", COUNT_ROWS, folder), self.analyze(folder)
            yield (
                f"One hour with a {rate_hz:,} Hz sensor ({events:,} events), against counting rows",
                f"{ours:.0f} s against {counting:.0f} s: {ours / counting:.1f}×",
                "at most 3×",
            )

    def logging(self):
        for work, cost in logging_cost.measure(edits=max(200, int(3000 * self.share))).items():
            yield f"Throughput lost to logging: {work}", f"{cost:.1%}", "under 5%"


def timed(*arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start


def main():
    rows = ["scale", "duckdb", "hour", "logging"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}")
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the size")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "muster-logs"))
    given = parser.parse_args()
    if unknown := set(given.rows) - set(rows):
        parser.error(f"no such row: {unknown.pop()}")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    bench = Bench(given.data, given.quick)
    print("| Benchmark | Measured | Target |\n|---|---|---|")
    for name in given.rows or rows:
        for row in getattr(bench, name)():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
