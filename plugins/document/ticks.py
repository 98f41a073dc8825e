"""Ticks on a checklist: their record, and how one is signed on the screen and on paper."""

from dataclasses import dataclass
from datetime import UTC, datetime

from live_objects import NotFound, Team
from plugins.document.lines import Tick


@dataclass
class Ticked:
    item: str
    done: bool


def describe_tick(team: Team, tick: Tick | None, dated: bool) -> str:
    """Who ticked and when, such as "Safety, 14:32". A tick of another day has its date."""
    if tick is None or tick.by is None or tick.time is None:
        return ""
    name = tick.name or _every_name(team, tick.by)
    when, now = (datetime.fromtimestamp(t, UTC).astimezone() for t in (tick.time, team.clock.now()))
    if dated:
        return f"{name}, {when:%Y-%m-%d %H:%M:%S %Z}"
    return f"{name}, {when:%H:%M}" if when.date() == now.date() else f"{name}, {when:%d %b %H:%M}"


def _every_name(team: Team, member_id: str) -> str:
    """An older tick does not say what its member was called then."""
    try:
        member = team.member(member_id)
    except NotFound:
        return "Someone"
    earlier = ", ".join(member.former_names)
    return f"{member.name} (earlier {earlier})" if earlier else member.name
