"""Where a rule would have tripped in a recording. Only this user sees it."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidget, QWidget

from live_objects import MusterError, Tile
from plugins.rule.conditions import Limit
from plugins.rule.model import Rule
from plugins.rule.trial import Trial
from plugins.rule.view.fields import FormField
from ui import kit

_AROUND_S = 1.0


class TrialPanel(QWidget):
    def __init__(self, rule: Rule, tile: Tile, done: Callable[[], None]) -> None:
        super().__init__()
        self._rule, self._tile, self._shared = rule, tile, kit.shared_time(tile)
        self._trial: Trial | None = None
        self._trying: asyncio.Task[None] | None = None
        self.feed, self.limit = kit.drop_down("Try it on"), FormField("Limit")
        self.summary, self.trips = kit.label(wrap=True), QListWidget()
        self.trips.setFrameShape(QFrame.Shape.NoFrame)
        self.trips.setAccessibleName("Where it would have tripped")
        self.trips.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._rows = kit.form(self.feed, self.limit)
        hint = kit.label(
            "Nobody is alerted. Pick one to see it on the plots.", tone="quiet", wrap=True
        )
        foot = kit.row(hint, kit.button("Done", done))
        foot.setStretch(0, 1)
        self.setLayout(kit.column(self._rows, self.summary, self.trips, foot))
        self.feed.activated.connect(self._try)
        self.limit.textEdited.connect(self._try)
        self.trips.currentRowChanged.connect(self._show)

    def begin(self) -> None:
        condition, infos = self._rule.condition, self._rule.team.objects()
        own = self._rule.sources[-1:]
        feeds = (each for each in infos if each.type in ("feed", "derived"))
        self.feed.offer({each.id: each.name for each in feeds})
        self.feed.choose(next(iter(own), None))
        self.limit.setText(f"{condition.limit:.15g}" if isinstance(condition, Limit) else "")
        self._rows.setRowVisible(self.limit, isinstance(condition, Limit))
        self.feed.setFocus()
        self._try()

    def end(self) -> None:
        if self._trying:
            self._trying.cancel()

    def _try(self) -> None:
        self.end()
        self.trips.clear()
        self.summary.setText("Trying…")
        self.summary.set_tone("quiet")
        self._trying = self._tile.spawn(self._run())

    async def _run(self) -> None:
        try:
            limit = None if self.limit.isHidden() else self.limit.number()
            key = self.feed.currentData()
            feed = await self._rule.team.get(key) if key else None
            self._trial = await self._rule.try_on(feed, limit=limit)
        except MusterError as error:
            self.summary.setText(str(error))
            self.summary.set_tone("danger")
        else:
            self.summary.setText(self._trial.summary)
            self.summary.set_tone("")
            self.trips.addItems(list(map(str, self._trial.trips)))

    def _show(self, row: int) -> None:
        """The cursors hold the time for which the limit had to be exceeded."""
        if row < 0 or not (trial := self._trial):
            return
        time, relative = trial.trips[row][:2]
        held_s = getattr(self._rule.condition, "for_s", 0.0)
        margin_s = max(held_s, _AROUND_S)
        self._shared.set(
            channels=(f"{trial.source.id}/{trial.channel}",) if trial.channel else (),
            span=kit.Span(time - held_s - margin_s, time + margin_s, relative),
            cursors=kit.Span(time - held_s, time, relative) if held_s else None,
            pointer=kit.Instant(time, relative),
        )
