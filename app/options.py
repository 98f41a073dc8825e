"""Options that many commands share, and those that plugins add."""

import os
from collections.abc import Awaitable, Callable, Iterable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from app.running import opened_team
from live_objects import Option

Command = Callable[..., Awaitable[None] | None]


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


def team_command(command: Callable[..., Awaitable[None]]) -> Command:
    """Add `--home` and `--team`. The command gets that team, having heard from those nearby."""

    async def opening(*, home: Home = None, team: TeamName = None, **values: Any) -> None:
        async with opened_team(home, team) as opened:
            await opened.caught_up()
            await command(opened, **values)

    parameters = [*_named_parameters(command)[1:], *_named_parameters(opening)]
    return _declared(wraps(command)(opening), parameters)


def with_flags(command: Command, options: Iterable[Option]) -> Command:
    """The command with a flag for each plugin option. Those given arrive in its `**given`."""
    own = _named_parameters(command)
    taken = {"help", *(each.name for each in own)}
    flags = {option.name: option for option in reversed(list(options)) if option.name not in taken}
    names = {f"flag_{at}": name for at, name in enumerate(reversed(flags))}

    @wraps(command)
    def flagged(**values: Any) -> Awaitable[None] | None:
        chosen = {name: values.pop(key) for key, name in names.items()}
        given = {
            name: "yes" if v is True else v for name, v in chosen.items() if v not in (None, False)
        }
        return command(**values, **given)

    return _declared(
        flagged, [*own, *(_parameter(key, flags[name]) for key, name in names.items())]
    )


def _named_parameters(command: Command) -> list[Parameter]:
    return [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]


def _declared(command: Command, parameters: list[Parameter]) -> Command:
    """Typer reads a command's options from its signature and annotations."""
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _parameter(key: str, option: Option) -> Parameter:
    choices = f" For example: {', '.join(option.choices)}." if option.choices else ""
    flag = typer.Option(
        f"--{option.name}",
        help=f"{(option.help or option.label).rstrip('.')}.{choices}",
        metavar=None if option.flag else "VALUE",
    )
    kind = Annotated[bool, flag] if option.flag else Annotated[str | None, flag]
    default = False if option.flag else None
    return Parameter(key, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
