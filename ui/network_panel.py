"""The team's sites, and each peer's path, round trip, loss and repairs, with live plots."""

from collections.abc import Sequence
from time import monotonic

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QScrollArea,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from live_objects import Link, Team
from ui import kit
from ui import network_facts as facts
from ui.kit.layouts import panel
from ui.site_map import SiteMap

_MAP_HEIGHT = 240
_COLUMNS = {
    "Peer": "One running Muster. A member may have several.",
    "Address": "",
    "Path": "Multicast; unicast copies, where that fails; or the peers that pass traffic on.",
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

_Series = tuple[QColor, Sequence[float | None]]


class _Chart(QWidget):
    """The last minute of a few series, newest at the right."""

    def __init__(self, title: str, least_top: float, legend: dict[str, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setMinimumSize(220, 160)
        self._least_top, self._legend = least_top, legend or {}
        self.series: Sequence[_Series] = []

    def plot(self, series: Sequence[_Series]) -> None:
        self.series = series
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(44, 2 * line, -kit.S, -2.6 * line)
        values = [value for _, points in self.series for value in points if value is not None]
        top = facts.round_up(max([self._least_top, *values]))
        with QPainter(self) as painter:
            painter.setPen(kit.colours["text"])
            painter.drawText(0, line, self.accessibleName())
            for share in (0, 0.5, 1):
                y = area.bottom() - share * area.height()
                painter.setPen(kit.colours["line"])
                painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
                painter.setPen(kit.colours["quiet"])
                beside = QRectF(0, y - line / 2, area.left() - kit.S, line)
                painter.drawText(beside, Qt.AlignmentFlag.AlignRight, f"{top * share:g}")
            below = QRectF(area.left(), area.bottom() + kit.XS, area.width(), line)
            painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "A minute ago")
            painter.drawText(below, Qt.AlignmentFlag.AlignRight, "Now")
            left = 0
            for name, shade in self._legend.items():
                painter.setPen(QColor(shade))
                painter.drawText(left, self.height() - kit.XS, name)
                left += self.fontMetrics().horizontalAdvance(name) + kit.M
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            across, up = area.width() / (facts.POINTS - 1), area.height() / top
            for pen, points in self.series:
                known = ((age, v) for age, v in enumerate(reversed(points)) if v is not None)
                painter.setPen(QPen(pen, 1.6))
                painter.drawPolyline(
                    [area.bottomRight() - QPointF(age * across, v * up) for age, v in known]
                )


def _new_row() -> QTreeWidgetItem:
    row = QTreeWidgetItem()
    for column in range(_TEXT_COLUMNS, len(_COLUMNS)):
        row.setTextAlignment(column, _RIGHT)
    row.setSizeHint(0, QSize(0, 28))
    return row


def _fill(row: QTreeWidgetItem, link: Link) -> None:
    cells = [
        link.peer.member.name,
        link.address,
        facts.path(link),
        "" if link.rtt_s is None else f"{link.rtt_s * 1000:.1f} ms",
        f"{link.loss:.1%}",
        *(f"{count:,}" for count in (link.direct, *facts.repairs(link))),
    ]
    for column, text in enumerate(cells):
        row.setText(column, text)
    row.setToolTip(2, kit.tooltip(cells[2]))
    row.setData(0, Qt.ItemDataRole.DecorationRole, QColor(link.peer.member.colour))


class NetworkPanel(QWidget):
    def __init__(self, team: Team) -> None:
        super().__init__()
        self._team = team
        self._tracker = facts.StatusTracker()
        self._rows: dict[str, QTreeWidgetItem] = {}
        self._timer = QTimer(self, interval=round(facts.POLL_S * 1000))
        self._timer.timeout.connect(self.refresh)

        self.summary = kit.label(tone="quiet", wrap=True)
        self.refused = kit.label(tone="quiet", wrap=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Peers")
        self.table.setMinimumSize(960, 146)
        self.table.setAllColumnsShowFocus(True)
        self.table.setIconSize(QSize(10, 10))
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.setHeaderLabels(list(_COLUMNS))
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column in range(_TEXT_COLUMNS):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        for column, meaning in enumerate(_COLUMNS.values()):
            self.table.headerItem().setToolTip(column, kit.tooltip(meaning))
            if column >= _TEXT_COLUMNS:
                self.table.headerItem().setTextAlignment(column, _RIGHT)
        self.table.itemSelectionChanged.connect(self._plot)
        self.rtt = _Chart("Round trip, ms", 1)
        self.loss = _Chart("Loss, %", 2)
        self.repairs = _Chart("Repairs a second", 2, facts.REPAIRS)

        charts = kit.row(self.rtt, self.loss, self.repairs, gap=kit.L)
        hint = kit.label("Select peers to see their plots and paths alone.", tone="quiet")
        self.map, self._map_frame = SiteMap(), QScrollArea(widgetResizable=True)
        self._map_frame.setFrameShape(QFrame.Shape.NoFrame)
        self._map_frame.setWidget(self.map)
        self._map_frame.hide()
        self.nobody = kit.label(
            "No teammate is reachable.\nThey appear here once Muster is open on the same network.\n"
            "If it is, “Check the network” finds out what is in the way.",
            tone="quiet",
        )
        self.nobody.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.nobody)
        self._pages.addWidget(panel(kit.column(self._map_frame, self.table, hint, charts)))
        parts = (self.summary, self._pages, self.refused)
        self.setLayout(kit.column(*parts, gap=kit.M))

    def sizeHint(self) -> QSize:
        return QSize(960, 520)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        # What was plotted would otherwise be passed off as the last minute.
        self._tracker, self._rows = facts.StatusTracker(), {}
        self.table.clear()

    def refresh(self) -> None:
        self._tracker.add(status := self._team.status(), monotonic())
        for peer in self._rows.keys() - self._tracker.histories.keys():
            self.table.takeTopLevelItem(self.table.indexOfTopLevelItem(self._rows.pop(peer)))
        for link in status.links:
            if link.peer.id not in self._rows:
                self._rows[link.peer.id] = _new_row()
                self.table.addTopLevelItem(self._rows[link.peer.id])
            _fill(self._rows[link.peer.id], link)
        self._pages.setCurrentIndex(bool(status.links))
        self._plot()
        self.summary.setText(self._tracker.traffic)
        self.refused.say(facts.dropped(status))

    def _draw_sites(self, selected: list[Link]) -> None:
        status = self._tracker.status
        self._map_frame.setVisible(bool(status and status.sites))
        if status and status.sites:
            self.map.draw(status, selected)
            wide = self.map.minimumWidth() > self.table.width()
            bar = self._map_frame.horizontalScrollBar().sizeHint().height() * wide
            self._map_frame.setFixedHeight(min(_MAP_HEIGHT, self.map.minimumHeight() + bar))

    def _plot(self) -> None:
        histories, rows = self._tracker.histories, self._rows
        selected = [h for peer, h in histories.items() if peer in rows and rows[peer].isSelected()]
        self._draw_sites([each.link for each in selected])
        shown = selected or list(histories.values())
        pairs = [(QColor(each.link.peer.member.colour), each) for each in shown]
        self.rtt.plot([(colour, each.rtt_ms) for colour, each in pairs])
        self.loss.plot([(colour, each.loss_percent) for colour, each in pairs])
        longest = max((len(each.repairs_per_s) for each in shown), default=0)
        totals = [[0.0] * longest for _ in facts.REPAIRS]
        for each in shown:
            for moment, rates in enumerate(each.repairs_per_s, longest - len(each.repairs_per_s)):
                for total, rate in zip(totals, rates, strict=True):
                    total[moment] += rate
        self.repairs.plot(list(zip(map(QColor, facts.REPAIRS.values()), totals, strict=True))[::-1])
