"""What a rule has found. Several peers may record one outcome, and it still counts once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from live_objects import Event, Record, Signal, wording

_TEXT_CHARS = 500


class Outcome(Struct, frozen=True, omit_defaults=True):
    id: str
    text: str | None
    """None says that what would have had this id is no match, even if it was taken for one."""
    subject: str = ""
    purpose: str = ""
    at: float | None = None
    """The time of the row that completed it."""
    sender: str | None = None
    """Whose rows it is about. Stored matches that lack it took a feed as one series."""
    lamport: int | None = None
    """Of the record that shows it. Unlike `at`, this does not move when a clock is put right."""
    worse: bool = False
    """No match of its own: the reading of the last one has gone much further."""
    run: str | None = None
    """Of its sender, in which a limit was passed."""
    step: int = 0
    state: str = ""
    """Of a cell, whose row is the `sender`: how often its state has changed, and to what."""


@dataclass
class Match:
    id: str
    time: float
    """When it was found, on the team's clock."""
    text: str
    withdrawn: bool = False
    """Whether input that came late has shown it to be false."""
    _record: Any = field(default=None, repr=False, compare=False)


class Outcomes:
    def __init__(self) -> None:
        self._matches: dict[str, Match] = {}
        self._refuted: dict[str, Outcome] = {}
        self._worse: set[str] = set()
        self._told: list[tuple[Event, Record[Outcome]]] = []
        self.learnt = Signal[[]]()

    def __len__(self) -> int:
        """Of its events."""
        return len(self._told)

    @property
    def matches(self) -> list[Match]:
        for match in self._matches.values():
            match.time = match._record.time
        return sorted(self._matches.values(), key=lambda match: match._record.order)

    def events(self, after: int) -> list[Event]:
        """Each match, worsening and withdrawal, in order of arrival."""
        return [event._replace(time=record.time) for event, record in self._told[after:]]

    def find(self, id: str) -> Match | None:
        return self._matches.get(id)

    def refutation(self, id: str) -> Outcome | None:
        return self._refuted.get(id)

    def is_news(self, outcome: Outcome) -> bool:
        known = outcome.text is not None and outcome.id in self._matches
        return not (known or outcome.id in self._refuted or outcome.id in self._worse)

    def standing(self, purpose: str, *senders: str | None) -> Iterator[Record[Outcome]]:
        """The records of the matches about any of some senders, the latest first."""
        records = (match._record for match in reversed(self.matches) if not match.withdrawn)
        return (r for r in records if r.value.purpose == purpose and r.value.sender in senders)

    def learn(self, records: Iterable[Record[Outcome]]) -> None:
        for record in records:
            outcome, key = record.value, record.value.id
            held = self._matches.get(key)
            if outcome.text is None:
                self._refuted.setdefault(key, outcome)
                if held and not held.withdrawn:
                    held.withdrawn = True
                    self._told.append((Event(key, 0, "withdrawn", held.text), record))
            elif outcome.worse:
                if key not in self._worse:
                    self._worse.add(key)
                    text = wording.one_line(outcome.text[:_TEXT_CHARS])
                    event = Event(key, 0, "worse", text, outcome.subject, record.seen_s)
                    self._told.append((event, record))
            elif held is None or record.order < held._record.order:
                text = wording.one_line(outcome.text[:_TEXT_CHARS])
                self._matches[key] = Match(key, 0, text, key in self._refuted, record)
                if held is None:
                    kind = "withdrawn" if key in self._refuted else "match"
                    event = Event(key, 0, kind, text, outcome.subject, record.seen_s)
                    self._told.append((event, record))
        self.learnt.notify()
