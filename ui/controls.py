"""Qt's stock controls, made the way this window wants them: plain text, named, evenly spaced."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ui import theme, words

STRETCH = None
_Box = TypeVar("_Box", bound=QBoxLayout)


def label(text: str = "", *, tone: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("tone", tone)
    return made


def heading(text: str, size_px: int = 17, *, tone: str = "") -> QLabel:
    made = label(text, tone=tone, wrap=True)
    made.setFont(theme.font(size_px, bold=True))
    return made


def button(text: str, act: Callable[[], object], *, kind: str = "") -> QPushButton:
    """`kind` is "primary" or "danger" for the one button that should stand out."""
    made = QPushButton(words.caption(text))
    made.setAutoDefault(False)
    if kind:
        made.setProperty(kind, True)
    made.clicked.connect(lambda: act())
    return made


def tool(
    icon: str, name: str, act: Callable[[], object] | None = None, *, titled: bool = False
) -> QToolButton:
    """A flat button. Its name is shown if `titled`, and is always there for screen readers."""
    made = QToolButton()
    made.setIconSize(QSize(18, 18))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAccessibleName(name)
    if icon:
        made.setIcon(theme.icon(icon))
    if titled:
        made.setText(f" {words.caption(name)}" if icon else words.caption(name))
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    else:
        made.setToolTip(words.tooltip(name))
    if act:
        made.clicked.connect(lambda: act())
    return made


def row(*parts: QWidget | QLayout | None, gap: int = theme.S, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin)


def column(*parts: QWidget | QLayout | None, gap: int = theme.S, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin)


def _fill(box: _Box, parts: tuple[QWidget | QLayout | None, ...], gap: int, margin: int) -> _Box:
    box.setSpacing(gap)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def clear(layout: QLayout) -> None:
    """Take every widget out of a layout that is about to be filled again."""
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def paint_name(painter: QPainter, box: QRectF, name: str, note: str) -> None:
    """A name in the painter's font, and after it a quiet note, to which a long name gives way."""
    elide, middle = Qt.TextElideMode.ElideRight, Qt.AlignmentFlag.AlignVCenter
    large, small = QFontMetricsF(painter.font()), QFontMetricsF(theme.font(12))
    room = max(box.width() * 0.6, box.width() - large.horizontalAdvance(name) - theme.S - 1)
    note = small.elidedText(note, Qt.TextElideMode.ElideMiddle, room)
    taken = small.horizontalAdvance(note) + theme.S if note else 0
    name = large.elidedText(name, elide, box.width() - taken)
    painter.setPen(theme.colours["text"])
    painter.drawText(box, middle, name)
    if note:
        painter.setFont(theme.font(12))
        painter.setPen(theme.colours["quiet"])
        painter.drawText(
            box.adjusted(large.horizontalAdvance(name) + theme.S, 0, 0, 0), middle, note
        )


class Glyph(QWidget):
    """An icon beside text. Unlike a label's pixmap, it follows the theme and the screen's scale."""

    def __init__(self, icon: str | QIcon, colour: str = "quiet", size_px: int = 18) -> None:
        super().__init__()
        self.setFixedSize(size_px, size_px)
        self._icon = theme.icon(icon, colour) if isinstance(icon, str) else icon

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class OneLine(QLabel):
    """Text that gives way with an ellipsis, so that no name can force the window wider."""

    def __init__(self, text: str = "", *, tone: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setProperty("tone", tone)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(words.tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)


class Notice(QWidget):
    """What stands where there is nothing to show: why, and what to do next."""

    def __init__(self, icon: str, title: str, advice: str, *offers: QWidget) -> None:
        super().__init__()
        self.title = heading(title, 14)
        self.advice = label(advice, tone="quiet", wrap=True)
        for text in (self.title, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        glyph = row(STRETCH, Glyph(icon, size_px=32), STRETCH)
        buttons = row(STRETCH, *offers, STRETCH)
        self.setLayout(
            column(STRETCH, glyph, self.title, self.advice, buttons, STRETCH, margin=theme.L)
        )
        self.setAccessibleName(title)
