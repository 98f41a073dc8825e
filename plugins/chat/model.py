"""The chat: a log of posts. Author, time and order come from the signed entries that carry them."""

import shutil
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from live_objects import (
    Board,
    Bookmarks,
    Change,
    Event,
    LimitExceeded,
    LiveObject,
    Log,
    Member,
    MusterError,
    Record,
    Signal,
    hook,
    offers,
    safe_file_name,
    wording,
)
from plugins.chat import limits
from plugins.chat.relay import Relay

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
    source: str = ""
    """If it tells of a wired object's event: that object's name."""
    time: float | None = None
    """And when that happened."""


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
    source: str = ""
    """The name of the wired object whose event it is. The member's laptop only passed it on."""

    @classmethod
    def of(cls, record: Record[Post]) -> "Message":
        """A teammate's post, cut to the limits, with names that cannot lead out of a folder."""
        post = record.value
        attachments = tuple(
            Attachment(each.ref, safe_file_name(each.name), max(each.size, 0))
            for each in post.attachments[: limits.MAX_ATTACHMENTS]
        )
        time = post.time if post.source and post.time is not None else record.time
        time = time if 0 <= time < _LAST_TIME else 0.0
        source = wording.one_line(post.source[: limits.MAX_NAME_CHARACTERS])
        text = post.text[: limits.MAX_CHARACTERS]
        card = post.card and replace(post.card, name=post.card.name[: limits.MAX_NAME_CHARACTERS])
        said = text, post.re, attachments
        return cls(post.id, record.member, time, *said, record.order, record.seen_s, card, source)

    @property
    def author(self) -> str:
        return f"{self.source} (wired)" if self.source else self.member.name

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
    always_open=True,
    idle_until_wired=True,
    own_content=True,
    template_keeps="Nothing: it starts empty",
):
    """A timed log of messages, photos and files."""

    posts = Log(Post)
    bookmarks = Bookmarks()
    accepts = ("events",)

    def opened(self) -> None:
        self._relayed: set[str] | None = None
        self.went_back: Signal[[]] = Signal()
        """In replay: some of its posts have not been written yet."""
        self.subscribe(self._hear)

    @hook
    def rewound(self) -> None:
        self.went_back.notify()

    def _hear(self, change: Change) -> None:
        if change.part == "wires" and change.local:  # what it holds already is no news
            self.spawn(self.rewired())

    async def run(self) -> None:
        await Relay(self, self.bookmarks, self._is_relayed, self._relay).run()

    @hook
    async def rewired(self) -> None:
        await self.bookmarks.place_on_wires(self)

    @property
    def messages(self) -> list[Message]:
        """Everything said, with each reply after its question whatever the clocks say."""
        return _in_order(self.posts, set())

    def search_text(self) -> str:
        return "\n".join(message.summary for message in self.messages)

    @hook
    async def pack_logs(self) -> list[Any]:
        """Whoever opens the file will sign these, so each says when it was first written."""
        posts = []
        for each in self.messages:
            text = f"[{each.local_time:%Y-%m-%d %H:%M}] {each.text}"[: limits.MAX_CHARACTERS]
            post = Post(each.id, text, each.re, list(each.attachments), each.card)
            posts.append(msgspec.to_builtins(post))
        return posts

    @hook
    async def arrive(self, logs: list[Any]) -> None:
        for post in msgspec.convert(logs, list[Post]):
            self.posts.append(post)
        await self.rewired()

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
        relayed: set[str] = set()
        yield _in_order(seen.values(), relayed)
        if follow:
            async for records in self.posts.read(follow=True):
                if fresh := _in_order((r for r in records if r.id not in seen), relayed):
                    yield fresh

    @offers("events")
    async def events(self, follow: bool) -> AsyncIterator[list[Event]]:
        """What members say. What was wired in is not passed on, so it can never come round."""
        async for batch in self.batches(follow):
            if messages := [each for each in batch if not each.source]:
                yield [
                    Event(each.id, each.time, "message", each.summary, seen_s=each.seen_s)
                    for each in messages
                ]

    def _is_relayed(self, id: str) -> bool:
        def learn(records: Iterable[Record[Post]]) -> None:
            relayed.update(record.value.id for record in records if record.value.source)

        if self._relayed is None:
            relayed = self._relayed = set[str]()
            learn(self.posts)
            self.posts.subscribe(learn)
        return id in self._relayed

    def _relay(self, id: str, source: LiveObject, event: Event) -> None:
        text = "Withdrawn: " * (event.kind == "withdrawn") + (event.text.strip() or event.kind)
        text = text[: limits.MAX_CHARACTERS].encode(errors="replace").decode()
        self.posts.append(Post(id, text, source=source.name or source.label, time=event.time))
        self.posts.commit()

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


def _in_order(records: Iterable[Record[Post]], relayed: set[str]) -> list[Message]:
    """Laptops that were apart have each posted an event. Those in `relayed` were given before."""
    messages = []
    for record in sorted(records, key=lambda record: record.order):
        if not (post := record.value).source or post.id not in relayed:
            messages.append(Message.of(record))
        if post.source:
            relayed.add(post.id)
    return messages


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
