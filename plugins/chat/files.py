"""A chat as a text log or CSV, and files that are dropped on one."""

import csv
import io
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from live_objects import Contents, spreadsheet_text
from plugins.chat.model import Chat, Message


def read(path: Path, options: Mapping[str, str]) -> Contents:
    async def fill(chat: Chat) -> None:
        await chat.send_files([path])

    return Contents(fill, notes=["Sent as an attachment."])


async def write_text(chat: Chat, follow: bool) -> AsyncIterator[bytes]:
    names: dict[str | None, str] = {}
    async for messages in chat.batches(follow):
        names.update((message.id, message.member.name) for message in messages)
        yield "".join(_entry(message, names.get(message.re)) for message in messages).encode()


async def write_csv(chat: Chat, follow: bool) -> AsyncIterator[bytes]:
    yield b"time,member,text,attachments,id,re,member_id\n"
    async for messages in chat.batches(follow):
        out = io.StringIO()
        for each in messages:
            time = each.local_time.isoformat(timespec="seconds")
            files = "; ".join(attachment.name for attachment in each.attachments)
            text = "\n".join(each.text.splitlines())
            cells = (each.member.name, text, files, each.id, each.re or "", each.member.id)
            csv.writer(out, lineterminator="\n").writerow([time, *map(spreadsheet_text, cells)])
        yield out.getvalue().encode()


def _entry(message: Message, answered: str | None) -> str:
    who = message.member.name + (f" (to {answered})" if answered else "")
    # Further lines are indented, so that no message can pass for another member's entry.
    text = "\n    ".join(message.summary.splitlines())
    printable = "".join(each if each >= " " or each in "\n\t" else "\ufffd" for each in text)
    return f"{message.local_time.isoformat(' ', 'seconds')}  {who}: {printable}\n"
