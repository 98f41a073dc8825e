"""The Alerts tile: every alert with who has answered it, and the ways to send one."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QWidget

from live_objects import MusterError, Tile, wording
from plugins.alert import limits
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.alert.records import SEVERITIES
from plugins.alert.view.composer import DRAFT, AlertComposer, FollowUp
from plugins.alert.view.preferences import AttributesSheet, InterestsSheet
from plugins.alert.wording import provenance
from ui import kit

_EDGES = {1: "palette(highlight)", 2: "#e09a1a", 3: "palette(bright-text)"}
_ADVICE = "Send one, or drop a rule here to have it raise them."


class AlertCard(QFrame):
    def __init__(self, alerts: Alerts, tile: Tile, alert: Alert) -> None:
        super().__init__()
        self._alerts, self._tile, self.alert = alerts, tile, alert
        self.setObjectName("alert")
        self._edge = ""
        self._state: object = None
        self.text, self.origin = kit.label(bold=True, wrap=True), kit.label(tone="quiet", wrap=True)
        self.later, self.answers = kit.label(wrap=True), kit.label(wrap=True)
        self.standing = kit.label(tone="quiet", wrap=True)
        self.acknowledge = kit.button(
            "Acknowledge", partial(self._do, alerts.acknowledge), kind="primary"
        )
        self.follow_up = kit.button("Follow up…", lambda: FollowUp(alerts, tile, alert).open())
        self.end = kit.button("End", partial(self._do, alerts.close))
        self._buttons = QWidget()
        self._buttons.setLayout(kit.row(self.acknowledge, self.follow_up, self.end, kit.STRETCH))
        self._buttons.setContentsMargins(0, kit.XS, 0, 0)
        lines = self.text, self.later, self.origin, self.standing, self.answers
        self.setLayout(kit.column(*lines, self._buttons, gap=2, margin=kit.S))
        self.setContentsMargins(kit.XS, 0, 0, 0)  # for its coloured edge

    def refresh(self) -> None:
        alert, me = self.alert, self._alerts.team.me
        left_s, terms, groups = alert.left_s, alert.terms, alert.outcome
        left, origin = _time_left(alert), provenance(alert)
        waiting = me in alert.received and alert.awaits(me)
        state = left, origin, groups, waiting, alert.closed, me.role
        if state == self._state:
            return
        self._state = state
        self.text.setText(alert.text)
        self.later.say(_later(alert))
        self.origin.setText(origin)
        to = terms.to and f"to {terms.to}"
        standing = SEVERITIES[terms.severity].title(), terms.topic, to, left
        self.standing.setText(" · ".join(filter(None, standing)))
        lines = [f"{how}: {', '.join(who)}" for how, who in groups.items() if who]
        self.answers.setText("\n".join(lines) or "It has reached nobody.")
        steering = alert.is_steered_by(me) and not (alert.re or alert.closed or me.removed)
        self.acknowledge.setVisible(waiting)
        self.follow_up.setVisible(steering)
        self.end.setVisible(steering and bool(left_s or (alert.sender and not terms.lifetime_s)))
        self._buttons.setVisible(waiting or steering)
        lit = left_s or waiting or alert.missed
        edge = _EDGES[3 if alert.escalated else terms.severity] if lit else "palette(dark)"
        if edge != self._edge:
            self._edge = edge
            self.setStyleSheet(
                f"#alert {{ background: palette(alternate-base); border-left: 4px solid {edge}; }}"
            )

    def _do(self, act: Callable[[Alert], None]) -> None:
        try:
            act(self.alert)
        except MusterError as error:
            self._tile.notify(str(error))


class AlertsView(QWidget):
    def __init__(self, alerts: Alerts, tile: Tile) -> None:
        super().__init__()
        self._alerts, self._tile = alerts, tile
        self._room = limits.LISTED
        self.cards: dict[str, AlertCard] = {}
        self.new = kit.button(
            "New alert…", lambda: AlertComposer(alerts, tile).open(), kind="primary"
        )
        self.settings = kit.button("Settings", lambda: kit.pop_menu(tile.window(), self._settings))
        self.all = kit.button("", self._acknowledge_all)
        self._waiting: list[tuple[Alert, int]] = []
        self.empty = kit.EmptyState(alerts.icon, "No alerts so far", _ADVICE)
        self.older = kit.button("Show older alerts", self._show_older)
        self._list = kit.column(self.older, kit.STRETCH)
        self._scroll = kit.scrolled(self._list)
        bar = kit.row(self.new, self.all, kit.STRETCH, self.settings)
        self.setLayout(kit.column(bar, self.empty, self._scroll, margin=kit.M))
        # The banner is in more of a hurry than this list, which also has times to count down.
        tile.watch(alerts, self._refresh, min_interval_s=0.25, every_s=0.75)

    def _refresh(self) -> None:
        alerts = self._alerts
        every = alerts.alerts
        me = alerts.team.me
        waiting = {each: each.repeats for each in every if me in each.received and each.awaits(me)}
        self._waiting = list(waiting.items())
        self.new.setText("Finish alert…" if DRAFT in self._tile.private else "New alert…")
        self.all.setText(f"Acknowledge all {len(waiting)}")
        self.all.setVisible(len(waiting) > 1)
        listed = sorted(every, key=lambda a: (a in waiting, bool(a.left_s)))[::-1][: self._room]
        for key in self.cards.keys() - {alert.id for alert in listed}:
            self._list.removeWidget(card := self.cards.pop(key))
            card.hide()
            card.deleteLater()
        for place, alert in enumerate(listed):
            if alert.id not in self.cards:
                self.cards[alert.id] = AlertCard(alerts, self._tile, alert)
            if self._list.indexOf(card := self.cards[alert.id]) != place:
                self._list.insertWidget(place, card)
            card.refresh()
        self.older.setVisible(len(every) > len(listed))
        self.empty.setVisible(not listed)
        self._scroll.setVisible(bool(listed))

    def _acknowledge_all(self) -> None:
        """Those that the button counted, and nothing that has come since."""
        try:
            for alert, repeats in self._waiting:
                if alert.repeats == repeats:
                    self._alerts.acknowledge(alert)
        except MusterError as error:
            self._tile.notify(str(error))

    def _show_older(self) -> None:
        self._room *= 2
        self._refresh()

    def _settings(self, menu: QMenu) -> None:
        alerts, tile = self._alerts, self._tile
        menu.addAction("What reaches me…", lambda: InterestsSheet(alerts, tile).open())
        menu.addAction("Attributes…", lambda: AttributesSheet(alerts, tile).open())
        if alerts.writable:
            repeats = menu.addMenu("Count repeats as one for")
            for seconds in (0, 10, 60, 300, 1800):
                action = repeats.addAction(wording.spelled(seconds) if seconds else "No time")
                action.setCheckable(True)
                action.setChecked(alerts.repeat_s == seconds)
                action.triggered.connect(lambda *_, s=seconds: setattr(alerts, "repeat_s", s))
            names = {info.id: kit.caption(info.name) for info in alerts.team.objects()}
            for source in (wire.source for wire in alerts.wires if wire.source in names):
                menu.addAction(f"Alerts from {names[source]}…", partial(self._edit_terms, source))

    def _edit_terms(self, source: str) -> None:
        async def edit() -> None:
            AlertComposer(self._alerts, self._tile, await self._alerts.team.get(source)).open()

        self._tile.spawn(edit())


def _time_left(alert: Alert) -> str:
    if alert.missed:
        return "missed"
    if alert.closed:
        return "ended"
    if alert.terms.lifetime_s and alert.left_s:
        return f"{wording.spelled(alert.left_s)} left"
    return "stands until answered" if alert.left_s == math.inf else "answered"


def _later(alert: Alert) -> str:
    lines = [f"Then: {words}" for words in alert.later_words]
    if (rest := len(lines) - limits.LATER_LISTED) > 0:
        lines[:rest] = [f"Then {rest} more, which an export lists"]
    return "\n".join(lines)
