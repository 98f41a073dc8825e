"""An object's whole merged history in one loro document, which is checked out at each moment."""

from __future__ import annotations

from bisect import bisect_left
from contextlib import suppress
from functools import partial

from loro import ID, Frontiers, LoroDoc

from live_objects._crdt.documents import end_of, guarded, import_entries, loro_peer, version_of
from live_objects._errors import Malformed
from live_objects._storage.entries import Entry, EntrySpan
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync import checkpoints


class PastDocument:
    document: LoroDoc

    def __init__(self, live: Replica, log_id: bytes) -> None:
        self._replica, self._log_id = live, log_id
        self._loaded: dict[bytes, Runs] = {}
        self._ends: dict[bytes, tuple[int, int]] = {}
        """For each writer, an entry, and how many operations there are up to its end."""

    async def load(self) -> None:
        held = self._unloaded()
        load = partial(checkpoints.load, log_id=self._log_id, held=held)
        self.document, _ = await self._replica.disk.call(load)
        self._note(held)

    async def frontiers(self, cut: dict[bytes, Runs]) -> Frontiers:
        """What a peer that held just these entries would have applied."""
        news = self._unloaded()
        lasts = {writer: runs.unbroken for writer, runs in cut.items()}
        moved = {w: seq for w, seq in lasts.items() if self._ends.get(w, (0, 0))[0] != seq}
        if news or moved:
            entries, ends = await self._replica.disk.call(partial(self._read, news, moved))
            self._ends.update(ends)
            self.document.detach()  # so it files them, and applies nothing
            for entry in sorted(entries, key=lambda each: each.clock):
                with suppress(Malformed):
                    import_entries(self.document, [entry])
            self._note(news)
        held = self.document.oplog_vv.to_spans().inner()
        reach = {
            peer: min(self._ends[writer][1], held[peer][1])
            for writer, seq in lasts.items()
            if seq and (peer := loro_peer(writer)) in held
        }
        return guarded(self._applicable, reach)

    def _applicable(self, reach: dict[int, int]) -> Frontiers:
        """An operation waits until all that its writer had seen has come too."""
        document, version = self.document, version_of(reach.items())

        def waits(peer: int, counter: int) -> bool:
            past = document.frontiers_to_vv(Frontiers.from_id(ID(peer, counter)))
            return past is None or not version.includes_vv(past)

        for peer, end in reach.items():
            if end and waits(peer, end - 1):
                reach[peer] = bisect_left(range(end), True, key=partial(waits, peer))
        return document.vv_to_frontiers(version_of(item for item in reach.items() if item[1]))

    def _read(
        self, news: list[EntrySpan], lasts: dict[bytes, int], store: Store
    ) -> tuple[list[Entry], dict[bytes, tuple[int, int]]]:
        ends = {}
        for writer, last in lasts.items():
            end, spans = 0, [EntrySpan(self._log_id, writer, 1, last)]
            while spans and not end:  # back over any entry that was refused
                found, spans = store.read(spans, 1, backwards=True)
                with suppress(Malformed):
                    end = end_of(found[0].entry) if found else 0
            ends[writer] = last, end
        return [each.entry for each in store.read(news)[0]], ends

    def _unloaded(self) -> list[EntrySpan]:
        return self._replica.holdings.spans(self._log_id, self._loaded)

    def _note(self, spans: list[EntrySpan]) -> None:
        for span in spans:
            self._loaded.setdefault(span.writer, Runs()).add(span.first, span.last)
