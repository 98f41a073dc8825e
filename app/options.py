"""Options that many commands share, and those that plugins add."""

import inspect
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from live_objects import Option


def _use_home(home: Path | None) -> Path | None:
    """So that the log file, and any process started from here, finds the same profile."""
    if home:
        os.environ["MUSTER_HOME"] = str(home)
    return home


Home = Annotated[
    Path | None,
    typer.Option(
        "--home",
        envvar="MUSTER_HOME",
        metavar="DIR",
        help="The profile's folder.",
        callback=_use_home,
    ),
]
TeamName = Annotated[
    str | None,
    typer.Option(
        "--team", envvar="MUSTER_TEAM", metavar="NAME", help="Which team, if there are several."
    ),
]
Peers = Annotated[
    list[str] | None,
    typer.Option(
        "--peer", metavar="HOST:PORT", help="A member's address, if discovery is blocked."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def with_flags(command: Callable[..., None], options: Iterable[Option]) -> Callable[..., None]:
    """The command with a flag for each plugin option. Those given arrive in its `**given`."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    taken = {"help", *(each.name for each in own)}
    flags = {option.name: option for option in reversed(list(options)) if option.name not in taken}
    names = {f"flag_{at}": name for at, name in enumerate(reversed(flags))}

    def flagged(**values: Any) -> None:
        chosen = {name: values.pop(key) for key, name in names.items()}
        given = {
            name: "yes" if v is True else v for name, v in chosen.items() if v not in (None, False)
        }
        command(**values, **given)

    added = [_parameter(key, flags[name]) for key, name in names.items()]
    flagged.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    flagged.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    flagged.__doc__ = command.__doc__
    return flagged


def _parameter(key: str, option: Option) -> inspect.Parameter:
    choices = f" For example: {', '.join(option.choices)}." if option.choices else ""
    flag = typer.Option(
        f"--{option.name}",
        help=f"{(option.help or option.label).rstrip('.')}.{choices}",
        metavar=None if option.flag else "VALUE",
    )
    kind = Annotated[bool, flag] if option.flag else Annotated[str | None, flag]
    default = False if option.flag else None
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
