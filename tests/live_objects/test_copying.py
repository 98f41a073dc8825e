"""What a board's template makes of a stranger's types."""

import pytest

from live_objects import LiveObject, Log, Map, MusterError, Plugin, Text
from live_objects.testing import SimulatedTeam
from tests.support.virtual import on_virtual_time


class Diary(LiveObject, type="diary"):
    words = Text(styles={"link": "none"})
    entries = Log(str)
    accepts = ("series",)


class Form(LiveObject, type="form", template_keeps="Its logo"):
    fields = Map()

    async def start_afresh(self, original):
        if "broken" in self.fields:
            raise ValueError("boom")
        del self.fields["portrait"]


PLUGIN = Plugin(types=[Diary, Form])


async def shown_on(team, name):
    return [await team.get(tile.object) for tile in (await team.get(name)).tiles.values()]


@on_virtual_time
async def test_a_type_that_says_nothing_starts_empty_with_its_wires_unless_it_is_kept():
    async with SimulatedTeam(2, plugins=[PLUGIN]) as crew:
        board, diary = await crew[0].get("Board"), crew[0].create(Diary, "Diary")
        diary.words.insert(0, "fuel")
        diary.entries.append("noon")
        diary.wire(crew[0].create("feed", "Wind"))
        board.place(diary)
        await crew[0].duplicate(board, "Run 2")
        await crew[0].duplicate(board, "Run 3", keep=[diary])
        await crew.settle()
        (fresh,), (kept,) = await shown_on(crew[1], "Run 2"), await shown_on(crew[1], "Run 3")
        assert (fresh.name, str(fresh.words), list(fresh.entries)) == ("Diary (Run 2)", "", [])
        assert [wire.source for wire in fresh.wires] == [(await crew[1].get("Wind")).id]
        assert kept.id == diary.id


@on_virtual_time
async def test_an_object_whose_plugin_is_missing_is_left_out_unless_it_is_kept():
    async with SimulatedTeam(1, plugins=[PLUGIN]) as crew:
        (await crew[0].get("Board")).place(crew[0].create(Form, "Form"))
        team = await crew.restart(0, [])
        await team.duplicate(await team.get("Board"), "Run 2")
        await team.duplicate(await team.get("Board"), "Run 3", keep=["Form"])
        assert await shown_on(team, "Run 2") == []
        assert [obj.name for obj in await shown_on(team, "Run 3")] == ["Form"]


@on_virtual_time
async def test_only_the_files_that_a_fresh_copy_still_names_go_with_it():
    async with SimulatedTeam(1, plugins=[PLUGIN]) as (team,):
        board, form = await team.get("Board"), team.create(Form, "Form")
        for name in ("logo", "portrait"):
            form.fields[name] = ref = await team.blobs.store(name.encode())
            form.attach(ref)
        board.place(form)
        await team.duplicate(board, "Run 2")
        (fresh,) = await shown_on(team, "Run 2")
        attached = team._peer.catalog.get(bytes.fromhex(fresh.id)).blobs
        assert list(attached) == list(fresh.fields.values()) == [form.fields["logo"]]
        assert not fresh.can_undo


@pytest.mark.logs_errors
@on_virtual_time
async def test_a_plugin_that_fails_to_start_afresh_leaks_nothing_and_is_named():
    crew = SimulatedTeam(1, plugins=[PLUGIN])
    async with crew as (team,):
        board, form = await team.get("Board"), team.create(Form, "Form")
        form.fields["broken"] = "secret"
        board.place(form)
        with pytest.raises(MusterError, match="these are empty: “Form \\(Run 2\\)”"):
            await team.duplicate(board, "Run 2")
        (fresh,) = await shown_on(await crew.restart(0), "Run 2")
        assert dict(fresh.fields) == {}
