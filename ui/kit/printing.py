"""Print a page of HTML, of the simple kind that Qt lays out."""

from collections.abc import Awaitable, Callable
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from live_objects import Tile
from live_objects._front_end import print_html
from ui.kit import controls
from ui.kit.dialogs import accepted

_Page = Callable[[Any], str | Awaitable[str]]


def print_action(view: QWidget, tile: Tile, obj: Any, page: _Page, key: str = "") -> QAction:
    """Put Print… in the tile's menu. `page` gives the HTML for `obj`, as for `Writer.pdf`."""

    async def ask_and_print() -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # slow, and seldom needed

        printer = QPrinter()
        printer.setDocName(obj.name)
        dialog = QPrintDialog(printer, tile.window())
        try:
            if await accepted(dialog):
                html = page(obj)
                print_html(html if isinstance(html, str) else await html, printer)
        finally:
            dialog.deleteLater()

    return controls.action(view, "Print…", lambda: tile.spawn(ask_and_print()), "ph.printer", key)
