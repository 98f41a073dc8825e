"""A type may take any name that the first release's LiveObject lacked, and Muster leaves it be."""

import asyncio
from dataclasses import fields

import numpy as np
import pytest

from app.commands.settling import noting_collisions
from app.notices import gather_notices
from live_objects import (
    Hooks,
    LiveObject,
    Log,
    Map,
    Plugin,
    Series,
    Text,
    Traits,
    Writer,
    hook,
    offers,
)
from live_objects._front_end import plan_template, what_stops
from live_objects._objects.object import RESERVED
from live_objects.testing import SimulatedTeam, until
from tests.plugins.alert.test_window import dropped_on
from tests.ui.kit import pick

FIRST = {*RESERVED, "_team", "_binding", "_presence", "_wires"}
TODAY = {*dir(LiveObject), *dir(Hooks), *(each.name for each in fields(Traits))}
NEWER = {name for name in TODAY - FIRST if "__" not in name} | {"closed"}
WAYS = ("part", "method", "property", "attribute", "constant")


class Meter(LiveObject):
    title = Text()
    readings = Log(float)

    @offers("series")
    async def series(self, follow):
        async for records in self.readings.read(follow=follow):
            times, values = zip(*((each.time, each.value) for each in records), strict=True)
            yield Series(np.array(times), {"v": np.array(values)})

    async def start_afresh(self, original):
        pass


def taking_every_name(way, used):
    def member(name):
        def use(self, *args, **kwargs):
            used.append(name)

        return {"part": Map(), "method": use, "property": property(use), "constant": "mine"}[way]

    def opened(self):
        for name in NEWER:
            setattr(self, name, "mine")

    members = {"opened": opened} if way == "attribute" else {name: member(name) for name in NEWER}
    return type("Own", (Meter,), members, type="meter")


@pytest.fixture
def used():
    return []


@pytest.fixture(params=WAYS)
async def crew(request, qt_loop, used):
    writer = Writer.whole("meter", "text", ".txt", lambda meter: str(meter.title))
    plugin = Plugin(types=[taking_every_name(request.param, used)], writers=[writer])
    async with SimulatedTeam(1, plugins=[plugin]) as crew:
        yield crew


async def test_a_type_that_takes_every_newer_name_works(crew, user, used, caplog):
    team = user.team
    tile = await user.put("meter", "Meter", 700, 40)
    meter = await team.get("Meter")
    assert {name for name in vars(meter) if "__" not in name} <= FIRST | NEWER | {*Meter._parts}
    meter.title.insert(0, "Boiler")
    meter.readings.append(1.0)
    await team.saved()
    assert str(meter.at(meter.history()[-1]).title) == "Boiler"

    pick(user.menu(tile), "Show as", "Plot")
    await until(lambda: tile.look.view == "Plot" and tile.body and tile.body.view)
    await until(lambda: tile.body.view.cache.rows == 1)

    view = await dropped_on(user, "rule", meter)
    await until(lambda: view.form.channel.currentText() == "v")
    rule, derived = await team.get("Rule"), team.create("derived", "Twice")
    await derived.define("v * 2", meter)
    [series] = [each async for each in derived.read("series", False)]
    assert list(series.columns["value"]) == [2.0]
    await rule.when_above(meter, "v", 5)
    async with asyncio.timeout(20):
        while not rule.matches:
            meter.readings.append(9.0)
            await asyncio.sleep(0.05)

    await gather_notices(team)
    async with noting_collisions(meter, follow=False):
        assert b"".join([chunk async for chunk in team.write(meter, "text")]) == b"Boiler"

    await what_stops(await plan_template(user.board))
    copy = await team.duplicate(user.board, "Next")
    copies = [await team.get(each.object) for each in copy.tiles.values()]
    assert [str(each.title) for each in copies if each.type == "meter"] == ["Boiler"]

    await crew.stop(0)
    assert used == []
    assert [each.message for each in caplog.records if each.levelname == "ERROR"] == []


def test_the_reserved_names_are_the_first_releases():
    assert len(RESERVED) == 46
    assert {"describe", "spawn", "collisions", "template_keeps", "_copy"} <= NEWER
    with pytest.raises(TypeError, match="cannot call a part 'history'"):
        type("Own", (LiveObject,), {"history": Map()})


def test_a_misspelt_hook_or_trait_is_refused():
    def colisions(self):
        pass

    with pytest.raises(TypeError, match="no hook 'colisions'"):
        hook(colisions)
    with pytest.raises(TypeError, match="template_keep"):
        type("Own", (LiveObject,), {}, template_keep="All")
