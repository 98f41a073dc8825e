"""A chat on paper: a log of times, members and messages."""

from html import escape

from plugins.chat.model import Chat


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
        "<style>p, td, th { font-size: 9pt; }</style>"
        f"<h2>{escape(chat.name)}</h2><p>{escape(chat.team.name)}. Messages are in the order in "
        "which they were sent; times are on the team's clock.</p>"
        "<table width=100% cellpadding=5 cellspacing=0>"
        f"<thead><tr>{titles}</tr></thead>{''.join(rows)}</table>"
    )
