"""The chat: a log of posts. Author, time and order come from the signed entries that carry them."""

import shutil
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from live_objects import (
    Board,
    Event,
    LimitExceeded,
    LiveObject,
    Log,
    Member,
    MusterError,
    Record,
    offers,
    safe_file_name,
    wording,
)
from plugins.chat import limits

# Up to the year 3000, which every platform can turn into a date.
_LAST_TIME = 32_503_680_000


@dataclass(frozen=True)
class Attachment:
    ref: str
    name: str
    size: int


@dataclass(frozen=True)
class Card:
    """A live object in a message."""

    object: str
    name: str
    """What it was called then."""
    view: str = ""


@dataclass
class Post:
    id: str
    text: str
    re: str | None = None
    attachments: list[Attachment] = field(default_factory=list)
    card: Card | None = None


@dataclass(frozen=True)
class Message:
    id: str
    member: Member
    """Under the name that it had then."""
    time: float
    """On the team's clock. It plays no part in `order`."""
    text: str
    re: str | None
    attachments: tuple[Attachment, ...]
    order: tuple[Any, ...]
    seen_s: float | None = field(default=None, compare=False)
    card: Card | None = None

    @classmethod
    def of(cls, record: Record[Post]) -> "Message":
        """A teammate's post, cut to the limits, with names that cannot lead out of a folder."""
        post = record.value
        attachments = tuple(
            Attachment(each.ref, safe_file_name(each.name), max(each.size, 0))
            for each in post.attachments[: limits.MAX_ATTACHMENTS]
        )
        time = record.time if 0 <= record.time < _LAST_TIME else 0.0
        text = post.text[: limits.MAX_CHARACTERS]
        card = post.card and replace(post.card, name=post.card.name[: limits.MAX_NAME_CHARACTERS])
        said = text, post.re, attachments
        return cls(post.id, record.member, time, *said, record.order, record.seen_s, card)

    @property
    def local_time(self) -> datetime:
        return wording.local_time(self.time)

    @property
    def summary(self) -> str:
        """The text, and the names of the attachments and the card."""
        names = (f"[{each.name}]" for each in (*self.attachments, self.card) if each)
        return " ".join([self.text, *names]).strip()


class Chat(
    LiveObject,
    type="chat",
    label="Chat",
    icon="ph.chats",
    size=(360, 440),
    template_keeps="Nothing: it starts empty",
):
    """A timed log of messages, photos and files."""

    posts = Log(Post)

    @property
    def messages(self) -> list[Message]:
        """Everything said, with each reply after its question whatever the clocks say."""
        return [Message.of(record) for record in self.posts]

    def search_text(self) -> str:
        return "\n".join(message.summary for message in self.messages)

    def say(self, text: str, re: str | None = None) -> str:
        """Send a message, perhaps in reply to the id `re`. Returns its id."""
        return self._post(text, re, [])

    def show(self, obj: LiveObject, text: str = "", re: str | None = None, view: str = "") -> str:
        """Send a message with a live card of an object. Returns its id."""
        if obj.id == self.id or isinstance(obj, Board):
            raise MusterError("A message cannot show a board, or its own chat.")
        card = Card(obj.id, obj.name, self.team.plugins.view_label(obj, view))
        return self._post(text, re, [], card)

    async def send_files(
        self, paths: Sequence[str | Path], text: str = "", re: str | None = None
    ) -> str:
        """Send a message with attachments. Returns its id."""
        _check(text, len(paths))
        attachments = []
        for path in map(Path, paths):
            ref = await self.team.blobs.store(path)
            name = path.name[-limits.MAX_NAME_CHARACTERS :]
            attachments.append(Attachment(ref, name, self.team.blobs.size(ref) or 0))
        return self._post(text, re, attachments)

    async def read_attachment(self, attachment: Attachment) -> bytes:
        return await self.team.blobs.read(attachment.ref)

    async def save_attachment(self, attachment: Attachment, path: str | Path) -> None:
        """Copy an attachment to this disk, once it has arrived."""
        source = await self.team.blobs.path(attachment.ref)
        try:
            await self.offload(shutil.copyfile, source, path)
        except OSError as error:
            raise MusterError(f"Cannot save to {path}: {error.strerror}.") from error

    async def batches(self, follow: bool) -> AsyncIterator[list[Message]]:
        """All messages so far, in order, and then, if following, those that arrive."""
        seen = {record.id: record for record in self.posts}
        yield _in_order(seen.values())
        if follow:
            async for records in self.posts.read(follow=True):
                if fresh := [record for record in records if record.id not in seen]:
                    yield _in_order(fresh)

    @offers("events")
    async def events(self, follow: bool) -> AsyncIterator[list[Event]]:
        async for messages in self.batches(follow):
            if messages:
                yield [
                    Event(each.id, each.time, "message", each.summary, seen_s=each.seen_s)
                    for each in messages
                ]

    def _post(
        self, text: str, re: str | None, attachments: list[Attachment], card: Card | None = None
    ) -> str:
        _check(text, len(attachments) or bool(card))
        post = Post(self.new_id(), text, re, attachments, card)
        for attachment in attachments:
            self.attach(attachment.ref)
        self.posts.append(post)
        reply: dict[str, Any] = {"re": re} if re else {}
        self.record(
            "message", len(text), id=post.id, text=text[:200], attachments=len(attachments), **reply
        )
        return post.id


def _in_order(records: Iterable[Record[Post]]) -> list[Message]:
    return [Message.of(record) for record in sorted(records, key=lambda record: record.order)]


def _check(text: str, attachments: int) -> None:
    if not text.strip() and not attachments:
        raise MusterError("The message is empty.")
    if len(text) > limits.MAX_CHARACTERS:
        raise LimitExceeded(
            f"A message holds at most {limits.MAX_CHARACTERS:,} characters. "
            "Attach longer text as a file."
        )
    if attachments > limits.MAX_ATTACHMENTS:
        raise LimitExceeded(f"A message holds at most {limits.MAX_ATTACHMENTS} attachments.")
