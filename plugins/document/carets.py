"""Teammates' carets and selections, shared through presence as anchors in the merged text."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QRegion, QTextCursor

from live_objects import Member, Tile
from plugins.document.page import DocumentPage
from ui import kit

_SHARE_AFTER_S = 0.06
_NAME_SHOWN_S = 3
_NAME_WIDTH = 120


class Carets:
    def __init__(self, page: DocumentPage, tile: Tile) -> None:
        self.others: list[tuple[Member, QTextCursor]] = []
        self._page, self._document = page, page.mirror.document
        self._unplaced = False
        self._painted = QRegion()
        self.share_soon = kit.Throttle(tile, _SHARE_AFTER_S, self._share)
        """Tells teammates where the caret is, but not at the cost of this key press."""
        self._naming = kit.Debounce(tile, _NAME_SHOWN_S, page.viewport().update)
        tile.hold(self._document.presence.subscribe(self.refresh))
        tile.hold(lambda: self._document.presence.set("caret", None))
        self.refresh()

    def text_arrived(self) -> None:
        """A caret can outrun the text that it is anchored to."""
        if self._unplaced:
            self.refresh()
        elif self.others:
            self._naming()
            self._repaint()

    def refresh(self) -> None:
        self.others, self._unplaced = [], False
        selections = []
        for peer, anchors in self._document.presence.others("caret").items():
            if not (isinstance(anchors, list | tuple) and [*map(type, anchors)] == [bytes, bytes]):
                continue
            start, end = map(self._document.body.locate, anchors)
            if start is None or end is None:
                self._unplaced = True
                continue
            cursor = self._page.mirror.select(start, end)
            self.others.append((peer.member, cursor))
            if start != end:
                selections.append((start, end, peer.member.colour))
        self._page.tint("teammates", selections)
        self._naming()
        self._repaint()

    def paint(self, painter: QPainter) -> None:
        page, small = self._page, self._page.look.small
        metrics = QFontMetricsF(small)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(small)
        self._painted = self._painted.united(self._area())
        for member, cursor in self.others:
            caret, colour = QRectF(page.cursorRect(cursor)), QColor(member.colour)
            if caret.bottom() < 0 or caret.top() > page.height():
                continue
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawRect(QRectF(caret.left() - 1, caret.top(), 2, caret.height()))
            if not self._naming.pending:
                painter.drawEllipse(caret.topLeft(), 3, 3)
                continue
            name = " ".join(member.name.split())
            name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, _NAME_WIDTH)
            flag = QRectF(0, 0, metrics.horizontalAdvance(name) + 8, metrics.height())
            flag.moveLeft(min(caret.left() - 1, page.viewport().width() - flag.width()))
            flag.moveTop(max(caret.top() - flag.height() + 1, 0))
            painter.drawRoundedRect(flag, 3, 3)
            painter.setPen(QColor("white"))
            painter.drawText(flag, Qt.AlignmentFlag.AlignCenter, name)

    def _area(self) -> QRegion:
        """Wherever the carets and their names can be drawn now."""
        area, name = QRegion(), int(QFontMetricsF(self._page.look.small).height()) + 4
        for _, cursor in self.others:
            reach = _NAME_WIDTH + 12
            area = area.united(self._page.cursorRect(cursor).adjusted(-reach, -name, reach, name))
        return area

    def _repaint(self) -> None:
        """Only around the carets: the whole page would delay each of a teammate's keys."""
        self._page.viewport().update(self._painted.united(self._area()))
        self._painted = QRegion()

    def _share(self) -> None:
        if not self._page.hasFocus():
            self._document.presence.set("caret", None)
            return
        cursor, positions = self._page.textCursor(), self._page.mirror.positions
        ends = (positions.from_qt(unit) for unit in (cursor.anchor(), cursor.position()))
        self._document.presence.set("caret", [self._document.body.anchor(end) for end in ends])
