"""Watches each tracker of each feed for crossing an area's outline."""

import asyncio
from typing import Any

from live_objects import basis_of, provenance_of
from plugins.feed import Feed
from plugins.rule.batches import remember
from plugins.rule.conditions import Crossing, digest
from plugins.rule.watching import RuleWatch

_UNDER_WAY_S = 600.0  # a tracker heard this lately goes on into the next case


async def watch_fence(watch: RuleWatch, crossing: Crossing) -> None:
    assert watch.area is not None
    area, verb = watch.area, "entered" if crossing.entering else "left"
    senders = {source: await watch.need(source, "position") for source in watch.inputs}
    judged, inside = watch.judged_until(), dict(watch.rule.sides)
    async with watch.batches() as batches:
        async for source, positions in batches:
            sender, basis, found = senders[source].hear(positions), basis_of(positions), []
            key, who = _tracker(source, positions), senders[source].who(sender)
            for count, fix in enumerate(positions, 1):
                if fix.lat or fix.lon:  # a receiver with no fix may say 0, 0
                    was = inside.get(key)
                    now = remember(inside, key, area.contains(fix.lat, fix.lon))
                    if was is not None and was != now == crossing.entering:
                        parts = (basis.id, count) if basis else (source, fix.time, fix.lat, fix.lon)
                        text = f"{who} {verb} {area.name or 'the area'}"
                        found.append(watch.outcome(parts, text, subject=who, sender=sender.key))
                if count % 64 == 0:
                    await asyncio.sleep(0)
            if basis is None or basis.order > judged:
                await watch.rule.report(found)


async def sides(watch: RuleWatch) -> dict[str, bool]:
    """Whether each tracker that is under way is inside, under the feed that now takes its fixes."""
    assert watch.area is not None
    found, since = {}, watch.clock.now() - _UNDER_WAY_S
    for feed, port in watch.inputs.values():
        current = feed.current if isinstance(feed, Feed) else feed
        async for positions in feed.read(port, follow=False):
            if positions and (provenance_of(positions).taken or 0) > since:
                fix = positions[-1]
                found[_tracker(current.id, positions)] = watch.area.contains(fix.lat, fix.lon)
    return found


def _tracker(feed: str, positions: Any) -> str:
    return digest(feed, provenance_of(positions).sender)
