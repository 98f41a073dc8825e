"""A teammate says what a base map covers, and painting it must stay quick whatever it says."""

import time

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from plugins.map.formats.tile_set import BaseMap
from plugins.map.view.base_layer import BaseLayer
from plugins.map.view.camera import Camera
from plugins.map.view.ink import Ink, MapPainter


def test_a_wide_strip_of_fine_tiles_out_of_sight_costs_nothing(qapp):
    layer = BaseLayer(BaseMap("Strip", 1, 24, 24, (-180, 80, 180, 80)), lambda: None)
    layer.ready = True
    image = QImage(800, 100, QImage.Format.Format_ARGB32_Premultiplied)
    with MapPainter(image, Camera(0.5, 0.5, 0, 800, 100), Ink(QWidget())) as painter:
        began = time.thread_time()
        layer.paint(painter)
    assert time.thread_time() - began < 0.2
