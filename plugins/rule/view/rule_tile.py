"""A rule's tile: what it watches for, how that stands, and its matches."""

import asyncio
from datetime import UTC, datetime

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from live_objects import Tile
from plugins.rule import limits
from plugins.rule.conditions import duration
from plugins.rule.model import Rule
from plugins.rule.view.fields import Words, button
from plugins.rule.view.pages import Pages
from plugins.rule.view.rule_form import RuleForm

_INVITATION = "Drop a feed, a map, a checklist or another rule here, then say what to watch for."
_FRESH_S = 3.0


class RuleView(Pages):
    def __init__(self, rule: Rule, tile: Tile) -> None:
        summary = Summary(rule, tile)
        super().__init__(rule, tile, _INVITATION, RuleForm(rule, tile), summary)
        summary.change.clicked.connect(lambda: self.edit())


class Summary(QWidget):
    def __init__(self, rule: Rule, tile: Tile) -> None:
        super().__init__()
        self._rule, self._tile, self._listed = rule, tile, -1
        self.sentence = Words(style="font-size: 15px; font-weight: 600")
        self.status, self.outcome = Words(), Words(tone="quiet")
        self.matches = QListWidget()
        self.matches.setFrameShape(QFrame.Shape.NoFrame)
        self.matches.setWordWrap(True)
        self.matches.setSpacing(2)
        self.matches.setAccessibleName("Matches")
        self.matches.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.matches.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.change = button("Change…", lambda: None)
        self.pause = button("Pause", lambda: setattr(rule, "paused", not rule.paused))
        buttons = QHBoxLayout()
        buttons.addWidget(self.change)
        buttons.addWidget(self.pause)
        buttons.addStretch(1)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 12, 12, 12)
        for widget in (self.sentence, self.status, self.outcome):
            column.addWidget(widget)
        column.addWidget(self.matches, 1)
        column.addLayout(buttons)
        timer = QTimer(self, interval=400)
        timer.timeout.connect(lambda: tile.spawn(self._refresh()) if tile.visible else None)
        timer.start()
        tile.hold(timer.stop)
        tile.hold(rule.settings.subscribe(lambda _: tile.spawn(self._refresh())))
        tile.spawn(self._refresh())

    def _age(self) -> str:
        """So that the last word of a source that has stopped is not taken for the present."""
        heard_s = self._rule._heard_s
        age_s = 0.0 if heard_s is None else asyncio.get_running_loop().time() - heard_s
        step_s = next(step for step in (3600, 60, 1) if age_s >= 2 * step or step == 1)
        return f", {duration(age_s // step_s * step_s)} ago" if age_s > _FRESH_S else ""

    async def _refresh(self) -> None:
        rule = self._rule
        self.sentence.setText(rule.description)
        self.status.setText("Paused" if rule.paused else (rule.status or "Watching") + self._age())
        self.pause.setText("Resume" if rule.paused else "Pause")
        for each in (self.change, self.pause):
            each.setVisible(rule.writable)
        if self._listed != len(rule._outcomes.events):
            self._listed = len(rule._outcomes.events)
            self.matches.clear()
            for match in rule.matches[: -limits.LISTED - 1 : -1]:
                time = datetime.fromtimestamp(match.time, UTC).astimezone()
                self.matches.addItem(
                    f"{time:%H:%M:%S}  {'Withdrawn: ' * match.withdrawn}{match.text}"
                )
        audiences = [each.terms_for(rule.id).to or "everybody" for each in await rule.listeners()]
        alerting = f"Alerts {' and '.join(audiences)}." if audiences else "Raises no alert."
        self.outcome.setText(alerting + ("" if self._listed else " No matches so far."))
