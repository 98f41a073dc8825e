"""What a user can see in this process's windows: each thing, its words, and where to click it."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QListView,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
    QWidget,
)

from ui.board.body import TileBody
from ui.board.canvas import Canvas

_MOST_ROWS = 200


def things():
    """Those in a menu come first, then those in a dialog, as they lie on the screen."""
    for top in _windows():
        for thing in _within(top, [top.windowTitle()], top.geometry()):
            yield {**thing, "window": int(top.winId())}


def front():
    """Which window should have the keyboard, and which has."""
    first = next((w for w in _windows() if w.windowType() != Qt.WindowType.ToolTip), None)
    focused = QApplication.focusWindow()
    return {
        "id": int(first.winId()) if first else 0,
        "active": focused and int(focused.winId()),
        "menu": QApplication.activePopupWidget() is not None,
    }


def _windows():
    first = [QApplication.activePopupWidget(), QApplication.activeModalWidget()]
    tops = [w for w in QApplication.topLevelWidgets() if not w.graphicsProxyWidget()]
    tops.sort(key=lambda top: not top.isActiveWindow())
    return [top for top in dict.fromkeys([*first, *tops]) if top and top.isVisible()]


def _within(widget, places, clip):
    clip = clip & _on_screen(widget, widget.rect())
    if clip.isEmpty():
        return
    kind, name = type(widget).__name__, widget.accessibleName()
    if isinstance(widget, QLineEdit):
        name = name or widget.placeholderText()
    places = [*places, kind, name]
    if isinstance(widget, TileBody):
        places.append(widget.object.name)

    def thing(words, box, **more):
        return {
            "words": words.strip(),
            "name": "",
            "kind": kind,
            "is_label": isinstance(widget, QLabel),
            "within": places,
            "enabled": widget.isEnabled(),
            "box": box.getRect(),
            "at": box.center().toTuple(),
            **more,
        }

    words, detail = _words(widget), widget.accessibleDescription()
    if words or name or detail or type(widget).__module__.startswith(("ui.", "plugins.")):
        checked = isinstance(widget, QAbstractButton) and widget.isChecked()
        yield thing(words, clip, name=name, detail=detail, tip=widget.toolTip(), checked=checked)
    for words, box, more in _parts(widget):
        if not (box := box & clip).isEmpty():
            yield thing(words, box, **more)
    for child in widget.children():
        if isinstance(child, QWidget) and child.isVisible() and not child.isWindow():
            yield from _within(child, places, clip)
    if isinstance(widget, Canvas):
        for tile in widget.scene().tiles.values():
            if tile.body and tile.body.isVisible() and tile.body.graphicsProxyWidget():
                yield from _within(tile.body, places, clip)


def _on_screen(widget, box):
    if proxy := widget.window().graphicsProxyWidget():  # mapToGlobal is wrong on a zoomed board
        box = box.translated(widget.mapTo(widget.window(), QPoint()))
        (widget,) = proxy.scene().views()
        box = widget.mapFromScene(proxy.mapToScene(box)).boundingRect()
    return box.translated(widget.mapToGlobal(QPoint()))


def _caption(text):
    return text.partition("\t")[0].replace("&&", "\0").replace("&", "").replace("\0", "&")


def _words(widget):
    if isinstance(widget, QAbstractButton):
        return _caption(widget.text())
    if isinstance(widget, QLabel | QLineEdit | QAbstractSpinBox):
        return widget.text()
    if isinstance(widget, QTextEdit | QPlainTextEdit):
        return widget.toPlainText()
    return widget.currentText() if isinstance(widget, QComboBox) else ""


def _parts(widget):
    """What a widget draws that is no widget itself."""
    if isinstance(widget, QMenu | QMenuBar):
        for action in widget.actions():
            if action.isVisible() and action.text():
                state = {"enabled": action.isEnabled(), "checked": action.isChecked()}
                box = _on_screen(widget, widget.actionGeometry(action))
                yield _caption(action.text()), box, state
    elif isinstance(widget, QTabBar):
        for tab in range(widget.count()):
            yield _caption(widget.tabText(tab)), _on_screen(widget, widget.tabRect(tab)), {}
    elif isinstance(widget, QHeaderView):
        if widget.orientation() == Qt.Orientation.Horizontal:
            for n in range(widget.count()):
                left, width = widget.sectionViewportPosition(n), widget.sectionSize(n)
                box = _on_screen(widget, QRect(left, 0, width, widget.height()))
                yield str(widget.model().headerData(n, widget.orientation())), box, {}
    elif isinstance(widget, QAbstractItemView) and widget.model():
        yield from _cells(widget, widget.rootIndex())
    elif isinstance(widget, Canvas):
        for tile in widget.scene().tiles.values():
            boxes = {zone.name.lower(): box for zone, box in tile.buttons().items()}
            for name, box in boxes.items():
                box = widget.mapFromScene(box.translated(tile.frame.topLeft())).boundingRect()
                words = tile.look.view if name == "switcher" else ""
                more = {"name": f"tile {name}", "within": [tile.look.name]}
                yield words, _on_screen(widget, box), more


def _cells(view, parent):
    model = view.model()
    for row in range(min(model.rowCount(parent), _MOST_ROWS)):
        for column in range(1 if isinstance(view, QListView) else model.columnCount(parent)):
            index = model.index(row, column, parent)
            words = index.data(Qt.ItemDataRole.AccessibleTextRole) or index.data()
            more = {"cell": [row, column], "tip": index.data(Qt.ItemDataRole.ToolTipRole) or ""}
            box = _on_screen(view.viewport(), view.visualRect(index))
            yield "" if words is None else str(words), box, more
        if view.inherits("QTreeView") and view.isExpanded(branch := model.index(row, 0, parent)):
            yield from _cells(view, branch)
