"""The dialogs that send an alert or a follow-up, and set the terms of a wired object's alerts."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QFrame

from live_objects import LiveObject, MusterError, Tile, wording
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.alert.records import SEVERITIES, Terms
from ui import kit

_SPANS_S = (30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 12 * 3600, 86_400)
_NAMES_LISTED = 8
_NEEDS = {"anyone": "if nobody has acknowledged", "everyone": "unless all have acknowledged"}
DRAFT = "draft"
"""The key of a half-typed alert in the tile's private state."""


class AlertComposer(kit.Sheet):
    """It opens on the audience, so that nobody sends without seeing who will be told."""

    def __init__(self, alerts: Alerts, tile: Tile, source: LiveObject | None = None) -> None:
        title, verb = (f"Alerts from {source.name}", "Save") if source else ("New alert", "Send")
        super().__init__(tile.window(), title, width=520)
        self._alerts, self._tile, self._source = alerts, tile, source
        draft = {} if source else tile.private.get(DRAFT, {})
        terms = alerts.terms_for(source.id) if source else Terms(**draft.get("terms", {}))
        example = 'Everybody. Or, say: unit = "north" and battery < 20'
        self.to = kit.field("To", terms.to, example)
        self.audience = kit.label(bold=True, wrap=True)
        self.left_out = kit.label(tone="quiet", wrap=True)
        self.text = kit.field("Message", draft.get("text", ""), "What is wrong, and what to do")
        self.severity = kit.drop_down("Severity", {s: n.title() for s, n in SEVERITIES.items()})
        self.topic = kit.field("Topic", terms.topic, "Optional, such as weather")
        lifetimes = _spans("Until it is answered", "For", terms.lifetime_s)
        self.lifetime = kit.drop_down("Stands", lifetimes)
        self.escalate = kit.drop_down("Escalate", _spans("Never", "After", terms.escalate_after_s))
        self.needs = kit.drop_down("Needs", _NEEDS)
        self.escalate_to = kit.field("Escalate to", terms.escalate_to, "Everybody")
        self._choices = {
            "severity": self.severity,
            "lifetime_s": self.lifetime,
            "escalate_after_s": self.escalate,
            "needs": self.needs,
        }
        for term, box in self._choices.items():
            box.choose(getattr(terms, term))
            box.currentIndexChanged.connect(self._edited)
        for line in (self.to, self.text, self.topic, self.escalate_to):
            line.textChanged.connect(self._edited)
        self._lay_out()
        self.confirm = self.submit(verb, self._carry_out)
        for stop in (
            alerts.team.attributes.subscribe(self._review),
            alerts.team.subscribe(self._review),
            alerts.interests.subscribe(self._review),
        ):
            self.finished.connect(stop)
        moving = QTimer(self, interval=1000)  # members move, and their positions go stale
        moving.timeout.connect(self._review)
        moving.start()
        self.finished.connect(moving.stop)
        self._review()

    def _carry_out(self) -> None:
        if self._source:
            Terms.checked(self._terms())
            self._tile.spawn(self._alerts.listen(self._source, **self._terms()))
            return
        if self._alerts.send(self.text.text(), **self._terms()).repeats:
            self._tile.notify("You sent that a moment ago, so it was counted as a repeat.")
        self._tile.private.pop(DRAFT, None)

    def _edited(self) -> None:
        self._review()
        if self.text.text():
            self._tile.private[DRAFT] = {"text": self.text.text(), "terms": self._terms()}
        elif not self._source:
            self._tile.private.pop(DRAFT, None)

    def _lay_out(self) -> None:
        card = QFrame()
        card.setObjectName("card")
        card.setLayout(kit.column(self.audience, self.left_out, kit.STRETCH, margin=kit.S))
        card.setFixedHeight(6 * self.fontMetrics().lineSpacing() + kit.XL)
        form = kit.form(self.to, self.text, self.severity, self.topic, self.lifetime)
        form.insertRow(1, card)
        form.addRow("Escalate", escalation := kit.row(self.escalate, self.needs))
        escalation.setStretch(0, 2)
        escalation.setStretch(1, 3)
        form.addRow("Escalate to", self.escalate_to)
        form.setRowVisible(self.text, self._source is None)
        team = self._alerts.team
        held = {name for member in team.members for name in team.attributes.of(member)}
        names = sorted({*held, "area", "task"})
        hint = f"Select by {', '.join(names[:20])}. Every member can read every alert."
        self.add(form, kit.label(hint, tone="quiet", wrap=True))

    def _terms(self) -> dict[str, Any]:
        return {
            "to": self.to.text(),
            "topic": self.topic.text().strip(),
            "escalate_to": self.escalate_to.text(),
            **{term: box.currentData() for term, box in self._choices.items()},
        }

    def _review(self, *_: object) -> None:
        alerts, team = self._alerts, self._alerts.team
        escalates = self.escalate.currentData() is not None
        self.needs.setEnabled(escalates)
        self.escalate_to.setEnabled(escalates)
        try:
            source = self._source.id if self._source else ""
            left_out = alerts.left_out(self.text.text(), source=source, **self._terms())
        except MusterError as error:
            self.audience.setText(str(error))
            self.left_out.clear()
            self.confirm.setEnabled(False)
            return
        near = {team.me, *(peer.member for peer in team.peers)}
        reached = [m.name + " (away)" * (m not in near) for m in team.members if m not in left_out]
        names = wording.listing(reached, _NAMES_LISTED)
        self.audience.setText(
            f"Reaches {len(reached)} of {len(team.members)}: {names}"
            if reached
            else "Reaches nobody now, so everybody would be told."
            if self._source
            else "Reaches nobody now. Whoever qualifies while it stands will get it."
        )
        reasons: dict[str, list[str]] = {}
        for member, reason in left_out.items():
            if self._source or member != team.me:
                reasons.setdefault(reason.capitalize(), []).append(member.name)
        lines = (f"{why}: {wording.listing(who, _NAMES_LISTED)}" for why, who in reasons.items())
        self.left_out.setText("\n".join(lines))
        self.confirm.setEnabled(bool(self._source or self.text.text().strip()))


class FollowUp(kit.Sheet):
    def __init__(self, alerts: Alerts, tile: Tile, alert: Alert) -> None:
        super().__init__(tile.window(), "Follow up", width=520)
        self._alerts, self._alert = alerts, alert
        names = [name for group in alert.answers.values() for name in group]
        self.text = kit.field("Message", hint="What has changed")
        kit.keep_draft(self.text, tile, f"{DRAFT}/{alert.id}")
        self.closing = QCheckBox("This is the all-clear, and ends the alert")
        who = wording.listing(names, _NAMES_LISTED) or "nobody"
        audience = kit.label(f"Reaches the first audience: {who}", bold=True, wrap=True)
        original = kit.label(f"Follows “{alert.text}”", tone="quiet", wrap=True)
        self.add(audience, original, self.text, self.closing)
        self.submit("Send", self._carry_out)

    def _carry_out(self) -> None:
        self._alerts.follow_up(self._alert, self.text.text(), close=self.closing.isChecked())
        self.text.clear()


def _spans(none: str, before: str, also_s: float | None) -> dict[float | None, str]:
    spans = sorted({*_SPANS_S, also_s or 60})
    return {None: none, **{float(each): f"{before} {wording.spelled(each)}" for each in spans}}
