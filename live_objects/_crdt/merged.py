"""An object's merged state: one loro document, fed by and feeding one log of entries."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

from loro import (
    ID,
    CounterSpan,
    DiffEvent,
    EventTriggerKind,
    ExportMode,
    Frontiers,
    IdSpan,
    LoroDoc,
    Subscription,
    UndoManager,
)

from live_objects import _limits as limits
from live_objects._callbacks import Signal
from live_objects._errors import Malformed
from live_objects._storage.entries import Entry

from .authors import Authors
from .documents import guarded, import_entries, loro_peer

BURST_S = 0.6  # edits with no longer a pause between them are undone together
_BEYOND_UNDO = "beyond undo"


class Merged:
    def __init__(
        self,
        document: LoroDoc,
        writer: bytes,
        before_edit: Callable[[], None],
        reload: Callable[[], LoroDoc],
        authors: Authors,
    ) -> None:
        self.authors = authors
        self._peer, self._before_edit, self._reload = loro_peer(writer), before_edit, reload
        self._clock = asyncio.get_running_loop().time
        self._raised: list[DiffEvent] = []
        self._events: deque[tuple[DiffEvent, Callable[[str], bytes | None]]] = deque()
        self._subscription: Subscription | None = None
        self._dispatching = self._replaying = self._grouping = False
        self._steps = 0
        self._undoable = True
        self._stamp = self._company = self._message = ""
        self._message_at = 0
        self.notes_company = False
        self._burst_ends = 0.0
        self.changed: Signal[[str, Any, bool]] = Signal()
        """For parts: a container's name, loro's diff, and whether a call on the part made it."""
        self.settled: Signal[[str, bool, bytes | None]] = Signal()
        """Once all parts know: a part's name, whether it changed here, or else by which member."""
        self.replaced: Signal[[]] = Signal()
        self.styles: dict[str, str] = {}
        """How the styles of all its texts grow: loro keeps one table for a document."""
        self.refused = 0
        self._adopt(document)
        self._exported = self._own_operations()

    def listen(self) -> None:
        """Start producing events. Until somebody listens, edits cost no more than loro's own."""
        if self._subscription is None:
            self.document.commit()
            # An exception in here would be a panic in loro, so it only queues. Nor may it hold
            # `self`: the collector cannot see a cycle through loro, so nothing would be freed.
            self._subscription = self.document.subscribe_root(self._raised.append)

    def begin_edit(self) -> None:
        self._before_edit()
        if not self._steps:
            now = self._clock()
            if now > self._burst_ends:
                self._new_group()
            self._burst_ends = now + BURST_S
        self._label_commit()

    def end_edit(self) -> None:
        if self._subscription is not None:
            self.document.commit()
            self._dispatch()

    @contextmanager
    def step(self) -> Iterator[None]:
        if not self._steps:
            self._new_group()
        self._steps += 1
        try:
            yield
        finally:
            self._steps -= 1
            if not self._steps:
                self._end_group()

    @contextmanager
    def beyond_undo(self) -> Iterator[None]:
        """The edits in the block are not the user's, so undo passes over them."""
        self._end_group()
        self._undoable = False
        try:
            yield
        finally:
            self._end_group()
            self._undoable = True

    def write_as(self, version: int) -> None:
        """Stamp this peer's first change with its type's version. No stamp means 1."""
        self._stamp = self._message = str(version) if version > 1 else ""

    def note_company(self, label: str) -> None:
        """Say in the next change's message who is in reach, unless that is as it was."""
        if (company := f" {label}") != self._company:
            self._company, self._message_at = company, self._own_operations()
            self._message = self._stamp + company

    def version_of(self, peer: int) -> int:
        first = self.document.get_change(ID(peer, 0))
        stamp = ((first and first.message) or "").partition(" ")[0]
        return max(1, int(stamp)) if stamp.isdecimal() and len(stamp) < 10 else 1

    @property
    def can_undo(self) -> bool:
        self.document.commit()
        return self._undo.can_undo()

    @property
    def can_redo(self) -> bool:
        self.document.commit()
        return self._undo.can_redo()

    def undo(self) -> bool:
        return bool(self.replay(self._undo.undo))

    def redo(self) -> bool:
        return bool(self.replay(self._undo.redo))

    def forget_steps(self) -> None:
        self._end_group()
        self._undo.clear()

    def replay(self, change: Callable[[], object]) -> object:
        """Make a change that no view has made for itself, so that all must be told of it."""
        self._before_edit()
        self._end_group()
        self._replaying = True
        try:
            self._label_commit()
            result = guarded(change)
            self.document.commit()
            self._dispatch()
            return result
        finally:
            self._replaying = False

    def take_updates(self) -> list[bytes]:
        """This peer's operations since the last call, in pieces that fit an entry."""
        self.document.commit()
        start, self._exported = self._exported, self._own_operations()
        return list(self._export(start, self._exported))

    def receive(self, entries: Sequence[Entry]) -> None:
        self._queue()
        reached = self.document.oplog_vv

        def imported() -> None:
            """An import also applies whatever waited for it, so its entry's writer says little."""
            nonlocal reached
            before, reached = reached, self.document.oplog_vv
            if self._raised:
                self._queue(self.authors.of_parts(self.document, reached.sub_iter(before)))

        try:
            self.refused += import_entries(self.document, entries, imported)[1]
        except Malformed:
            self.refused += 1
            self.start_over()
        self._dispatch()

    def receive_snapshot(self, snapshot: bytes) -> None:
        with suppress(Malformed):
            guarded(self.document.import_, snapshot)
        self._dispatch()

    def check_out(self, frontiers: Frontiers) -> None:
        """Show another version, earlier or later, as if a teammate had edited it into that."""
        before = self.document.state_vv
        with suppress(Malformed):
            guarded(self.document.checkout, frontiers)
        if self._raised and (gained := self.document.state_vv.sub_iter(before)):
            self._queue(self.authors.of_parts(self.document, gained))
        self._dispatch()

    def stop_listening(self) -> None:
        if self._subscription is not None:
            self._subscription.unsubscribe()

    def start_over(self) -> None:
        """Start again from the stored entries, without the ones that loro cannot take."""
        listening = self._subscription is not None
        self._raised.clear()
        self._events.clear()
        self._subscription = None
        self._adopt(self._reload())
        if listening:
            self.listen()
        self.replaced.notify()
        names = cast(dict[str, Any], self.document.get_value())
        for name in filter(None, dict.fromkeys(name.partition("#")[0] for name in names)):
            self.settled.notify(name, False, None)

    def _adopt(self, document: LoroDoc) -> None:
        self.document = document
        document.peer_id = self._peer
        self._undo = UndoManager(document)
        self._undo.set_max_undo_steps(limits.UNDO_STEPS)
        self._undo.set_merge_interval(0)
        self._undo.add_exclude_origin_prefix(_BEYOND_UNDO)
        self._grouping = False

    def _label_commit(self) -> None:
        if not self._undoable:
            self.document.set_next_commit_origin(_BEYOND_UNDO)
        if self._message:
            if self._own_operations() == self._message_at:
                self.document.set_next_commit_message(self._message)
            else:
                self._message = ""

    def _own_operations(self) -> int:
        last = self.document.oplog_vv.get_last(self._peer)
        return 0 if last is None else last + 1

    def _export(self, start: int, end: int) -> Iterator[bytes]:
        if start >= end:
            return
        span = IdSpan(self._peer, CounterSpan(start, end))
        update = self.document.export(ExportMode.UpdatesInRange([span]))
        fits = len(update) <= limits.BATCH_BYTES and end - start <= limits.OPERATIONS_PER_ENTRY
        if fits or end - start == 1:
            yield update
        else:
            yield from self._export(start, (start + end) // 2)
            yield from self._export((start + end) // 2, end)

    def _new_group(self) -> None:
        self._end_group()
        self._undo.group_start()
        self._grouping = True

    def _end_group(self) -> None:
        self.document.commit()
        if self._grouping:
            self._undo.group_end()
        self._grouping, self._burst_ends = False, 0.0

    def _queue(self, author_of: Callable[[str], bytes | None] = lambda _: None) -> None:
        for event in self._raised:
            self._events.append((event, author_of))
        self._raised.clear()

    def _dispatch(self) -> None:
        self._queue()
        if self._dispatching:  # a subscriber is editing: its events follow the present one
            return
        self._dispatching = True
        try:
            replayed = len(self._events) if self._replaying else 0
            while self._events:
                event, author_of = self._events.popleft()
                here = event.triggered_by == EventTriggerKind.Local
                replayed -= 1
                diffs = [(getattr(each.target, "name", "#"), each.diff) for each in event.events]
                # A part's bookkeeping, named "part#...", is brought up to date before the part.
                for name, diff in sorted(diffs, key=lambda pair: "#" not in pair[0]):
                    self.changed.notify(name, diff, here and replayed < 0)
                for name in dict.fromkeys(name.partition("#")[0] for name, _ in diffs):
                    if name:
                        self.settled.notify(name, here, author_of(name))
                self._queue()
        finally:
            self._dispatching = False
