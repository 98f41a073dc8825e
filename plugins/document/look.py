"""How each style looks: Qt's formats for lines and runs, in one palette and font."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QPalette,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextFormat,
)

from plugins.document.lines import HEADINGS, LISTS, PLAIN, VERBATIM, LineStyle, Tick

STEP = 24
"""Pixels of one level of indent, and of the gutter that holds a bullet or a box."""

_STYLE = QTextFormat.Property.UserProperty + 1
_SCALES = dict(zip(HEADINGS, (1.65, 1.32, 1.12, 1.0, 1.0, 1.0), strict=True))


class TextFormats:
    def __init__(self, palette: QPalette, font: QFont, describe: Callable[[Tick], str]) -> None:
        self.describe = describe
        self._styles: list[LineStyle] = [PLAIN]
        self._numbers = {PLAIN: 0}
        self.dress(palette, font)

    def dress(self, palette: QPalette, font: QFont) -> None:
        self.palette, self.font = QPalette(palette), QFont(font)
        self.small = _scaled(font, 0.85)
        self._chars: dict[tuple[object, ...], QTextCharFormat] = {}

    @property
    def any_styled(self) -> bool:
        return len(self._styles) > 1

    def style_of(self, block: QTextBlock) -> LineStyle:
        return self._styles[block.blockFormat().intProperty(_STYLE)]

    def tick_label(self, style: LineStyle, most: float = 150) -> str:
        label = " ".join(self.describe(style.tick).split()) if style.tick else ""
        return QFontMetricsF(self.small).elidedText(label, Qt.TextElideMode.ElideMiddle, most)

    def block(self, style: LineStyle) -> QTextBlockFormat:
        if style not in self._numbers:
            self._numbers[style] = len(self._styles)
            self._styles.append(style)
        made = QTextBlockFormat()
        made.setProperty(_STYLE, self._numbers[style])
        made.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        gutter = STEP if style.kind in LISTS else 14 if style.kind == "quote" else 0
        made.setLeftMargin(style.indent * STEP + gutter)
        made.setBottomMargin(3 if style.kind in LISTS else 5)
        if style.kind in HEADINGS:
            made.setHeadingLevel(int(style.kind[-1]))
            made.setTopMargin(14)
        elif style.kind in ("quote", "rule"):
            made.setTopMargin(8)
            made.setBottomMargin(8)
        elif style.kind in VERBATIM:
            made.setBottomMargin(0)
            made.setLeftMargin(made.leftMargin() + 8)
        if label := self.tick_label(style):
            made.setRightMargin(QFontMetricsF(self.small).horizontalAdvance(label) + 12)
        return made

    def char(self, line: LineStyle, styles: Mapping[str, Any]) -> QTextCharFormat:
        key = (line.kind, line.tick is None, *sorted(styles))
        if key not in self._chars:
            self._chars[key] = self._char(line, styles)
        return self._chars[key]

    def _char(self, line: LineStyle, styles: Mapping[str, Any]) -> QTextCharFormat:
        made = QTextCharFormat()
        if line.kind in HEADINGS:
            made.setFont(_scaled(self.font, _SCALES[line.kind]))
            made.setFontWeight(QFont.Weight.DemiBold)
        if line.kind in VERBATIM or "code" in styles:
            fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
            made.setFontFamilies(fixed.families())
            made.setFontFixedPitch(True)
        if "code" in styles:
            made.setBackground(self.palette.alternateBase())
        if "bold" in styles:
            made.setFontWeight(QFont.Weight.Bold)
        if "italic" in styles:
            made.setFontItalic(True)
        if "strike" in styles:
            made.setFontStrikeOut(True)
        if line.tick or line.kind == "quote":
            made.setForeground(self.palette.placeholderText())
        if "link" in styles:
            made.setForeground(self.palette.link())
            made.setFontUnderline(True)
        return made


def _scaled(font: QFont, scale: float) -> QFont:
    scaled = QFont(font)
    if font.pixelSize() > 0:
        scaled.setPixelSize(round(font.pixelSize() * scale))
    else:
        scaled.setPointSizeF(font.pointSizeF() * scale)
    return scaled
