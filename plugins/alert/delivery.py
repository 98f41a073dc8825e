"""What each peer does about open alerts: take delivery, show them, escalate them, widen them.

Every peer runs all of it, so nothing depends on the sender's staying. Every deadline is worked out
from an alert's age on the team's clock, so none is put off by a restart or a sleep.
"""

import asyncio
import math
from collections.abc import Callable, Iterable
from contextlib import suppress

from live_objects import LiveObject, MusterError, Notice
from plugins.alert import limits
from plugins.alert.audience import obstacle
from plugins.alert.banners import AlertBanners
from plugins.alert.ledger import Alert, AlertLedger
from plugins.alert.records import Kind
from plugins.alert.situation import is_named_in


class AlertDispatcher:
    def __init__(
        self,
        owner: LiveObject,
        ledger: AlertLedger,
        banners: AlertBanners,
        mark: Callable[[Alert, Kind], None],
        repeat_s: Callable[[], float],
    ) -> None:
        self._owner, self._team, self._ledger = owner, owner.team, ledger
        self._banners, self._mark, self._repeat_s = banners, mark, repeat_s
        self._watched: dict[str, Alert] = {}  # open, or recent enough to be repeated
        self._unsettled: list[Alert] = []
        self._touched: dict[str, Alert] = {}
        self._due: dict[Alert, float] = {}  # when to look at each again, on the team's clock
        self._marking: set[tuple[str, str]] = set()
        self._wake = asyncio.Event()

    def touch(self, alerts: Iterable[Alert]) -> None:
        """Take note that these have arrived or changed."""
        for alert in alerts:
            if alert.id in self._watched or (alert.record and alert.record.seen_s is not None):
                self._watched[alert.id] = self._touched[alert.id] = alert
            elif alert.record and not alert.closed:
                self._unsettled.append(alert)
        self._wake.set()

    def recent(self, origin: str, within_s: float) -> list[Alert]:
        """The alerts, open or not, that one member or object has lately sent. Oldest first."""
        own = (alert for alert in self._watched.values() if alert.origin == origin)
        return [alert for alert in own if alert.record and alert.record.age_s < within_s]

    async def run(self) -> None:
        team, hold = self._team, self._owner.hold
        hold(team.subscribe(lambda topic: self.touch_watched() if topic == "members" else None))
        hold(team.attributes.subscribe(self.touch_watched))
        hold(team.clock.subscribe(lambda: self.touch(self._ledger.in_order())))
        while True:
            timer = self._owner.spawn(self._touch_when_due()) if self._due else None
            await self._wake.wait()
            self._wake.clear()
            if timer:
                timer.cancel()
            if self._unsettled:
                self._owner.spawn(self._settle(self._unsettled))
            self._unsettled = []
            self._show()

    def review_all(self) -> None:
        """For a peer that has caught up: show every open alert now."""
        self._watch(each for each in self._ledger.in_order() if each.record and not each.closed)
        self._show()

    def _show(self) -> None:
        touched, self._touched = self._touched, {}
        follow_ups = {key: each for key, each in self._watched.items() if each.re}
        self._banners.show({a: self._review(a) for a in (touched | follow_ups).values()})

    def touch_watched(self, *_: object) -> None:
        self.touch(list(self._watched.values()))

    async def _touch_when_due(self) -> None:
        clock = self._team.clock
        await clock.sleep_until(min(self._due.values()))
        now = clock.now()
        self.touch([alert for alert, time in self._due.items() if time <= now])

    async def _settle(self, alerts: list[Alert]) -> None:
        """An alert that came by catching up waits for the rest, which may say that it is over."""
        await self._team.caught_up(self._owner)
        self._watch(alerts)

    def _watch(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            self._watched[alert.id] = self._touched[alert.id] = alert
        self._wake.set()

    def _review(self, alert: Alert) -> Notice | None:
        """Do what is due, note when more will be, and return this member's banner for it."""
        team, age_s, left_s = self._team, alert.age_s, alert.left_s
        waits_s = [left_s or max(60.0, self._repeat_s()) - age_s]
        if left_s and not team.me.removed:
            if (after_s := alert.terms.escalate_after_s) is not None:
                waits_s.append(after_s - age_s)
                if age_s >= after_s:
                    self._mark_in_turn(alert, "escalated", _needs_escalating)
            selectors = f"{alert.terms.to} {alert.terms.escalate_to}"
            if team.me not in alert.received and is_named_in(selectors):
                waits_s.append(limits.SITUATION_S)
            if not alert.received:
                waits_s.append(limits.HEARING_S - age_s)
                if age_s >= limits.HEARING_S:
                    self._mark_in_turn(alert, "unheard", _needs_widening)
        notice = None if team.me.removed else self._banner(alert)
        self._due.pop(alert, None)
        if waits_s := [each for each in waits_s if 0 < each < math.inf]:
            self._due[alert] = team.clock.now() + min(waits_s) + 0.001
        elif not (left_s or notice or alert.awaits(team.me)):
            self._watched.pop(alert.id, None)
        return notice

    def _banner(self, alert: Alert) -> Notice | None:
        me = self._team.me
        if alert.missed:
            return self._banners.missed(alert)
        if not alert.awaits(me):
            return None
        if me not in alert.received:
            if obstacle(self._ledger, alert, me):
                return self._banners.undelivered(alert)
            with suppress(MusterError):  # a full disk must not hide the banner
                self._mark(alert, "received")
        return self._banners.standing(alert)

    def _mark_in_turn(self, alert: Alert, kind: Kind, needed: Callable[[Alert], bool]) -> None:
        async def mark() -> None:
            try:
                await self._owner.my_turn()
                if needed(alert):
                    with suppress(MusterError):  # then it is left to the next in turn
                        self._mark(alert, kind)
            finally:
                self._marking.discard((alert.id, kind))

        if needed(alert) and (alert.id, kind) not in self._marking:
            self._marking.add((alert.id, kind))
            self._owner.spawn(mark())


def _needs_escalating(alert: Alert) -> bool:
    return not (alert.escalated or alert.answered or alert.closed)


def _needs_widening(alert: Alert) -> bool:
    return not (alert.sender or alert.received or alert.unheard or alert.closed)
