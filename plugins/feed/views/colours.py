"""The colours of channels: distinct for most colour-blind readers, on light and dark alike."""

from PySide6.QtGui import QColor, QPalette

_ON_LIGHT = "#2563eb #ea7317 #0d9488 #c026a9 #7c5cd6 #a68a00 #dc3545 #5b6b7f".split()  # noqa: SIM905
_ON_DARK = "#6ea8fe #ffa552 #3dd6c0 #f084dc #b39dff #e3cb4d #ff7b86 #a3b1c2".split()  # noqa: SIM905
COLOURS = len(_ON_LIGHT)


def channel_colour(index: int, palette: QPalette) -> QColor:
    colours = _ON_DARK if palette.base().color().lightness() < 128 else _ON_LIGHT
    return QColor(colours[index % len(colours)])


def faded(colour: QColor, alpha: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(alpha)
    return result
