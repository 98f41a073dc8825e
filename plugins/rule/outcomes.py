"""What a rule has found. Several peers may record one outcome, and it still counts once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from live_objects import Event, Record

_TEXT_CHARS = 500
_LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date


class Outcome(Struct, frozen=True, omit_defaults=True):
    id: str
    text: str | None
    """None says that what would have had this id is no match, even if it was taken for one."""
    subject: str = ""
    purpose: str = ""
    at: float | None = None
    """The time of the row that completed it."""


@dataclass
class Match:
    id: str
    time: float
    """When it was found, by the finder's clock."""
    text: str
    withdrawn: bool = False
    """Whether input that came late has shown it to be false."""
    _record: Any = field(default=None, repr=False, compare=False)


class Outcomes:
    def __init__(self) -> None:
        self._matches: dict[str, Match] = {}
        self._refuted: set[str] = set()
        self.events: list[Event] = []
        """Each match and each withdrawal, in order of arrival."""

    @property
    def matches(self) -> list[Match]:
        return sorted(self._matches.values(), key=lambda match: match._record.order)

    def find(self, id: str) -> Match | None:
        return self._matches.get(id)

    def is_news(self, outcome: Outcome) -> bool:
        known = outcome.text is not None and outcome.id in self._matches
        return not known and outcome.id not in self._refuted

    def last_before(self, purpose: str, time: float) -> Record[Outcome] | None:
        """The record of the latest match that was completed by a row older than `time`."""
        records = (match._record for match in reversed(self.matches))
        timed = (r for r in records if r.value.purpose == purpose and r.value.at is not None)
        return next((record for record in timed if record.value.at < time), None)

    def learn(self, records: Iterable[Record[Outcome]]) -> None:
        for record in records:
            outcome, held = record.value, self._matches.get(record.value.id)
            key, time = outcome.id, record.time if 0 <= record.time < _LAST_TIME else 0.0
            if outcome.text is None:
                self._refuted.add(key)
                if held and not held.withdrawn:
                    held.withdrawn = True
                    self.events.append(Event(key, time, "withdrawn", held.text))
            elif held is None or record.order < held._record.order:
                text = printable(outcome.text[:_TEXT_CHARS])
                self._matches[key] = Match(key, time, text, key in self._refuted, record)
                if held is None:
                    kind = "withdrawn" if key in self._refuted else "match"
                    self.events.append(Event(key, time, kind, text, outcome.subject, record.seen_s))


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
