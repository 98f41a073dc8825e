"""What both tiles do alike: ask for an input, then show a form, and then the result."""

import asyncio
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QStackedWidget, QWidget

from live_objects import Change, LiveObject, Tile
from plugins.rule.view.fields import Words, repeat

_SURVEY_MS = 3000


class Pages(QStackedWidget):
    """`form` has a `done` signal, a `draft`, and the coroutines `recall` and `survey`."""

    def __init__(self, obj: Any, tile: Tile, invitation: str, form: Any, result: QWidget) -> None:
        super().__init__()
        self._object: LiveObject = obj
        self._tile, self.form, self.result = tile, form, result
        self._looking: asyncio.Task[None] | None = None
        self.invitation = Words(invitation, tone="quiet")
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.invitation.setMargin(24)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setWidget(form)
        self._scroll.viewport().setAutoFillBackground(False)
        form.setAutoFillBackground(False)
        for page in (self.invitation, self._scroll, result):
            self.addWidget(page)
        form.done.connect(lambda: self.edit(False))
        tile.hold(obj.subscribe(self._hear))
        tile.hold(obj.team.subscribe(lambda topic: self._turn() if topic == "members" else None))
        # A feed may send its first row, or a map get an area, while the form is open.
        repeat(self, tile, _SURVEY_MS, lambda: self._survey() if form.lacks_choices else None)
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
            self.form.draft.resume()

    def _turn(self) -> None:
        obj: Any = self._object
        page: QWidget = self.result if obj.sources else self.invitation
        if obj.writable and (self._tile.private.get("editing") or not obj.sources):
            page = self._scroll if obj.wires else self.invitation
        if page is self._scroll and self.currentWidget() is not page:
            self._looking = self._tile.spawn(self._open_form())
        elif page is self.result and obj.writable:
            self.form.draft.discard()
        self.setCurrentWidget(page)
