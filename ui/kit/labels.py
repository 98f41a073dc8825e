"""Text and icons to look at. Text is always plain, so a teammate's words are never markup."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from ui.kit import plain, theme
from ui.kit.layouts import STRETCH, column, row


class Label(QLabel):
    """Its tone is "quiet", "good", "warning", "danger", or "" for the colour of text."""

    def __init__(self, *, tone: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)

    def set_tone(self, tone: str) -> None:
        if tone != self.property("tone"):
            self.setProperty("tone", tone)
            self.style().polish(self)

    def say(self, text: str) -> None:
        """Show `text`, and take no room if there is none. Put the label in a layout first."""
        self.setText(text)
        self.setVisible(bool(text))


def label(text: str = "", *, tone: str = "", wrap: bool = False, bold: bool = False) -> Label:
    made = Label(tone=tone)
    made.setText(text)
    made.setWordWrap(wrap)
    if bold:
        made.setFont(theme.font(bold=True))
    return made


def heading(text: str, size_px: int = 17, *, tone: str = "") -> Label:
    made = label(text, tone=tone, wrap=True)
    made.setFont(theme.font(size_px, bold=True))
    return made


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
        self.set_icon(icon, colour)

    def set_icon(self, icon: str | QIcon, colour: str = "quiet") -> None:
        self._icon = theme.icon(icon, colour) if isinstance(icon, str) else icon
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class OneLine(Label):
    """Text that gives way with an ellipsis, so that no name can force the window wider."""

    def __init__(self, text: str = "", *, tone: str = "") -> None:
        super().__init__(tone=tone)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain.tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)


class EmptyState(QWidget):
    """What stands where there is nothing to show: why, and what to do next."""

    def __init__(self, icon: str, title: str, advice: str = "", *offers: QWidget) -> None:
        super().__init__()
        self.title = heading("", 14)
        self.advice = label(tone="quiet", wrap=True)
        for text in (self.title, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.glyph = Glyph(icon, size_px=32)
        glyph = row(STRETCH, self.glyph, STRETCH)
        buttons = row(STRETCH, *offers, STRETCH)
        self.setLayout(
            column(STRETCH, glyph, self.title, self.advice, buttons, STRETCH, margin=theme.L)
        )
        self.say(title, advice)

    def say(self, title: str, advice: str = "") -> None:
        self.title.say(title)
        self.advice.say(advice)
        self.setAccessibleName(title or advice)
