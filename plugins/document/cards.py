"""The embeds of a document on screen: dropped in, selected, moved, resized and taken out."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from live_objects import LiveObject, NotFound, Tile
from plugins.document.limits import EMBED_SIDES
from plugins.document.lines import Embed, Line
from plugins.document.model import Document
from plugins.document.page import MARGIN, DocumentPage
from ui import kit

_GRIP_PX, _STEP_PX = 14, 24
_GROWTH = {
    Qt.Key.Key_Left.value: (-_STEP_PX, 0),
    Qt.Key.Key_Right.value: (_STEP_PX, 0),
    Qt.Key.Key_Up.value: (0, -_STEP_PX),
    Qt.Key.Key_Down.value: (0, _STEP_PX),
}


class Cards:
    def __init__(self, page: DocumentPage, document: Document, tile: Tile) -> None:
        self._page, self._document, self._tile = page, document, tile
        self.layer = kit.TextEmbeds(page, self._make)
        self._mark = QWidget(page.viewport(), visible=False)
        self._mark.setStyleSheet("background: palette(highlight)")
        tile.hold(document.embed_fields.subscribe(kit.Throttle(tile, 0, self._fields_changed)))

    def aim(self, point: QPoint | None) -> int:
        """Show the gap between lines nearest a point of the viewport. Returns its position."""
        self._mark.setVisible(point is not None)
        if point is None:
            return 0
        page, block = self._page, self._page.block_at(point.y())
        frame = page.document().documentLayout().blockBoundingRect(block)
        frame.translate(0, -page.verticalScrollBar().value())
        above = point.y() < frame.center().y() or block.length() == 1
        y = round(frame.top() - 3 if above else frame.bottom() + 1)
        self._mark.setGeometry(MARGIN, y, page.viewport().width() - 2 * MARGIN, 2)
        self._mark.raise_()
        unit = block.position() + (0 if above else block.length() - 1)
        return page.mirror.positions.from_qt(unit)

    def receiver(self, position: int) -> kit.Receiver:
        """Puts objects one after another at a position, wherever edits take that meanwhile."""
        document, anchor = self._document, self._document.body.anchor(position)

        def receive(
            obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None
        ) -> Callable[[], object]:
            nonlocal anchor
            at = document.body.locate(anchor)
            with document.step():
                at = len(document.body) if at is None else at
                end = document.position_of(document.embed(at, obj, view, None, settings)) + 1
                if end == len(document.body):  # so that there is somewhere to go on typing
                    document.insert_lines(end, [Line(), Line()])
            anchor = document.body.anchor(end + 1)
            with suppress(RuntimeError):  # the view has closed while a file was being read
                self._page.select(end + 1)
            return document.undo

        return receive

    def selected(self) -> kit.EmbeddedView | None:
        cursor = self._page.textCursor()
        if cursor.selectionEnd() - cursor.selectionStart() != 1:
            return None
        cursor.setPosition(cursor.selectionEnd())
        return self.layer.cards.get(kit.key_of(cursor.charFormat()))

    def handles(self, event: QKeyEvent) -> bool:
        """With an embed selected, Enter goes into it, and Alt and an arrow resize it."""
        entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        growing = event.key() in _GROWTH and event.modifiers() & Qt.KeyboardModifier.AltModifier
        if not (entering or growing) or (card := self.selected()) is None:
            return False
        if entering:
            card.enter()
        else:
            self._resize(card, card.size() + QSize(*_GROWTH[event.key()]), done=True)
        return True

    def _make(self, key: str) -> kit.EmbeddedView | None:
        document = self._document
        if (embed := document.read_embed(key)) is None:
            return None

        def watch(changed: Callable[[], object]) -> Callable[[], None]:
            return document.embed_choices.subscribe(lambda _: changed())

        settings = document.embed_settings(embed), watch
        card = kit.EmbeddedView(self._tile, document.team, embed.object, key, settings)
        card.show_view(embed.view)
        card.view_chosen.connect(partial(self._keep_view, embed))
        card.menu_opened.connect(partial(self._fill, embed))
        card.escaped.connect(partial(self._select, embed))
        card.bar.setCursor(Qt.CursorShape.OpenHandCursor)
        _Drag(card.bar, partial(self._select, embed), partial(self._carry, card, embed))
        _Grip(card, document, self._resize)
        return card

    def _fields_changed(self) -> None:
        self._page.mirror.refit()
        for key, card in list(self.layer.cards.items()):
            embed = self._document.read_embed(key)
            if embed is None or embed.object != card.object_id:
                self.layer.forget(key)
            elif embed.view or self._document.writable:
                card.show_view(embed.view)

    def _keep_view(self, embed: Embed, label: str) -> None:
        if self._document.writable:  # a viewer's choice is only for themselves
            self._document.set_embed_view(embed, label)

    def _select(self, embed: Embed) -> None:
        self._page.setFocus()
        with suppress(NotFound):
            bar = self._page.verticalScrollBar()
            position, scroll = self._document.position_of(embed), bar.value()
            self._page.select(position, position + 1)
            bar.setValue(scroll)

    def _fill(self, embed: Embed, menu: QMenu) -> None:
        def remove() -> None:
            with self._page.command():
                self._document.remove_embed(embed)

        item = menu.addAction(kit.icon("ph.x"), "Take out of the document", remove)
        item.setEnabled(self._document.writable)

    def _resize(self, card: kit.EmbeddedView, size: QSize, done: bool) -> None:
        least = EMBED_SIDES[0]
        width, height = max(size.width(), least), max(size.height(), least)
        if not (embed := self._document.read_embed(card.key)) or not self._document.writable:
            return
        if width >= self._page.mirror.room:  # as wide as it can be here, it may be wider elsewhere
            width = max(self._page.mirror.room, embed.width)
        if done:
            self._document.resize_embed(embed, width, height)
        self._page.mirror.refit({} if done else {card.key: (width, height)})
        self.layer.arrange()

    def _carry(self, card: QWidget, embed: Embed, to: QPoint, _by: QPoint, done: bool) -> None:
        document = self._document
        if not document.writable:
            return
        position = self.aim(card.mapToParent(to))
        if not done:
            return
        self.aim(None)
        with self._page.command():
            was, size = document.position_of(embed), len(document.body)
            if not was - 1 <= position <= was + 2:
                embed = document.read_embed(embed.key) or embed
                document.remove_embed(embed)
                position -= (size - len(document.body)) * (position > was)
                self._select(document.insert_embed(position, replace(embed, key="")))


class _Drag(QObject):
    """Tells where in its parent a widget is dragged to, how far that is, and if it has ended."""

    def __init__(
        self,
        widget: QWidget,
        pressed: Callable[[], object],
        moved: Callable[[QPoint, QPoint, bool], object],
    ) -> None:
        super().__init__(widget)
        self._widget, self._pressed, self._moved = widget, pressed, moved
        self._start: QPoint | None = None
        self._dragging = False
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        at, kind = self._widget.mapToParent(event.position().toPoint()), event.type()
        if kind == QEvent.Type.MouseButtonPress and event.button() == Qt.MouseButton.LeftButton:
            self._start, self._dragging = at, False
            self._pressed()
        elif self._start is not None:
            by, done = at - self._start, kind == QEvent.Type.MouseButtonRelease
            self._dragging |= by.manhattanLength() >= QApplication.startDragDistance() / 2
            if done:
                self._start = None
            if self._dragging:
                self._moved(at, by, done)
        event.accept()
        return True


class _Grip(QWidget):
    """At a card's lower right corner."""

    def __init__(
        self,
        card: kit.EmbeddedView,
        document: Document,
        resize: Callable[[kit.EmbeddedView, QSize, bool], object],
    ) -> None:
        super().__init__(card)
        self._card, self._document, self._was = card, document, QSize()
        self.setFixedSize(_GRIP_PX, _GRIP_PX)
        self.setAccessibleName("Resize")
        self.setCursor(Qt.CursorShape.SizeFDiagCursor)
        card.installEventFilter(self)
        _Drag(
            self,
            lambda: setattr(self, "_was", card.size()),
            lambda _, by, done: resize(card, self._was + QSize(by.x(), by.y()), done),
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self.move(self._card.width() - _GRIP_PX, self._card.height() - _GRIP_PX)
            self.setVisible(self._document.writable)
            self.raise_()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(kit.colours["quiet"])
            for start in (3, 7):
                painter.drawLine(start, 10, 10, start)
