"""One value, large enough to read across a room."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ui.kit import theme


class Readout(QWidget):
    """It grows with its tile."""

    def __init__(self, *, centred: bool = True) -> None:
        super().__init__()
        self.value, self.unit, self.colour, self._centred = "", "", "text", centred
        self.setMinimumHeight(40)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def say(self, value: str, unit: str = "", colour: str = "text") -> None:
        self.value, self.unit, self.colour = value, unit, colour
        self.setAccessibleName(f"{value} {unit}".strip())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            area = QRectF(self.rect())
            paint_value(painter, area, self.value, self.unit, self.colour, centred=self._centred)


def paint_value(
    painter: QPainter, area: QRectF, value: str, unit: str, colour: str, *, centred: bool
) -> None:
    """The value, with its unit on the same baseline. Its size holds still as digits change."""
    chars = max(7, len(value)) + 0.55 * (len(unit) + 1)
    size = max(12, int(min(area.height() * 0.75, area.width() / chars / 0.66, 110)))
    large, small = theme.font(size, bold=True), theme.font(max(11, size // 2))
    large.setFeature(QFont.Tag("tnum"), 1)
    unit = f" {unit}" if unit else ""
    unit_width = QFontMetricsF(small).horizontalAdvance(unit)
    metrics = QFontMetricsF(large)
    value = metrics.elidedText(value, Qt.TextElideMode.ElideRight, area.width() - unit_width)
    width = metrics.horizontalAdvance(value)
    left = area.center().x() - (width + unit_width) / 2 if centred else area.left()
    baseline = round(area.center().y() + metrics.capHeight() / 2)
    painter.setFont(large)
    painter.setPen(theme.colours[colour])
    painter.drawText(round(left), baseline, value)
    painter.setFont(small)
    painter.setPen(theme.colours["quiet"])
    painter.drawText(round(left + width), baseline, unit)
