"""Print…, which every tile has, and so does the board."""

from collections.abc import Awaitable, Callable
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
    async def send(printer: Any) -> None:
        settings = dict(tile.settings)
        async with context.held_still() as team:
            page, still = Page(team), obj if team is obj.team else await team.get(obj.id)
            await page.print(obj.name, await page.whole(still, label, settings), printer)

    def ask() -> None:
        tile.spawn(_ask_and_print(tile.window(), obj.name, send))

    kit.action(view, "Print…", ask, "ph.printer", "Ctrl+P")


async def print_board(context: WindowContext, board_id: str) -> None:
    async with context.held_still() as team:
        board = await team.get(board_id)
        picture = await BoardPicture.take(board)

        async def send(printer: Any) -> None:
            await board.offload(picture.print, printer)

        await _ask_and_print(context.window, board.name, send, wide=picture.wide)


async def _ask_and_print(
    window: QWidget, name: str, send: Callable[[Any], Awaitable[None]], *, wide: bool = False
) -> None:
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # slow, and seldom needed

    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(name)
    printer.setFullPage(True)  # a page brings its own margins
    if wide:
        printer.setPageOrientation(QPageLayout.Orientation.Landscape)
    dialog = QPrintDialog(printer, window)
    try:
        if await kit.accepted(dialog):
            await send(printer)
    finally:
        dialog.deleteLater()
