"""Each peer's round trip and loss, and how its losses were repaired, as a table and live plots."""

from collections import deque
from collections.abc import Sequence
from math import floor, log10
from time import monotonic

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPalette, QPen, QShowEvent
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTreeWidget, QTreeWidgetItem, QWidget

from live_objects import Link, Team, TeamStatus
from ui import controls, theme, words

_POLL_MS = 500
_POINTS = 120
_COLUMNS = {
    "Peer": "One running Muster. A member may have several.",
    "Address": "",
    "Path": "Multicast, or unicast copies where multicast is blocked or loses too much.",
    "Round trip": "",
    "Loss": "Recent share of its datagrams that did not arrive at first try.",
    "Direct": "Packets that arrived at first try.",
    "Lateral": "Packets rebuilt from a repair, with no round trip.",
    "Requested": "Packets sent again on request.",
    "Caught up": "Entries fetched later, by gossip.",
    "Given up": "Packets that expired, or were left to catch-up.",
}
_TEXT_COLUMNS = 3
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_REPAIRS = {
    "Lateral": "#1c9e77",
    "Requested": "#d98a00",
    "Caught up": "#7a7fe8",
    "Given up": "#e0485a",
}

_Series = tuple[QColor, Sequence[float | None]]


class _Chart(QWidget):
    """The last minute of a few series, newest at the right."""

    def __init__(self, title: str, least_top: float, legend: dict[str, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setMinimumSize(220, 190)
        self._least_top, self._legend = least_top, legend or {}
        self.series: Sequence[_Series] = []

    def plot(self, series: Sequence[_Series]) -> None:
        self.series = series
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, role = self.palette().color, QPalette.ColorRole
        line = self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(44, 2 * line, -theme.S, -2.6 * line)
        values = [value for _, points in self.series for value in points if value is not None]
        top = _round_up(max([self._least_top, *values]))
        with QPainter(self) as painter:
            painter.setPen(colour(role.Text))
            painter.drawText(0, line, self.accessibleName())
            for share in (0, 0.5, 1):
                y = area.bottom() - share * area.height()
                painter.setPen(colour(role.Mid))
                painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
                painter.setPen(colour(role.PlaceholderText))
                beside = QRectF(0, y - line / 2, area.left() - theme.S, line)
                painter.drawText(beside, Qt.AlignmentFlag.AlignRight, f"{top * share:g}")
            below = QRectF(area.left(), area.bottom() + theme.XS, area.width(), line)
            painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "A minute ago")
            painter.drawText(below, Qt.AlignmentFlag.AlignRight, "Now")
            left = 0
            for name, shade in self._legend.items():
                painter.setPen(QColor(shade))
                painter.drawText(left, self.height() - theme.XS, name)
                left += self.fontMetrics().horizontalAdvance(name) + theme.M
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            step = area.width() / (_POINTS - 1)
            for pen, points in self.series:
                painter.setPen(QPen(pen, 1.6))
                painter.drawPolyline(
                    [
                        QPointF(
                            area.right() - age * step, area.bottom() - value / top * area.height()
                        )
                        for age, value in enumerate(reversed(points))
                        if value is not None
                    ]
                )


def _round_up(value: float) -> float:
    unit = 10.0 ** floor(log10(value))
    return next(unit * step for step in (1, 2, 4, 6, 8, 10, 20) if unit * step >= value)


class _History:
    def __init__(self, link: Link) -> None:
        self.link, self.row = link, QTreeWidgetItem()
        self.rtt_ms: deque[float | None] = deque(maxlen=_POINTS)
        self.loss_percent: deque[float] = deque(maxlen=_POINTS)
        self.repairs_per_s: deque[list[float]] = deque(maxlen=_POINTS)
        for column in range(_TEXT_COLUMNS, len(_COLUMNS)):
            self.row.setTextAlignment(column, _RIGHT)
        self.row.setSizeHint(0, QSize(0, 28))

    def add(self, link: Link, elapsed_s: float) -> None:
        counts = zip(_repairs(self.link), _repairs(link), strict=True)
        self.repairs_per_s.append([max(0, after - before) / elapsed_s for before, after in counts])
        rtt_ms = None if link.rtt_s is None else link.rtt_s * 1000
        self.rtt_ms.append(rtt_ms)
        self.loss_percent.append(link.loss * 100)
        self.link = link
        cells = [
            link.peer.member.name,
            link.address,
            "Not answering" if link.suspect else "Multicast" if link.multicast else "Unicast",
            "" if rtt_ms is None else f"{rtt_ms:.1f} ms",
            f"{link.loss:.1%}",
            *(f"{count:,}" for count in (link.direct, *_repairs(link))),
        ]
        for column, text in enumerate(cells):
            self.row.setText(column, text)
        self.row.setData(0, Qt.ItemDataRole.DecorationRole, QColor(link.peer.member.colour))


def _repairs(link: Link) -> tuple[int, ...]:
    return link.lateral, link.requested, link.caught_up, link.given_up


def _bit_rate(bytes_per_s: float) -> str:
    kbits = bytes_per_s * 8 / 1000
    return f"{kbits / 1000:,.1f} Mbit/s" if kbits >= 1000 else f"{kbits:.0f} kbit/s"


class NetworkPanel(QWidget):
    def __init__(self, team: Team) -> None:
        super().__init__()
        self._team = team
        self._histories: dict[str, _History] = {}
        self._last: tuple[float, TeamStatus] | None = None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self.refresh)

        self.summary = controls.label(tone="quiet", wrap=True)
        self.refused = controls.label(tone="quiet", wrap=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Peers")
        self.table.setMinimumWidth(900)
        self.table.setAllColumnsShowFocus(True)
        self.table.setIconSize(QSize(10, 10))
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.setHeaderLabels(list(_COLUMNS))
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column in (0, 1):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        for column, meaning in enumerate(_COLUMNS.values()):
            self.table.headerItem().setToolTip(column, words.tooltip(meaning))
            if column >= _TEXT_COLUMNS:
                self.table.headerItem().setTextAlignment(column, _RIGHT)
        self.table.itemSelectionChanged.connect(self._plot)
        self.rtt = _Chart("Round trip, ms", 1)
        self.loss = _Chart("Loss, %", 2)
        self.repairs = _Chart("Repairs a second", 2, _REPAIRS)

        charts = controls.row(self.rtt, self.loss, self.repairs, gap=theme.L)
        hint = controls.label("Select peers to plot them alone.", tone="quiet")
        measured = QWidget()
        measured.setLayout(controls.column(self.table, hint, charts))
        self.nobody = controls.label(
            "No teammate is reachable.\nThey appear here once Muster is open on the same network.",
            tone="quiet",
        )
        self.nobody.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.nobody)
        self._pages.addWidget(measured)
        parts = (self.summary, self._pages, self.refused)
        self.setLayout(controls.column(*parts, gap=theme.M, margin=theme.L))

    def sizeHint(self) -> QSize:
        return QSize(960, 520)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        # What was plotted would otherwise be passed off as the last minute.
        self._histories, self._last = {}, None
        self.table.clear()

    def refresh(self) -> None:
        now, status = monotonic(), self._team.status()
        then, before = self._last or (now, status)
        elapsed_s, self._last = max(now - then, _POLL_MS / 2000), (now, status)
        here = {link.peer.id for link in status.links}
        for peer in self._histories.keys() - here:
            row = self._histories.pop(peer).row
            self.table.takeTopLevelItem(self.table.indexOfTopLevelItem(row))
        for link in status.links:
            if link.peer.id not in self._histories:
                self._histories[link.peer.id] = _History(link)
                self.table.addTopLevelItem(self._histories[link.peer.id].row)
            self._histories[link.peer.id].add(link, elapsed_s)
        self._pages.setCurrentIndex(bool(here))
        self._plot()

        sent = _bit_rate((status.sent_bytes - before.sent_bytes) / elapsed_s)
        received = _bit_rate((status.received_bytes - before.received_bytes) / elapsed_s)
        where = f"Port {status.port} on {', '.join(status.interfaces) or 'no interface'}"
        self.summary.setText(f"{where}  ·  Sending {sent}  ·  Receiving {received}")
        reasons = sorted(status.refused.items(), key=lambda pair: -pair[1])[:6]
        self.refused.setText("Dropped: " + "  ·  ".join(f"{why} ({n:,})" for why, n in reasons))
        self.refused.setVisible(bool(reasons))

    def _plot(self) -> None:
        everyone = list(self._histories.values())
        shown = [each for each in everyone if each.row.isSelected()] or everyone
        colours = [QColor(each.link.peer.member.colour) for each in shown]
        pairs = list(zip(colours, shown, strict=True))
        self.rtt.plot([(colour, each.rtt_ms) for colour, each in pairs])
        self.loss.plot([(colour, each.loss_percent) for colour, each in pairs])
        longest = max((len(each.repairs_per_s) for each in shown), default=0)
        totals = [[0.0] * longest for _ in _REPAIRS]
        for each in shown:
            for moment, rates in enumerate(each.repairs_per_s, longest - len(each.repairs_per_s)):
                for total, rate in zip(totals, rates, strict=True):
                    total[moment] += rate
        self.repairs.plot(list(zip(map(QColor, _REPAIRS.values()), totals, strict=True))[::-1])
