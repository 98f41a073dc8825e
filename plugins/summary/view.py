"""A summary's tile: the mean in large figures, on a bar from the minimum to the maximum."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from live_objects import MusterError, Team, Tile, wording
from plugins.summary.averaging import Figures
from plugins.summary.files import left_out, number
from plugins.summary.model import Summary
from ui import kit


def attribute_names(team: Team) -> list[str]:
    return sorted({name for each in team.members for name in team.attributes.of(each)} - {"name"})


class Spread(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figures: Figures | None = None
        self.setFixedHeight(40)

    def paintEvent(self, event: QPaintEvent) -> None:
        figures, palette = self.figures, self.palette()
        if not figures or figures.mean is None or figures.minimum is None:
            return
        span = (figures.maximum or 0) - figures.minimum
        share = (figures.mean - figures.minimum) / span if span else 0.5
        left, right = 8.0, self.width() - 8.0
        accent = palette.link().color()
        track = palette.link().color()
        track.setAlpha(60)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(track, 6, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QPointF(left, 8), QPointF(right, 8))
            painter.setPen(QPen(accent, 3, c=Qt.PenCapStyle.RoundCap))
            mean = left + share * (right - left)
            painter.drawLine(QPointF(mean, 2), QPointF(mean, 14))
            painter.setPen(palette.text().color())
            words = QRectF(4, 20, self.width() - 8, 20)
            painter.drawText(words, Qt.AlignmentFlag.AlignLeft, f"min {number(figures.minimum)}")
            painter.drawText(words, Qt.AlignmentFlag.AlignRight, f"max {number(figures.maximum)}")


class SummaryView(QWidget):
    def __init__(self, summary: Summary, tile: Tile) -> None:
        super().__init__()
        self._summary, self._tile = summary, tile
        self.chooser = kit.drop_down("Attribute")
        self.chooser.textActivated.connect(self._choose)
        self.headline, self.caption = kit.heading("", 36), kit.label(tone="quiet", wrap=True)
        for each in (self.headline, self.caption):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._spread = Spread()
        middle = kit.STRETCH, self.headline, self.caption, kit.STRETCH
        self.setLayout(kit.column(self.chooser, *middle, self._spread, gap=0, margin=kit.M))
        outdate = tile.watch(summary, self._refresh)
        tile.hold(summary.news.add(outdate))
        tile.hold(summary.team.attributes.subscribe(outdate))

    def _choose(self, name: str) -> None:
        try:
            self._summary.attribute = name
        except MusterError as error:
            self._tile.notify(str(error))

    def _refresh(self) -> None:
        summary, chooser = self._summary, self.chooser
        names = sorted({*attribute_names(summary.team), summary.attribute})
        chooser.offer({name: name for name in names})
        if not chooser.view().isVisible():
            chooser.setCurrentText(summary.attribute)
        chooser.setEnabled(summary.writable)
        figures = self._spread.figures = summary.figures
        headline, caption = _words(summary.attribute, figures)
        self.headline.setText(headline)
        self.caption.setText(caption)
        self._spread.setVisible(figures is not None and figures.mean is not None)
        self._spread.update()


def _words(attribute: str, figures: Figures | None) -> tuple[str, str]:
    if figures is None:
        return "…", "Asking those in reach"
    among = f"of {wording.count(figures.members, 'member')} in reach"
    if not figures.count:
        return "–", f"Nobody in reach has “{attribute}”. Choose another attribute, or set yours."
    if figures.mean is None:
        return str(figures.count), f"{among} {'has' if figures.count == 1 else 'have'} it"
    counted = figures.count - figures.words
    return number(figures.mean), f"mean over {counted} {among}{left_out(figures)}"
