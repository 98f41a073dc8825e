"""The colours of channels: distinct for most colour-blind readers, on light and dark alike."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count

from PySide6.QtGui import QColor, QPalette

_ON_LIGHT = "#2563eb #ea7317 #0d9488 #c026a9 #7c5cd6 #a68a00 #dc3545 #5b6b7f".split()  # noqa: SIM905
_ON_DARK = "#6ea8fe #ffa552 #3dd6c0 #f084dc #b39dff #e3cb4d #ff7b86 #a3b1c2".split()  # noqa: SIM905
COLOURS = len(_ON_LIGHT)
_GOLDEN = 0.381966  # of a turn: each new hue falls in the widest gap that the others left


def channel_colour(index: int, palette: QPalette) -> QColor:
    return QColor(_colour(index, palette.base().color().lightness() < 128))


@lru_cache(1024)
def _colour(index: int, dark: bool) -> QColor:
    if index < COLOURS:
        return QColor((_ON_DARK if dark else _ON_LIGHT)[index])
    lightness = (0.58 if dark else 0.3) + 0.08 * (index % 3)
    return QColor.fromHslF(index * _GOLDEN % 1, 0.85 - 0.25 * (index % 2), lightness).toRgb()


def hand_out(wanted: Sequence[str], held: Mapping[str, int]) -> dict[str, int]:
    """A colour's number for each name. One that it held stays, unless an earlier name has it."""
    keepers = {held[name]: name for name in reversed(wanted) if name in held}
    given = {name: number for number, name in keepers.items()}
    free = (number for number in count() if number not in keepers)
    return {name: given[name] if name in given else next(free) for name in dict.fromkeys(wanted)}


def faded(colour: QColor, alpha: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(alpha)
    return result
