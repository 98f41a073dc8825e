"""A rule's tile: what it watches for, how that stands, and its matches."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidget, QWidget

from live_objects import Tile, wording
from plugins.alert import Alerting
from plugins.rule import limits
from plugins.rule.conditions import Crossing, Limit, Silence
from plugins.rule.model import Rule
from plugins.rule.view.pages import Pages
from plugins.rule.view.rule_form import RuleForm
from plugins.rule.view.trial_panel import TrialPanel
from ui import kit

_INVITATION = "Drop a feed, table, map, checklist or another rule here, then say what to watch for."


class RuleView(Pages):
    def __init__(self, rule: Rule, tile: Tile) -> None:
        standing = RuleStanding(rule, tile, lambda: self.edit())
        super().__init__(rule, tile, _INVITATION, RuleForm(rule, tile), standing)


class RuleStanding(QWidget):
    def __init__(self, rule: Rule, tile: Tile, change: Callable[[], None]) -> None:
        super().__init__()
        self._rule, self._listed = rule, -1
        self.sentence = kit.heading("", 15)
        self.status, self.outcome = kit.label(wrap=True), kit.label(tone="quiet", wrap=True)
        self.matches = QListWidget()
        self.matches.setFrameShape(QFrame.Shape.NoFrame)
        self.matches.setWordWrap(True)
        self.matches.setSpacing(2)
        self.matches.setAccessibleName("Matches")
        self.matches.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.matches.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.change = kit.button("Change…", change)
        self.pause = kit.button("Pause", lambda: setattr(rule, "paused", not rule.paused))
        self.attempt = kit.button("Try…", lambda: self._show_trial(True))
        self.attempt.setToolTip("See where it would have tripped in a recording")
        buttons = kit.row(self.change, self.pause, self.attempt, kit.STRETCH)
        self._live = QWidget()
        self._live.setLayout(kit.column(self.status, self.outcome, self.matches, buttons))
        self.trial = TrialPanel(rule, tile, lambda: self._show_trial(False))
        self.setLayout(kit.column(self.sentence, self._live, self.trial, margin=kit.M))
        self.trial.hide()
        self.setMinimumWidth(1)  # so that no long word widens the tile
        tile.watch(rule, lambda: tile.spawn(self._refresh()), min_interval_s=0.1, every_s=0.3)

    def _show_trial(self, shown: bool) -> None:
        self._live.setVisible(not shown)
        self.trial.setVisible(shown)
        if shown:
            self.trial.begin()
        else:
            self.trial.end()
            self.attempt.setFocus()

    def _show_status(self) -> None:
        rule, freshness, now = self._rule, self._rule.freshness, self._rule.team.clock.now()
        troubled = bool(rule.troubles)
        text = "Paused" if rule.paused else rule.status or "Watching"
        if rule.paused and "relieved" in rule.settings:
            text = "Paused, as its copy on a newer board has taken over."
        stale = not troubled and freshness is not None and freshness.is_stale(now)
        if freshness and stale:
            text += f", {wording.ago(freshness.age_s(now) or 0)}"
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
        self.attempt.setVisible(isinstance(rule.condition, Limit | Silence | Crossing))
        if self._listed != len(rule.outcomes):
            self._listed = len(rule.outcomes)
            self.matches.clear()
            for match in rule.matches[: -limits.LISTED - 1 : -1]:
                time = wording.moment(match.time, rule.team.clock.now())
                self.matches.addItem(f"{time}  {'Withdrawn: ' * match.withdrawn}{match.text}")
        audiences = [terms["to"] or "everybody" for terms in await Alerting(rule).terms()]
        alerting = f"Alerts {' and '.join(audiences)}." if audiences else "Raises no alert."
        self.outcome.setText(alerting + ("" if self._listed else " No matches since it was set."))
