"""A watch's tile: whether it holds, what is watched, and whether the team is alerted."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from live_objects import Change, Tile, wording
from plugins.alert import Alerting
from plugins.summary.view import attribute_names
from plugins.summary.watch import Watch
from ui import kit

_LOOKS = {
    "true": ("ph.check-circle-fill", "good"),
    "false": ("ph.warning-fill", "danger"),
    "unknown": ("ph.eye", "quiet"),
    "cut off": ("ph.wifi-slash", "warning"),
}
_MOST_CHOICES = 40

_Choice = Callable[..., Coroutine[Any, Any, None]]


class WatchView(QWidget):
    def __init__(self, watch: Watch, tile: Tile) -> None:
        super().__init__()
        self._watch, self._tile = watch, tile
        self._followed: set[str] = set()
        self._state = kit.EmptyState(watch.icon, "")
        self.headline, self.caption = self._state.title, self._state.advice
        self.alerting = QCheckBox("Alert the team")
        self.alerting.clicked.connect(lambda on: tile.spawn(self._set_alerting(on)))
        self.choose = kit.button("Choose…", lambda: kit.pop_menu(tile.window(), self._fill_menu))
        foot = kit.row(self.alerting, kit.STRETCH, self.choose)
        self.setLayout(kit.column(self._state, foot, gap=0, margin=kit.M))
        self.setMinimumWidth(1)  # so that no long word widens the tile
        self._outdate = outdate = tile.watch(watch, self._refresh)
        tile.hold(watch.news.add(outdate))
        tile.hold(watch.team.subscribe(lambda topic: topic == "objects" and outdate()))

    def choices(self) -> dict[str, _Choice]:
        watch, team = self._watch, self._watch.team

        async def of_object(expect: _Choice, id: str, alert: bool) -> None:
            await expect(await team.get(id), alert=alert)

        found: dict[str, _Choice] = {}
        for info in team.objects()[::-1]:
            if info.type == "video":
                recording = partial(of_object, watch.expect_recording, info.id)
                found[f"Someone is recording “{info.name}”"] = recording
            if info.type in ("video", "feed"):
                sharing = partial(of_object, watch.expect_sharing, info.id)
                found[f"Someone is sharing “{info.name}”"] = sharing
        found = dict(list(found.items())[:_MOST_CHOICES])
        for name in attribute_names(team)[:_MOST_CHOICES]:
            values = {team.attributes.of(each).get(name) for each in team.members}
            for value in sorted(each for each in values if isinstance(each, str))[:8] or [""]:
                label = f"Someone has {name}{f' = {value}' if value else ''}"
                found[label] = partial(watch.expect_attribute, name, value)
        return found

    def _fill_menu(self, menu: QMenu) -> None:
        alert = self.alerting.isChecked() or self._watch.condition is None
        for label, choose in self.choices().items():
            act = partial(lambda choose: self._tile.spawn(choose(alert=alert)), choose)
            menu.addAction(kit.caption(label), act)

    def _refresh(self) -> None:
        watch = self._watch
        self._state.glyph.set_icon(*_LOOKS[watch.state])
        who = "Nobody" if watch.state == "false" else "Someone"
        self._state.say(watch.sentence(who), self._caption())
        self.choose.setVisible(watch.writable)
        self.alerting.setVisible(watch.condition is not None)
        self.alerting.setEnabled(watch.writable)
        self._tile.spawn(self._show_alerting())

    def _caption(self) -> str:
        watch = self._watch
        if watch.condition is None:
            return "Drop a video or a feed here, or choose what must stay true."
        if watch.state == "true":
            return f"True of {watch.witness.name}" if watch.witness else "True"
        lapses = watch.lapses
        if watch.state == "false" and (watch.witness or lapses):
            who = f"It was true of {watch.witness.name}. " if watch.witness else ""
            when = lapses and f"Last lapse: {wording.local_time(lapses[-1].time):%d %b %H:%M}"
            return who + (when or "")
        return {
            "false": "The team is alerted only once it has been true.",
            "cut off": "You are cut off from the others, so this may no longer be true.",
        }.get(watch.state, "Asking those in reach…")

    async def _set_alerting(self, on: bool) -> None:
        try:
            await self._watch.set_alerting(on)
        finally:
            await self._show_alerting()

    async def _show_alerting(self) -> None:
        for alerts in await Alerting(self._watch).candidates():
            if alerts.id not in self._followed:
                self._followed.add(alerts.id)
                self._tile.hold(alerts.subscribe(self._alerts_changed))
        self.alerting.setChecked(bool(await Alerting(self._watch).listeners()))

    def _alerts_changed(self, change: Change) -> None:
        if change.part == "wires":
            self._outdate()
