"""What docs/analytics.md promises for good. `promised.txt` may gain lines, and never loses one."""

import inspect
from pathlib import Path

import pyarrow.parquet as pq

import spark_export
from spark_export.files import literal
from spark_export.pipeline import NEEDS, STEPS, WRITTEN
from spark_export.schema import SCHEMAS

WORKING = {"launches", "sample_blocks", "feed_seconds"}
TESTS = Path(__file__).parents[1]


def surface(spark, review):
    for name in spark_export.__all__:
        if (value := getattr(spark_export, name)) is spark_export.AnalysisError:
            yield name
        else:
            yield from (f"{name}({each})" for each in inspect.signature(value).parameters)
    for name in STEPS:
        if WORKING.isdisjoint([name, *NEEDS[name]]):
            yield f"tables.{name}({', '.join(NEEDS[name])})"
    for name, schema in SCHEMAS.items():
        yield from (f"log {name}.{each.name} {each.type}" for each in schema)
    for name in set(WRITTEN) - WORKING:
        schema = pq.read_table(review.out / "tables" / name).schema
        yield from (f"{name}.{each.name} {each.type}" for each in schema)
    samples = spark_export.tables.samples(
        spark_export.read_log(spark, [TESTS / "formats/export1"]),
        spark.read.parquet(literal(str(review.out / "tables/sample_blocks"))),
    )
    yield from (f"samples.{name} {kind}" for name, kind in samples.dtypes if name != "writer")


def test_the_names_and_columns_are_as_promised(spark, review):
    promised = (TESTS / "spark_export/promised.txt").read_text().splitlines()
    assert set(surface(spark, review)) == set(promised)


def test_the_manual_lists_every_column_of_the_log():
    manual = (TESTS.parent / "docs/analytics.md").read_text(encoding="utf-8").splitlines()
    for table, schema in SCHEMAS.items():
        row = next(line for line in manual if line.startswith(f"| `{table}` |"))
        assert all(f"`{column}`" in row for column in schema.names[4:]), table


def test_an_export_of_version_1_opens_whole(review):
    (oven,) = review.rows("feeds", object_name="Oven")
    (exercise,) = review.rows("trends", team=oven["team"])
    assert (exercise["actions"], exercise["samples"]) == (37, 7)
    (message,) = review.rows("actions", team=exercise["team"], action="message")
    assert (message["object_name"], message["member_name"]) == ("Radio", "Member 0")
    assert "Radio check" in message["details"]
    assert (oven["channel"], oven["unit"], oven["max"]) == ("temperature", "°C", 84)
    assert len(review.rows("alerts", team=exercise["team"])) == 2
    assert len(review.rows("claims", team=exercise["team"], outcome="won")) == 2
