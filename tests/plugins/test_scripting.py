"""What the window can do with any object, a script can do with every built-in type."""

from live_objects._front_end import Plugins
from live_objects.testing import SimulatedTeam
from tests.support.virtual import on_virtual_time

TYPES = [kind.type for kind in Plugins({}).types()]


@on_virtual_time
async def test_every_type_can_be_made_placed_watched_copied_and_trashed():
    async with SimulatedTeam(2) as crew:
        board, their_board = [await team.get("Board") for team in crew]
        for name in TYPES:
            tile = board.place(ours := crew[0].create(name, "New"))
            await crew.settle()
            theirs, changes = await crew[1].get(ours.id), []
            theirs.subscribe(changes.append)
            ours.name = f"My {name}"
            await crew.settle()
            assert ("name", "Member 0") in [(c.part, c.member and c.member.name) for c in changes]
            assert their_board.tiles[tile.id].object == theirs.id
            assert (await crew[1].duplicate(theirs)).type == name
            crew[1].trash(theirs.id)
        await crew.settle()
        assert [info.type for info in crew[0].objects(trashed=True)] == TYPES
