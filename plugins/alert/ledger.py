"""The state of every alert, as it follows from the logs in whatever order they arrive."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import pairwise

from msgspec.structs import replace

from live_objects import Event, Member, Record, Team, wording
from plugins.alert import limits
from plugins.alert.records import OLD_LIFETIME_S, Interests, Kind, Mark, Sent, Terms
from plugins.alert.situation import Situation

AUTOMATIC = "auto"
"""Begins the id of an alert from a wired object. A member's alerts begin with its own id."""
FLOOD = "flood"
"""The subject of the alert that stands for those over the limit."""


@dataclass(eq=False)
class Alert:
    """One alert. It is kept up to date. Members map to the seconds after which they did it."""

    _ledger: AlertLedger = field(repr=False)
    id: str = ""
    text: str = ""
    terms: Terms = field(default_factory=Terms)
    sender: Member | None = None
    """None if a wired object raised it."""
    source: str = ""
    """The id of that object."""
    source_name: str = ""
    re: str = ""
    """The id of the alert that it follows up."""
    audience: frozenset[str] = frozenset()
    """The ids of the members who qualified when it was sent."""
    received: dict[Member, float] = field(default_factory=dict)
    subject: str = ""
    record: Record[Sent] | None = field(default=None, repr=False)
    repeated_by: dict[str, Record[Sent]] = field(default_factory=dict, repr=False)
    _marks: dict[Kind, list[Record[Mark]]] = field(default_factory=dict, repr=False)
    _editors: set[Member] = field(default_factory=set, repr=False)
    """Those who closed it as editors, whatever they are now."""

    @property
    def sender_name(self) -> str:
        if self.sender:
            return self.sender.name
        return self.source_name or name_of(self._ledger.team, self.source)

    @property
    def original(self) -> Alert | None:
        """The alert that it follows up."""
        return self._ledger.alerts.get(self.re)

    @property
    def time(self) -> float:
        """When it was sent, or when its event happened, on the team's clock."""
        return self.record.time - self.record.value.late_s if self.record else 0.0

    @property
    def last_repeated(self) -> float:
        return max((each.time for each in self.repeated_by.values()), default=0.0)

    @property
    def age_s(self) -> float:
        return self.record.age_s + self.record.value.late_s if self.record else 0.0

    @property
    def left_s(self) -> float:
        """Without a lifetime it stands until it is answered, and then lingers for others to see."""
        if self.closed:
            return 0.0
        end_s = self.terms.lifetime_s or self._answered_after_s + limits.LINGER_S
        return max(0.0, end_s - self.age_s)

    @property
    def acknowledged(self) -> dict[Member, float]:
        return self.marked("acknowledged")

    @property
    def answered(self) -> bool:
        return self._answered_after_s < math.inf

    @property
    def closed(self) -> bool:
        return self._closed_after_s < math.inf

    @property
    def missed(self) -> bool:
        """Whether its lifetime ran out before it was answered or closed."""
        life_s = self.terms.lifetime_s or math.inf
        return life_s <= min(self.age_s, self._answered_after_s, self._closed_after_s)

    @property
    def escalated(self) -> bool:
        return "escalated" in self._marks and self.terms.escalate_after_s is not None

    @property
    def unheard(self) -> bool:
        """Whether a wired object's alert reached none of its audience, and so is for everybody."""
        automatic = self.record is not None and self.sender is None
        return automatic and (not self.audience or "unheard" in self._marks)

    @property
    def repeats(self) -> int:
        return len(self.repeated_by)

    @property
    def later_words(self) -> list[str]:
        """What its repeats said, oldest first, leaving out each that said the same as the last."""
        records = sorted(self.repeated_by.values(), key=lambda record: record.order)
        said = [self.text, *(_tidy(each.value.text) for each in records if each.value.text)]
        return [words for before, words in pairwise(said) if words != before]

    @property
    def unanswered(self) -> bool:
        return bool(self.left_s) and not self.acknowledged

    @property
    def answers(self) -> dict[str, list[str]]:
        """The names of its recipients, under how far each has got, as they were called then."""
        acknowledged, members = self.acknowledged, self._ledger.team.members
        reached = {*acknowledged, *self.received}
        return {
            "Acknowledged": sorted(m.name for m in acknowledged),
            "Received": sorted(m.name for m in self.received if m not in acknowledged),
            "Not reached": sorted(
                m.name for m in members if m.id in self.audience and m not in reached
            ),
        }

    @property
    def unplaced(self) -> list[str]:
        """The names of those whom it may concern, but whose position was unknown."""
        ids, members = self.record.value.unplaced if self.record else (), self._ledger.team.members
        return sorted(m.name for m in members if m.id in ids and m not in self.received)

    @property
    def outcome(self) -> dict[str, list[str]]:
        """`answers`, and after them the `unplaced`."""
        return {**self.answers, "Position unknown": self.unplaced}

    @property
    def ended_unseen(self) -> bool:
        """Whether version 1 ended it, which told nobody of a miss."""
        return "ended" in self._marks

    @property
    def recipients(self) -> set[str]:
        """The ids of its audience, with those who qualified late."""
        return {*self.audience, *(member.id for member in self.received)}

    @property
    def origin(self) -> str:
        return self.sender.id if self.sender else self.source

    def awaits(self, member: Member) -> bool:
        """Whether a member has yet to acknowledge it.

        An alarm needs somebody, but a teammate's words are meant for each who was sent them.
        """
        personal = self.sender and not self.terms.lifetime_s and member.id in self.recipients
        return bool(self.left_s or (personal and not self.closed)) and (
            member not in self.acknowledged
        )

    def is_steered_by(self, member: Member) -> bool:
        """Whether a member may follow it up and close it."""
        return member == self.sender or member.role != "viewer"

    @property
    def _answered_after_s(self) -> float:
        times = self.acknowledged
        if self.terms.needs == "anyone" or not times:
            return min(times.values(), default=math.inf)
        recipients, members = self.recipients, self._ledger.team.members
        needed = (times.get(each, math.inf) for each in members if each.id in recipients)
        return max(needed, default=min(times.values()))

    @property
    def _closed_after_s(self) -> float:
        times = self.marked("closed").items()
        allowed = (s for who, s in times if who in self._editors or self.is_steered_by(who))
        return min(allowed, default=math.inf)

    def marked(self, kind: Kind) -> dict[Member, float]:
        """Those who made such a mark knowing of every repeat: it covers only what came before."""
        times: dict[Member, float] = {}
        for record in self._marks.get(kind, ()):
            mark, member = record.value, record.member
            if mark.repeats is None or mark.repeats >= self.repeats:
                times[member] = min(mark.after_s, times.get(member, math.inf))
        return times


