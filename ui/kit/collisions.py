"""The amber bar that shows an object's collisions one by one, with the ways to settle each."""

import asyncio
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

from live_objects import Collision, Hooks, LiveObject, MusterError, Tile
from ui.kit import controls, labels, layouts

AMBER = "#e59a16"
_PAUSE_S = 0.25  # keeps the search for collisions out of a run of key presses
_SHOWN_CHARACTERS = 4_000
_LOOK = (
    "QScrollArea, QScrollArea > QWidget, #choices, QLabel { background: transparent; border: 0; }"
    "QPushButton { padding: 2px 8px; min-height: 16px; min-width: 0; }"
)


class CollisionBar(QScrollArea):
    changed = Signal()
    """There are other collisions, or it shows another."""
    chosen = Signal(int, int)
    """The user has gone on to the collision at this place."""

    def __init__(self, obj: LiveObject, tile: Tile, parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.hide()
        self._object, self._find, self._tile = obj, Hooks(obj).collisions, tile
        self.collisions: list[Collision] = []
        self._index, self._writable = 0, obj.writable
        self._stale = asyncio.Event()
        self.setAccessibleName("Collisions")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet(_LOOK)
        tile.hold(obj.subscribe(lambda _: self._stale.set()))
        tile.hold(
            obj.team.subscribe(lambda topic: self._stale.set() if topic == "members" else None)
        )
        tile.on_visible(lambda _: self._stale.set())
        tile.spawn(self._keep_fresh())

    def turn_to(self, *places: tuple[int, int]) -> None:
        """Show the collision at the first of these places that has one."""
        held = [each.place for each in self.collisions]
        index = next((held.index(place) for place in places if place in held), self._index)
        if index != self._index:
            self._index = index
            self._draw()

    def height_in(self, room: QSize) -> int:
        """As much as it needs, but it leaves a third for what it is about."""
        content = self.widget()
        if self.isHidden() or content is None:
            return 0
        return min(content.heightForWidth(room.width()), room.height() * 2 // 3)

    def paintEvent(self, event: QPaintEvent) -> None:
        tint = QColor(AMBER)
        tint.setAlpha(48)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), self.palette().window())
            painter.fillRect(self.rect(), tint)

    async def _keep_fresh(self) -> None:
        while True:
            self._stale.clear()
            if self._tile.visible:
                await self._refresh()
            await self._stale.wait()
            await asyncio.sleep(_PAUSE_S)

    async def _refresh(self) -> None:
        found, writable = await self._find(), self._object.writable
        same = (found, writable) == (self.collisions, self._writable)
        self.collisions, self._writable = found, writable
        if not same:
            self._draw()

    def _draw(self) -> None:
        self._index = max(min(self._index, len(self.collisions) - 1), 0)
        if old := self.takeWidget():
            old.deleteLater()
        if self.collisions:
            self.setWidget(self._content(self.collisions[self._index]))
        self.setVisible(bool(self.collisions))
        self.changed.emit()

    def _content(self, collision: Collision) -> QWidget:
        top, others = layouts.row(), layouts.row()
        top.addWidget(_label(collision.summary, bold=True), 1)
        if len(self.collisions) > 1:
            step = controls.button(f"{self._index + 1}/{len(self.collisions)} ›", self._next)
            step.setAccessibleName("Next")
            top.addWidget(step)
        column = layouts.column(top, gap=4, margin=(12, 8, 8, 8))
        for number, choice in enumerate(collision.choices):
            row = others
            if choice.text is not None:
                column.addLayout(row := layouts.row())
                text = choice.text[:_SHOWN_CHARACTERS] + "…" * bool(choice.text[_SHOWN_CHARACTERS:])
                row.addWidget(_label(f"{choice.label}: {text or '(nothing)'}"), 1)
            if self._writable:
                words = choice.label if choice.text is None else "Use"
                row.addWidget(button := controls.button(words, partial(self._take, number)))
                if choice.text is not None:
                    button.setAccessibleName(f"Use the version by {choice.label}")
        if others.count():
            others.addStretch()
            column.addLayout(others)
        return layouts.panel(column, "choices")

    def _next(self) -> None:
        self._index = (self._index + 1) % len(self.collisions)
        self._draw()
        self.chosen.emit(*self.collisions[self._index].place)

    def _take(self, number: int) -> None:
        try:
            self.collisions[self._index].choices[number].take()
        except MusterError as error:
            self._tile.notify(str(error))
        if parent := self.parentWidget():
            parent.setFocus()
        self._tile.spawn(self._refresh())


def _label(text: str, *, bold: bool = False) -> QLabel:
    label = labels.label(text, wrap=True, bold=bold)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setMinimumWidth(1)
    return label
