"""Shades the ground that has been swept."""

from PySide6.QtGui import QColor, QPainter

from plugins.map.features import Feature
from plugins.map.units import length_text
from plugins.map.view.ink import MapPainter, faded
from plugins.map.view.outline import Outline, filled
from plugins.map.view.state import MapViewState

SHADE = "#6d5bd0"  # which no state has


def coverage_note(state: MapViewState) -> str:
    coverage = state.map.coverage
    if coverage.latest.trouble or not coverage.width_m:
        return coverage.latest.trouble
    return f"Shaded: swept, {length_text(coverage.width_m, state.imperial)} wide"


class CoverageLayer:
    def __init__(self) -> None:
        self._known: tuple[Feature, Outline] | None = None

    def paint(self, painter: MapPainter, ground: Feature | None) -> None:
        if ground is None:
            return
        if self._known is None or self._known[0] is not ground:
            self._known = ground, Outline.of(ground)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # far quicker
        painter.fillPath(filled(self._known[1].drawn(painter.camera)), faded(QColor(SHADE), 0.38))
        painter.restore()
