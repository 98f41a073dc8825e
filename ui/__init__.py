"""Muster's window. It knows boards, tiles and teams, and no particular type of object."""

from collections.abc import Callable, Sequence
from pathlib import Path

__all__ = ["run_window"]


def run_window(
    home: Path | None,
    team: str | None = None,
    *,
    banner: str | None = None,
    controls: Sequence[tuple[str, Callable[[bool], None]]] = (),
    start_demo: Callable[[], None] | None = None,
) -> int:
    """Open the window on a profile, and return an exit status once the user has quit.

    `team` is a name or id; by default, the team last used. `banner` is shown above the board,
    with a labelled toggle for each of `controls`. `start_demo` is what "Try the demo" calls.
    Raises MusterError if the profile, or a team asked for by name, cannot be opened.
    """
    from ui.launch import run

    return run(home, team, banner, controls, start_demo)
