"""A drawing of the team's sites: who is at each, the links between them, and the path to a peer.

Each site is a card, and so is each further radio hop of this one. Cards stand in columns, by how
many links lie between them and this laptop.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from live_objects import Link, Peer, Site, TeamStatus
from ui import kit
from ui import network_facts as facts

_ROW, _TITLE = 24, 30
_CARD_WIDTHS, _GAPS = (150, 220), (56, 260)
_ROWS = 5
_BEND = 70
_CENTRED = Qt.AlignmentFlag.AlignVCenter
_LINES = {
    "active": ("accent", Qt.PenStyle.SolidLine),
    "standby": ("edge", Qt.PenStyle.DashLine),
    "silent": ("danger", Qt.PenStyle.DotLine),
}


@dataclass(frozen=True)
class Connector:
    ends: tuple[Peer, Peer]
    state: str
    label: str = ""


@dataclass
class Card:
    title: str
    site: Site
    peers: list[Peer]
    shown: list[Peer] = field(default_factory=list)
    box: QRectF = field(default_factory=QRectF)

    @property
    def height(self) -> int:
        return _TITLE + _ROW * (len(self.shown) + (len(self.shown) < len(self.peers))) + kit.S

    def row(self, number: int) -> QRectF:
        return QRectF(
            self.box.left(), self.box.top() + _TITLE + number * _ROW, self.box.width(), _ROW
        )


def _cards_and_edges(status: TeamStatus) -> tuple[list[Card], list[Connector]]:
    home, *far = status.sites
    via = {link.peer: link.via for link in status.links if link.via and link.peer in home.peers}
    cards = [Card("This site", home, [peer for peer in home.peers if peer not in via])]
    for hops in sorted({len(relays) for relays in via.values()}):
        peers = [peer for peer, relays in via.items() if len(relays) == hops]
        cards.append(Card(f"{hops + 1} hops away", home, peers))
    cards += [Card(facts.site_title(status.sites, n), s, s.peers) for n, s in enumerate(far, 1)]
    edges = [Connector((relays[-1], peer), "active") for peer, relays in via.items()]
    for link in status.site_links:
        label = "" if link.state == "standby" else facts.measures(link)
        edges.append(Connector(link.ends, link.state, label))
    placed = {peer for card in cards for peer in card.peers}
    return cards, [edge for edge in edges if placed.issuperset(edge.ends)]


def _in_columns(cards: list[Card], edges: list[Connector]) -> list[list[Card]]:
    columns, rest = [cards[:1]], cards[1:]
    while rest:
        last = {peer for card in columns[-1] for peer in card.peers}
        beyond = {end for edge in edges if last.intersection(edge.ends) for end in edge.ends}
        columns.append([card for card in rest if beyond.intersection(card.peers)] or rest)
        rest = [card for card in rest if card not in columns[-1]]
    return columns


class SiteMap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Sites")
        self.columns: list[list[Card]] = []
        self.edges: list[Connector] = []
        self.paths: list[list[Peer]] = []
        self._me: Peer | None = None

    def draw(self, status: TeamStatus, selected: Sequence[Link]) -> None:
        cards, self.edges = _cards_and_edges(status)
        self._me, self.columns = status.peer, _in_columns(cards, self.edges)
        self.paths = [[status.peer, *link.via, link.peer] for link in selected]
        linked = {end for edge in self.edges for end in edge.ends}
        wanted = linked.union([status.peer], *self.paths)
        for card in cards:
            site = card.site
            ranked = sorted(
                card.peers,
                key=lambda p: (p != site.bridge, p != site.standby, p not in linked, p.member.name),
            )
            spare = [peer for peer in ranked if peer not in wanted]
            room = max(1, _ROWS - len(ranked) + len(spare))
            left_out = spare[room - 1 :] if len(spare) > room else []
            card.shown = [peer for peer in ranked if peer not in left_out]
        self.setAccessibleDescription("\n".join(facts.site_lines(status)))
        across = len(self.columns) * (_CARD_WIDTHS[0] + _GAPS[0]) - _GAPS[0] + self._margin()
        self.setMinimumSize(QSize(across + 2, max(map(self._height, self.columns)) + 2))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._place()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            standbys_first = sorted(self.edges, key=lambda edge: edge.state != "standby")
            curves = [(edge, self._curve(edge)) for edge in standbys_first]
            for edge, curve in curves:
                self._paint_edge(painter, edge, curve)
            for column in self.columns:
                for card in column:
                    self._paint_card(painter, card)
            for edge, curve in curves:
                self._paint_label(painter, edge, curve)

    def _margin(self) -> int:
        """Links within the last column bend out to the right of it."""
        return 2 * _BEND if self.columns and len(self.columns[-1]) > 1 else 0

    @staticmethod
    def _height(column: list[Card]) -> int:
        return sum(card.height + kit.M for card in column) - kit.M

    def _place(self) -> None:
        count, room = len(self.columns), self.width() - 2 - self._margin()
        if not count:
            return
        width = max(_CARD_WIDTHS[0], min(_CARD_WIDTHS[1], room / (2 * count - 1)))
        gap = min(_GAPS[1], (room - count * width) / max(1, count - 1))
        left = 1 + (room - count * (width + gap) + gap) / 2
        for number, column in enumerate(self.columns):
            top = (self.height() - self._height(column)) / 2
            for card in column:
                card.box = QRectF(left + number * (width + gap), top, width, card.height)
                top += card.height + kit.M

    def _curve(self, edge: Connector) -> QPainterPath:
        rows = [
            card.row(card.shown.index(end))
            for column in self.columns
            for card in column
            for end in edge.ends
            if end in card.shown
        ]
        near, far = rows[0], rows[-1]
        stacked = near.left() == far.left()
        start = QPointF(near.right(), near.center().y())
        end = QPointF(far.right() if stacked else far.left(), far.center().y())
        reach = QPointF(_BEND if stacked else (end.x() - start.x()) / 2, 0)
        curve = QPainterPath(start)
        curve.cubicTo(start + reach, end + reach if stacked else end - reach, end)
        return curve

    def _paint_edge(self, painter: QPainter, edge: Connector, curve: QPainterPath) -> None:
        steps = [set(step) for path in self.paths for step in pairwise(path)]
        if set(edge.ends) in steps:
            painter.strokePath(curve, QPen(kit.colours["tint"], 11))
        colour, style = _LINES[edge.state]
        painter.strokePath(curve, QPen(kit.colours[colour], 1.6, style))

    def _paint_label(self, painter: QPainter, edge: Connector, curve: QPainterPath) -> None:
        if not edge.label:
            return
        painter.setFont(kit.font(11))
        bounds, middle = curve.boundingRect(), curve.pointAtPercent(0.5)
        stacked = curve.pointAtPercent(0).x() == curve.pointAtPercent(1).x()
        room = 1.4 * _BEND if stacked else bounds.width() - 2 * kit.M
        label = painter.fontMetrics().elidedText(edge.label, Qt.TextElideMode.ElideRight, int(room))
        pill = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(label) + kit.M, 18)
        pill.moveCenter(middle)
        painter.setPen(kit.colours["line"])
        painter.setBrush(kit.colours["window"])
        painter.drawRoundedRect(pill, 9, 9)
        painter.setPen(kit.colours["danger" if edge.state == "silent" else "text"])
        painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, label)

    def _paint_card(self, painter: QPainter, card: Card) -> None:
        painter.setPen(kit.colours["edge"])
        painter.setBrush(kit.colours["base"])
        painter.drawRoundedRect(card.box, 8, 8)
        painter.setFont(kit.font(12, bold=True))
        painter.setPen(kit.colours["text"])
        title = card.box.adjusted(kit.M, kit.XS, 0, _TITLE - card.height)
        painter.drawText(title, _CENTRED, card.title)
        for number, peer in enumerate(card.shown):
            self._paint_peer(painter, card.row(number), peer, facts.duty(card.site, peer))
        if more := len(card.peers) - len(card.shown):
            painter.setPen(kit.colours["quiet"])
            below = card.row(len(card.shown)).adjusted(kit.M, 0, 0, 0)
            painter.drawText(below, _CENTRED, f"and {more} more")

    def _paint_peer(self, painter: QPainter, row: QRectF, peer: Peer, duty: str) -> None:
        if any(peer in path for path in self.paths):
            painter.fillRect(row.adjusted(1, 1, -1, -1), kit.colours["tint"])
        row = row.adjusted(kit.M, 0, -kit.M, 0)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(peer.member.colour))
        painter.drawEllipse(QPointF(row.left() + 4, row.center().y()), 4, 4)
        painter.setFont(kit.font(11, bold=duty == "bridge"))
        painter.setPen(kit.colours["link" if duty == "bridge" else "quiet"])
        painter.drawText(row, _CENTRED | Qt.AlignmentFlag.AlignRight, duty)
        row.adjust(kit.L, 0, -painter.fontMetrics().horizontalAdvance(duty) - kit.XS, 0)
        painter.setFont(kit.font(13))
        painter.setPen(kit.colours["text"])
        name = "You" if peer == self._me else peer.member.name
        shown = painter.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideRight, int(row.width())
        )
        painter.drawText(row, _CENTRED, shown)
