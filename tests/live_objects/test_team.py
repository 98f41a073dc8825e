"""The list of objects, boards, wires, copies, search and `.live` files."""

import pytest

from live_objects import (
    Conversion,
    LiveObject,
    MusterError,
    NotAllowed,
    NotFound,
    Plugin,
    Profile,
    Text,
    open_team,
)
from live_objects.testing import SimulatedTeam
from tests.support.sampler import PLUGIN, Sampler, crew_of, shared
from tests.support.virtual import on_virtual_time


class Tally(LiveObject, type="tally"):
    words = Text(styles={"link": "none"})
    accepts = ("numbers",)


async def test_the_documented_script_runs_between_two_real_peers(tmp_path):
    await Profile(tmp_path / "a").create_team("Crew")
    async with open_team(home=tmp_path / "a") as team:
        await Profile(tmp_path / "b").join_team(await team.invite(), timeout=100)
        plan = team.create("document", "Plan")
        plan.insert(0, "Search the north ridge")
        plan.delete(0, 7)
        team.create("feed", "Probe").append({"temperature": 21.5})
        await team.saved()
        changes = plan.changes()
        async with open_team(home=tmp_path / "b") as other:
            theirs = await other.get("Plan", timeout=100)
            assert theirs.text == "the north ridge"
            theirs.insert(0, "Sweep ")
            change = await anext(changes)
            assert (change.local, change.member) == (False, other.me)
        await changes.aclose()
        assert plan.text == "Sweep the north ridge"
    with pytest.raises(MusterError, match="closed"):
        plan.insert(0, "too late")


@on_virtual_time
async def test_objects_and_members_are_given_as_themselves_or_by_name():
    async with SimulatedTeam(2) as crew:
        team, mate = crew[0], crew[1].me
        board, memo = team.create("board", "Wall"), team.create("note", "Memo")
        tile = board.place("Memo")
        assert tile.object == memo.id
        with pytest.raises(NotFound, match="no object called 'Mem'"):
            board.place("Mem")
        with pytest.raises(TypeError, match="tile's id"):
            board.move(tile, 1, 2)
        team.trash(memo)
        assert [each.id for each in team.objects(trashed=True)] == [memo.id]
        team.restore(memo)
        team.set_role(mate, "viewer")
        assert (team.objects(trashed=True), team.member(mate.id).role) == ([], "viewer")
        team.remove(mate)
        assert team.members == [team.me]
        with pytest.raises(NotFound, match="not a member's id"):
            team.member(mate.name)


@on_virtual_time
async def test_the_trash_hides_an_object_until_any_editor_restores_it():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        crew[0].trash(ours.id)
        theirs.text.insert(0, "typed meanwhile")
        await crew.settle()
        with pytest.raises(NotFound, match="in the trash"):
            await crew[1].get("Sample")
        crew[1].restore("Sample")
        await crew.settle()
        assert str((await crew[0].get("Sample")).text) == "typed meanwhile"


@on_virtual_time
async def test_a_fast_clock_does_not_win_a_later_rename():
    async with crew_of(2, clock_offsets={0: 420}) as crew:
        ours, theirs = await shared(crew)
        ours.name = "Earlier"
        await crew.settle()
        theirs.name = "Later\x1b[2J"
        await crew.settle()
        assert ours.name == theirs.name == "Later [2J"


@on_virtual_time
async def test_a_move_and_a_resize_merge_and_a_removed_tile_can_be_undone():
    async with crew_of(2) as crew:
        obj, _ = await shared(crew)
        ours, theirs = [await team.get("Board") for team in crew]
        first, second = ours.place(obj), ours.place(obj)
        assert second.x >= first.x + first.width
        await crew.settle()
        ours.move(first.id, 10, 20)
        theirs.resize(first.id, 300, 200)
        theirs.settings(first.id)["zoom"] = 2
        await crew.settle()
        with ours.step():
            ours.remove(first.id)
        await crew.settle()
        assert list(theirs.tiles) == [second.id]
        ours.undo()
        await crew.settle()
        tile = theirs.tiles[first.id]
        assert (tile.x, tile.y, tile.width, tile.height) == (10, 20, 300, 200)
        assert dict(ours.settings(first.id)) == {"zoom": 2}


