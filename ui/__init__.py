"""Muster's window. It knows boards, tiles and teams, and no particular type of object."""

from collections.abc import Callable, Sequence
from pathlib import Path

from live_objects import Plugin, Profile

__all__ = ["run_trial", "run_window"]


def run_window(
    home: Path | None,
    team: str | None = None,
    *,
    start_demo: Callable[[], None] | None = None,
    file: Path | None = None,
) -> int:
    """Open the window on a profile, and return an exit status once the user has quit.

    `team` is a name or id; by default, the team last used. "Try the demo" calls `start_demo`.
    The user is asked whether to open `file` in the team.
    Raises MusterError if the profile, or a team asked for by name, cannot be opened.
    """
    from ui.launch import Launch, run

    profile = Profile(home)
    launch = Launch(profile, start_demo, file)
    run(launch, lambda: launch.run(team), profile)
    return 0


def run_trial(
    folder: Path, load: Callable[[], Sequence[Plugin]], stamp: Callable[[], object]
) -> None:
    """Open two linked windows, on new profiles in `folder`, until the user closes one.

    They use the plugins that `load` gives, and load them again whenever `stamp` changes.
    """
    from ui.launch import run
    from ui.trial import Trial

    trial = Trial(folder, load, stamp)
    run(trial, trial.run, trial.profiles[0])
