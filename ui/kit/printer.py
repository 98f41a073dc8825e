"""Ask which printer to use."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from ui.kit.dialogs import accepted


async def ask_printer(
    parent: QWidget | None, name: str, set_up: Callable[[Any], object] | None = None
) -> Any:
    """A QPrinter with no margins, or None. `set_up` is given it first, to suggest its paper."""
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # slow, and seldom needed

    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(name)
    printer.setFullPage(True)
    if set_up:
        set_up(printer)
    dialog = QPrintDialog(printer, parent)
    try:
        return printer if await accepted(dialog) else None
    finally:
        dialog.deleteLater()
