import pytest

from live_objects import LiveObject, Map, MusterError, NotAllowed, Plugin
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


class First(LiveObject, type="heights"):
    feet = Map()


class Second(LiveObject, type="heights", version=2):
    feet = Map()
    inches = Map()

    def opened(self):
        self.upgrades = []

    def upgrade(self, from_version):
        self.upgrades.append(from_version)
        for name in list(self.feet):
            self.inches[name] = 12 * self.feet.pop(name)


OLD, NEW = [Plugin(types=[First])], [Plugin(types=[Second])]


@on_virtual_time
async def test_what_an_older_plugin_wrote_out_of_reach_is_upgraded_when_it_arrives():
    async with SimulatedTeam(2, plugins=OLD) as crew:
        ours, old = await crew.create(First)
        ours.feet["mast"] = 10
        await crew.settle()
        crew.partition([0])
        new = await (await crew.restart(0, NEW)).get(ours.id)
        assert (dict(new.inches), new.can_undo) == ({"mast": 120}, False)
        new.inches["fence"] = 40
        old.feet["tent"] = 2
        crew.heal()
        await until(lambda: "tent" in new.inches and not old.writable)
        assert new.upgrades == [1, 1]

        assert new.undo()
        assert dict(new.inches) == {"mast": 120, "tent": 24}
        with pytest.raises(NotAllowed, match="newer plugin"):
            old.feet["pole"] = 1
        with pytest.raises(NotAllowed, match="newer plugin"):
            await crew[1].duplicate(old)

        await crew.settle()
        later = await (await crew.restart(1, NEW)).get(ours.id)
        assert (dict(later.inches), later.upgrades) == (dict(new.inches), [])


@on_virtual_time
async def test_a_restored_version_from_before_the_upgrade_is_upgraded_again():
    async with SimulatedTeam(1, plugins=OLD) as crew:
        [old] = await crew.create(First)
        old.feet["mast"] = 10
        then = old.history()[-1]
        new = await (await crew.restart(0, NEW)).get(old.id)
        new.inches["mast"] = 1
        new.restore(then)
        await until(lambda: dict(new.inches) == {"mast": 120})
        assert not new.feet


@on_virtual_time
async def test_what_the_newer_plugin_made_copied_or_undid_is_never_upgraded():
    async with SimulatedTeam(2, plugins=NEW) as crew:
        ours, theirs = await crew.create(Second)
        ours.inches["mast"] = 1
        ours.undo()
        theirs.inches["tent"] = 2
        copy = await crew[1].duplicate(theirs)
        await crew.settle()
        everywhere = [ours, theirs, copy, await crew[0].get(copy.id)]
        assert [each.upgrades for each in everywhere] == [[]] * 4


@pytest.mark.logs_errors
@on_virtual_time
async def test_an_upgrade_that_fails_is_named_and_the_older_plugin_still_works():
    class Broken(First, version=2):
        def upgrade(self, from_version):
            raise KeyError("metres")

    async with SimulatedTeam(1, plugins=OLD) as crew:
        [old] = await crew.create(First)
        old.feet["mast"] = 10
        team = await crew.restart(0, [Plugin(types=[Broken])])
        with pytest.raises(MusterError, match="heights plugin could not open"):
            await team.get(old.id)
        again = await (await crew.restart(0, OLD)).get(old.id)
        assert (dict(again.feet), again.writable) == ({"mast": 10}, True)
