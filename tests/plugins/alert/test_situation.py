"""Attributes that set themselves: `area` from trackers and the map, and `task` from claims."""

import asyncio
import random

from live_objects.testing import SimulatedTeam, until
from plugins.alert.files import lines
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_ten_trackers_over_five_areas_are_alerted_as_brute_force_says():
    async with SimulatedTeam(11) as crew:
        base, walkers = crew[0], list(crew)[1:]
        chart, alerts = base.create("map", "Area"), base.create("alert", "Alerts")
        for n in range(5):
            chart.add_area([(46, n), (47, n), (47, n + 1), (46, n + 1)], f"Sector {n}")
        chart.add_area([(45, -1), (48, -1), (48, 6), (45, 6)], "Park")
        feed = base.create("feed", "Trackers")
        feed.settings["positions"] = True
        chart.wire(feed)
        await crew.settle()
        feeds = {each.me.name: await each.get(feed.id) for each in walkers}
        dice = random.Random(1)
        lons = {name: dice.uniform(0.1, 4.9) for name in feeds}

        async def walk(seconds):
            for _ in range(seconds):
                for name, lon in lons.items():
                    feeds[name].append({"lat": 46.5, "lon": lon})
                await asyncio.sleep(1)

        def inside(n):
            return {name for name, lon in lons.items() if int(lon) == n}

        await walk(4)
        for n in range(5):
            assert {m.name for m in alerts.audience(to=f'area = "Sector {n}"')} == inside(n)
        outside = {m.name for m in alerts.audience(to='area != "Sector 3" and area = park')}
        assert outside == lons.keys() - inside(3)

        silent = min(inside(3))
        del lons[silent]
        await walk(12)
        alert = alerts.send("Rockfall", to='area = "Sector 3"')
        await walk(1)
        assert {m.name for m in alert.received} == inside(3)
        assert f"position unknown: {silent}" in lines(alerts)[alert.id]
        others = alerts.left_out(to='area = "Sector 3" and role = owner').values()
        assert "position unknown" not in others

        lons[min(inside(0) | inside(1))] = 3.5
        await walk(2)
        assert {m.name for m in alert.received} == inside(3)


@on_virtual_time
async def test_a_task_follows_claims_and_what_is_set_by_hand_comes_first():
    async with SimulatedTeam(2) as crew:
        alerts, _ = await crew.create("alert", "Alerts")
        ours, theirs = await crew.create("claim", "Roles")
        theirs.add("Medic")
        await theirs.take("Medic")
        await until(lambda: ours.holder("Medic"))
        assert (await alerts.situation())[crew[1].me] == {"task": ("Medic",)}
        assert alerts.audience(to="task = medic") == [crew[1].me]
        await theirs.finish("Medic")
        await until(lambda: not alerts.audience(to="task = medic"))
        assert alerts.left_out(to="area = Hall")[crew[1].me] == "position unknown"
        crew[1].attributes.set("area", "Hall")
        await until(lambda: alerts.audience(to="area = Hall"))


@on_virtual_time
async def test_an_area_on_one_map_holds_a_member_who_is_tracked_on_another():
    async with SimulatedTeam(2) as crew:
        base, walker = crew
        alerts, tracking = base.create("alert", "Alerts"), base.create("map", "Tracking")
        base.create("map", "Segments").add_area([(46, 0), (47, 0), (47, 1), (46, 1)], "A")
        ours, theirs = await crew.create("feed", "Trackers")
        ours.settings["positions"] = True
        tracking.wire(ours)
        await crew.settle()
        for _ in range(4):
            theirs.append({"lat": 46.5, "lon": 0.5})
            await asyncio.sleep(1)
        assert alerts.audience(to="area = A") == [walker.me]


@on_virtual_time
async def test_an_unknown_position_is_said_for_any_selector_that_it_could_fit():
    async with SimulatedTeam(2) as crew:
        alerts, _ = await crew.create("alert", "Alerts")
        for to in ("area = A and area = Park", "area > 3", "area = A and not area = B"):
            assert alerts.left_out(to=to)[crew[1].me] == "position unknown", to
        assert alerts.left_out(to="area = A and unit = x")[crew[1].me] != "position unknown"
