"""A document's tile: the editor, a quiet row of tools above it, and its history."""

from collections.abc import Callable
from functools import partial

import qtawesome
from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCursor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QStackedLayout,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import Tile
from plugins.document.editor import DocumentEditor
from plugins.document.history import History
from plugins.document.model import Document
from plugins.document.printing import paper_html, print_html

# name, label, icon (none: only in the menu), shortcut
_STYLES = (
    ("bold", "Bold", "text-bolder", "Ctrl+B"),
    ("italic", "Italic", "text-italic", "Ctrl+I"),
    ("strike", "Strikethrough", "", "Ctrl+Shift+X"),
    ("code", "Code", "", "Ctrl+Shift+C"),
)
_KINDS = (
    ("heading1", "Heading", "text-h-one", "Ctrl+Alt+1"),
    ("heading2", "Subheading", "text-h-two", "Ctrl+Alt+2"),
    ("heading3", "Small heading", "", "Ctrl+Alt+3"),
    ("bullet", "Bulleted list", "list-bullets", "Ctrl+Alt+5"),
    ("number", "Numbered list", "list-numbers", "Ctrl+Alt+6"),
    ("task", "Checklist", "check-square", "Ctrl+Alt+4"),
    ("quote", "Quotation", "", "Ctrl+Alt+7"),
)


