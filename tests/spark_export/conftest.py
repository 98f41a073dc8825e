"""Spark is slow to start, so one session makes one review of several teams for all the tests."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spark_export import Settings, launch, write_review
from tests.spark_export import awkward
from tests.spark_export.generated import generate

LIMITS = {"thrust": 2400, "thrsut": 1}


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
    return SimpleNamespace(root=root, sound=sound, faults=faults)


@pytest.fixture(scope="package")
def review(spark, logs):
    out = logs.root / "review"
    made = write_review(spark, [logs.root], out, Settings(limits=LIMITS))

    def rows(table, **where):
        found = pq.read_table(out / "tables" / table).to_pylist()
        return [row for row in found if where.items() <= row.items()]

    return SimpleNamespace(out=out, cautions=made.cautions, rows=rows, limits=LIMITS)
