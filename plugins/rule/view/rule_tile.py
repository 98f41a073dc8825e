"""A rule's tile: what it watches for, how that stands, and its matches."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from live_objects import Tile
from plugins.alert import Alerting
from plugins.rule import limits
from plugins.rule.model import Rule
from plugins.rule.view.fields import Words, button, repeat
from plugins.rule.view.pages import Pages
from plugins.rule.view.rule_form import RuleForm
from plugins.rule.wording import ago, moment

_INVITATION = "Drop a feed, a map, a checklist or another rule here, then say what to watch for."


class RuleView(Pages):
    def __init__(self, rule: Rule, tile: Tile) -> None:
        summary = RuleStanding(rule, tile)
        super().__init__(rule, tile, _INVITATION, RuleForm(rule, tile), summary)
        summary.change.clicked.connect(lambda: self.edit())


class RuleStanding(QWidget):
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
        repeat(self, tile, 400, lambda: tile.spawn(self._refresh()))
        tile.hold(rule.settings.subscribe(lambda _: tile.spawn(self._refresh())))
        tile.spawn(self._refresh())

    def _show_status(self) -> None:
        rule, freshness, now = self._rule, self._rule.freshness, self._rule.team.clock.now()
        troubled = bool(rule.troubles)
        text = "Paused" if rule.paused else rule.status or "Watching"
        if rule.paused and "relieved" in rule.settings:
            text = "Paused, as its copy on a newer board has taken over."
        stale = not troubled and freshness is not None and freshness.is_stale(now)
        if freshness and stale:
            text += f", {ago(freshness.age_s(now) or 0)}"
        breach = "" if troubled or rule.paused else rule.breach
        self.status.setText(f"{text} · {breach}" if breach else text)
        self.status.set_tone("danger" if troubled or breach else "quiet" if stale else "")

    async def _refresh(self) -> None:
        rule = self._rule
        self.sentence.setText(rule.sentence(rule.unit_of_limit()))
        self._show_status()
        self.pause.setText("Resume" if rule.paused else "Pause")
        for each in (self.change, self.pause):
            each.setVisible(rule.writable)
        if self._listed != len(rule.outcomes):
            self._listed = len(rule.outcomes)
            self.matches.clear()
            for match in rule.matches[: -limits.LISTED - 1 : -1]:
                time = moment(match.time, rule.team.clock.now())
                self.matches.addItem(f"{time}  {'Withdrawn: ' * match.withdrawn}{match.text}")
        audiences = [terms["to"] or "everybody" for terms in await Alerting(rule).terms()]
        alerting = f"Alerts {' and '.join(audiences)}." if audiences else "Raises no alert."
        self.outcome.setText(alerting + ("" if self._listed else " No matches so far."))