class AlertLedger:
    def __init__(self, team: Team) -> None:
        self.team, self.situation = team, Situation(team)
        self.alerts: dict[str, Alert] = {}
        self.folded: dict[str, str] = {}
        """The id of each repeat, with that of the alert that it is counted on."""
        self._early: dict[str, Alert] = {}  # marked by somebody, and yet to arrive here
        self._interests: dict[Member, Record[Interests]] = {}

    def in_order(self) -> list[Alert]:
        return sorted(self.alerts.values(), key=lambda a: a.record.order if a.record else ())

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
            origin = AUTOMATIC if automatic else record.member.id
            if not (sent.id.startswith(origin) and (sent.repeats or origin).startswith(origin)):
                continue
            if sent.repeats:
                self.folded[sent.id] = sent.repeats
                changed.append(self._place(sent.repeats))
                changed[-1].repeated_by.setdefault(sent.id, record)
                continue
            alert = self._place(sent.id)
            if alert.record is None:
                self.alerts[sent.id] = self._early.pop(sent.id)
            elif alert.record.order <= record.order:
                continue  # another peer raised it too
            alert.text, alert.terms, alert.re = _tidy(sent.text), sent.terms, sent.re
            if not (sent.stands or sent.terms.lifetime_s):
                alert.terms = replace(sent.terms, lifetime_s=OLD_LIFETIME_S)
            alert.sender, alert.source = (None, sent.source) if automatic else (record.member, "")
            alert.audience, alert.source_name = frozenset(sent.audience), _tidy(sent.source_name)
            alert.subject, alert.record = sent.subject, record
            changed.append(alert)
        return changed

    def learn_marks(self, records: Iterable[Record[Mark]], *, by_editors: bool) -> list[Alert]:
        """Returns the alerts that are changed."""
        changed = []
        for record in records:
            mark, member, alert = record.value, record.member, self._place(record.value.alert)
            if mark.kind == "received":
                alert.received[member] = min(mark.after_s, alert.received.get(member, math.inf))
            else:
                alert._marks.setdefault(mark.kind, []).append(record)
            if by_editors:
                alert._editors.add(member)
            changed.append(alert)
        return changed

    def learn_interests(self, records: Iterable[Record[Interests]]) -> None:
        for record in records:
            held = self._interests.get(record.member)
            if held is None or held.order < record.order:
                self._interests[record.member] = record

    def _place(self, id: str) -> Alert:
        return self.alerts.get(id) or self._early.setdefault(id, Alert(self, id))


def name_of(team: Team, source: str) -> str:
    infos = team.objects() + team.objects(trashed=True)
    return next((info.name for info in infos if info.id == source), "A rule")


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()


def id_for(source: str, event: Event) -> str:
    """That of the alert that a wired object's event raises, on whichever peer."""
    return AUTOMATIC + digest(source, event.id)


def _tidy(text: str) -> str:
    return " ".join(wording.one_line(text).split())
