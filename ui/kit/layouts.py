"""Rows, columns and forms, evenly spaced."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ui.kit import theme

STRETCH = None
_Box = TypeVar("_Box", bound=QBoxLayout)
_Part = QWidget | QLayout | None
_Margin = int | tuple[int, int, int, int]


def row(*parts: _Part, gap: int = theme.S, margin: _Margin = 0, grow: _Part = None) -> QHBoxLayout:
    """`grow` is the part that takes the spare room. Four margins go clockwise from the left."""
    return _fill(QHBoxLayout(), parts, gap, margin, grow)


def column(
    *parts: _Part, gap: int = theme.S, margin: _Margin = 0, grow: _Part = None
) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin, grow)


def _fill(box: _Box, parts: tuple[_Part, ...], gap: int, margin: _Margin, grow: _Part) -> _Box:
    box.setSpacing(gap)
    box.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, int(part is grow))
        else:
            box.addWidget(part, int(part is grow))
    return box


def panel(layout: QLayout, name: str = "") -> QFrame:
    """A layout as a widget. The style sheet knows some names, such as "card"."""
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def clear(layout: QLayout) -> None:
    """Take every widget out of a layout that is about to be filled again."""
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def form(*fields: QWidget) -> QFormLayout:
    """Each field beside its accessible name."""
    made = QFormLayout(horizontalSpacing=theme.M, verticalSpacing=6)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for field in fields:
        made.addRow(QLabel(field.accessibleName(), textFormat=Qt.TextFormat.PlainText), field)
    return made


def scrolled(content: QWidget | QLayout) -> QScrollArea:
    """Lets what is too tall scroll. It keeps to the width that it is given, however long a word."""
    if isinstance(content, QLayout):
        content = panel(content)
    content.setMinimumWidth(1)
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    for each in (content, area.viewport()):
        each.setAutoFillBackground(False)
    return area
