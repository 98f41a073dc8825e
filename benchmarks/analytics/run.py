"""The analytics benchmarks. Prints a Markdown table.

    python -m benchmarks.analytics.run [--quick] [--data DIR] [scale] [duckdb] [hour] [logging]

Logs are generated once into --data and reused; --generate only makes them. No timing is kept.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from benchmarks.analytics import baseline, logging_cost
from tests.spark_export.generated import generate

# About 5 million events: 3.6 million samples, and 170,000 edits with their deliveries.
SECONDS, EDITS = 3600, 170_000
SIZES = {
    "5 million": (SECONDS, EDITS, 1000),
    "50 million": (10 * SECONDS, 10 * EDITS, 1000),
    "10 Hz": (3600, 6000, 10),
    "1 kHz": (3600, 6000, 1000),
}
COUNT_ROWS = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", False).getOrCreate()
print(spark.read.option("recursiveFileLookup", True).parquet(sys.argv[1]).count())
"""
# Muster starts Java in ways that would speed any job, so the count is timed with those as well.
COUNT_ROWS_TUNED = """
import sys
from spark_export import launch
with launch.spark_session(launch.configuration(None, launch.is_small(sys.argv[1:]))) as spark:
    print(spark.read.option("recursiveFileLookup", True).parquet(sys.argv[1]).count())
"""


class Bench:
    def __init__(self, data, scratch, quick):
        self.data, self.scratch, self.share = data, scratch, 0.02 if quick else 1
        self.analyze = cache(self._analyze)

    def logs(self, name):
        seconds, edits, rate_hz = SIZES[name]
        size = {"seconds": int(seconds * self.share), "edits": int(edits * self.share)}
        folder = self.data / f"{size['seconds']}s-{size['edits']}-edits-{rate_hz}hz"
        if not (folder / "_events").exists():
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "_events").write_text(str(generate(folder, **size, rate_hz=rate_hz)))
        return folder, int((folder / "_events").read_text())

    def _analyze(self, folder):
        options = ["--limit=thrust=2400", "--conf=spark.driver.memory=2g"]
        return timed("-m", "app", "analyze", folder, "--out", self.scratch / folder.name, *options)

    def scale(self):
        (small, few), (large, many) = self.logs("5 million"), self.logs("50 million")
        base, full = self.analyze(small), self.analyze(large)
        what = f"{many / 1e6:.1f} million events, against {few / 1e6:.1f} million; 2 GB driver"
        yield ratio(what, full, base, 11)

    def duckdb(self):
        folder, events = self.logs("50 million")
        ours, tables = self.analyze(folder), self.scratch / folder.name / "tables"
        theirs = baseline.measure(folder, {"thrust": 2400}, self.scratch, tables)
        what = f"The same tables of {events / 1e6:.1f} million events, against DuckDB"
        yield ratio(what, ours, theirs, 5)

    def hour(self):
        for rate in ("10 Hz", "1 kHz"):
            folder, events = self.logs(rate)
            what = f"One hour with a {rate} sensor ({events:,} events), against counting rows"
            for how, job in (("stock", COUNT_ROWS), ("Muster's", COUNT_ROWS_TUNED)):
                counting = timed("-c", job, folder)
                yield ratio(f"{what} with {how} settings", self.analyze(folder), counting, 3)

    def logging(self):
        for work, cost in logging_cost.measure(edits=max(200, int(3000 * self.share))).items():
            yield f"Throughput lost to logging: {work}", f"{cost:.1%}", "under 5%", cost < 0.05


def ratio(what, ours, theirs, most):
    measured = f"{ours:.0f} s against {theirs:.1f} s: {ours / theirs:.1f}×"
    return what, measured, f"at most {most}×", ours <= most * theirs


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
    parser.add_argument("--generate", action="store_true", help="make the logs, and time nothing")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(rows):
        parser.error(f"no such row: {unknown.pop()}")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    given.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=given.data) as scratch:
        bench = Bench(given.data, Path(scratch), given.quick)
        if given.generate:
            for name in SIZES:
                print(*bench.logs(name), flush=True)
            return
        print("| Benchmark | Measured | Target | |\n|---|---|---|---|")
        for name in given.rows or rows:
            for *cells, met in getattr(bench, name)():
                print(f"| {' | '.join(cells)} | {'met' if met else 'missed'} |", flush=True)


if __name__ == "__main__":
    main()
