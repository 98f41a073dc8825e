"""Print…, which every tile has, and so does the board."""

from typing import Any

from PySide6.QtGui import QPageLayout
from PySide6.QtWidgets import QWidget

from live_objects import LiveObject, Page, Tile
from live_objects._front_end import BoardPicture
from ui import kit
from ui.context import WindowContext


def add_print_action(
    context: WindowContext, view: QWidget, tile: Tile, obj: LiveObject, label: str
) -> None:
    """Unless the view has its own."""

    async def ask() -> None:
        if not (printer := await kit.ask_printer(tile.window(), obj.name)):
            return
        settings = dict(tile.settings)
        async with context.held_still() as team:
            page, still = Page(team), obj if team is obj.team else await team.get(obj.id)
            await page.print(obj.name, await page.whole(still, label, settings), printer)

    if all(each.text() != "Print…" for each in view.actions()):
        kit.action(view, "Print…", lambda: tile.spawn(ask()), "ph.printer", "Ctrl+P")


async def print_board(context: WindowContext, board_id: str) -> None:
    async with context.held_still() as team:
        board = await team.get(board_id)
        picture = await BoardPicture.take(board)

        def set_up(printer: Any) -> None:
            if picture.wide:
                printer.setPageOrientation(QPageLayout.Orientation.Landscape)

        if printer := await kit.ask_printer(context.window, board.name, set_up):
            await board.offload(picture.print, printer)
