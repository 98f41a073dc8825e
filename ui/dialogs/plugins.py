"""The plugins on this laptop: which there are, why one failed, and a switch for each."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from live_objects._front_end import PluginStatus
from ui import kit
from ui.context import WindowContext


class PluginsDialog(kit.Sheet):
    def __init__(self, context: WindowContext, reopen: Callable[[], None]) -> None:
        super().__init__(
            context.window,
            "Plugins",
            "Each kind of object comes from a plugin. Switching one off affects only this laptop, "
            "and loses nothing. To write your own, run “muster plugin new NAME”.",
            width=560,
        )
        self._context = context
        self._reopen = kit.button("Reopen the team to apply", reopen)
        self._reopen.hide()
        self.rows = kit.RowList("Installed plugins", 380)
        installed = sorted(context.team.plugins.installed(), key=lambda status: not status.error)
        advice = "Install Muster again to get them back."
        empty = kit.EmptyState("ph.puzzle-piece", "No plugins", advice)
        self.rows.refill([self._row(status) for status in installed], empty)
        self.body.addWidget(self.rows)
        self.buttons.insertWidget(0, self._reopen)
        self.offer("Done", self.accept, cancel="")

    def _row(self, status: PluginStatus) -> QWidget:
        switch = QCheckBox("On")
        switch.setAccessibleName(f"Use the {status.name} plugin")
        switch.setChecked(status.enabled)
        switch.toggled.connect(partial(self._switch, status.name))
        origin = f"{status.distribution} {status.version}"
        if not status.error:
            kinds = list(filter(None, map(self._context.team.plugins.type, status.types)))
            picture = kit.Glyph(kinds[0].icon if kinds else "ph.puzzle-piece", size_px=20)
            adds = ", ".join(kind.label for kind in kinds)
            return kit.entry(picture, status.name, " · ".join(filter(None, [adds, origin])), switch)
        why = kit.label(f"{origin} did not load: {status.error}", tone="danger", wrap=True)
        why.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return kit.entry(kit.Glyph("ph.warning", "danger", 20), status.name, why, switch)

    def _switch(self, name: str, on: bool) -> None:
        self._context.team.plugins.enable(name, on)
        self._reopen.show()
