"""The whole team's session logs, as this laptop holds them, turned into plain rows for export."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Iterator
from functools import partial
from hashlib import blake2b
from typing import Any

from live_objects._encoding import decode
from live_objects._errors import Malformed
from live_objects._storage.entries import (
    TEAM_OBJECT,
    Entry,
    WriterLog,
    member_of,
    object_of,
    peer_of,
)
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync import session_log
from live_objects._sync.session_log import SessionPage
from live_objects._team.team import Team
from live_objects._time import offsets

from .log_samples import LogSamples, Row
from .log_steps import ClockSteps

_READ_BYTES = 4 << 20


class LogRows:
    """Read `events`, then `samples`, then `names`: each uses what the one before has learnt.

    Ids are hexadecimal, and times are microseconds by the clock of the row's `session`.
    """

    def __init__(self, team: Team) -> None:
        self._team, self._replica = team, team.raw_logs.replica
        self._membership = self._replica.membership
        self.session = peer_of(self._replica.writer).hex()
        self.notes: list[str] = []
        """What could not be read, in plain words."""
        self._steps = ClockSteps(team.raw_logs.offsets, list(self._membership.members))
        self.samples = LogSamples(team, self.notes, self._steps)
        founding = self._membership.roster.records[0]
        self.secret = blake2b(founding, person=b"pseudonyms").digest()
        """The same on all of the team's laptops for good, and in no export."""
        self._read: dict[WriterLog, Runs] = {}
        self._sessions: set[str] = set()
        self._paged: dict[bytes, int] = {}
        """The Lamport time of each writer's latest page so far."""

    async def events(self) -> AsyncIterator[tuple[str, Row]]:
        """Rows of "entries", "actions", "deliveries", "presence" and "links"."""
        self._team.raw_logs.session_log.write()
        for log_id in (session_log.LOG_ID, offsets.LOG_ID) if self._steps else ():
            async for entry in self._entries(log_id):
                self._steps.note(entry)
        log_ids = sorted(self._replica.holdings.log_ids)
        for log_id in [log_id for log_id in log_ids if object_of(log_id) != TEAM_OBJECT]:
            async for entry in self._entries(log_id):
                self._read.setdefault((log_id, entry.writer), Runs()).add(entry.seq, entry.seq)
                for row in self._change(entry):
                    yield row
        unreadable = 0
        async for entry in self._entries(session_log.LOG_ID):
            try:
                page = decode(entry.body, SessionPage)
            except Malformed:
                page = None
            if page is None or page.version > session_log.VERSION:
                unreadable += 1
                continue
            for row in self._observations(entry, page):
                yield row
        if unreadable:
            self.notes.append(
                f"{unreadable} pages of teammates' logs are malformed, or from a newer Muster."
            )

    def names(self) -> Iterator[Row]:
        team = self._team
        yield {"kind": "team", "id": team.id, "name": team.name}
        for member in self._membership.members.values():
            role = "removed" if member.removed else member.role
            named: Row = {"kind": "member", "id": member.id, "name": member.name, "type": role}
            yield named | {"former": ", ".join(member.former_names) or None}
        for info in (*team.objects(), *team.objects(trashed=True)):
            named = {"kind": "object", "id": info.id, "name": info.name, "type": info.type}
            yield named | {"units": self.samples.units.get(info.id)}
        running = {self.session, *(peer.id for peer in team.peers)}
        for session in sorted(self._sessions | running):
            state = "running" if session in running else "ended"
            yield {"kind": "session", "id": session, "type": state}

    async def _entries(self, log_id: bytes) -> AsyncIterator[Entry]:
        spans = self._replica.holdings.spans(log_id)
        while spans:
            read = partial(Store.read, spans=spans, budget=_READ_BYTES)
            found, spans = await self._replica.disk.call(read)
            for signed in found:
                yield signed.entry

    def _writer(self, entry: Entry) -> Row:
        self._sessions.add(session := peer_of(entry.writer).hex())
        return {"session": session, "member": member_of(entry.writer).hex()}

    def _stamp(self, entry: Entry) -> Row:
        name = _entry_id(entry.log_id, entry.writer, entry.seq)
        when = {"time": entry.time_us, "step_s": self._steps.at(entry.writer, entry.clock)}
        return self._writer(entry) | when | {"entry": name, "clock": entry.clock}

    def _change(self, entry: Entry) -> Iterator[tuple[str, Row]]:
        object_id = object_of(entry.log_id).hex()
        self.samples.note(entry)
        name = self._membership.author(member_of(entry.writer), entry.clock).name
        stamp = self._stamp(entry) | {"object": object_id, "member_name": name}
        details = [_object(action.details) for action in entry.actions]
        actions = sum(
            action.count
            for action, each in zip(entry.actions, details, strict=True)
            if each.get("automatic") is not True
        )
        size = {"sequence": entry.seq, "size": len(entry.body), "actions": actions}
        yield "entries", stamp | size
        for position, action in enumerate(entry.actions):
            done = {"action": action.name, "count": action.count, "amount": action.amount}
            yield "actions", stamp | done | {"position": position, "details": details[position]}

    def _observations(self, entry: Entry, page: SessionPage) -> Iterator[tuple[str, Row]]:
        size = {"sequence": entry.seq, "size": len(entry.body), "actions": 0}
        yield "entries", self._stamp(entry) | size
        writer = self._writer(entry)
        previous = self._paged.get(entry.writer)
        self._paged[entry.writer] = entry.clock

        def at(time_us: int) -> Row:
            step_s = self._steps.on_page(entry, time_us, previous) if self._steps else 0.0
            return writer | {"time": time_us, "step_s": step_s}

        for run in page.deliveries:
            # Only entries that were exported, which also bounds what a false page can claim.
            claimed = Runs([(run.first, run.last)])
            arrival = at(run.time_us) | {"path": run.path}
            exported = self._read.get((run.log_id, run.writer), Runs())
            for first, last in claimed - (claimed - exported):
                for seq in range(first, last + 1):
                    yield "deliveries", arrival | {"entry": _entry_id(run.log_id, run.writer, seq)}
        for seen in page.sightings:
            row = at(seen.time_us) | {"event": seen.event}
            if seen.event not in ("start", "stop"):
                self._sessions.add(seen.peer.hex())
                row |= {"other_session": seen.peer.hex(), "other_member": seen.member.hex()}
            yield "presence", row
        for link in page.links:
            reading = {"rtt_s": link.rtt_s, "loss": link.loss, "offset_s": link.clock_offset_s}
            reading["step_s"] = self._steps.in_reading(
                entry, link.member + link.peer, link.clock_offset_s
            )
            yield (
                "links",
                writer | reading | {"time": link.time_us, "other_session": link.peer.hex()},
            )


def _entry_id(log_id: bytes, writer: bytes, seq: int) -> str:
    # Short, because it is on every delivery: 80 bits keep billions of entries apart.
    return blake2b(log_id + writer + seq.to_bytes(8), digest_size=10).hexdigest()


def _object(details: str) -> dict[str, Any]:
    try:
        value = json.loads(details) if details else None
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
