"""Rows, columns and forms, evenly spaced."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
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


def row(*parts: QWidget | QLayout | None, gap: int = theme.S, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin)


def column(*parts: QWidget | QLayout | None, gap: int = theme.S, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin)


def _fill(box: _Box, parts: tuple[QWidget | QLayout | None, ...], gap: int, margin: int) -> _Box:
    box.setSpacing(gap)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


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
        layout, content = content, QWidget()
        content.setLayout(layout)
    content.setMinimumWidth(1)
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    for each in (content, area.viewport()):
        each.setAutoFillBackground(False)
    return area
