"""The state of every alert, as it follows from the logs in whatever order they arrive."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from live_objects import Member, Record
from plugins.alert.records import Interests, Mark, Sent, Terms

AUTOMATIC = "auto"
"""Begins the id of an alert from a wired object. A member's alerts begin with its own id."""
_LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date


@dataclass(eq=False)
class Alert:
    """One alert. It is kept up to date. Members map to the seconds after which they did it."""

    id: str
    text: str = ""
    terms: Terms = field(default_factory=Terms)
    sender: Member | None = None
    """None if a wired object raised it."""
    source: str = ""
    """The id of that object."""
    re: str = ""
    """The id of the alert that it follows up."""
    time: float = 0.0
    """By its writer's clock, for display."""
    audience: frozenset[str] = frozenset()
    """The ids of the members who qualified when it was sent."""
    received: dict[Member, float] = field(default_factory=dict)
    acknowledged: dict[Member, float] = field(default_factory=dict)
    _escalated: bool = False
    _subject: str = ""
    _order: tuple[Any, ...] = ()
    _seen_s: float | None = None
    _enders: set[Member] = field(default_factory=set)
    _sent_by_clock_of: dict[Member, float] = field(default_factory=dict)
    _closers: set[Member] = field(default_factory=set)
    _repeats: set[str] = field(default_factory=set)

    @property
    def escalated(self) -> bool:
        return self._escalated and self.terms.escalate_after_s is not None

    @property
    def _ended(self) -> bool:
        """Whether its time is up, on the word of somebody who could have closed it."""
        return any(map(self.is_steered_by, self._enders))

    @property
    def repeats(self) -> int:
        return len(self._repeats)

    @property
    def closed(self) -> bool:
        return any(map(self.is_steered_by, self._closers))

    @property
    def answered(self) -> bool:
        if self.terms.needs == "anyone" or not self.acknowledged:
            return bool(self.acknowledged)
        return {each.id for each in self.acknowledged} >= self.recipients

    @property
    def recipients(self) -> set[str]:
        """The ids of its audience, with those who qualified late."""
        return {*self.audience, *(member.id for member in self.received)}

    @property
    def origin(self) -> str:
        return self.sender.id if self.sender else self.source

    def is_steered_by(self, member: Member) -> bool:
        """Whether a member may follow it up and close it."""
        return member == self.sender or member.role != "viewer"


class Ledger:
    def __init__(self) -> None:
        self.alerts: dict[str, Alert] = {}
        self.folded: dict[str, str] = {}
        """The id of each repeat, with that of the alert that it is counted on."""
        self._early: dict[str, Alert] = {}  # marked by somebody, and yet to arrive here
        self._interests: dict[Member, Record[Interests]] = {}

    def counted_on(self, id: str) -> Alert | None:
        """The alert with an id, or else the one that it repeats."""
        return self.alerts.get(id) or self.alerts.get(self.folded.get(id, ""))

    def interests(self, member: Member) -> Interests:
        return self._interests[member].value if member in self._interests else Interests()

    def learn_sent(self, records: Iterable[Record[Sent]], *, automatic: bool) -> list[Alert]:
        """Returns the alerts that are new or changed."""
        changed = []
        for record in records:
            sent = record.value
            if not sent.id.startswith(AUTOMATIC if automatic else record.member.id):
                continue
            if sent.repeats:
                self.folded[sent.id] = sent.repeats
                changed.append(self._place(sent.repeats))
                changed[-1]._repeats.add(sent.id)
                continue
            alert = self._place(sent.id)
            alert._sent_by_clock_of.setdefault(record.member, record.time)
            if sent.id not in self.alerts:
                self.alerts[sent.id], alert._seen_s = self._early.pop(sent.id), record.seen_s
            elif alert._order <= record.order:
                continue  # another peer raised it too
            alert.text, alert.terms, alert.re = _one_line(sent.text), sent.terms, sent.re
            alert.sender, alert.source = (None, sent.source) if automatic else (record.member, "")
            alert.time = record.time if 0 <= record.time < _LAST_TIME else 0.0
            alert.audience = frozenset(sent.audience)
            alert._subject, alert._order = sent.subject, record.order
            changed.append(alert)
        return changed

    def learn_marks(self, records: Iterable[Record[Mark]]) -> list[Alert]:
        """Returns the alerts that are changed."""
        changed = []
        for record in records:
            mark, member, alert = record.value, record.member, self._place(record.value.alert)
            if mark.kind in ("received", "acknowledged"):
                times = alert.received if mark.kind == "received" else alert.acknowledged
                times[member] = min(mark.after_s, times.get(member, mark.after_s))
                alert._sent_by_clock_of[member] = record.time - mark.after_s
            elif mark.kind == "closed":
                alert._closers.add(member)
            elif mark.kind == "ended":
                alert._enders.add(member)
            alert._escalated |= mark.kind == "escalated"
            changed.append(alert)
        return changed

    def learn_interests(self, records: Iterable[Record[Interests]]) -> None:
        for record in records:
            held = self._interests.get(record.member)
            if held is None or held.order < record.order:
                self._interests[record.member] = record

    def _place(self, id: str) -> Alert:
        return self.alerts.get(id) or self._early.setdefault(id, Alert(id))


def _one_line(text: str) -> str:
    """With nothing in it that a terminal would obey."""
    return " ".join("".join(c if c.isprintable() or c == "\u200d" else " " for c in text).split())
