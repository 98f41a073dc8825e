from itertools import combinations

from live_objects import Profile, open_team
from live_objects.testing import SimulatedTeam, until
from tests.support.processes import PATIENCE_S, Laptop
from tests.support.virtual import on_virtual_time


def overlaps(board):
    return sum(
        a.x < b.x + b.width
        and b.x < a.x + a.width
        and a.y < b.y + b.height
        and b.y < a.y + a.height
        for a, b in combinations(board.tiles.values(), 2)
    )


@on_virtual_time
async def test_tiles_added_at_once_end_apart_and_a_pile_made_on_purpose_stays():
    async with SimulatedTeam(3) as crew:
        boards = [await team.get("Board") for team in crew]
        for team, board in zip(crew, boards, strict=True):
            board.place(team.create("note", "Found"))
            board.place(team.create("note", "Chosen"), 0, 5000)
        await crew.settle()
        assert boards[0].tiles == boards[1].tiles == boards[2].tiles
        assert (len(boards[0].tiles), overlaps(boards[0])) == (6, 0)

        piled = boards[0].place(crew[0].create("note", "Piled"), 0, 5000)
        await crew.settle()
        assert (boards[1].tiles[piled.id], overlaps(boards[1])) == (piled, 1)


@on_virtual_time
async def test_tiles_made_apart_by_commands_that_have_ended_are_apart_even_for_a_viewer():
    async with SimulatedTeam(3) as crew:
        crew[0].set_role(crew[2].me, "viewer")
        await crew.settle()
        crew.partition([0], [1], [2])
        for index, types in enumerate([("feed", "note"), ("feed", "table", "note")]):
            board = await crew[index].get("Board")
            for kind in types:
                board.place(crew[index].create(kind, "Temp"))
            await crew.restart(index)
        crew.heal()
        await crew.settle()
        seen = await crew[2].get("Board")
        assert (len(seen.tiles), overlaps(seen)) == (5, 0)
        shown = seen.tiles

        edited = await crew[0].get("Board")
        await crew.settle()
        assert edited.tiles == seen.tiles == shown
        assert not edited.can_undo


@on_virtual_time
async def test_a_tile_restored_from_the_trash_does_not_hide_one_put_in_its_place():
    async with SimulatedTeam(1) as (team,):
        board, old = await team.get("Board"), team.create("note", "Old")
        board.place(old, 0, 0)
        team.trash(old)
        new = board.place(team.create("note", "New"), 0, 0)
        await team.saved()
        assert board.tiles[new.id] == new
        team.restore(old)
        await until(lambda: not overlaps(board))


async def test_two_feed_commands_that_ran_apart_leave_two_tiles_in_sight(tmp_path):
    await Profile(tmp_path / "a").create_team("Crew")
    async with open_team(tmp_path / "a") as first:
        await Profile(tmp_path / "b").join_team(await first.invite(), timeout=PATIENCE_S)
        async with open_team(tmp_path / "b") as second:
            await second.get("Board", timeout=PATIENCE_S)
    for home in "ab":
        Laptop(tmp_path / home).run("feed", "Temp", "-", input=b"temp\n1\n2\n")
    async with open_team(tmp_path / "a") as first, open_team(tmp_path / "b"):
        board = await first.get("Board")
        await until(lambda: len(board.tiles) == 2 and not overlaps(board), PATIENCE_S)
