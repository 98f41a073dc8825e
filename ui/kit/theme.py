"""The look of Muster: one spacing scale, one icon set, and a light and a dark set of colours.

The QColors in `colours` change in place, so whatever was made from them follows the theme.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from ui.kit.glyphs import GlyphEngine

XS, S, M, L, XL = 4, 8, 12, 16, 24
ART = Path(__file__).parents[1] / "art"

_LIGHT_AND_DARK = {
    "canvas": ("#f1f2f6", "#131418"),
    "window": ("#fbfbfd", "#1b1c22"),
    "base": ("#ffffff", "#23252c"),
    "fill": ("#f4f5f8", "#2a2c35"),
    "hover": ("#eceef3", "#31343e"),
    "line": ("#e1e3ea", "#343741"),
    "edge": ("#ccd0da", "#474b58"),
    "text": ("#1e2029", "#e7e8ee"),
    "quiet": ("#676c7b", "#9a9fae"),
    "accent": ("#4f5bd5", "#5f6be4"),
    "on_accent": ("#ffffff", "#ffffff"),
    "tint": ("#e6e8fb", "#30345a"),
    "link": ("#3f4ac0", "#8f98f5"),
    "good": ("#1c8554", "#4cc38a"),
    "warning": ("#a86500", "#f0b24a"),
    "warning_tint": ("#fff3d6", "#3d321a"),
    "danger": ("#cd2b3a", "#ff7a82"),
    "danger_tint": ("#fde8ea", "#452329"),
}
colours = {name: QColor(light) for name, (light, _) in _LIGHT_AND_DARK.items()}

_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.Button, _Role.Light, _Role.ToolTipText),
    "fill": (_Role.AlternateBase, _Role.Midlight),
    "line": (_Role.Mid,),
    "edge": (_Role.Dark, _Role.Shadow),
    "text": (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipBase),
    "quiet": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
    "link": (_Role.Link, _Role.LinkVisited),
    "danger": (_Role.BrightText,),
}


def apply_theme(dark: bool | None = None) -> None:
    """Dress the application in the dark or the light theme; None follows the desktop."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if dark is None:
        dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    palette = QPalette()
    for name, shades in _LIGHT_AND_DARK.items():
        colours[name].setRgba(QColor(shades[dark]).rgba())
        for role in _ROLES.get(name, ()):
            palette.setColor(role, colours[name])
    for role in (_Role.Text, _Role.WindowText, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, colours["quiet"])

    if app.styleSheet():
        # A style sheet pins the palette that each widget had when it was applied.
        app.setStyleSheet("")
    else:
        app.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
        app.setStyle("Fusion")
        app.setFont(font())
    app.setPalette(palette)
    names = {name: colour.name() for name, colour in colours.items()}
    sheet = Template((ART / "window.qss").read_text(encoding="utf-8").partition("\n")[2])
    app.setStyleSheet(sheet.substitute(names, art=ART.as_posix()))


def apply_chosen_theme(settings: Mapping[str, object]) -> None:
    chosen = settings.get("window.theme")
    apply_theme(chosen == "dark" if chosen in ("light", "dark") else None)


def font(size_px: int = 13, *, bold: bool = False) -> QFont:
    """Inter where it is installed, and the desktop's own font elsewhere."""
    chosen = QApplication.font()
    chosen.setFamilies(list(dict.fromkeys(["Inter", *chosen.families()])))
    chosen.setPointSizeF(size_px * 72 / QApplication.primaryScreen().logicalDotsPerInch())
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


def is_dark() -> bool:
    return colours["base"].lightness() < 128


@lru_cache(1024)
def icon(name: str, colour: str = "text", on: str = "") -> QIcon:
    """A Phosphor icon. A misspelt name gives a plain shape.

    A colour is a key of `colours`, or a fixed "#rrggbb". `on` is for a button that is checked.
    """
    off, checked = (QColor(c) if c.startswith("#") else colours[c] for c in (colour, on or colour))
    return QIcon(GlyphEngine(name, off, checked, colours["edge"]))


def app_icon() -> QIcon:
    return QIcon(str(ART / "muster.svg"))
