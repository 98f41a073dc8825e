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
    rows: list[str] = []
    for message in messages:
        text = escape(message.summary)
        if message.re and (asked := by_id.get(message.re)):
            text = f"<i>To {escape(asked.member.name)}, {asked.local_time:%H:%M:%S}:</i> {text}"
        shade = " bgcolor=#f2f2f2" * (len(rows) % 2 == 0)
        rows.append(
            f"<tr{shade}>"
            f"<td style='white-space:nowrap'>{message.local_time:%Y-%m-%d %H:%M:%S %Z}</td>"
            f"<td><b>{escape(message.member.name)}</b></td>"
            f"<td style='white-space:pre-wrap'>{text}</td></tr>"
        )
    titles = "".join(f"<th align=left>{title}</th>" for title in ("Time", "Member", "Message"))
    return (
        f"<h2>{escape(chat.name)}</h2><p>{escape(chat.team.name)}. Messages are in the order in "
        "which they were sent; times are on the team's clock.</p>"
        "<table width=100% cellpadding=5 cellspacing=0>"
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
        writer = QtGui.QPdfWriter(pdf)
        writer.setResolution(96)
        print_log(html, writer)
        del writer  # before the buffer that it borrows
        return bytes(pdf.data().data())

    if QtWidgets.QApplication.instance() is None:
        QtWidgets.QApplication(["muster", "-platform", "offscreen"])  # fonts need one
    yield await asyncio.to_thread(render, paper_html(chat))
