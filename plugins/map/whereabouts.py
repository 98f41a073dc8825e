"""Where a member is, by its trackers."""

from collections.abc import Iterable

from live_objects import Member, Team
from plugins.map.tracker import Tracker


def places_of(team: Team, member: Member, trackers: Iterable[Tracker]) -> list[tuple[float, float]]:
    return [
        each.position[:2]
        for each in trackers
        if each.live and each.position and _carrier(team, each) == member.id
    ]


def _carrier(team: Team, tracker: Tracker) -> str:
    """The member that it is named after, or else its sender, unless that only relays a device."""
    sender, device = tracker.sender or ("", "")
    name = (device or tracker.name).casefold()
    named = [each.id for each in team.members if each.name.casefold() == name]
    return named[0] if len(named) == 1 else "" if device else sender
