"""The plugins on this laptop: which there are, why one failed, and those that the team shares."""

from collections.abc import Awaitable, Callable
from functools import partial

import shiboken6
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from live_objects import MusterError
from live_objects._front_end import PluginStatus, SharedPlugin
from ui import kit
from ui.context import WindowContext
from ui.dialogs.shared_plugins import ask_to_run, ask_to_share, ask_to_withdraw


class PluginsDialog(kit.Sheet):
    def __init__(self, context: WindowContext, reopen: Callable[[], None]) -> None:
        super().__init__(
            context.window,
            "Plugins",
            "Each kind of object comes from a plugin. Switching one off affects only this laptop, "
            "and loses nothing. To write your own, run “muster plugin new NAME”.",
            width=620,
        )
        self._context = context
        self._reopen = kit.button("Reopen the team to apply", reopen)
        self._reopen.hide()
        self.rows = kit.RowList("Installed plugins", 380)
        context.plugins_changed.connect(self._refill)
        self._refill()
        self.body.addWidget(self.rows)
        self.buttons.insertWidget(0, self._reopen)
        if context.team.me.role == "owner":
            share = partial(self._attempt, partial(ask_to_share, context))
            self.buttons.insertWidget(0, kit.button("Share a plugin…", share))
        self.offer("Done", self.accept, cancel="")

    def _refill(self) -> None:
        team = self._context.team
        installed = sorted(team.plugins.installed(), key=lambda status: not status.error)
        advice = "Install Muster again to get them back."
        empty = kit.EmptyState("ph.puzzle-piece", "No plugins", advice)
        shared = map(self._shared_row, team.shared_plugins.offers())
        self.rows.refill([*shared, *map(self._row, installed)], empty)

    def _attempt(self, work: Callable[[], Awaitable[None]]) -> None:
        """A refusal is shown here, since the window's own message would lie behind this dialog."""

        async def attempt() -> None:
            try:
                await work()
            except MusterError as error:
                if not shiboken6.isValid(self):
                    raise
                self.complain(str(error))

        self.error.say("")
        self._context.jobs.start(attempt())

    def _shared_row(self, shared: SharedPlugin) -> QWidget:
        context, team = self._context, self._context.team
        here = {
            "offered": "not accepted",
            "declined": "you declined it",
            "on": "on",
            "update": f"you still run {shared.running}",
            "installed": "this laptop uses its own installed copy",
            "failed": f"not started. {shared.error}",
        }[shared.state]
        others = [member for member in team.members if member not in shared.accepted]
        lines = [f"Shared by {shared.owner.name} · {here}"]
        for words, members in (("Accepted by", shared.accepted), ("Not by", others)):
            if members:
                lines.append(f"{words} {', '.join(member.name for member in members)}")
        ends = []
        if shared.state not in ("on", "installed"):
            ends.append(kit.button("Review…", partial(ask_to_run, context, shared)))
        if shared.running:
            ends.append(kit.button("Stop", partial(self._stop, shared)))
        if team.me.role == "owner":
            withdraw = partial(ask_to_withdraw, context, shared)
            ends.append(kit.button("Withdraw…", partial(self._attempt, withdraw)))
        detail = kit.label("\n".join(lines), tone="danger" if shared.error else "quiet", wrap=True)
        picture = kit.Glyph("ph.share-network", size_px=20)
        return kit.entry(picture, f"{shared.name} {shared.version}", detail, *ends)

    def _stop(self, shared: SharedPlugin) -> None:
        with self.complaining():
            self._context.team.shared_plugins.decline(shared.package)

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
