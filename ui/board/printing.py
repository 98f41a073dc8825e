"""Print…, which every tile has: its view as it is on paper."""

from PySide6.QtWidgets import QWidget

from live_objects import LiveObject, Page, Tile
from ui import kit


def add_print_action(view: QWidget, tile: Tile, obj: LiveObject, label: str) -> None:
    async def ask_and_print() -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # slow, and seldom needed

        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setDocName(obj.name)
        printer.setFullPage(True)  # a page brings its own margins
        dialog = QPrintDialog(printer, tile.window())
        try:
            if await kit.accepted(dialog):
                page = Page(obj.team)
                await page.print(obj.name, await page.whole(obj, label, tile.settings), printer)
        finally:
            dialog.deleteLater()

    kit.action(view, "Print…", lambda: tile.spawn(ask_and_print()), "ph.printer", "Ctrl+P")
