"""What each peer does about living alerts: take delivery, show them, escalate them, end them.

Every peer runs all of it, so nothing depends on the sender's staying.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from live_objects import Notice
from plugins.alert import limits, wording
from plugins.alert.ages import Ages
from plugins.alert.audience import obstacle
from plugins.alert.ledger import Alert
from plugins.alert.records import SEVERITIES

if TYPE_CHECKING:
    from plugins.alert.model import Alerts

_HEARING_S = 1.5  # for a teammate to tell the age of an alert that this peer did not see arrive
_RETELL_S = 10.0


class Delivery:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts, self._loop = alerts, asyncio.get_running_loop()
        self.ages = Ages(alerts.presence)
        self._watched: dict[str, Alert] = {}
        self._unsettled: list[Alert] = []
        self._shown: set[str] = set()
        self._marking: set[tuple[str, str]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._wake = asyncio.Event()
        self._tell_at_s = 0.0

    def admit(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            if alert._seen_s is not None:
                self._watched[alert.id], self._tell_at_s = alert, 0.0
            elif not alert._ended and not alert.closed:
                self._unsettled.append(alert)
        self.stir()

    def stir(self) -> None:
        self._wake.set()

    def left_s(self, alert: Alert) -> float:
        """How long it has to live. 0 also while that is not known."""
        age_s = self.ages.of(alert)
        # The end that a teammate saw is believed by all who could not see for themselves.
        if age_s is None or alert.closed or (alert._ended and alert._seen_s is None):
            return 0.0
        return max(0.0, alert.terms.lifetime_s - age_s)

    @property
    def living(self) -> list[Alert]:
        return [alert for alert in self._watched.values() if self.left_s(alert)]

    def recent(self, origin: str, within_s: float) -> list[Alert]:
        """The alerts, living or not, that one member or object has lately sent. Oldest first."""
        return [
            alert
            for alert in self._watched.values()
            if alert.origin == origin
            and (age_s := self.ages.of(alert)) is not None
            and age_s < within_s
        ]

    async def run(self) -> None:
        team = self._alerts.team
        stops = [
            team.subscribe(self._team_changed),
            team.attributes.subscribe(self.stir),
            self._alerts.presence.subscribe(self._hear_ages),
        ]
        self._hear_ages()
        try:
            while True:
                self._wake.clear()
                if self._unsettled:
                    self._spawn(self._settle(self._unsettled))
                    self._unsettled = []
                due_s = self._review()
                timer = self._loop.call_later(due_s, self.stir) if self._watched else None
                try:
                    await self._wake.wait()
                finally:
                    if timer:
                        timer.cancel()
        finally:
            for stop in stops:
                stop()
            for task in self._tasks:
                task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _team_changed(self, topic: str) -> None:
        if topic == "peers":
            self._tell_at_s = 0.0
        if topic in ("peers", "members", "objects"):
            self.stir()

    def _hear_ages(self) -> None:
        found = (self._alerts.find(key) for key in self.ages.hear() if key not in self._watched)
        if late := [alert for alert in found if alert and alert._seen_s is None]:
            self.admit(late)
        elif any(alert._seen_s is None for alert in self._watched.values()):
            self.stir()

    async def _settle(self, alerts: list[Alert]) -> None:
        """An alert that came by catching up waits for the rest, which may say that it is over."""
        await self._alerts.team.caught_up(self._alerts)
        if any(self.ages.timed(alert) is None for alert in alerts):
            self._watch([alert for alert in alerts if self.ages.timed(alert) is not None])
            await asyncio.sleep(_HEARING_S if self._alerts.team.peers else 0)
        for alert in alerts:
            self.ages.guess(alert)
        self._watch(alerts)

    def _watch(self, alerts: list[Alert]) -> None:
        self._watched.update((alert.id, alert) for alert in alerts)
        self._tell_at_s = 0.0
        self.stir()

    def _review(self) -> float:
        """Act on every alert, and return the time until the next thing falls due."""
        alerts, due_s, notices = self._alerts, _RETELL_S, []
        me, memory_s = alerts.team.me, max(60.0, alerts.repeat_s)
        for alert in list(self._watched.values()):
            age_s, left_s = self.ages.of(alert) or 0.0, self.left_s(alert)
            if not left_s:
                if not alert.closed and self.ages.timed(alert) is not None:
                    self._mark_in_turn(alert, "ended", lambda alert: not alert._ended)
                if age_s > memory_s:
                    del self._watched[alert.id]
                continue
            due_s = min(due_s, left_s)
            if alerts.trashed or me.removed:
                continue
            if (after_s := alert.terms.escalate_after_s) is not None:
                if age_s < after_s:
                    due_s = min(due_s, after_s - age_s)
                else:
                    self._mark_in_turn(alert, "escalated", _needs_escalating)
            if me not in alert.received:
                if obstacle(alerts, alert, me) or self._is_excess(alert, age_s):
                    continue
                alerts._mark(alert, "received")
            if me not in alert.acknowledged:
                notices.append(self._notice(alert))
        self._show(notices)
        if self._loop.time() >= self._tell_at_s:
            self._tell_at_s = self._loop.time() + _RETELL_S
            self.ages.tell(self.living)
        return max(due_s, 0.001)

    def _is_excess(self, alert: Alert, age_s: float) -> bool:
        """The limits on repeats, as a receiver holds them against a sender that does not."""
        me, repeat_s = self._alerts.team.me, self._alerts.repeat_s
        taken = [
            (other, abs((self.ages.of(other) or 0.0) - age_s))
            for other in self._watched.values()
            if other.origin == alert.origin and me in other.received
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
                if needed(alert) and not self._alerts.team.me.removed:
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
            wording.provenance(alerts, alert),
            "critical" if alert.escalated else SEVERITIES[alert.terms.severity],
            {"Acknowledge": partial(alerts.acknowledge, alert)},
        )

    def _show(self, wanted: list[Notice]) -> None:
        notices, before = self._alerts.team.notices, self._shown
        self._shown = {notice.id for notice in wanted}
        for key in before - self._shown:
            notices.withdraw(key)
        for notice in wanted:
            notices.post(notice)


def _needs_escalating(alert: Alert) -> bool:
    return not (alert.escalated or alert.answered or alert.closed)
