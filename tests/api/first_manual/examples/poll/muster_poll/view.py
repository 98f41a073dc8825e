from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from live_objects import Tile

from .model import Poll


class Bar(QAbstractButton):
    """A choice, filled as far as its share of the votes."""

    share, voters, mine = 0.0, "", False

    def sizeHint(self) -> QSize:
        return QSize(120, 2 * self.fontMetrics().height() + 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, whole = self.palette(), QRectF(self.rect()).adjusted(1, 1, -1, -1)
        tint = colours.highlight().color()
        tint.setAlpha(50)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            painter.drawRoundedRect(whole.adjusted(0, 0, (self.share - 1) * whole.width(), 0), 6, 6)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            edge = colours.highlight() if self.mine else colours.dark()
            painter.setPen((colours.text() if self.hasFocus() else edge).color())
            painter.drawRoundedRect(whole, 6, 6)
            words = whole.adjusted(10, 5, -10, -5)
            painter.setPen(colours.text().color())
            painter.drawText(words.adjusted(0, 0, -44, 0), Qt.AlignmentFlag.AlignTop, self.text())
            painter.drawText(words, Qt.AlignmentFlag.AlignRight, f"{self.share:.0%}")
            painter.setPen(colours.placeholderText().color())
            painter.drawText(words, Qt.AlignmentFlag.AlignBottom, self.voters or "No votes")


class PollView(QWidget):
    def __init__(self, poll: Poll, tile: Tile) -> None:
        super().__init__()
        self.poll = poll
        self.bars: dict[str, Bar] = {}
        self.question = QLineEdit(placeholderText="Ask a question")
        self.question.setStyleSheet("border: none; font-size: 15px; font-weight: 600")
        self.question.textEdited.connect(poll.question.rewrite)
        self.entry = QLineEdit(placeholderText="Type a choice, then Enter")
        self.entry.returnPressed.connect(self.add)
        self.column = QVBoxLayout(inside := QWidget())
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.addStretch()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        scroller.setBackgroundRole(self.palette().ColorRole.Base)
        scroller.setWidget(inside)
        layout = QVBoxLayout(self)
        for widget in (self.question, scroller, self.entry):
            layout.addWidget(widget)
        tile.watch(poll, self.refresh)

    def refresh(self) -> None:
        if (text := str(self.poll.question)) != self.question.text():
            caret = self.question.cursorPosition()
            self.question.setText(text)
            self.question.setCursorPosition(caret)
        self.question.setReadOnly(not self.poll.writable)
        self.entry.setVisible(self.poll.writable)

        tally = self.poll.tally()
        for gone in self.bars.keys() - tally.keys():
            self.bars.pop(gone).deleteLater()
        for at, (key, voters) in enumerate(tally.items()):
            bar = self.bars.get(key) or self.new_bar(key)
            bar.setText(self.poll.choices[key].text)
            bar.share = len(voters) / max(1, sum(map(len, tally.values())))
            bar.voters = ", ".join(member.name for member in voters)
            bar.mine = self.poll.team.me in voters
            bar.update()
            self.column.insertWidget(at, bar)

    def new_bar(self, key: str) -> Bar:
        bar = self.bars[key] = Bar()
        bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        bar.clicked.connect(lambda: self.poll.vote(key))
        return bar

    def add(self) -> None:
        if text := self.entry.text().strip():
            self.poll.add_choice(text)
            self.entry.clear()
