"""`muster export`, `analyze` and `sql`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from app.options import Home, TeamName
from app.running import note, opened_team, until_stopped
from live_objects import MusterError, Team
from spark_export import AnalysisError, Settings
from spark_export.pseudonyms import left_in, tells_place
from spark_export.settings import parse_settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from spark_export.review import Review

Master = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A cluster, such as spark://head:7077. Default: this laptop."),
]
Conf = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="A Spark setting. Repeat for more.")
]
Verbose = Annotated[bool, typer.Option("--verbose", help="Show Spark's own log.")]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


async def export(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new folder, or an earlier export.")
    ],
    content: Annotated[
        bool, typer.Option("--content", help="Include actions' details, which may quote people.")
    ] = False,
    pseudonyms: Annotated[
        bool,
        typer.Option("--pseudonyms", help="Replace names and devices, and leave out positions."),
    ] = False,
    positions: Annotated[
        bool, typer.Option("--positions", help="Keep exact positions despite --pseudonyms.")
    ] = False,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Write the whole team's session logs as Parquet. Run it again to add what is new.

    Example: muster export logs
    """
    finished = False

    async def work() -> None:
        nonlocal finished
        async with opened_team(home, team) as opened:
            await opened.synced()
            await export_logs(
                opened, folder, content=content, pseudonyms=pseudonyms, positions=positions
            )
            finished = True

    await until_stopped(work())
    if not finished:
        raise MusterError(f"Stopped. Nothing was added to {folder}.")


async def export_logs(
    team: Team, folder: Path, *, content: bool, pseudonyms: bool, positions: bool = False
) -> None:
    from live_objects._front_end import LogRows
    from spark_export.coverage import gaps_in_logs
    from spark_export.export import Export
    from spark_export.sample_rows import Origin, SampleSource

    log = LogRows(team)
    choices = {"content": content, "pseudonyms": pseudonyms, "positions": positions}
    hidden = tells_place if pseudonyms and not positions else None
    with _explained(f"Cannot export to {folder}"):
        with Export(folder, team.id, log.session, secret=log.secret, **choices) as out:
            async for table, row in log.events():
                out.add(table, [row])
            async for origin, batch in log.samples.read(hidden):
                whose = batch.provenance
                source = SampleSource(whose.device, whose.run, batch.units, whose.taken is not None)
                out.add_samples(Origin(**origin), batch.time, batch.columns, batch.relative, source)
            out.add("holdings", log.samples.holdings)
            out.add("names", log.names())
        for file, why in out.bad_files.items():
            note(f"Ignored {file}: {why}. What this laptop holds of it was written again.")
        for text in (*log.notes, *gaps_in_logs(folder, team.id)):
            note(text)
    if pseudonyms:
        note(left_in(content=content, positions=positions))
    added = out.added | {"samples": out.added["samples"] - out.computed}
    counts = [f"{added[each]:,} {each}" for each in ("actions", "deliveries", "samples")]
    if out.computed:
        counts.append(f"{out.computed:,} computed rows")
    print(f"Added to {folder}: {', '.join(counts)}")


def analyze(
    folders: Annotated[
        list[str],
        typer.Argument(metavar="DIR...", help="Exports, or folders or URLs that hold some."),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="Where report.html and tables/ go.")],
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANNEL=VALUE", help="Report the time that a channel was over this."),
    ] = None,
    exercise: Annotated[
        str | None,
        typer.Option(metavar="[TEAM:]N", help="The exercise to tell in full. Default: the latest."),
    ] = None,
    pause_hours: Annotated[
        float, typer.Option(help="A pause of this length starts a new exercise.")
    ] = Settings.pause_hours,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep the results current as the exports grow.")
    ] = False,
    master: Master = None,
    conf: Conf = None,
    # For the window, which reads its progress from these lines.
    steps: Annotated[bool, typer.Option("--steps", hidden=True)] = False,
    verbose: Verbose = False,
    home: Home = None,
) -> None:
    """Analyse exported logs on Spark, and write report.html and tables/.

    Example: muster analyze logs --out review --limit thrust=2400
    """
    try:
        settings = parse_settings(pause_hours, limit or (), exercise)
    except AnalysisError as error:
        raise typer.BadParameter(str(error)) from error
    if not follow:
        _require(folders)
    # A follower's input may grow to any size.
    with _spark([] if follow else folders, master, conf, verbose) as spark:
        Thread(target=import_module, args=["spark_export.report.page"], daemon=True).start()
        if follow:
            from spark_export.follow import follow as start

            stream = start(spark, folders, out, settings, _announce)
            note(f"Following {', '.join(folders)}. Press Ctrl+C to stop.")
            stream.awaitTermination()
        else:
            from spark_export import write_review

            with _progress(steps) as progress:
                review = write_review(spark, folders, out, settings, progress=progress)
            _announce(review)


def sql(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A review, or exported logs.")],
    query: Annotated[str, typer.Argument(help="Spark SQL. SHOW TABLES lists the tables.")],
    format: Annotated[
        Format | None, typer.Option(help="Default: a table on a terminal, and CSV otherwise.")
    ] = None,
    master: Master = None,
    conf: Conf = None,
    verbose: Verbose = False,
    home: Home = None,
) -> None:
    """Ask your own question of the review's tables.

    Example: muster sql review "SELECT member_name, actions FROM participation"
    """
    _require([folder])
    with _spark([folder], master, conf, verbose) as spark:
        from spark_export import answers
        from spark_export.query import ask

        shown = format or (Format.table if sys.stdout.isatty() else Format.csv)
        write = {
            Format.table: answers.as_table,
            Format.csv: answers.as_csv,
            Format.json: answers.as_json,
        }
        write[shown](ask(spark, folder, query), sys.stdout)


def _require(folders: list[str]) -> None:
    """Spark would find this out too, but only after taking its time to start."""
    for folder in folders:
        if ":/" not in folder and not Path(folder).exists():
            raise MusterError(f"{folder} does not exist. Make it with `muster export {folder}`.")


@contextmanager
def _explained(doing: str) -> Iterator[None]:
    try:
        yield
    except AnalysisError as error:
        raise MusterError(str(error)) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MusterError(f"{doing}: {error.strerror or error}.") from error


@contextmanager
def _spark(
    folders: list[str], master: str | None, conf: list[str] | None, verbose: bool
) -> Iterator["SparkSession"]:
    from spark_export import launch

    if wrong := [each for each in conf or () if "=" not in each]:
        raise typer.BadParameter(f"--conf takes KEY=VALUE, not {wrong[0]}.")
    given = dict(each.split("=", 1) for each in conf or ())
    usual = launch.configuration(master or given.get("spark.master"), launch.is_small(folders))
    with _explained("Spark failed"), launch.spark_session(usual | given, verbose) as spark:
        yield spark


@contextmanager
def _progress(steps: bool) -> Iterator[Callable[[int, int, str], None]]:
    if steps:
        yield lambda done, total, label: note(f"[{done}/{total}] {label}")
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("")
        yield lambda done, total, label: bar.update(
            task, completed=done, total=total, description=f"{label:<26}"
        )


def _announce(review: "Review | AnalysisError") -> None:
    if isinstance(review, AnalysisError):
        note(str(review))
        return
    for text in review.cautions:
        note(text)
    print(review.report, flush=True)