class DocumentView(QWidget):
    def __init__(self, document: Document, tile: Tile) -> None:
        super().__init__()
        self._document, self._tile = document, tile
        self.editor = editor = DocumentEditor(document, tile)
        editor.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        editor.customContextMenuRequested.connect(self._pop_menu)
        self.history: History | None = None
        self.commands: dict[str, QAction] = {}
        self._icons: dict[QAction, str] = {}

        for name, *look in _STYLES:
            self._command(name, *look, act=partial(editor.toggle_style, name)).setCheckable(True)
        for name, *look in _KINDS:
            self._command(name, *look, act=partial(editor.toggle_kind, name)).setCheckable(True)
        self._command("link", "Link…", "link", "Ctrl+K", act=self._ask_link)
        self._command("tick", "Tick or untick", "", "Ctrl+Return", act=editor.toggle_tick)
        self._command("plain", "Paste as plain text", "", "Ctrl+Shift+V", act=editor.paste_plain)
        self._writing = list(self.commands.values())
        self.addActions(
            [
                self._command(
                    "history",
                    "History",
                    "clock-counter-clockwise",
                    "Ctrl+Alt+H",
                    act=self._open_history,
                ),
                self._command("print", "Print…", "", "Ctrl+P", act=self._print),
            ]
        )

        self.address = QLineEdit(placeholderText="Address, then Enter. Empty removes the link.")
        self.address.setAccessibleName("Link address")
        self.address.hide()
        self._tools = QWidget()
        row = QHBoxLayout(self._tools)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        for group in ("heading1 heading2", "bold italic link", "bullet number task"):
            for name in group.split():
                row.addWidget(_button(self.commands[name]))
            row.addSpacing(8)
        row.addStretch()
        row.addWidget(_button(self.commands["history"]))
        self._tools.setMinimumWidth(1)

        top = QHBoxLayout()
        top.setContentsMargins(8, 4, 8, 0)
        top.addWidget(self._tools)
        top.addWidget(self.address)
        writing = QWidget()
        column = QVBoxLayout(writing)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(editor)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(writing)
        self.setFocusProxy(editor)
        editor.installEventFilter(self)
        self.address.installEventFilter(self)

        # The buttons follow the caret a moment later, which keeps them out of a key press.
        self._following = QTimer(self, singleShot=True, interval=80)
        self._following.timeout.connect(self._follow_caret)
        editor.cursorPositionChanged.connect(self._following.start)
        tile.hold(self._following.stop)
        tile.hold(
            document.team.subscribe(
                lambda topic: self._follow_role() if topic == "members" else None
            )
        )
        self._follow_role()
        self._paint_icons()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Takes this view's shortcuts before the window or Qt's own editing keys can."""
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        act: Callable[[], None] | None = None
        if watched is self.address:
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                act = self._set_link
            elif event.key() == Qt.Key.Key_Escape:
                act = self._close_address
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            keys = QKeySequence(event.keyCombination())
            act = next((a.trigger for a in self.commands.values() if a.shortcut() == keys), None)
        if act is None:
            return False
        if event.type() == QEvent.Type.KeyPress:
            act()
        event.accept()
        return True

    def _command(self, name: str, *look: str, act: Callable[[], object]) -> QAction:
        label, icon, shortcut = look
        action = self.commands[name] = QAction(label, self)
        action.setShortcut(QKeySequence(shortcut))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{label.rstrip('…')} ({keys})")
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: act())
        action.triggered.connect(self._follow_caret)
        if icon:
            self._icons[action] = icon
        return action

    def _paint_icons(self) -> None:
        quiet, accent = self.palette().placeholderText().color(), self.palette().link().color()
        faint = self.palette().mid().color()
        for action, icon in self._icons.items():
            action.setIcon(
                qtawesome.icon(f"ph.{icon}", color=quiet, color_on=accent, color_disabled=faint)
            )

    def _follow_caret(self) -> None:
        active = {*self.editor.styles(), self.editor.line_style().kind}
        for name, action in self.commands.items():
            action.setChecked(name in active)

    def _follow_role(self) -> None:
        writable = self._document.writable
        if self.editor.isReadOnly() == writable:
            self.editor.setReadOnly(not writable)
        hint = "Type # for a heading, [] for a checklist"
        self.editor.setPlaceholderText(hint if writable else "Nothing has been written yet.")
        for action in self._writing:
            action.setEnabled(writable)

    def _pop_menu(self, at: QPoint) -> None:
        editor, document = self.editor, self._document
        menu = QMenu(self._tile.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        selected = editor.textCursor().hasSelection()
        for label, act, enabled in (
            ("Undo", editor.undo, document.can_undo),
            ("Redo", editor.redo, document.can_redo),
            ("Cut", editor.cut, selected and document.writable),
            ("Copy", editor.copy, selected),
            ("Paste", editor.paste, document.writable),
        ):
            menu.addAction(label, act).setEnabled(enabled)
        menu.addAction(self.commands["plain"])
        menu.addSeparator()
        menu.addMenu("Style").addActions([self.commands[name] for name, *_ in _STYLES])
        menu.addMenu("Turn into").addActions([self.commands[name] for name, *_ in _KINDS])
        menu.addAction(self.commands["link"])
        menu.popup(QCursor.pos())

    def _ask_link(self) -> None:
        self.address.setText(str(self.editor.styles().get("link", "")))
        self.address.selectAll()
        self.address.show()
        self.address.setFocus()
        self._tools.hide()

    def _set_link(self) -> None:
        self.editor.set_link(self.address.text().strip())
        self._close_address()

    def _close_address(self) -> None:
        self._tools.show()
        self.editor.setFocus()
        self.address.hide()

    def _open_history(self) -> None:
        if self.history is None:
            self.history = History(self._document, self._close_history)
            self._stack.setCurrentIndex(self._stack.addWidget(self.history))
            self.history.setFocus()

    def _close_history(self) -> None:
        if self.history:
            self._stack.removeWidget(self.history)
            self.history.deleteLater()
            self.history = None
            self.editor.setFocus()

    def _print(self) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        printer = QPrinter()
        printer.setDocName(self._document.name)
        dialog = QPrintDialog(printer, self._tile.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        async def send() -> None:
            print_html(await paper_html(self._document), printer)

        dialog.finished.connect(lambda ok: self._tile.spawn(send()) if ok else None)
        QDialog.open(dialog)


def _button(action: QAction) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setDefaultAction(action)
    button.setIconSize(QSize(16, 16))
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setAccessibleName(action.text())
    return button
