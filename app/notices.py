"""Notices on the command line. Any process takes delivery of its member's alarms, so each tells."""

import asyncio
from contextlib import suppress
from hashlib import blake2b

from live_objects import Board, Hooks, MusterError, Notice, Team, Traits
from live_objects._front_end import has_unread_mention
from live_objects.wording import printable


def code_of(notice: Notice) -> str:
    """The same in every process, and however the notice is reworded."""
    return blake2b(notice.id.encode(errors="replace"), digest_size=4).hexdigest()


def keywords(notice: Notice) -> dict[str, str]:
    """The label of each action, by what to type for it: its first word, or else its number."""
    words = [label.partition(" ")[0].rstrip(",").lower() for label in notice.actions]
    if len(set(words)) < len(words) or not all(map(str.isalpha, words)):
        words = [str(number) for number, _ in enumerate(words, 1)]
    return dict(zip(words, notice.actions, strict=True))


def describe(notice: Notice) -> str:
    """What it says, and the command for each of its actions."""
    rows = [f"{notice.level.title()}: {notice.text}" + f" ({notice.detail})" * bool(notice.detail)]
    for word, label in keywords(notice).items():
        choice = f" {word}" * (len(notice.actions) > 1)
        rows.append(f"  {label}: muster answer {code_of(notice)}{choice}")
    return "\n".join(map(printable, rows))


async def gather_notices(team: Team) -> None:
    """Return once the notices that stand are posted: a short command might end before that."""

    async def ask(object_id: str, type: str) -> None:
        if type == Board.type and not await has_unread_mention(team, object_id):
            return
        with suppress(MusterError):  # a plugin's failure to open it has been logged
            obj = await team.get(object_id)
            await team.caught_up(obj)
            await Hooks(obj).post_notices()

    asked = []
    for info in (*team.objects(), *team.objects(trashed=True)):
        kind = team.plugins.type(info.type)
        if kind is None or not Hooks.has(kind, "post_notices"):
            continue
        if Traits.of(kind).open_in_trash or not info.trashed:
            asked.append(ask(info.id, info.type))
    await asyncio.gather(*asked)
