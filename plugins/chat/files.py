"""A chat as a text log or CSV, and files that are dropped on one."""

from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from live_objects import Contents, csv_text
from plugins.chat.model import Chat, Message


def read(path: Path, options: Mapping[str, str]) -> Contents:
    async def fill(chat: Chat) -> None:
        await chat.send_files([path])

    return Contents(fill, notes=["Sent as an attachment."])


async def write_text(chat: Chat, follow: bool) -> AsyncIterator[bytes]:
    names: dict[str | None, str] = {}
    async for messages in chat.batches(follow):
        names.update((message.id, message.author) for message in messages)
        yield "".join(_entry(message, names.get(message.re)) for message in messages).encode()


async def write_csv(chat: Chat, follow: bool) -> AsyncIterator[bytes]:
    yield b"time,member,text,attachments,id,re,member_id\n"
    async for messages in chat.batches(follow):
        yield csv_text(map(_cells, messages)).encode()


def _cells(message: Message) -> list[str | None]:
    time = message.local_time.isoformat(timespec="seconds")
    files = "; ".join(attachment.name for attachment in message.attachments)
    text, member_id = "\n".join(message.text.splitlines()), message.member.id
    return [time, message.author, text, files, message.id, message.re, member_id]


def _entry(message: Message, answered: str | None) -> str:
    who = message.author + (f" (to {answered})" if answered else "")
    # Further lines are indented, so that no message can pass for another member's entry.
    text = "\n    ".join(message.summary.splitlines())
    printable = "".join(each if each >= " " or each in "\n\t" else "\ufffd" for each in text)
    return f"{message.local_time.isoformat(' ', 'seconds')}  {who}: {printable}\n"
