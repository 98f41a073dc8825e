"""The whole job: exports in; `tables/` and `report.html` out."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike

from pyspark.sql import SparkSession

from spark_export.files import Place
from spark_export.pipeline import STEPS, WRITTEN, Tables
from spark_export.reading import read_log
from spark_export.report.facts import gather
from spark_export.report.findings import cautions
from spark_export.settings import Settings

Progress = Callable[[int, int, str], None]
"""Called with the steps done, the steps in all, and what is happening."""


@dataclass(frozen=True)
class Review:
    report: str
    cautions: list[str]
    """What a reader should know before trusting it: bad files, missing logs, wrong clocks."""


def write_review(
    spark: SparkSession,
    folders: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    settings: Settings | None = None,
    progress: Progress = lambda done, total, label: None,
) -> Review:
    """Analyses the exports. An earlier review in `out` stays until the new one is complete."""
    settings = settings or Settings()
    total = len(STEPS) + 2
    progress(0, total, "Checking the files")
    tables = Tables(read_log(spark, folders), settings)
    steps = iter(range(1, total))

    target = Place(spark, str(out))
    staging = target / "_unfinished"
    # A name of its own, so that tasks of a cancelled run cannot write into this one.
    draft = staging / secrets.token_hex(4)
    try:
        tables.write(draft.url, lambda name: progress(next(steps), total, f"Made table {name}"))
        progress(next(steps), total, "Writing the report")
        facts = gather(tables, settings)
        # Imported late: the command line loads the plotting library while Spark works.
        from spark_export.report.page import render

        (draft / "report.html").write(render(facts).encode())
        (target / "tables").make_folder()
        for name in WRITTEN:
            (draft / name).replace(target / f"tables/{name}")
        (draft / "report.html").replace(target / "report.html")
    finally:
        staging.remove()
    progress(total, total, "Done")
    return Review((target / "report.html").url.removeprefix("file:"), cautions(facts))
