"""A document on screen: the text, and the bullets, numbers and boxes painted beside it."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent, QTextBlock
from PySide6.QtWidgets import QFrame

from plugins.document.lines import HEADINGS, VERBATIM, LineStyle, numbers
from plugins.document.look import STEP, TextFormats
from plugins.document.mirror import StyledMirror
from plugins.document.model import Document
from ui import kit

MARGIN = 16
_BOX = 14


class DocumentPage(kit.TextEditor):
    mirror: StyledMirror

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTextEdit { border: none; border-radius: 0; padding: 0; }")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(MARGIN)
        self.setTabStopDistance(STEP)
        self.look = TextFormats(self.palette(), self.font(), document.describe_tick)
        self.reflect(StyledMirror(document, self.document(), self.look))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        restyled = event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange)
        if restyled and hasattr(self, "mirror") and not self._dressed():
            self.look.dress(self.palette(), self.font())
            self.mirror.restyle(0, len(self.mirror.document.body))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # With room for the scroll bar and the caret, whether or not they are there.
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 2 * MARGIN - 6
        if room != self.mirror.room:
            self.mirror.room = room
            self.mirror.refit()

    def box_at(self, point: QPointF) -> QTextBlock | None:
        """The checklist item whose box is under a point of the viewport."""
        for block, style, row in self._rows(int(point.y()), int(point.y())):
            if style.kind == "task" and _box(style, row).adjusted(-5, -3, 5, 3).contains(point):
                return block
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        if rows := list(self._rows(event.rect().top(), event.rect().bottom())):
            listed = [block for block, style, _ in rows if style.kind == "number"]
            numbered = self._numbers(listed[0], listed[-1]) if listed else {}
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for block, style, row in rows:
                    number = numbered.get(block.blockNumber(), 0)
                    self._paint_marker(painter, block, style, row, number)
        super().paintEvent(event)

    def _dressed(self) -> bool:
        now, then = self.palette(), self.look.palette
        return (now.text(), now.link(), self.font()) == (then.text(), then.link(), self.look.font)

    def _first_row(self, block: QTextBlock) -> QRectF:
        top = self.top_of(block) - self.verticalScrollBar().value()
        layout = block.layout()
        height = layout.lineAt(0).height() if layout.lineCount() else 0
        return QRectF(MARGIN, top, self.viewport().width() - 2 * MARGIN, height)

    def _rows(self, top: int, bottom: int) -> Iterator[tuple[QTextBlock, LineStyle, QRectF]]:
        """The lines between two heights that have something painted beside them."""
        if not self.look.any_styled:
            return
        block, last = self.block_at(top - 4), self.block_at(bottom + 4).blockNumber()
        for _ in range(block.blockNumber(), last + 1):
            style = self.look.style_of(block)
            if style.kind != "text" and style.kind not in HEADINGS:
                yield block, style, self._first_row(block)
            block = block.next()

    def _numbers(self, first: QTextBlock, last: QTextBlock) -> dict[int, int]:
        styles, block = [], last
        while block.isValid():
            styles.append(style := self.look.style_of(block))
            counting = style.indent or (style.kind == "number" and style.start is None)
            if not counting and not first < block:
                break
            block = block.previous()
        return dict(enumerate(numbers(reversed(styles)), last.blockNumber() - len(styles) + 1))

    def _paint_marker(
        self, painter: QPainter, block: QTextBlock, style: LineStyle, row: QRectF, number: int
    ) -> None:
        palette, box = self.palette(), _box(style, row)
        whole = row.adjusted(style.indent * STEP, 0, 0, 0)
        whole.setHeight(block.layout().boundingRect().height())
        painter.setPen(Qt.PenStyle.NoPen)
        if style.kind == "bullet":
            painter.setPen(QPen(palette.text(), 1))
            painter.setBrush(palette.base() if style.indent % 2 else palette.text())
            painter.drawEllipse(box.center(), 2, 2)
        elif style.kind == "number":
            painter.setPen(palette.text().color())
            painter.setFont(self.font())
            room = QRectF(0, row.top(), box.right() + 3, row.height())
            painter.drawText(room, Qt.AlignmentFlag.AlignRight, f"{number}.")
        elif style.kind == "quote":
            painter.setBrush(palette.dark())
            painter.drawRoundedRect(QRectF(whole.left(), whole.top(), 3, whole.height()), 1, 1)
        elif style.kind in VERBATIM:
            painter.fillRect(whole.adjusted(0, -2, 0, 2).toRect(), palette.alternateBase())
        elif style.kind == "rule":
            painter.fillRect(
                QRectF(row.left(), round(box.center().y()), row.width(), 1), palette.mid()
            )
        elif style.kind == "task":
            self._paint_box(painter, style, box, row)

    def _paint_box(self, painter: QPainter, style: LineStyle, box: QRectF, row: QRectF) -> None:
        palette = self.palette()
        painter.setPen(QPen(palette.highlight() if style.tick else palette.placeholderText(), 1.2))
        painter.setBrush(palette.highlight() if style.tick else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box, 3.5, 3.5)
        if not style.tick:
            return
        painter.setPen(QPen(palette.highlightedText(), 1.7, c=Qt.PenCapStyle.RoundCap))
        corners = ((3.5, 7.3), (6, 9.8), (10.5, 4.5))
        painter.drawPolyline([box.topLeft() + QPointF(x, y) for x, y in corners])
        painter.setPen(palette.placeholderText().color())
        painter.setFont(self.look.small)
        align = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(row, align, self.look.tick_label(style))


def _box(style: LineStyle, row: QRectF) -> QRectF:
    return QRectF(row.left() + style.indent * STEP + 1, row.center().y() - _BOX / 2, _BOX, _BOX)
