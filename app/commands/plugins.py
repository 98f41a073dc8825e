"""`muster plugin`: `new`, `try`, `list`, `on` and `off`. `shared_plugins` has the rest."""

import logging
import os
import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from app.display import require_window_system
from app.listing import print_rows
from app.options import Command, Home, Json
from app.running import note
from live_objects import MusterError, Profile
from live_objects._front_end import PluginStatus

PluginName = Annotated[
    str, typer.Argument(metavar="NAME", help="A name from `muster plugin list`.")
]


def new(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The new folder, and so the type.")],
    home: Home = None,
) -> None:
    """Write a working plugin project, with a view and tests, to change into your own.

    Example: muster plugin new kit-list
    """
    from app.scaffold import write_project

    taken = {each for status in _installed(home) for each in (status.name, *status.types)}
    for path in write_project(name, {"board", *taken}):
        print(path)
    folder = shlex.quote(str(name if name.is_absolute() else f"./{name}"))
    note(f"\nTry it: muster plugin try {folder}\nPut it in the palette: pip install -e {folder}")


def try_out(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The plugin's folder.")] = Path(),
    home: Home = None,
) -> None:
    """Open two linked windows on loopback, which reload a plugin whenever you save it.

    It need not be installed, and your profile is left alone.

    Example: muster plugin try kit-list
    """
    from app.plugin_project import PluginProject

    require_window_system()
    from ui import run_trial

    os.environ.update(MUSTER_INTERFACES="lo", MUSTER_DEBUG="1")
    project = PluginProject(path)
    with tempfile.TemporaryDirectory(prefix="muster-trial-", ignore_cleanup_errors=True) as folder:
        run_trial(Path(folder), project.load, project.stamp)


def list_plugins(as_json: Json = False, home: Home = None) -> None:
    """List the installed plugins, and say why any failed to load.

    Example: muster plugin list --json
    """
    rows = [
        {
            "name": each.name,
            "state": "failed" if each.error else "on" if each.enabled else "off",
            "package": each.distribution,
            "version": each.version,
            "types": list(each.types) if as_json else ", ".join(each.types),
            "error": each.error,
        }
        for each in _installed(home)
    ]
    print_rows(rows, as_json, "No plugin is installed. Install Muster again to get its own back.")


def on(name: PluginName, home: Home = None) -> None:
    """Switch a plugin back on.

    Example: muster plugin on video
    """
    Profile(home).plugins.enable(name, True)
    if error := next(each.error for each in _installed(home) if each.name == name):
        raise MusterError(f"{name} is on, but does not load: {error}")
    note(f"{name} is on. A window that is open gets it when it is next opened.")


def off(name: PluginName, home: Home = None) -> None:
    """Switch a plugin off for this profile. Its objects are still kept and passed on.

    Example: muster plugin off video
    """
    Profile(home).plugins.enable(name, False)
    note(f"{name} is off. A window that is open keeps it until it is closed.")


COMMANDS: list[Command] = [new, try_out, list_plugins, on, off]


def _installed(home: Path | None) -> list[PluginStatus]:
    """Without a warning for each failure, unless its traceback is wanted."""
    logging.disable(logging.NOTSET if os.environ.get("MUSTER_DEBUG") else logging.WARNING)
    try:
        return Profile(home).plugins.installed()
    finally:
        logging.disable(logging.NOTSET)
