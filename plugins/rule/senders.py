"""Who has been sending to a rule's input, and which of them has stopped."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from live_objects import Freshness, LiveObject, basis_of, provenance_of, wording
from plugins.rule.batches import paced_at, published_at, remember, sensor_of

_GRACE_S = 30.0  # after going stale, so that a hiccup greys a tile but raises no banner
_UNKNOWN_PACE_S = 120.0


@dataclass
class Sender:
    member: str
    device: str
    name: str = ""
    """The member's, as it was when they last sent."""
    sensor: str = ""
    """The device that measured it, which for a formula's rows is its input's."""
    first: float = math.inf
    last: float = -math.inf
    freshness: Freshness = field(default_factory=Freshness)
    misfit: str = ""
    """Why what it sends is of no use, though it is alive."""
    excuse: str = ""
    """Why its batches are no sign of life."""

    @property
    def key(self) -> str:
        return f"{self.member}/{self.device}"


class Senders:
    def __init__(self, feed: LiveObject, wanted: str = "") -> None:
        """`wanted` says what the rule needs of the feed."""
        self._feed, self._wanted = feed, wanted
        self._senders: dict[tuple[str, str], Sender] = {}
        self._members: set[str] = set()
        self.since = math.inf
        """When the watching began."""
        self.excuse = ""
        """Why no sender is known, though batches come."""

    def of(self, batch: object) -> Sender:
        key = provenance_of(batch).sender
        sender = self._senders.get(key) or remember(self._senders, key, Sender(*key))
        self._members.add(sender.member)
        sender.sensor = sensor_of(batch)
        if sender.member and (basis := basis_of(batch)):
            sender.name = basis.member.name
        return sender

    def hear(self, batch: object) -> Sender:
        """Take a batch as a sign of life."""
        sender, live = self.of(batch), paced_at(batch)
        time = live or published_at(batch) or self._feed.team.clock.now()
        sender.first, sender.last = min(sender.first, time), max(sender.last, time)
        sender.freshness.note(live)
        return sender

    def who(self, sender: Sender) -> str:
        """The feed's name, with as much as tells this sender from others."""
        name = sender.name if len(self._members) > 1 else ""
        device = sender.device if sender.member or len(self._senders) > 1 else ""
        label = ", ".join(filter(None, [name, device]))
        return f"{self._feed.name} ({label})" if label else self._feed.name

    def was_relieved(self, sender: Sender) -> bool:
        """Whether another laptop has taken its sensor over."""
        return any(
            sender.last < other.first < math.inf and other.sensor == sender.sensor
            for other in self._senders.values()
            if other is not sender
        )

    def troubles(self, now: float) -> list[str]:
        senders = self._senders.values()
        if not senders:
            waiting = now - self.since < (_GRACE_S if self.excuse else _UNKNOWN_PACE_S)
            return [] if waiting else [self.excuse or f"{self._feed.name} sends no {self._wanted}."]
        dead = [each for each in senders if _is_dead(each, now)]
        told = [each.misfit for each in senders if each.misfit and not _is_dead(each, now)]
        dead = [each for each in dead if not self.was_relieved(each)]
        told += [each.excuse for each in dead if each.excuse]
        if silent := [each for each in dead if not each.excuse]:
            latest = max(silent, key=lambda each: each.last)
            have = f"and {len(silent) - 1} more have" if len(silent) > 1 else "has"
            since = wording.moment(latest.last)  # dated, or midnight would make it a new trouble
            told.append(f"{self.who(latest)} {have} sent no {self._wanted} since {since}.")
        return told


def _is_dead(sender: Sender, now: float) -> bool:
    if sender.first == math.inf:
        return bool(sender.excuse)
    grace_s = _GRACE_S if sender.first < sender.last else _UNKNOWN_PACE_S
    return sender.freshness.is_stale(now - grace_s)
