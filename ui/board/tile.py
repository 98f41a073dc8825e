"""A tile's card: its title bar and outline, and the frame through which its body is seen.

The card only draws and says what lies under a point. The canvas's gestures do the rest.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsProxyWidget,
    QGraphicsRectItem,
    QStyleOptionGraphicsItem,
    QWidget,
)

from ui import kit
from ui.board.body import TileBody
from ui.kit import colours

TITLE_HEIGHT = 32
RADIUS = 8
# Just enough to keep the body's square corners inside the card's round ones.
_INSET = 3
# Room around the card for its shadow and outline.
_HALO = 8
_BUTTON = 26
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Zone(Enum):
    TITLE = auto()
    BODY = auto()
    SWITCHER = auto()
    MAXIMISE = auto()
    MENU = auto()
    COMMENTS = auto()
    LOCK = auto()


_GLYPHS = {
    Zone.MENU: "ph.dots-three-bold",
    Zone.MAXIMISE: "ph.arrows-out-simple",
    Zone.LOCK: "ph.lock-simple",
}


@dataclass(frozen=True)
class Look:
    name: str = ""
    note: str = ""  # what tells it from an object of the same name
    tiles: int = 0  # how many its object has, if this is not the only one
    icon: str = "ph.cube"
    view: str = ""  # the view's label, where there are others to switch to
    selected: bool = False
    held_by: str = ""  # the colour of a teammate who has selected it
    unseen: bool = False
    locked: bool = False
    comments: int = 0  # that are not resolved
    fits: bool = False  # what is being dragged can be wired into it
    aimed_at: bool = False
    far: bool = False
    hovered: Zone | None = None

    @property
    def title(self) -> str:
        return f"{self.name} ({self.note})" if self.note else self.name


class _Proxy(QGraphicsProxyWidget):
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        # The cache's clip would displace each child's own, and let one paint over its neighbours.
        painter.setClipping(False)
        paint = partial(super().paint, painter, option, widget)  # type: ignore[arg-type]
        if isinstance(body := self.widget(), TileBody):
            body.draw(paint)
        else:
            paint()


class TileItem(QGraphicsRectItem):
    def __init__(self, id: str, object_id: str) -> None:
        super().__init__()
        self.id = id
        self.object_id = object_id
        self.frame = QRectF()
        self.look = Look()
        self.body: TileBody | None = None
        self._proxy: QGraphicsProxyWidget | None = None
        self.setPen(Qt.PenStyle.NoPen)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        # Panning then only copies pixels, and never enters Python to paint.
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def set_frame(self, frame: QRectF) -> None:
        resized = frame.size() != self.frame.size()
        self.frame = frame
        self.setPos(frame.topLeft())
        if resized:
            self.setRect(self._card().adjusted(-_HALO, -_HALO, _HALO, _HALO))
            self._fit_body()

    def restyle(self, **changes: Any) -> None:
        if any(getattr(self.look, name) != value for name, value in changes.items()):
            self.look = replace(self.look, **changes)
            if self._proxy:
                self._proxy.setVisible(not self.look.far)
            self.update()

    def embed(self, body: TileBody) -> None:
        self.body = body
        self._proxy = _Proxy(self)
        self._proxy.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self._proxy.setWidget(body)
        self._proxy.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._fit_body()
        body.show()
        self._proxy.setVisible(not self.look.far)

    def lend_body(self) -> None:
        """Let go of the body's widget, for it to be shown elsewhere until `embed` is called."""
        if self._proxy and self.body:
            self.body.hide()
            self._proxy.setWidget(None)  # type: ignore[arg-type]
            self._proxy.deleteLater()
            self._proxy = None

    def close_body(self) -> None:
        if self.body:
            self.body.empty()
            self.body.hide()
            (self._proxy or self.body).deleteLater()
        if self._proxy:
            # The scene keeps the proxy until Qt deletes it, even if this card goes first.
            self._proxy.setParentItem(None)  # type: ignore[arg-type]
            self._proxy.setParent(self.scene())
        self.body = self._proxy = None

    def set_awake(self, awake: bool) -> None:
        if self.body and self._proxy:
            self.body.set_awake(awake)

    def take_keyboard(self) -> None:
        if self._proxy and self.body and self.body.view:
            self._proxy.setFocus()
            self.body.view.setFocus()

    def zone_at(self, point: QPointF) -> Zone:
        local = point - self.frame.topLeft()
        if self.look.far:
            return Zone.TITLE
        if local.y() > TITLE_HEIGHT:
            return Zone.BODY if self.body and self.body.isVisible() else Zone.TITLE
        return next(
            (zone for zone, box in self.buttons().items() if box.contains(local)), Zone.TITLE
        )

    def edges_at(self, point: QPointF, reach: float) -> Qt.Edge:
        """The sides that a press here would resize: from just inside to `reach` outside."""
        frame, edges = self.frame, Qt.Edge(0)
        if not frame.adjusted(-reach, -reach, reach, reach).contains(point):
            return edges
        gaps = {
            Qt.Edge.LeftEdge: point.x() - frame.left(),
            Qt.Edge.RightEdge: frame.right() - point.x(),
            Qt.Edge.TopEdge: point.y() - frame.top(),
            Qt.Edge.BottomEdge: frame.bottom() - point.y(),
        }
        if min(gaps.values()) <= _INSET:
            for edge, gap in gaps.items():
                if gap <= 2 * RADIUS:
                    edges |= edge
        return edges

    def buttons(self) -> dict[Zone, QRectF]:
        top, right = (TITLE_HEIGHT - _BUTTON) / 2 + 1, self.frame.width() - kit.XS
        boxes = {
            Zone.MENU: QRectF(right - _BUTTON, top, _BUTTON, _BUTTON),
            Zone.MAXIMISE: QRectF(right - 2 * _BUTTON, top, _BUTTON, _BUTTON),
        }
        if self.look.view:
            width = QFontMetricsF(kit.font(12)).horizontalAdvance(self.look.view) + 30
            boxes[Zone.SWITCHER] = QRectF(right - 2 * _BUTTON - width, top, width, _BUTTON)
        for zone, wanted, width in (
            (Zone.LOCK, self.look.locked, _BUTTON),
            (Zone.COMMENTS, self.look.comments, _BUTTON + 8 * len(str(self.look.comments)) + 2),
        ):
            left = min(box.left() for box in boxes.values()) - width
            if wanted and left > _BUTTON:
                boxes[zone] = QRectF(left, top, width, _BUTTON)
        return boxes

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_card(painter)
        if self.look.far:
            self._paint_name_only(painter)
        else:
            self._paint_title_bar(painter)
            # What shows for the moment until the view is built, and is then covered by it.
            middle = self._card().center().toPoint()
            kit.icon(self.look.icon, "line").paint(painter, middle.x() - 20, middle.y() - 4, 40, 40)

    def _card(self) -> QRectF:
        return QRectF(QPointF(), self.frame.size())

    def _fit_body(self) -> None:
        if self._proxy:
            self._proxy.setGeometry(self._card().adjusted(_INSET, TITLE_HEIGHT, -_INSET, -_INSET))

    def _paint_card(self, painter: QPainter) -> None:
        look, card = self.look, self._card()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for spread, alpha in ((6, 4), (3, 7)) if not look.far else ():
            painter.setPen(QPen(QColor(0, 0, 0, alpha), spread))
            painter.drawRoundedRect(card.translated(0, spread / 3), RADIUS, RADIUS)
        if look.fits:
            glow = QColor(colours["good"])
            glow.setAlpha(130 if look.aimed_at else 50)
            painter.setPen(QPen(glow, 2 * _HALO - 2))
            painter.drawRoundedRect(card, RADIUS, RADIUS)
            outline = QPen(colours["good"], 2)
        elif look.selected or look.held_by:
            outline = QPen(colours["accent"] if look.selected else QColor(look.held_by), 2)
        else:
            outline = QPen(colours["line"], 1)
        if look.far:
            outline.setWidthF(outline.widthF() * 4)
        painter.setPen(outline)
        painter.setBrush(colours["base"])
        painter.drawRoundedRect(card.adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
        if look.selected and not (look.far or look.locked):
            painter.setPen(QPen(colours["accent"], 1.5))
            for corner in (card.topLeft(), card.topRight(), card.bottomLeft(), card.bottomRight()):
                painter.drawEllipse(corner, 3.5, 3.5)

    def _paint_title_bar(self, painter: QPainter) -> None:
        look, buttons = self.look, self.buttons()
        kit.icon(look.icon, "quiet").paint(painter, kit.M, 9, 16, 16)
        left, right = kit.M + 16 + kit.S, min(box.left() for box in buttons.values())
        if look.unseen:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours["accent"])
            painter.drawEllipse(QPointF(right - kit.S, 17), 4, 4)
            right -= kit.L
        if look.tiles:
            right = self._paint_count(painter, left, right)
        painter.setFont(kit.font(bold=True))
        kit.paint_name(painter, QRectF(left, 1, right - left, TITLE_HEIGHT), look.name, look.note)

        for zone, box in buttons.items():
            if zone is look.hovered:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colours["hover"])
                painter.drawRoundedRect(box, 6, 6)
            if zone is Zone.SWITCHER:
                painter.setFont(kit.font(12))
                painter.setPen(colours["quiet"])
                painter.drawText(box.adjusted(kit.S, 0, 0, 0), _MIDDLE, look.view)
                kit.icon("ph.caret-down", "quiet").paint(painter, int(box.right()) - 18, 11, 12, 12)
            elif zone is Zone.COMMENTS:
                kit.icon("ph.chat-circle-fill", "link").paint(painter, int(box.x()) + 5, 9, 16, 16)
                painter.setFont(kit.font(12, bold=True))
                painter.setPen(colours["link"])
                painter.drawText(box.adjusted(23, 0, 0, 0), _MIDDLE, str(look.comments))
            else:
                kit.icon(_GLYPHS[zone], "quiet").paint(painter, box.adjusted(5, 5, -5, -5).toRect())

    def _paint_count(self, painter: QPainter, left: float, right: float) -> float:
        """A badge for an object that has other tiles. Returns where the name must end."""
        painter.setFont(kit.font(11))
        text = f"{self.look.tiles} tiles" if right - left > 130 else str(self.look.tiles)
        width = painter.fontMetrics().horizontalAdvance(text) + 27
        badge = QRectF(right - width - kit.XS, 8, width, 18)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colours["tint"])
        painter.drawRoundedRect(badge, 9, 9)
        kit.icon("ph.link-simple", "link").paint(painter, int(badge.left()) + 5, 11, 12, 12)
        painter.setPen(colours["link"])
        painter.drawText(badge.adjusted(20, 0, 0, 0), _MIDDLE, text)
        return badge.left() - kit.XS

    def _paint_name_only(self, painter: QPainter) -> None:
        card = self._card()
        size = int(min(card.width() / 7, card.height() / 4, 48))
        middle = card.center().toPoint()
        glyph = kit.icon(self.look.icon, "accent" if self.look.unseen else "quiet")
        side = size * 3 // 2
        glyph.paint(painter, middle.x() - side // 2, middle.y() - side, side, side)
        painter.setFont(kit.font(size, bold=True))
        painter.setPen(colours["text"])
        name = painter.fontMetrics().elidedText(
            self.look.title, Qt.TextElideMode.ElideMiddle, int(card.width()) - kit.XL
        )
        below = QRectF(0, middle.y(), card.width(), size * 1.6)
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, name)
