"""A chat on paper: a log of times, members and messages."""

from html import escape

from live_objects import Page
from plugins.chat.model import Chat


def draw(chat: Chat, page: Page) -> str:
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
        page.note("Messages are in the order in which they were sent, timed on the team's clock.")
        + "<table width=100% cellpadding=5 cellspacing=0 style='font-size:12px'>"
        f"<thead><tr>{titles}</tr></thead>{''.join(rows)}</table>"
    )
