"""Attributes that set themselves, after Gaia's context: other objects provide them on asking.

Nothing is stored. Each laptop works them out from what it holds, so stale is unknown everywhere.
"""

import asyncio
import re
from contextlib import suppress

from live_objects import Hooks, LiveObject, Member, MusterError, Team

_NAMED = re.compile(r"\b(?:area|task)\b", re.IGNORECASE)
_TELLING = ("area", "task")
_HOOKS = ("member_places", "member_attributes")


def is_named_in(selector: str) -> bool:
    return bool(_NAMED.search(selector))


class Situation:
    def __init__(self, team: Team) -> None:
        self._team, self._providers = team, list[LiveObject]()

    async def run(self, owner: LiveObject) -> None:
        changed = asyncio.Event()
        topics = "objects", "types"
        owner.hold(self._team.subscribe(lambda topic: changed.set() if topic in topics else None))
        while True:
            changed.clear()
            await self.find_providers()
            await changed.wait()

    async def find_providers(self) -> None:
        team, found = self._team, []
        for info in team.objects():
            kind = team.plugins.type(info.type)
            if kind and any(Hooks.has(kind, name) for name in _HOOKS):
                with suppress(MusterError):
                    found.append(await team.get(info.id))
        self._providers = found

    def of(self, member: Member) -> dict[str, tuple[str, ...]]:
        """A name that is missing is unknown. One with no values is known to have none."""
        found: dict[str, tuple[str, ...]] = {}
        providers = [Hooks(each) for each in self._providers]
        # One map may have the trackers, and another the areas.
        places = [place for each in providers for place in each.member_places(member)]
        for provider in providers:
            for name, values in provider.member_attributes(member, places).items():
                if name in _TELLING:
                    found[name] = tuple(dict.fromkeys((*found.get(name, ()), *values)))
        return found
