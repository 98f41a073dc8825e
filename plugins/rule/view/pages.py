"""What both tiles do alike: ask for an input, then show a form, and then the result."""

import asyncio
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from live_objects import Change, Tile
from plugins.rule.derived import DerivedFeed
from plugins.rule.model import Rule
from ui import kit

_SURVEY_S = 3.0


class Pages(QStackedWidget):
    """`form` is a `Form` that has `lacks_choices`, and the coroutines `recall` and `survey`."""

    def __init__(
        self, obj: Rule | DerivedFeed, tile: Tile, invitation: str, form: Any, result: QWidget
    ) -> None:
        super().__init__()
        self._object, self._tile, self.form, self.result = obj, tile, form, result
        self._looking: asyncio.Task[None] | None = None
        self.invitation = kit.EmptyState(obj.icon, "", invitation)
        self._scroll = kit.scrolled(form)
        for page in (self.invitation, self._scroll, result):
            self.addWidget(page)
        form.done.connect(lambda: self.edit(False))
        tile.hold(obj.subscribe(self._hear))
        tile.hold(obj.team.subscribe(lambda topic: self._turn() if topic == "members" else None))
        # A feed may send its first row, or a map get an area, while the form is open.
        tile.every(_SURVEY_S, lambda: self._survey() if form.lacks_choices else None)
        self._turn()

    def edit(self, editing: bool = True) -> None:
        self._tile.private["editing"] = editing
        self._turn()

    def _hear(self, change: Change) -> None:
        if change.part == "wires":
            self._survey()
        self._turn()

    def _survey(self) -> None:
        if self.currentWidget() is self._scroll:
            self._tile.spawn(self._look_again(self._looking))

    async def _look_again(self, before: asyncio.Task[None] | None) -> None:
        if before:
            await asyncio.wait([before])
        await self.form.survey()

    async def _open_form(self) -> None:
        await self.form.recall()
        if self.currentWidget() is self._scroll:
            self.form.resume_draft()

    def _turn(self) -> None:
        obj = self._object
        page: QWidget = self.result if obj.sources else self.invitation
        if obj.writable and (self._tile.private.get("editing") or not obj.sources):
            page = self._scroll if obj.wires else self.invitation
        if page is self._scroll and self.currentWidget() is not page:
            self._looking = self._tile.spawn(self._open_form())
        elif page is self.result and obj.writable:
            self.form.discard_draft()
        self.setCurrentWidget(page)