@on_virtual_time
async def test_a_wire_needs_fitting_ports_or_a_conversion():
    async with SimulatedTeam(1, plugins=[PLUGIN, Plugin(types=[Tally])]) as crew:
        source, target = crew[0].create(Sampler, "Radio"), crew[0].create(Tally, "Sum")
        with pytest.raises(MusterError, match="Sum takes numbers, but Radio gives lines"):
            target.wire(source)
    lengths = Conversion("lines", "numbers", lambda lines: [len(line) for line in lines])
    async with SimulatedTeam(
        1, plugins=[PLUGIN, Plugin(types=[Tally], conversions=[lengths])]
    ) as crew:
        source, target = crew[0].create(Sampler, "Radio"), crew[0].create(Tally, "Sum")
        source.lines.append("four")
        wire = target.wire(source)
        assert [batch async for batch in target.receive(wire, follow=False)] == [[4]]
        target.unwire(wire)
        assert target.wires == []


@on_virtual_time
async def test_a_copied_board_that_keeps_all_has_its_own_documents_and_shares_live_things():
    async with SimulatedTeam(2, plugins=[PLUGIN, Plugin(types=[Tally])]) as crew:
        live, form = crew[0].create(Sampler, "Sensor"), crew[0].create(Tally, "Checklist")
        form.words.insert(0, "fuel")
        form.words.mark(0, 2, "link", "x")
        board = await crew[0].get("Board")
        board.place(live)
        board.place(form)
        await crew[0].duplicate(board, "Run 2", keep=[live, form])
        await crew.settle()
        shown = [await crew[1].get(t.object) for t in (await crew[1].get("Run 2")).tiles.values()]
        assert {obj.name for obj in shown} == {"Sensor", "Checklist (Run 2)"}
        assert (await crew[1].get("Checklist (Run 2)")).words.spans() == form.words.spans()


@on_virtual_time
async def test_search_follows_edits_and_takes_no_syntax():
    async with crew_of(2) as crew:
        obj = crew[0].create(Sampler, "Clues")
        obj.text.insert(0, "A red jacket near the café")
        await crew.settle()
        (hit,) = await crew[1].search('CAFE" jack* (')
        assert (hit.object.name, hit.excerpt) == ("Clues", "A red jacket near the café")
        obj.text.delete(2, 11)
        await crew.settle()
        assert await crew[1].search("jacket") == await crew[1].search('"') == []


@on_virtual_time
async def test_a_live_file_holds_no_key_and_reconnects(tmp_path):
    async with crew_of(2) as crew, crew_of(1, seed=1) as strangers:
        crew.partition([1])
        ours = crew[0].create(Sampler, "Plan")
        ours.text.insert(0, "by hand")
        await crew[0].save_live(ours, path := tmp_path / "Plan.live")
        assert crew[0]._membership.key not in path.read_bytes()
        theirs = await crew[1].add(path)
        assert (theirs.id, str(theirs.text)) == (ours.id, "by hand")
        theirs.text.insert(7, ", then by air")
        crew.heal()
        await crew.settle()
        assert str(ours.text) == "by hand, then by air"
        with pytest.raises(NotFound, match="belongs to the team"):
            await strangers[0].add(path)
        whole = path.read_bytes()
        for data, problem in (
            (whole[:-9], "damaged"),
            (whole.replace(b" 1\n", b" 3\n"), "version 3"),
        ):
            path.write_bytes(data)
            with pytest.raises(MusterError, match=problem):
                await crew[1].add(path)


class NewerTally(Tally, version=2):
    def upgrade(self, from_version):
        if not str(self.words).startswith("v2:"):
            self.words.insert(0, "v2:")


@on_virtual_time
async def test_a_newer_plugin_upgrades_and_an_older_one_leaves_the_result_alone():
    async with SimulatedTeam(1, plugins=[Plugin(types=[Tally])]) as crew:
        old = crew[0].create(Tally, "Sum")
        old.words.insert(0, "one")
        newer = await crew.join(plugins=[Plugin(types=[NewerTally])])
        await newer.get("Sum", timeout=30)
        await crew.settle()
        assert (str(old.words), old.writable) == ("v2:one", False)
        with pytest.raises(NotAllowed, match="newer plugin"):
            old.words.insert(0, "x")


@pytest.mark.logs_errors
@on_virtual_time
async def test_a_subscriber_that_throws_is_named_and_stops_no_other(caplog):
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)

        def clumsy(_change):
            raise RuntimeError

        seen = []
        theirs.subscribe(clumsy)
        theirs.subscribe(seen.append)
        ours.total.add()
        await crew.settle()
        assert [change.part for change in seen] == ["total"]
        assert "clumsy" in caplog.text
