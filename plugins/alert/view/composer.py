"""The dialogs that send an alert or a follow-up, and set the terms of a wired object's alerts."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QFrame, QHBoxLayout, QVBoxLayout

from live_objects import LiveObject, MusterError, Tile
from plugins.alert import wording
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.alert.records import SEVERITIES, Terms
from plugins.alert.view.pieces import Sheet, field, label
from ui.kit.choices import DropDown

_SPANS_S = (30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 12 * 3600, 86_400)
_NAMES_LISTED = 8
DRAFT = "draft"
"""The key of a half-typed alert in the tile's private state."""


class AlertComposer(Sheet):
    """It opens on the audience, so that nobody sends without seeing who will be told."""

    def __init__(self, alerts: Alerts, tile: Tile, source: LiveObject | None = None) -> None:
        title, verb = (f"Alerts from {source.name}", "Save") if source else ("New alert", "Send")
        super().__init__(tile, title, verb)
        self._alerts, self._tile, self._source = alerts, tile, source
        draft = {} if source else tile.private.get(DRAFT, {})
        terms = alerts.terms_for(source.id) if source else Terms(**draft.get("terms", {}))
        example = 'Everybody. Or, say: unit = "north" and battery < 20'
        self.to = field("To", terms.to, example)
        self.audience, self.left_out = label(bold=True), label(tone="quiet")
        self.text = field("Message", draft.get("text", ""), "What is wrong, and what to do")
        self.severity = _choice("Severity", {n.title(): s for s, n in SEVERITIES.items()})
        self.topic = field("Topic", terms.topic, "Optional, such as weather")
        self.lifetime = _choice(
            "Stands", {"Until it is answered": None} | _spans(terms.lifetime_s, "For ")
        )
        self.escalate = _choice(
            "Escalate", {"Never": None} | _spans(terms.escalate_after_s, "After ")
        )
        self.needs = _choice(
            "Needs",
            {"if nobody has acknowledged": "anyone", "unless all have acknowledged": "everyone"},
        )
        self.escalate_to = field("Escalate to", terms.escalate_to, "Everybody")
        for box, value in (
            (self.severity, terms.severity),
            (self.lifetime, terms.lifetime_s),
            (self.escalate, terms.escalate_after_s),
            (self.needs, terms.needs),
        ):
            box.setCurrentIndex(max(0, box.findData(value)))
            box.currentIndexChanged.connect(self._review)
            box.currentIndexChanged.connect(self._keep_draft)
        for line in (self.to, self.text, self.topic, self.escalate_to):
            line.textChanged.connect(self._review)
            line.textChanged.connect(self._keep_draft)
        self._lay_out()
        for stop in (
            alerts.team.attributes.subscribe(self._review),
            alerts.team.subscribe(self._review),
            alerts.interests.subscribe(self._review),
        ):
            self.finished.connect(stop)
        self._review()

    def carry_out(self) -> None:
        if self._source:
            Terms.checked(self._terms())
            self._tile.spawn(self._alerts.listen(self._source, **self._terms()))
            return
        if self._alerts.send(self.text.text(), **self._terms()).repeats:
            self._tile.notify("You sent that a moment ago, so it was counted as a repeat.")
        self._tile.private.pop(DRAFT, None)

    def _keep_draft(self) -> None:
        if self.text.text():
            self._tile.private[DRAFT] = {"text": self.text.text(), "terms": self._terms()}
        elif not self._source:
            self._tile.private.pop(DRAFT, None)

    def _lay_out(self) -> None:
        self._summary = QFrame()
        self._summary.setObjectName("card")
        summary = QVBoxLayout(self._summary)
        summary.addWidget(self.audience)
        summary.addWidget(self.left_out)
        summary.addStretch(1)
        self._summary.setFixedHeight(6 * self.fontMetrics().lineSpacing() + 24)
        escalation = QHBoxLayout()
        escalation.setSpacing(8)
        escalation.addWidget(self.escalate)
        escalation.addWidget(self.needs, 1)
        form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("To", self.to)
        form.addRow(self._summary)
        form.addRow("Message", self.text)
        form.addRow("Severity", self.severity)
        form.addRow("Topic", self.topic)
        form.addRow("Stands", self.lifetime)
        form.addRow("Escalate", escalation)
        form.addRow("Escalate to", self.escalate_to)
        form.setRowVisible(self.text, self._source is None)
        self.body.addLayout(form)
        team = self._alerts.team
        names = sorted({name for member in team.members for name in team.attributes.of(member)})
        hint = f"Select by {', '.join(names[:20])}. Every member can read every alert."
        self.add(label(hint, tone="quiet"))

    def _terms(self) -> dict[str, Any]:
        return {
            "to": self.to.text(),
            "severity": self.severity.currentData(),
            "topic": self.topic.text().strip(),
            "lifetime_s": self.lifetime.currentData(),
            "escalate_after_s": self.escalate.currentData(),
            "escalate_to": self.escalate_to.text(),
            "needs": self.needs.currentData(),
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
        self.audience.setText(
            f"Reaches {len(reached)} of {len(team.members)}: {_listing(reached)}"
            if reached
            else "Reaches nobody now, so everybody would be told."
            if self._source
            else "Reaches nobody now. Whoever qualifies while it stands will get it."
        )
        reasons: dict[str, list[str]] = {}
        for member, reason in left_out.items():
            if self._source or member != team.me:
                reasons.setdefault(reason.capitalize(), []).append(member.name)
        self.left_out.setText("\n".join(f"{why}: {_listing(who)}" for why, who in reasons.items()))
        self.confirm.setEnabled(bool(self._source or self.text.text().strip()))


class FollowUp(Sheet):
    def __init__(self, alerts: Alerts, tile: Tile, alert: Alert) -> None:
        super().__init__(tile, "Follow up", "Send")
        self._alerts, self._alert, self._private = alerts, alert, tile.private
        self._key = f"{DRAFT}/{alert.id}"
        names = [name for group in alert.answers.values() for name in group]
        self.text = field("Message", tile.private.get(self._key, ""), "What has changed")
        self.text.textChanged.connect(self._keep_draft)
        self.closing = QCheckBox("This is the all-clear, and ends the alert")
        audience = label(f"Reaches the first audience: {_listing(names) or 'nobody'}", bold=True)
        self.add(audience, label(f"Follows “{alert.text}”", tone="quiet"), self.text, self.closing)

    def carry_out(self) -> None:
        self._alerts.follow_up(self._alert, self.text.text(), close=self.closing.isChecked())
        self._keep_draft("")

    def _keep_draft(self, text: str) -> None:
        if text:
            self._private[self._key] = text
        else:
            self._private.pop(self._key, None)


def _choice(name: str, options: dict[str, Any]) -> QComboBox:
    box = DropDown()
    box.setAccessibleName(name)
    for words, value in options.items():
        box.addItem(words, value)
    return box


def _spans(also_s: float | None, before: str = "") -> dict[str, float | None]:
    spans = [*sorted({*_SPANS_S, also_s or 60})]
    return {before + wording.duration(each): float(each) for each in spans}


def _listing(names: list[str]) -> str:
    rest = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {rest} more" if rest > 0 else "")
