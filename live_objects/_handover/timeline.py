"""Who did what, from the actions that ride in the team's entries."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from live_objects import _limits as limits
from live_objects import wording
from live_objects._storage.entries import (
    BULKY,
    Action,
    EntrySpan,
    actions_log_id,
    flags_of,
    member_of,
    object_of,
)
from live_objects._storage.store import Store
from live_objects._team.past import Past

_ONE_SITTING_S = 120  # like deeds this close together make one line
_UNSAID = ("id", "re", "feature", "automatic", "attachments", "bytes")
_PLAIN = ("text", "name", "item", "object", "source")
_EDITED = "edited"
_WORDS = {
    "create": "made it",
    "trash": "moved it to the trash",
    "restore": "restored it",
    "message": "said",
    "cell": "set a cell",
    "title": "named a column",
    "caption": "captioned",
    "wire": "wired in",
    "unwire": "removed the wire from",
    "comment": "commented on",
    "draw": "drew",
    "undo": "undid",
    "redo": "redid",
    "rename": "renamed it",
    "pin": "pinned",
    "embed": "embedded",
    "format": "formatted",
}
_REGULAR = """add remove delete move edit change place upload import paste clear sort tick untick
    claim release finish reopen seize letter settle share record calibrate log correct"""


@dataclass
class Deed:
    time: float
    member: str
    object: str
    action: str
    details: str = ""
    count: int = 1


async def deeds(past: Past, ids: set[str], trashed: set[str]) -> list[Deed]:
    """Oldest first. Of what is in the trash, only that it was made and thrown away."""
    live, keys = past.present._peer.replica, {bytes.fromhex(each) for each in ids}
    names = {info.id: info.name for gone in (False, True) for info in past.objects(gone)}
    async with past._objects.turn:
        listings = await past._edits._listings(keys | {bytes.fromhex(each) for each in trashed})
        logs = [each for each in past._objects.log_ids(keys) if not flags_of(each) & BULKY]
        reaches = await past._timeline.at([*logs, *map(actions_log_id, keys)], past.time)
    found = [
        Deed(each.time, each.member.name, each.object, _WORDS[each.actions[0]])
        for each in listings
        if each.time <= past.time and each.actions[0] != "rename"
    ]
    spans = [EntrySpan(*log, *run) for log, reach in reaches.items() for run in reach.runs]
    while spans:
        read = partial(Store.read, spans=spans, budget=limits.BATCH_BYTES)
        entries, spans = await live.disk.call(read)
        for entry, _ in entries:
            who = live.membership.author(member_of(entry.writer), entry.clock).name
            time, where = past._timeline.time_of(entry), object_of(entry.log_id).hex()
            for action in entry.actions or [Action(_EDITED)]:
                if action.name != "create":  # the list of objects has told of it
                    details = _details(action)
                    by = f"Muster, on {who}’s laptop" if details.get("automatic") else who
                    said = " · ".join(_said(details, names))
                    found.append(Deed(time, by, where, _worded(action.name), said, action.count))
        await asyncio.sleep(0)
    return await past._host.offload(partial(_gathered, found))


def _gathered(found: list[Deed]) -> list[Deed]:
    lines: list[Deed] = []
    latest: dict[tuple[str, str], Deed] = {}
    for deed in sorted(found, key=lambda each: each.time):
        last = latest.get((deed.member, deed.object))
        alike = last and not deed.details and (last.action, last.details) == (deed.action, "")
        if last and alike and deed.time - last.time < _ONE_SITTING_S:
            last.count += deed.count
        else:
            lines.append(deed)
            latest[deed.member, deed.object] = deed
    return lines


def _worded(action: str) -> str:
    verb, space, rest = action.partition(" ")
    if verb in _REGULAR.split():
        return f"{'logg' if verb == 'log' else verb.removesuffix('e')}ed{space}{rest}"
    return _WORDS.get(action, action)


def _details(action: Action) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(action.details or "{}", type=dict[str, Any])
    return {}


def _said(details: dict[str, Any], names: dict[str, str]) -> Iterator[str]:
    for key, value in details.items():
        if key not in _UNSAID and isinstance(value, str | int | float) and value != "":
            text = names.get(str(value), str(value))
            text = wording.one_line(text) + "…" * (len(text) == 200)  # as actions cut it
            yield text if key in _PLAIN else f"{key.replace('_', ' ')}: {text}"
