"""The commands about the window: plain `muster`, `open`, `demo` and `desktop`."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.display import require_window_system
from app.options import Home, TeamName


def open_window(home: Path | None, team: str | None, file: Path | None = None) -> int:
    require_window_system()
    from ui import run_window

    def start_demo() -> None:
        subprocess.Popen([sys.executable, "-P", "-m", "app", "demo"])

    return run_window(home, team, start_demo=start_demo, file=file)


def open_(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="A .live file."),
    ] = None,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Open the window with a file, as a double click on the desktop does.

    Example: muster open drill.live
    """
    raise typer.Exit(open_window(home, team, file))


def demo(
    headless: Annotated[
        bool, typer.Option("--headless", help="Run a short exercise and write its Spark report.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the headless report goes. Default: muster-demo."),
    ] = None,
    home: Home = None,
) -> None:
    """Try a sample team of real processes, on loopback only. It leaves your profile alone.

    Example: muster demo --headless --out report
    """
    if out and not headless:
        raise typer.BadParameter("--out needs --headless, which is what writes a report.")
    from app.demo.exercise import run_demo

    raise typer.Exit(run_demo(headless=headless, out=out))


def desktop(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
    home: Home = None,
) -> None:
    """Add Muster, with its icon, to this user's menu of applications, and have it open .live files.

    Example: muster desktop
    """
    from app import desktop_entry

    if remove:
        desktop_entry.remove()
    else:
        print(desktop_entry.install())
