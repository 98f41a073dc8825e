"""A map's tile in a real widget, and a hand on it."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from live_objects.testing import LoneTile
from plugins.map import Point
from plugins.map.view.camera import Camera
from plugins.map.view.map_view import MapView

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
async def show(qt_loop, qtbot, crew):
    tiles = []

    def show(model, private=None):
        tile, board = LoneTile(model.team, private), QWidget()
        tile.window = lambda: board
        tiles.append((tile, board))
        qtbot.addWidget(board)
        view = MapView(model, tile)
        view.setParent(board)
        view.resize(760, 520)
        board.show()
        view.grab()
        return view

    yield show
    for tile, _ in tiles:
        tile.close()


def look_at(view, lat, lon, zoom=14):
    view.canvas.look(
        Camera(zoom=zoom).sized(*view.canvas.size().toTuple()).centred(Point(lat, lon))
    )


def spot_of(view, lat, lon):
    return view.canvas.camera.spot(Point(lat, lon)).toPoint()


def colour_at(view, lat, lon):
    return view.canvas.grab().toImage().pixelColor(spot_of(view, lat, lon))


def click(view, *spots):
    for spot in spots:
        QTest.mouseClick(view.canvas, LEFT, pos=spot)


def drag(view, start, end):
    QTest.mousePress(view.canvas, LEFT, pos=start)
    QTest.mouseMove(view.canvas, (start + end) / 2)
    QTest.mouseMove(view.canvas, end)
    QTest.mouseRelease(view.canvas, LEFT, pos=end)


def drop(view, *paths, at=(200, 200)):
    mime, none = QMimeData(), Qt.KeyboardModifier.NoModifier
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    spot = view.canvas.mapTo(view, QPointF(*at))
    view.dropEvent(QDropEvent(spot, Qt.DropAction.CopyAction, mime, LEFT, none))
