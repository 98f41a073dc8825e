"""The `answer` command: this laptop's notices, and their buttons."""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer

from app.listing import print_json
from app.notices import code_of, describe, gather_notices, keywords
from app.options import Home, Json, TeamName
from app.running import note, opened_team
from live_objects import MusterError, NotFound, Notice, Team
from live_objects.wording import printable

_LINGER_S = 0.5  # some notices come only of comparing with a teammate
_PATIENCE_S = 3.0


async def answer(
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="A notice, as it was printed.")
    ] = None,
    action: Annotated[
        str | None, typer.Argument(metavar="[ACTION]", help="Which, if it offers several.")
    ] = None,
    as_json: Json = False,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """List the alarms and other notices that stand, or answer one, as its banner's button does.

    Example: muster answer 5be1a07c
    """
    async with opened_team(home, team, narrate=False) as opened:
        await opened.caught_up()
        await gather_notices(opened)
        if code is None:
            await asyncio.sleep(_LINGER_S)
            _list(list(opened.notices), as_json)
            return
        notice = await _find(opened, code.lower())
        label = _chosen(notice, action)
        notice.actions[label]()
        await opened.saved()
        print(printable(f"{label}: {notice.text}"), flush=True)


def _list(notices: list[Notice], as_json: bool) -> None:
    if as_json:
        print_json(
            [
                {"code": code_of(each), "level": each.level, "text": each.text}
                | {"detail": each.detail, "actions": list(each.actions)}
                for each in notices
            ]
        )
    elif notices:
        print("\n".join(map(describe, notices)))
    else:
        note("There is nothing to answer.")


async def _find(team: Team, code: str) -> Notice:
    changed = asyncio.Event()
    team.notices.subscribe(changed.set)
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_S):
            while not (found := [each for each in team.notices if code_of(each) == code]):
                await changed.wait()
                changed.clear()
            return found[0]
    standing = "".join(f"\n{describe(each)}" for each in team.notices)
    raise NotFound(
        f"There is no notice {code!r}. It may have been answered, or have escalated."
        + f" These stand:{standing}" * bool(standing)
    )


def _chosen(notice: Notice, action: str | None) -> str:
    labels = keywords(notice)
    if not labels:
        raise MusterError("That notice takes no answer. It goes when its cause does.")
    if action is None and len(labels) == 1:
        return next(iter(labels.values()))
    for word, label in labels.items():
        if (action or "").lower() in (word, label.lower()):
            return label
    raise MusterError(f"Say which answer: {' or '.join(labels)}.\n{describe(notice)}")
