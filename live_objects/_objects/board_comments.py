"""The thread of comments on each of a board's tiles, and telling those whom it mentions.

A thread is kept under the tile's object, so that it outlasts a cut and paste.
Comments are a log, so each is signed by its author, and no copy of the board has them.
Resolving names the comments that were in view, so one written meanwhile keeps its thread open.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from live_objects import wording
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._errors import LimitExceeded, MusterError, NotAllowed, NotFound
from live_objects._notices import Notice
from live_objects._parts.log import Log, Record
from live_objects._roster.membership import Member

from .object import LiveObject

MAX_COMMENT_CHARS = 2000
_MOST_NOTICES = 20  # from one board at a time; the rest follow as those are read
_Act = Literal["say", "resolve", "reopen", "delete", "restore"]


@dataclass(frozen=True)
class Remark:
    """One entry of the log."""

    act: _Act
    object: str
    comments: tuple[str, ...]
    text: str = ""
    mentions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comment:
    id: str
    object: str
    author: Member
    time: float
    text: str
    mentions: tuple[str, ...]
    """The ids of the members whom it names with an @."""
    resolved: bool = False


def mentioned(text: str, members: Iterable[Member]) -> list[str]:
    """The longest name wins, so "@Ana Lee" is not also for Ana. Namesakes are all meant."""
    ids: dict[str, list[str]] = {}
    for member in members:
        ids.setdefault(member.name.casefold(), []).append(member.id)
    names = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    found = re.findall(rf"(?<!\w)@({names})(?!\w)", text.casefold())
    return list(dict.fromkeys(key for name in found for key in ids.get(name, ())))


class Comments:
    """`board.comments`. A tile is given by its id."""

    def __init__(
        self,
        board: LiveObject,
        object_of: Callable[[str], str | None],
        remarks: Log[Remark],
        receipts: Log[str],
    ) -> None:
        self._board, self._object_of = board, object_of
        self._remarks, self._receipts = remarks, receipts
        self._records: dict[str, dict[str, Record[Remark]]] = {}
        self._threads: dict[str, list[Comment]] = {}
        self._read: set[str] = set()
        self._posted: set[str] = set()
        self._watchers: Signal[[set[str]]] = Signal()
        if board._binding.live:
            self._note_receipts(list(receipts))
            self._note_remarks(list(remarks))
            receipts.subscribe(self._note_receipts)
            remarks.subscribe(self._note_remarks)

    def thread(self, tile: str) -> list[Comment]:
        """Oldest first, with those that are resolved."""
        return list(self._threads.get(self._object_of(tile) or "", ()))

    def unread(self) -> list[Comment]:
        """Those that mention this member, who has yet to read them."""
        me = self._board.team.me
        everything = (comment for thread in self._threads.values() for comment in thread)
        mine = (each for each in everything if me.id in each.mentions and each.author != me)
        return [each for each in mine if each.id not in self._read]

    def add(self, tile: str, text: str) -> Comment:
        shown = self._require(tile)
        if not (text := text.strip()):
            raise MusterError("A comment needs some words.")
        if len(text) > MAX_COMMENT_CHARS:
            raise LimitExceeded(f"A comment has at most {MAX_COMMENT_CHARS:,} characters.")
        key = self._board._binding.host.random_bytes(8).hex()
        named = mentioned(text, (each for each in self._board.team.members if not each.removed))
        self._write(Remark("say", shown, (key,), text, tuple(named)))
        self._board.record("comment", object=shown)
        return next(each for each in self._threads[shown] if each.id == key)

    def resolve(self, tile: str) -> list[str]:
        """Close a thread. Returns the ids of the comments that were open."""
        ids = [each.id for each in self.thread(tile) if not each.resolved]
        self._write(Remark("resolve", self._require(tile), tuple(ids)))
        return ids

    def reopen(self, tile: str, ids: Iterable[str] | None = None) -> None:
        ids = (each.id for each in self.thread(tile)) if ids is None else ids
        self._write(Remark("reopen", self._require(tile), tuple(ids)))

    def delete(self, comment: Comment) -> None:
        self._change_own("delete", comment)

    def restore(self, comment: Comment) -> None:
        self._change_own("restore", comment)

    def mark_read(self, tile: str) -> None:
        """This member is not told again of what the thread now holds, by any process."""
        for comment in self.unread():
            if comment.object == self._object_of(tile):
                self._receipts.append(comment.id)
        self._receipts.commit()

    def watch(self, callback: Callable[[set[str]], object]) -> Unsubscribe:
        """Get the ids of the objects whose threads changed."""
        return self._watchers.add(callback)

    def _require(self, tile: str) -> str:
        if (shown := self._object_of(tile)) is None:
            raise NotFound("That tile is no longer on the board.")
        return shown

    def _change_own(self, act: _Act, comment: Comment) -> None:
        if comment.author != self._board.team.me:
            raise NotAllowed("Only its author can delete a comment.")
        self._write(Remark(act, comment.object, (comment.id,)))

    def _write(self, remark: Remark) -> None:
        self._remarks.append(remark)
        self._remarks.commit()

    def _note_receipts(self, records: list[Record[str]]) -> None:
        self._read.update(each.value for each in records if each.member == self._board.team.me)
        self._post_notices()

    def _note_remarks(self, records: list[Record[Remark]]) -> None:
        for record in records:
            self._records.setdefault(record.value.object, {})[record.id] = record
        objects = {record.value.object for record in records}
        self._threads.update({key: _thread(self._records[key].values()) for key in objects})
        self._post_notices()
        self._watchers.notify(objects)

    def _post_notices(self) -> None:
        unread = [] if self._board.trashed else self.unread()[:_MOST_NOTICES]
        if unread or self._posted:
            self._board.team.notices.supersede(self._posted, list(map(self._notice, unread)))

    def _notice(self, comment: Comment) -> Notice:
        board = self._board
        info = next((info for info in board.team.objects() if info.id == comment.object), None)
        return Notice(
            f"mention/{board.id}/{comment.id}",
            info.id if info else board.id,
            f"{comment.author.name} mentioned you on “{info.name if info else board.name}”",
            wording.shortened(" ".join(comment.text.split()), 300),
            "notice",
            {"Dismiss": partial(self._dismiss, comment)},
        )

    def _dismiss(self, comment: Comment) -> None:
        self._receipts.append(comment.id)
        self._receipts.commit()


def _thread(records: Iterable[Record[Remark]]) -> list[Comment]:
    said: dict[str, Comment] = {}
    deleted = set[str]()
    for record in sorted(records, key=lambda each: each.order):
        remark = record.value
        for key in remark.comments[: 1 if remark.act == "say" else None]:
            if key not in said:
                if remark.act == "say":
                    text = remark.text[:MAX_COMMENT_CHARS]
                    said[key] = Comment(
                        key, remark.object, record.member, record.time, text, remark.mentions
                    )
            elif remark.act in ("resolve", "reopen"):
                said[key] = replace(said[key], resolved=remark.act == "resolve")
            elif remark.act != "say" and record.member == said[key].author:
                (deleted.add if remark.act == "delete" else deleted.discard)(key)
    return [comment for key, comment in said.items() if key not in deleted]
