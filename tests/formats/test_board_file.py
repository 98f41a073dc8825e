"""`version2/board.live` is a board's file as it was first written. It is never made again."""

from pathlib import Path

from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_a_boards_file_opens_whole():
    async with SimulatedTeam(1) as (team,):
        board = await team.add(Path(__file__).with_name("version2") / "board.live")
        assert (board.name, len(board.tiles), len(board.drawing.shapes)) == ("Engine test", 5, 4)
        assert len((await team.get("Procedure")).embeds) == 4
        (await team.get("Thrust")).append({"thrust": 2500})
        alerts = await team.get("Alerts")
        await until(lambda: alerts.alerts)
