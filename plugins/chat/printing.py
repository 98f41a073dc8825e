"""A chat on paper: a log of times, members and messages."""

import asyncio
from collections.abc import AsyncIterator
from html import escape
from typing import TYPE_CHECKING

from live_objects import MusterError
from plugins.chat.model import Chat

if TYPE_CHECKING:
    from PySide6.QtGui import QPagedPaintDevice


def paper_html(chat: Chat) -> str:
    messages = chat.messages
    by_id = {message.id: message for message in messages}
    rows = []
    for message in messages:
        text = escape(message.summary)
        if message.re and (asked := by_id.get(message.re)):
            text = f"<i>To {escape(asked.member.name)}, {asked.local_time:%H:%M:%S}:</i> {text}"
        rows.append(
            f"<tr><td style='white-space:nowrap'>{message.local_time:%Y-%m-%d %H:%M:%S %Z}</td>"
            f"<td><b>{escape(message.member.name)}</b></td>"
            f"<td style='white-space:pre-wrap'>{text}</td></tr>"
        )
    titles = "".join(f"<th align=left>{title}</th>" for title in ("Time", "Member", "Message"))
    return (
        f"<h2>{escape(chat.name)}</h2><p>{escape(chat.team.name)}. Messages are in the order in "
        "which they were sent; times are by each sender's clock.</p>"
        "<table width=100% cellpadding=4 border=1 "
        "style='border-collapse:collapse;border-color:#bbb'>"
        f"<thead><tr>{titles}</tr></thead>{''.join(rows)}</table>"
    )


def print_log(html: str, device: "QPagedPaintDevice") -> None:
    from PySide6.QtGui import QTextDocument

    log = QTextDocument()
    log.setDefaultStyleSheet("p, td, th { font-size: 9pt; }")
    log.setHtml(html)
    log.print_(device)


async def write_pdf(chat: Chat, follow: bool) -> AsyncIterator[bytes]:
    try:
        from PySide6 import QtCore, QtGui, QtWidgets
    except ImportError as error:
        raise MusterError(f"A PDF needs Qt, which cannot start here: {error}.") from error

    def render(html: str) -> bytes:
        QtCore.QEventLoop()  # gives this thread the timers that a layout starts
        pdf = QtCore.QBuffer()
        pdf.open(QtCore.QBuffer.OpenModeFlag.WriteOnly)
        print_log(html, QtGui.QPdfWriter(pdf))
        return bytes(pdf.data().data())

    if QtWidgets.QApplication.instance() is None:
        QtWidgets.QApplication(["muster", "-platform", "offscreen"])  # fonts need one
    yield await asyncio.to_thread(render, paper_html(chat))
