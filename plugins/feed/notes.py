"""Notes that are pinned to a feed's times. They stay with their rows when time zero moves."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from live_objects import Event, LimitExceeded, Map, MusterError, NotFound, hook, runs_of
from plugins.feed import limits
from plugins.feed.adjusting import Adjustable
from plugins.feed.adjustments import since
from plugins.feed.labels import text_of


class PinnedNote(NamedTuple):
    id: str
    time: float
    text: str
    author: str


class Noted(Adjustable):
    pins = Map()

    @property
    def notes(self) -> list[PinnedNote]:
        """The notes pinned to times, earliest first."""
        found = [
            PinnedNote(
                key,
                float(since(zero_s, at)) if (zero_s := self._zero_s(self.run_of(key))) else at,
                text_of(pin.get("text"), limits.NOTE_CHARS),
                text_of(pin.get("author"), 80),
            )
            for key, pin in self.pins.items()
            if isinstance(pin, dict) and (at := finite(pin.get("time"))) is not None
        ]
        return sorted(found, key=lambda note: (note.time, note.id))

    def pin(self, time: float, text: str, id: str | None = None, *, run: str | None = None) -> str:
        """Pin a note to a time on the port's scale, or rewrite the note `id`.

        An elapsed time is in the latest run, unless `run` names another.
        """
        if not text.strip() or finite(time) is None:
            raise MusterError("A note needs a time and some text.")
        if len(text) > limits.NOTE_CHARS:
            raise LimitExceeded(f"A note holds at most {limits.NOTE_CHARS} characters.")
        if run is None and id in self.pins:
            run = self.run_of(id or "")
        elif run is None:
            self.flush()
            run = next((r.value.run or "" for r in reversed(self.samples.tail(1))), "")
        key, me = id or self.new_id(), self.team.me
        said = {"time": float(time) + self._zero_s(run), "text": text.strip(), "run": run}
        self.pins[key] = said | {"author": me.name, "member": me.id}
        self.record("pin", text=text.strip())
        return key

    def _zero_s(self, run: str) -> float:
        zero = self._adjustments.zero(run)
        return zero.time if zero else 0.0

    def run_of(self, note_id: str) -> str:
        """The run that a note is about, if any."""
        return self._of_pin(note_id, "run")

    def credit(self, note: PinnedNote) -> str:
        """Its author's name at the time, and the present one if that differs."""
        with suppress(NotFound):
            if (member := self._of_pin(note.id, "member")) and (
                name := self.team.member(member).name
            ) != note.author:
                return f"{note.author} (now {name})"
        return note.author

    def _of_pin(self, id: str, key: str) -> str:
        pin = self.pins.get(id)
        return text_of(pin.get(key), limits.NAME_CHARS) if isinstance(pin, dict) else ""

    def unpin(self, id: str) -> None:
        self.pins.pop(id, None)

    @hook
    async def marks(self) -> list[Event]:
        """Its notes on the team's clock. Those in a recording of elapsed time have no place."""
        notes, began = self.notes, {"": self._zero_s("")}
        if any(self.run_of(note.id) for note in notes):
            with suppress(MusterError):  # this laptop keeps no feeds
                began |= {run.id: run.began for run in await runs_of(self) if run.id and run.began}
        return [
            Event(note.id, began[run] + note.time, "note", note.text)
            for note in notes
            if (run := self.run_of(note.id)) in began
        ]

    def search_text(self) -> str:
        return "\n".join(note.text for note in self.notes)


def finite(value: object) -> float | None:
    """A number from shared state, which a teammate may have set to anything."""
    sound = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if sound and abs(value) < 1e300 else None  # type: ignore[arg-type]
