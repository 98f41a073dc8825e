"""HTML laid out on pages. Qt is loaded only when this is used, and needs no screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from live_objects._errors import MusterError
from live_objects._objects.object import LiveObject

if TYPE_CHECKING:
    from PySide6.QtGui import QPagedPaintDevice


def print_html(html: str, device: QPagedPaintDevice) -> None:
    from PySide6.QtGui import QTextDocument

    page = QTextDocument()
    font = page.defaultFont()
    font.setPointSizeF(10.5)
    page.setDefaultFont(font)
    page.setDefaultStyleSheet("a { color: #2a36b1; }")  # whatever the theme on screen
    page.setHtml(html)
    page.print_(device)


async def to_pdf(obj: LiveObject, html: str) -> bytes:
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise MusterError(f"A PDF needs Qt, which cannot start here: {error}.") from error
    if QApplication.instance() is None:
        QApplication(["muster", "-platform", "offscreen"])  # fonts need one
    return await LiveObject.offload(obj, _render, obj.name, html)


def _render(title: str, html: str) -> bytes:
    from PySide6.QtCore import QBuffer, QEventLoop
    from PySide6.QtGui import QPdfWriter

    QEventLoop()  # gives this thread the timers that a layout starts
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setResolution(96)  # Qt does not scale margins that are given in pixels
    print_html(html, writer)
    del writer  # before the buffer that it borrows
    return bytes(buffer.data().data())
