"""Spark is slow to start, so one session makes one review of several teams for all the tests."""

import shutil
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spark_export import Settings, launch, write_review
from spark_export.drafting import INTERPRETED, session_with
from spark_export.files import literal
from spark_export.report.facts import gather
from spark_export.report.page import render
from tests.spark_export import awkward, simulated
from tests.spark_export.generated import generate
from tests.support.page import Page

LIMITS = {"thrust": 2400, "thrsut": 1, "heat": 50, "heat (°C)": 15}


def read(file):
    return pq.ParquetFile(pa.BufferReader(file.read_bytes())).read()


@pytest.fixture(scope="package")
def spark(java):
    with launch.spark_session(launch.configuration("local[2]", small=True)) as session:
        yield session


@pytest.fixture(scope="package")
def logs(tmp_path_factory):
    """Overlapping exports of several teams, and beside them files that must be set aside."""
    root = tmp_path_factory.mktemp("exports") / "May [100%] é"
    shutil.copytree(Path(__file__).parents[1] / "formats/export1", root / "pinned")
    awkward.write(root / "awkward")
    awkward.write_other_samples(root / "awkward too")
    awkward.write_sightings(root / "evening")
    generate(root / "generated", exercises=2, seconds=200, edits=100, rate_hz=2)
    teams = simulated.play(root)
    sound = list(root.iterdir())

    bad = root / "copied"
    shutil.copytree(root / "generated", bad)
    cut, flipped, newer, emptied, rewritten = (
        min(bad.glob(f"*/{table}/*/*"))
        for table in ("actions", "samples", "entries", "links", "deliveries")
    )
    cut.write_bytes(cut.read_bytes()[:-100])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 3] ^= 0xFF
    flipped.write_bytes(content)
    table = read(newer)
    pq.write_table(table.set_column(2, "schema_version", [[2] * len(table)]), newer)
    emptied.write_bytes(b"")
    for file in (rewritten, max(bad.glob("*/samples/*/*"))):  # sound, but by another program
        pq.write_table(pa.concat_tables([read(file)] * 2), file)
    faults = {cut: "cut short", flipped: "damaged", newer: "log version 2", emptied: "empty"}
    return SimpleNamespace(root=root, sound=sound, faults=faults, teams=teams)


@pytest.fixture(scope="package")
def review(spark, logs):
    out = logs.root / "review"
    made = write_review(spark, [logs.root], out, Settings(limits=LIMITS))

    def rows(table, **where):
        found = pq.read_table(out / "tables" / table).to_pylist()
        return [row for row in found if where.items() <= row.items()]

    return SimpleNamespace(out=out, cautions=made.cautions, rows=rows, limits=LIMITS)


@pytest.fixture(scope="package")
def report(spark, review):
    """Gives the page for an exercise. Several teams have one name, so it may take a team's id."""
    quick = session_with(spark, INTERPRETED)

    @cache
    def table(name):
        return quick.read.parquet(literal(str(review.out / "tables" / name))).coalesce(1)

    def page(exercise, team=None):
        def narrowed(name):
            if team and name == "set_aside":
                return table(name).limit(0)
            return table(name).where(f"team = '{team}'") if team else table(name)

        return Page(render(gather(narrowed, Settings(exercise=exercise))))

    return page
