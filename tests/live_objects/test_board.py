from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


def spots(board):
    return {(tile.x, tile.y) for tile in board.tiles.values()}


@on_virtual_time
async def test_tiles_that_found_the_same_free_spot_end_apart_and_chosen_spots_stay():
    async with SimulatedTeam(3) as crew:
        boards = [await team.get("Board") for team in crew]
        for team, board in zip(crew, boards, strict=True):
            board.place(team.create("note", "Found"))
        await until(lambda: all(len(spots(board)) == 3 for board in boards))
        for team, board in zip(crew, boards, strict=True):
            board.place(team.create("note", "Chosen"), 0, 5000)
        await crew.settle()
        assert (len(boards[0].tiles), len(spots(boards[0]))) == (6, 4)
