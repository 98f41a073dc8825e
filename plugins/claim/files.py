"""A list of claims as text, as CSV, and as its history."""

from collections.abc import Iterator, Sequence

from live_objects import Member, Team, wording
from plugins.claim.model import Claims, Item


def known_as(team: Team, holder: Member) -> str:
    """The name on the claim, and the one to call them by."""
    now = team.member(holder.id).name
    # A claim from before renamings were dated may already give it: "Ann (earlier Base)".
    said = now == holder.name or holder.name.startswith(f"{now} (earlier ")
    return holder.name if said else f"{holder.name} (now {now})"


def _standing(team: Team, item: Item) -> str:
    if item.holder is None:
        return "free"
    name = known_as(team, item.holder) + " (removed)" * team.member(item.holder.id).removed
    return f"done by {name}" if item.done else name


def lines(claims: Claims) -> Iterator[str]:
    for item in claims.items:
        yield f"{item.name}: {_standing(claims.team, item)}{' (pending)' * item.pending}"


def rows(claims: Claims) -> Iterator[Sequence[str]]:
    yield "item", "holder", "state", "holder_id"
    for item in claims.items:
        state = "done" if item.done else "claimed" if item.holder else "free"
        name, key = (item.holder.name, item.holder.id) if item.holder else ("", "")
        yield item.name, name, "pending" if item.pending else state, key


def history(claims: Claims) -> list[str]:
    return [f"{wording.moment(h.time)}  {h.member.name} {h.text}" for h in claims.happenings]
