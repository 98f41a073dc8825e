"""The link from a watch to the team's Alerts, which may be in the trash and listen all the same."""

from typing import Any

import msgspec

from live_objects import LiveObject, Team, Wire


async def all_alerts(team: Team) -> list[Any]:
    infos = team.objects() + team.objects(trashed=True)
    found = [await team.get(info.id) for info in infos if info.type == "alert"]
    return [each for each in found if not each.missing_plugin]


async def listeners(watch: LiveObject) -> list[Any]:
    wire = Wire(watch.id, "events")
    return [each for each in await all_alerts(watch.team) if wire in each.wires]


async def start(watch: LiveObject) -> None:
    if not await listeners(watch):
        known = await all_alerts(watch.team)
        await (known[0] if known else watch.team.create("alert", "Alerts")).listen(watch)


async def stop(watch: LiveObject) -> None:
    for each in await listeners(watch):
        each.unwire(Wire(watch.id, "events"))


async def hand_over(old: LiveObject, new: LiveObject) -> None:
    for each in await listeners(old):
        await each.listen(new, **msgspec.structs.asdict(each.terms_for(old.id)))
    await stop(old)
