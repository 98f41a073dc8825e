"""What each peer does about living alerts: take delivery, show them, escalate them, end them.

Every peer runs all of it, so nothing depends on the sender's staying.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from live_objects import MusterError, Notice
from plugins.alert import limits, wording
from plugins.alert.ages import Ages
from plugins.alert.audience import obstacle
from plugins.alert.ledger import Alert
from plugins.alert.records import SEVERITIES

if TYPE_CHECKING:
    from plugins.alert.model import Alerts

_HEARING_S = 1.5  # for a teammate to tell the age of an alert that this peer did not see arrive
_FRESH_S = 2.0  # if two clocks agree that an alert is this new, it need not wait for that


class Delivery:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts, self._loop = alerts, asyncio.get_running_loop()
        self.ages = Ages(alerts.presence, lambda: self.living)
        self._watched: dict[str, Alert] = {}  # living, or recent enough to be repeated
        self._unsettled: list[Alert] = []
        self._touched: dict[str, Alert] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._shown: dict[str, str] = {}  # each alert's notice
        self._marking: set[tuple[str, str]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._wake = asyncio.Event()
        self._trashed = alerts.trashed

    def touch(self, alerts: Iterable[Alert]) -> None:
        """Take note that these have arrived or changed."""
        for alert in alerts:
            if alert.id in self._watched:
                self._touched[alert.id] = alert
            elif alert._order and not alert._ended and not alert.closed:
                if alert._seen_s is None:
                    self._unsettled.append(alert)
                else:
                    self._watch([alert])
        self._wake.set()

    def touch_all(self, *_: object) -> None:
        self.touch(self._watched.values())

    def left_s(self, alert: Alert) -> float:
        """How long it has to live. 0 also while that is not known."""
        age_s = self.ages.of(alert)
        # A timer stands still while its laptop sleeps, so a teammate's may run out first. But a
        # viewer, who could not close the alert, is believed only for want of a timer.
        ended = alert._ended or (alert._enders and not self.ages.is_timed(alert))
        if age_s is None or alert.closed or ended:
            return 0.0
        return max(0.0, alert.terms.lifetime_s - age_s)

    @property
    def living(self) -> list[Alert]:
        return [alert for alert in self._watched.values() if self.left_s(alert)]

    def recent(self, origin: str, within_s: float) -> list[Alert]:
        """The alerts, living or not, that one member or object has lately sent. Oldest first."""
        own = (alert for alert in self._watched.values() if alert.origin == origin)
        return [alert for alert in own if (self.ages.of(alert) or 0.0) < within_s]

    async def run(self) -> None:
        alerts, team = self._alerts, self._alerts.team
        stops = [
            team.subscribe(self._team_changed),
            team.attributes.subscribe(self.touch_all),
            alerts.interests.subscribe(self.touch_all),
            alerts.presence.subscribe(self._hear_ages),
            self.ages.stop,
        ]
        self._hear_ages()
        try:
            while True:
                await self._wake.wait()
                self._wake.clear()
                if self._unsettled:
                    self._spawn(self._settle(self._unsettled))
                touched, self._touched, self._unsettled = self._touched, {}, []
                follow_ups = {key: each for key, each in self._watched.items() if each.re}
                for alert in (touched | follow_ups).values():
                    self._review(alert)
        finally:
            for stop in stops:
                stop()
            for timer in self._timers.values():
                timer.cancel()
            for task in self._tasks:
                task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _team_changed(self, topic: str) -> None:
        if topic == "peers":
            self.ages.tell_soon(welcome=True)
        if topic == "members" or self._trashed != self._alerts.trashed:
            self._trashed = self._alerts.trashed
            self.touch_all()

    def _hear_ages(self) -> None:
        found = map(self._alerts.find, self.ages.hear())
        self.touch([alert for alert in found if alert and alert._seen_s is None])

    async def _settle(self, alerts: list[Alert]) -> None:
        """An alert that came by catching up waits for the rest, which may say that it is over."""
        await self._alerts.team.caught_up(self._alerts)
        me, now = self._alerts.team.me, self._alerts.sent.now
        for alert in (fresh := [each for each in alerts if abs(now() - each.time) < _FRESH_S]):
            self.ages.guess(alert, me, now())
        if len(known := {*fresh, *filter(self.ages.is_timed, alerts)}) < len(set(alerts)):
            self._watch([alert for alert in alerts if alert in known])
            await asyncio.sleep(_HEARING_S if self._alerts.team.peers else 0)
        for alert in alerts:
            self.ages.guess(alert, me, now())
        self._watch(alerts)

    def _watch(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            self._watched[alert.id] = self._touched[alert.id] = alert
        self.ages.tell_soon()
        self._wake.set()

    def _review(self, alert: Alert) -> None:
        age_s, left_s = self.ages.of(alert) or 0.0, self.left_s(alert)
        active = bool(left_s) and not (self._trashed or self._alerts.team.me.removed)
        due_s = left_s or max(60.0, self._alerts.repeat_s) - age_s
        if active and (after_s := alert.terms.escalate_after_s) is not None:
            if age_s < after_s:
                due_s = min(due_s, after_s - age_s)
            else:
                self._mark_in_turn(alert, "escalated", _needs_escalating)
        if not (left_s or alert.closed) and self.ages.is_timed(alert):
            self._mark_in_turn(alert, "ended", self._needs_ending)
        self._show(alert, self._notice(alert) if active and self._take(alert, age_s) else None)
        if timer := self._timers.pop(alert.id, None):
            timer.cancel()
        if due_s > 0:
            self._timers[alert.id] = self._loop.call_later(due_s + 0.001, self.touch, [alert])
        else:
            self._watched.pop(alert.id, None)

    def _needs_ending(self, alert: Alert) -> bool:
        return not alert._ended if alert.is_steered_by(self._alerts.team.me) else not alert._enders

    def _take(self, alert: Alert, age_s: float) -> bool:
        """Take delivery if this member qualifies. Returns whether it has yet to answer."""
        alerts, me = self._alerts, self._alerts.team.me
        if me not in alert.received:
            if obstacle(alerts, alert, me) or self._is_excess(alert, age_s):
                return False
            with suppress(MusterError):  # a full disk must not hide the banner
                alerts._mark(alert, "received")
        return me not in alert.acknowledged

    def _is_excess(self, alert: Alert, age_s: float) -> bool:
        """The limits on repeats, as a receiver holds them against a sender that does not."""
        me, repeat_s = self._alerts.team.me, self._alerts.repeat_s
        taken = [
            (other, abs((self.ages.of(other) or 0.0) - age_s))
            for other in self.recent(alert.origin, age_s + max(60.0, repeat_s))
            if me in other.received
        ]
        # Half the time and twice the number, so that delays never condemn an honest sender.
        return sum(apart_s < 60 for _, apart_s in taken) >= 2 * limits.PER_MINUTE or any(
            other._subject == alert._subject and apart_s < repeat_s / 2 and self.left_s(other)
            for other, apart_s in taken
        )

    def _mark_in_turn(
        self, alert: Alert, kind: Literal["ended", "escalated"], needed: Callable[[Alert], bool]
    ) -> None:
        async def mark() -> None:
            try:
                await self._alerts.my_turn()
                if needed(alert):
                    with suppress(MusterError):  # then it is left to the next in turn
                        self._alerts._mark(alert, kind)
            finally:
                self._marking.discard((alert.id, kind))

        if needed(alert) and (alert.id, kind) not in self._marking:
            self._marking.add((alert.id, kind))
            self._spawn(mark())

    def _notice(self, alert: Alert) -> Notice:
        alerts = self._alerts
        return Notice(
            # Another id on escalation, so that it rings again.
            f"{alerts.id}/{alert.id}/{'escalated' if alert.escalated else 'sent'}",
            alerts.id,
            alert.text,
            wording.circumstances(alerts, alert),
            "critical" if alert.escalated else SEVERITIES[alert.terms.severity],
            {"Acknowledge": partial(alerts.acknowledge, alert)},
        )

    def _show(self, alert: Alert, notice: Notice | None) -> None:
        notices, before = self._alerts.team.notices, self._shown.pop(alert.id, None)
        if before and not (notice and notice.id == before):
            notices.withdraw(before)
        if notice:
            self._shown[alert.id] = notice.id
            notices.post(notice)


def _needs_escalating(alert: Alert) -> bool:
    return not (alert.escalated or alert.answered or alert.closed)
