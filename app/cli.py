"""The `muster` command."""

import asyncio
import errno
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any

import typer

from app.commands import (
    analytics,
    answering,
    drawing,
    embedding,
    maps,
    measuring,
    members,
    network,
    objects,
    plugins,
    publishing,
    radio,
    record,
    settling,
    shared_plugins,
    tables,
    teams,
    trying,
    windows,
    wiring,
)
from app.log_file import LogFile
from app.options import Command, Home, TeamName, with_flags
from app.running import note
from live_objects import MusterError, Option, Profile
from live_objects._front_end import Plugins

_GROUPS: dict[str, list[Command]] = {
    "Teams": [
        *(windows.demo, teams.new, teams.invite, teams.join, teams.serve),
        *(members.members, members.role, members.remove, members.invites, members.revoke),
    ],
    "This laptop and its network": [
        answering.answer,
        network.status,
        network.doctor,
        windows.open_,
        windows.desktop,
    ],
    "Objects": [
        *(objects.ls, objects.cat, objects.search, embedding.embed, wiring.wire),
        *(objects.duplicate, objects.trash, objects.restore, settling.settle),
        *(publishing.add, publishing.preview, publishing.feed, publishing.stream),
        teams.starter,
        trying.try_,
    ],
    "Measuring": [measuring.measure, measuring.runs, measuring.zero, measuring.calibrate],
    "Tables": [tables.column, tables.cell, tables.rows],
    "Maps": [drawing.draw, drawing.split, drawing.letter, drawing.coverage, maps.area, maps.sheets],
    "Radio": [radio.call, radio.calls],
    "Review": [record.record, analytics.export, analytics.analyze, analytics.sql],
}


def _root(
    context: typer.Context,
    home: Home = None,
    team: TeamName = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Shared boards of live objects, for a team on one network. With no command, opens the window.

    New here? Try: muster demo

    Set MUSTER_INTERFACES=lo,eth0 to keep all traffic on those interfaces.
    """
    if version:
        from importlib import metadata

        print(f"muster {metadata.version('muster')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        raise typer.Exit(windows.open_window(home, team))
    # Given before the command, they mean what they would after it.
    given = {"MUSTER_HOME": home, "MUSTER_TEAM": team}
    os.environ.update({name: str(value) for name, value in given.items() if value})


def _plugin_options(command: str) -> list[Option]:
    plugins = Profile().plugins
    if command in ("add", "preview"):
        return [option for reader in plugins.readers() for option in reader.options]
    sources = plugins.sources("feed" if command == "feed" else "video")
    return [option for source in sources for option in source.options]


def _blocking(command: Command) -> Callable[..., None]:
    """Typer does not await, so an async command gets an event loop here."""

    @wraps(command)
    def run(**values: Any) -> None:
        if asyncio.iscoroutine(work := command(**values)):
            asyncio.run(work)

    return run


def build(words: Sequence[str]) -> typer.Typer:
    """Plugins are imported only if `words` name a command that takes their flags."""
    cli = typer.Typer(
        pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    cli.callback(invoke_without_command=True)(_root)
    for panel, commands in _GROUPS.items():
        for command in commands:
            name = command.__name__.removesuffix("_")
            if command.__module__ == publishing.__name__:
                command = with_flags(command, _plugin_options(name) if name in words else ())
            cli.command(name, rich_help_panel=panel)(_blocking(command))
    plugin = typer.Typer(help="Write, try, switch and share plugins.", no_args_is_help=True)
    for command in (*plugins.COMMANDS, *shared_plugins.COMMANDS):
        plugin.command(command.__name__.partition("_")[0])(_blocking(command))
    cli.add_typer(plugin, name="plugin", rich_help_panel="Plugins")
    return cli


class _Brief(logging.Formatter):
    """Contained failures get a line each, unless MUSTER_DEBUG asks for their tracebacks."""

    def format(self, record: logging.LogRecord) -> str:
        if os.environ.get("MUSTER_DEBUG"):
            return super().format(record)
        error = record.exc_info and record.exc_info[1]
        return record.getMessage() + (f": {Plugins.describe(error)}" if error else "")


@contextmanager
def _output() -> Iterator[None]:
    """Makes stdout safe to write to, and reports what could not be written."""
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")  # a teammate's name may not fit this terminal's encoding
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it ends
        if error.errno == errno.EPIPE:
            sys.exit(1)
        what = error.filename or "the output"
        raise MusterError(f"Cannot write {what}: {error.strerror}.") from None


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Brief())
    log_file = LogFile()
    logging.basicConfig(handlers=[handler, log_file])
    # A shell that asks for completions passes the line so far in its own variable.
    typed = os.environ.get("COMP_WORDS", "") + os.environ.get("_TYPER_COMPLETE_ARGS", "")
    try:
        with _output():
            build(sys.argv[1:] or typed.split())(prog_name="muster")
    except MusterError as error:
        note(f"muster: {error}")
        sys.exit(1)
    except Exception as error:
        log_file.write("CRASH", error)
        if os.environ.get("MUSTER_DEBUG") or not (plugin := Plugins.blame(error)):
            raise
        note(f"muster: The {plugin} plugin failed: {Plugins.describe(error)}")
        note("MUSTER_DEBUG=1 shows the traceback.")
        sys.exit(1)
