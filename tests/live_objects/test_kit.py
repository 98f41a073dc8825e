"""The kit for authors must catch their faults."""

import asyncio

import pytest

from live_objects import LiveObject, Log, Map, Plugin, Writer
from live_objects._testing import convergence
from live_objects.testing import LoneTile, SimulatedTeam, check_convergence
from tests.support.sampler import PLUGIN, Sampler, crew_of, shared
from tests.support.virtual import on_virtual_time


class Faulty(LiveObject, type="faulty"):
    calls = Log(int)
    cells = Map()

    def opened(self):
        self.heard = [record.value for record in self.calls]
        self.calls.subscribe(lambda records: self.heard.extend(each.value for each in records))
        self.touched = False
        self.cells.subscribe(self.hear)

    def hear(self, keys):
        self.touched = True
        assert "bad" not in keys


def call(obj, random):
    obj.calls.append(random.randrange(1000))


def fill(obj, random):
    obj.cells["good"] = 1


def test_a_fault_of_order_is_cut_down_to_a_short_story():
    with pytest.raises(AssertionError, match=r"seeds=\[0\].*(?s:.*)Member . reads") as raised:
        check_convergence(Faulty, [call], read=lambda obj: obj.heard, steps=8)
    assert 2 <= str(raised.value).count(": call") <= 3


@pytest.mark.logs_errors
@pytest.mark.parametrize(
    ("operation", "read", "said"),
    [
        (fill, lambda obj: obj.touched, "A newcomer reads False"),
        (lambda obj, _: obj.cells.update(bad=1), lambda obj: 0, "'bad' not in"),
        (fill, lambda obj: list(obj.calls), "nothing was checked"),
    ],
)
def test_unsaved_state_a_failing_handler_and_an_empty_check_fail(
    operation, read, said, monkeypatch
):
    monkeypatch.setattr(convergence, "SHORTENING_RUNS", 0)
    with pytest.raises(AssertionError, match=said):
        check_convergence(Faulty, [operation], read=read, seeds=[0], steps=3)


@on_virtual_time
async def test_a_member_can_be_without_a_given_or_an_installed_plugin():
    async with crew_of(1) as crew:
        bare = await crew.join(without=["sampler", "note"])
        assert [bare.plugins.type(name) for name in ("sampler", "note")] == [None, None]
        assert bare.plugins.type("chat")


@on_virtual_time
async def test_a_view_is_refreshed_once_for_a_burst_and_only_in_sight():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        seen = []
        with LoneTile(crew[1]) as tile:
            tile.watch(theirs, lambda: seen.append((theirs.total.value, theirs.writable)))
            for _ in range(3):
                theirs.total.add()
            await crew.settle()
            tile.set_visible(False)
            ours.total.add()
            await crew.settle()
            assert seen == [(0, True), (3, True)]
            tile.set_visible(True)
            await crew.settle()
            crew[0].set_role(crew[1].me.id, "viewer")
            await crew.settle()
        ours.total.add()
        await crew.settle()
        assert seen[2:] == [(4, True), (4, False)]


@on_virtual_time
async def test_a_whole_writer_follows_with_each_new_edition():
    writer = Writer.whole("sampler", "text", ".txt", lambda obj: str(obj.text))
    async with SimulatedTeam(1, plugins=[PLUGIN, Plugin(writers=[writer])]) as crew:
        [obj] = await crew.create(Sampler)
        obj.text.rewrite("north ridge")
        editions = crew[0].write(obj, follow=True)
        assert await anext(editions) == b"north ridge"
        obj.total.add()
        asyncio.get_running_loop().call_later(1, obj.text.rewrite, "south ridge")
        assert await anext(editions) == b"\n\f\nsouth ridge"
        await editions.aclose()


def test_a_reading_may_hold_the_parts_themselves():
    check_convergence(Faulty, [call], read=lambda obj: (obj.calls, obj.cells), seeds=[0], steps=3)


@on_virtual_time
async def test_a_lone_tile_tells_of_every_way_to_change_its_settings():
    async with crew_of(1) as (team,):
        with LoneTile(team) as tile:
            told = []
            tile.on_settings(lambda: told.append(dict(tile.settings)))
            tile.settings.update(zoom=2)
            tile.settings.pop("zoom")
            assert told == [{"zoom": 2}, {}]
