"""Which areas a member is in, by its trackers."""

from collections.abc import Collection, Iterable

from live_objects import Member, Team
from plugins.map.features import Feature
from plugins.map.tracker import Tracker


def areas_of(
    team: Team, member: Member, trackers: Iterable[Tracker], features: Collection[Feature]
) -> list[str] | None:
    """None if it has no live fix."""
    places = [
        each.position
        for each in trackers
        if each.live and each.position and _carrier(team, each) == member.id
    ]
    if not places:
        return None
    return [f.name.strip() for f in features if f.name and any(map(f.contains, places))]


def _carrier(team: Team, tracker: Tracker) -> str:
    """The member that it is named after, or else its sender, unless that only relays a device."""
    sender, device = tracker.sender or ("", "")
    name = (device or tracker.name).casefold()
    named = [each.id for each in team.members if each.name.casefold() == name]
    return named[0] if len(named) == 1 else "" if device else sender
