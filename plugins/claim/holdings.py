"""Who has what: the state that every peer works out from the agreed order of requests."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from msgspec import Meta

from live_objects import Member, wording
from plugins.claim import limits

Verb = Literal["take", "seize", "release", "finish", "reopen"]
_PAST = {
    "take": "claimed",
    "seize": "took over",
    "release": "released",
    "finish": "finished",
    "reopen": "reopened",
}


@dataclass(frozen=True)
class Request:
    verb: Verb
    key: str
    """Worked out by whoever asks, since peers may differ in their versions of Unicode."""
    name: Annotated[str, Meta(max_length=limits.NAME_CHARS)]
    id: Annotated[str, Meta(max_length=32)]


@dataclass(frozen=True)
class Holding:
    id: str
    """That of the request that won it."""
    name: str
    member: str
    done: bool = False
    seized: str = ""
    """The id of the holding that an owner ended for it."""


Holdings = Mapping[str, Holding]


def tidy(name: str) -> str:
    """One line, with nothing in it that could move a cursor or reverse a label."""
    return " ".join(wording.one_line(name).split())


def key_of(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def words_for(request: Request | None) -> str:
    if request is None:
        return "took over without a majority"
    return f"{_PAST[request.verb]} “{tidy(request.name)}”"


def apply(holdings: Holdings, request: Request, member: Member) -> Holdings:
    held, is_owner = holdings.get(request.key), member.role == "owner"
    won = {**holdings, request.key: Holding(request.id, request.name, member.id)}
    rest = {key: each for key, each in holdings.items() if key != request.key}
    if held is None:
        return won if request.verb in ("take", "seize") and len(won) <= limits.ITEMS else holdings
    if held.done:
        return rest if request.verb == "reopen" else holdings
    if request.verb == "seize" and is_owner and held.member != member.id:
        return {**holdings, request.key: replace(won[request.key], seized=held.id)}
    if request.verb == "release" and (held.member == member.id or is_owner):
        return rest
    if request.verb == "finish" and held.member == member.id:
        return {**holdings, request.key: replace(held, done=True)}
    return holdings
