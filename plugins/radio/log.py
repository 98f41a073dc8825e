"""The radio log: who called whom, when it was heard, and what was said. Nothing is overwritten."""

from collections.abc import AsyncIterator
from typing import Any

import msgspec

from live_objects import (
    Column,
    Event,
    LimitExceeded,
    LiveObject,
    Log,
    MusterError,
    NotFound,
    Rows,
    follow_rows,
    hook,
    offers,
    wording,
)
from plugins.radio import limits
from plugins.radio.calls import Call, Entry, calls_in, read_heard

COLUMNS = (
    Column("Heard", "time"),
    Column("From"),
    Column("To"),
    Column("Message"),
    Column("Logged by", "member"),
    Column("Note"),
)
When = float | str | None
"""Seconds since 1970, or text such as "14:05" or "-10"."""


class RadioLog(
    LiveObject,
    type="radio",
    label="Radio log",
    icon="ph.broadcast",
    size=(400, 440),
    template_keeps="Nothing: it starts empty",
    event_kinds={"call": "A call is logged", "correction": "A call is corrected"},
):
    """Who called whom, when, and what was said, with late entries and corrections."""

    book = Log(Entry)

    def opened(self) -> None:
        self._entries: list[Call] | None = None
        self.book.subscribe(lambda _: self._forget())
        self.hold(self.team.clock.subscribe(self._forget))

    def _forget(self) -> None:
        self._entries = None

    @property
    def entries(self) -> list[Call]:
        """All that was written, by when it was heard, with each correction after its call."""
        if self._entries is None:
            self._entries = calls_in(self.book)
        return self._entries

    @property
    def calls(self) -> list[Call]:
        """Each call as it was last corrected."""
        return [each for each in self.entries if each.stands]

    def of_unit(self, unit: str) -> list[Call]:
        """The entries from or to a unit, with all the versions of each."""
        firsts = {each.first for each in self.entries if each.involves(unit)}
        return [each for each in self.entries if each.first in firsts]

    def find(self, id: str) -> Call:
        """By its id, or as much of the start of it as tells it apart."""
        found = [each for each in self.entries if id and each.id.startswith(id)]
        if len(found) != 1:
            raise NotFound(f"{self.name} has {len(found) or 'no'} entries with the id “{id}”.")
        return found[0]

    def log(self, sender: str, to: str, text: str, heard: When = None) -> Call:
        """Add a call. Without `heard`, it was heard now."""
        return self._write(Entry(self.new_id(), sender, to, text, self._time(heard)))

    def correct(
        self,
        call: Call | str,
        *,
        sender: str | None = None,
        to: str | None = None,
        text: str | None = None,
        heard: When = None,
    ) -> Call:
        """Add an entry that stands in place of a call. What is not given stays as it was."""
        given = {"sender": sender, "to": to, "text": text, "heard": self._time(heard)}
        return self._amend(call, struck=False, **{k: v for k, v in given.items() if v is not None})

    def strike(self, call: Call | str) -> Call:
        """Add an entry that says there was no such call."""
        return self._amend(call, struck=True)

    def search_text(self) -> str:
        return "\n".join(f"{each.parties}: {each.text}" for each in self.entries)

    @hook
    def row_titles(self) -> list[str]:
        return [each.name for each in COLUMNS]

    @offers("rows")
    def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        names = self.row_titles()

        def row(call: Call) -> dict[str, object]:
            cells = call.heard, call.sender, call.to, call.text, call.member.name, call.note
            return dict(zip(names, cells, strict=True))

        def look() -> tuple[tuple[Column, ...], dict[str, dict[str, object]]]:
            return COLUMNS, {each.id: row(each) for each in self.calls}

        return follow_rows(self, follow, look, [self.team.clock.subscribe])

    @offers("events")
    async def _events_port(self, follow: bool) -> AsyncIterator[list[Event]]:
        def event(call: Call) -> Event:
            kind = "call" if call.first == call.id else "correction"
            text = f"{call.parties}: {call.text}" + f" ({call.note})" * bool(call.note)
            return Event(call.id, call.logged, kind, text, call.sender)

        async for records in self.book.read(follow=follow):
            yield [event(each) for each in calls_in(records)]

    @hook
    async def pack_logs(self) -> list[Any]:
        """Whoever opens the file will sign these, so each says when it was heard."""
        heard = {each.id: each.heard for each in self.entries}
        entries = (record.value for record in sorted(self.book, key=lambda each: each.order))
        dated = (msgspec.structs.replace(each, heard=heard[each.id]) for each in entries)
        return [msgspec.to_builtins(each) for each in dated]

    @hook
    async def arrive(self, logs: list[Any]) -> None:
        for entry in msgspec.convert(logs, list[Entry]):
            self.book.append(entry)

    def _time(self, heard: When) -> float | None:
        now = self.team.clock.now()
        time = read_heard(heard, now) if isinstance(heard, str) else heard
        if time is not None and not 0 <= time <= now + limits.AHEAD_S:
            raise MusterError(f"A call is heard in the past, and it is {wording.moment(now)} now.")
        return time

    def _amend(self, call: Call | str, **changes: Any) -> Call:
        first = self.find(call if isinstance(call, str) else call.id).first
        latest = next(each for each in self.entries if each.first == first and not each.replaced)
        old = next(record.value for record in self.book if record.value.id == latest.id)
        if (new := msgspec.structs.replace(old, **changes)) == old:
            raise MusterError("That changes nothing in the call.")
        return self._write(msgspec.structs.replace(new, id=self.new_id(), corrects=first))

    def _write(self, entry: Entry) -> Call:
        sender, to, text = map(_tidy, (entry.sender, entry.to, entry.text))
        if not sender:
            raise MusterError("Say whom the call was from.")
        if max(len(sender), len(to)) > limits.NAME_CHARS:
            raise LimitExceeded(f"A unit's name has at most {limits.NAME_CHARS} characters.")
        if len(text) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A call holds at most {limits.TEXT_CHARS:,} characters.")
        self.book.append(msgspec.structs.replace(entry, sender=sender, to=to, text=text))
        self.book.commit()
        self.record("correct call" if entry.corrects else "call", unit=sender, text=text[:200])
        self._forget()
        return self.find(entry.id)


def _tidy(text: str) -> str:
    return " ".join(wording.one_line(text.encode(errors="replace").decode()).split())
