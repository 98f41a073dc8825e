"""The whole job: exports in; `tables/` and `report.html` out."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike

from pyspark.sql import SparkSession

from spark_export.drafting import Draft
from spark_export.files import Place
from spark_export.pipeline import STEPS, WRITTEN
from spark_export.reading import LogFiles
from spark_export.report.evidence import cautions
from spark_export.report.facts import gather
from spark_export.settings import Settings

Progress = Callable[[int, int, str], None]
"""Called with the steps done, the steps in all, and what is happening."""
_TOTAL = len(STEPS) + 2


@dataclass(frozen=True)
class Review:
    report: str
    """The path or URL of report.html."""
    cautions: list[str]
    """What a reader should know before trusting it: bad files, missing logs, wrong clocks."""


def write_review(
    spark: SparkSession,
    folders: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    settings: Settings | None = None,
    *,
    progress: Progress = lambda done, total, label: None,
) -> Review:
    """Analyses the exports. An earlier review in `out` stays until the new one is complete."""
    progress(0, _TOTAL, "Checking the files")
    return review_files(spark, LogFiles(spark, folders), out, settings or Settings(), progress)


def review_files(
    spark: SparkSession,
    files: LogFiles,
    out: str | PathLike[str],
    settings: Settings,
    progress: Progress = lambda done, total, label: None,
) -> Review:
    steps = iter(range(1, _TOTAL))
    target = Place(spark, str(out))
    staging = target / "_unfinished"
    # A name of its own, so that tasks of a cancelled run cannot write into this one.
    draft = staging / secrets.token_hex(4)
    try:
        tables = Draft(spark, files, settings, draft)
        tables.write(lambda name: progress(next(steps), _TOTAL, f"Made table {name}"))
        progress(next(steps), _TOTAL, "Writing the report")
        facts = gather(tables.table, settings)
        # Imported late: the command line loads the plotting library while Spark works.
        from spark_export.report.page import render

        (draft / "report.html").write(render(facts).encode())
        (target / "tables").make_folder()
        for name in WRITTEN:
            (draft / name).replace(target / f"tables/{name}")
        (draft / "report.html").replace(target / "report.html")
    finally:
        staging.remove()
    progress(_TOTAL, _TOTAL, "Done")
    return Review((target / "report.html").shown, cautions(facts))
