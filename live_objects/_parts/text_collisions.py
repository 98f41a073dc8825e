"""The lines of a text that two members changed at once, and that nobody has settled.

One stands while the text still reads as it merged. Correcting it settles it, and so does a choice.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from typing import Protocol

from loro import Cursor

from live_objects._crdt.documents import guarded
from live_objects._crdt.forks import Fork, Forks
from live_objects._crdt.merged import Merged
from live_objects._crdt.text_edits import edits_between
from live_objects._crdt.three_way import MergedLine, merged_lines
from live_objects._errors import Malformed, NotFound
from live_objects._roster.membership import Member

from .choices import Choice, Collision


class _Editable(Protocol):
    def locate(self, anchor: bytes, /) -> int | None: ...
    def insert(self, position: int, text: str, /) -> None: ...
    def delete(self, position: int, length: int, /) -> None: ...


class TextCollisions:
    def __init__(
        self,
        text: _Editable,
        name: str,
        merged: Merged,
        author: Callable[[int | None], Member | None],
    ) -> None:
        self._text, self._name, self._merged, self._author = text, name, merged, author
        self._document = self._merged.document
        self._settled = self._document.get_map(f"{name}#settled")
        self._forks = Forks(self._document, self._merged.authors, name)
        self._lines: dict[Fork, list[MergedLine]] = {}

    async def find(self) -> list[Collision]:
        lines: dict[Fork, list[MergedLine]] = {}
        with suppress(Malformed):  # a teammate's history may be beyond loro
            for fork in await self._forks.find():
                if (known := self._lines.get(fork)) is None:
                    known = self._lines[fork] = self._compare(fork)
                    await asyncio.sleep(0)
                lines[fork] = known
        self._lines = lines
        return self._standing([line for each in lines.values() for line in each])

    def _compare(self, fork: Fork) -> list[MergedLine]:
        with suppress(Malformed):
            return merged_lines(self._document, self._name, fork, self._merged.authors)
        return []

    def _standing(self, lines: list[MergedLine]) -> list[Collision]:
        text, found = str(self._text) if lines else "", dict[int, Collision]()
        for line in lines:
            start = self._start_of(line, text)
            if start is not None and start not in found:
                number = text.count("\n", 0, start) + 1
                summary = f"Line {number} has two versions."
                place = start, start + len(line.text)
                found[start] = Collision(summary, tuple(self._choices(line)), place)
        return [found[start] for start in sorted(found)]

    def _start_of(self, line: MergedLine, text: str) -> int | None:
        if _key(line) in self._settled or line.text not in text:
            return None
        start = self._text.locate(line.anchor)
        return start if start is not None and text.startswith(line.text, start) else None

    def _choices(self, line: MergedLine) -> Iterator[Choice]:
        def use(text: str) -> Callable[[], None]:
            return partial(self._settle, line, text)

        for peer, text in sorted(line.versions, key=lambda each: each[1]):
            yield Choice.version(self._author(peer), text, use(text))
        if len(texts := sorted({text for _, text in line.versions if text})) > 1:
            yield Choice("Keep both", use("\n".join(texts)))
        yield Choice("Leave it", use(line.text))

    def _settle(self, line: MergedLine, text: str) -> None:
        start = self._start_of(line, str(self._text))
        if start is None:
            raise NotFound("That line has been changed meanwhile.")
        with self._merged.step():
            self._merged.begin_edit()
            self._settled.insert(_key(line), True)
            self._merged.end_edit()
            for edit in edits_between(line.text, text):
                self._text.delete(start + edit.position, edit.deleted)
                self._text.insert(start + edit.position, edit.inserted)


def _key(line: MergedLine) -> str:
    """An encoded anchor also holds the position that it had, which differs between merges."""
    letter = guarded(Cursor.decode, line.anchor).id
    place = f"{letter.peer} {letter.counter} " if letter else ""
    return blake2b((place + line.text).encode(), digest_size=8).hexdigest()
