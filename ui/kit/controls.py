"""Qt's stock controls, made the way Muster wants them: named, flat, and safe for any text."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QCursor, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from live_objects import Tile
from ui.kit import plain, theme
from ui.kit.layouts import STRETCH

_WIDEST_CHOICE_PX = 200


def button(text: str, act: Callable[[], object], *, kind: str = "") -> QPushButton:
    """`kind` is "primary" or "danger" for the one button that should stand out."""
    made = QPushButton(plain.caption(text))
    made.setAutoDefault(False)
    if kind:
        made.setProperty(kind, True)
    made.clicked.connect(lambda: act())
    return made


def tool(
    icon: str,
    name: str,
    act: Callable[[], object] | None = None,
    *,
    titled: bool = False,
    colour: str = "text",
    size_px: int = 18,
) -> QToolButton:
    """A flat button. Its name is shown if `titled`, and is always there for screen readers."""
    made = QToolButton()
    made.setIconSize(QSize(size_px, size_px))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAccessibleName(name)
    if icon:
        made.setIcon(theme.icon(icon, colour))
    if titled:
        made.setText(f" {plain.caption(name)}" if icon else plain.caption(name))
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    else:
        made.setToolTip(plain.tooltip(name))
    if act:
        made.clicked.connect(lambda: act())
    return made


def field(name: str, text: str = "", hint: str = "") -> QLineEdit:
    made = QLineEdit(text, placeholderText=hint)
    made.setAccessibleName(name)
    return made


def keep_draft(line: QLineEdit, tile: Tile, key: str) -> None:
    """Fill a field with what was left in it, and keep each change in the tile's private state."""

    def keep(text: str) -> None:
        if text:
            tile.private[key] = text
        else:
            tile.private.pop(key, None)

    line.setText(tile.private.get(key, ""))
    line.textChanged.connect(keep)


def action(
    owner: QWidget,
    text: str,
    act: Callable[[], object] | None = None,
    icon: str = "",
    key: str = "",
) -> QAction:
    """A command of `owner`. A view's own commands are also in its tile's menu."""
    made = QAction(owner)
    made.setShortcut(key)
    made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    relabel(made, text, icon)
    if act:
        made.triggered.connect(lambda: act())
    owner.addAction(made)
    return made


def relabel(command: QAction, text: str, icon: str = "", colour: str = "quiet") -> None:
    """Give an action other words and another icon, as when Play becomes Pause."""
    keys = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    command.setText(text)
    command.setToolTip(f"{text.rstrip('…')} ({keys})" if keys else text.rstrip("…"))
    if icon:
        command.setIcon(theme.icon(icon, colour, on="link"))


def tool_for(command: QAction) -> QToolButton:
    """A small flat button that shows an action, and follows it."""
    made = tool("", command.text(), size_px=16)
    made.setDefaultAction(command)
    return made


def toolbar(*parts: QAction | QWidget | None) -> QToolBar:
    """A row of icons. Those that do not fit go under a button at its end."""
    bar = QToolBar(iconSize=QSize(16, 16))
    for more in bar.findChildren(QToolButton):  # Qt's own arrow is black in either theme
        more.setIcon(theme.icon("ph.caret-double-right", "quiet"))
        more.setAccessibleName("More")
    for part in parts:
        if part is STRETCH:
            part = QWidget()
            part.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        if isinstance(part, QComboBox):  # a toolbar gives it only the width that it asks for
            part.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            part.setMaximumWidth(min(part.maximumWidth(), _WIDEST_CHOICE_PX))
        if isinstance(part, QAction):
            bar.addAction(part)
        else:
            bar.addWidget(part)
    return bar


def pop_menu(parent: QWidget | None, fill: Callable[[QMenu], object]) -> None:
    """Open a menu at the pointer, unless `fill` leaves it empty."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill(menu)
    if menu.isEmpty():
        menu.deleteLater()
    else:
        menu.popup(QCursor.pos())
