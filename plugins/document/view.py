"""A document's tile: the editor, and a quiet row of tools above it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QMenu,
    QWidget,
)

from live_objects import Tile
from plugins.document.editor import DocumentEditor
from plugins.document.model import Document
from ui import kit

# name, label, icon (none: only in the menu), shortcut
_STYLES = (
    ("bold", "Bold", "ph.text-bolder", "Ctrl+B"),
    ("italic", "Italic", "ph.text-italic", "Ctrl+I"),
    ("strike", "Strikethrough", "", "Ctrl+Shift+X"),
    ("code", "Code", "", "Ctrl+Shift+C"),
)
_KINDS = (
    ("heading1", "Heading", "ph.text-h-one", "Ctrl+Alt+1"),
    ("heading2", "Subheading", "ph.text-h-two", "Ctrl+Alt+2"),
    ("heading3", "Small heading", "", "Ctrl+Alt+3"),
    ("bullet", "Bulleted list", "ph.list-bullets", "Ctrl+Alt+5"),
    ("number", "Numbered list", "ph.list-numbers", "Ctrl+Alt+6"),
    ("task", "Checklist", "ph.check-square", "Ctrl+Alt+4"),
    ("quote", "Quotation", "", "Ctrl+Alt+7"),
)
_TOOLS = ("heading1", "heading2", "bold", "italic", "link", "bullet", "number", "task", "embed")


class DocumentView(QWidget, kit.Holder):
    holds_files = True

    def __init__(self, document: Document, tile: Tile) -> None:
        super().__init__()
        self._document = document
        self.editor = editor = DocumentEditor(document, tile)
        editor.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        editor.customContextMenuRequested.connect(lambda: kit.pop_menu(tile.window(), self._fill))
        self.commands: dict[str, QAction] = {}

        for name, *look in _STYLES:
            self._command(name, *look, act=partial(editor.toggle_style, name)).setCheckable(True)
        for name, *look in _KINDS:
            self._command(name, *look, act=partial(editor.toggle_kind, name)).setCheckable(True)
        self._command("link", "Link…", "ph.link", "Ctrl+K", act=self._ask_link)
        self._command("tick", "Tick or untick", "", "Ctrl+Return", act=editor.toggle_tick)
        self._command("plain", "Paste as plain text", "", "Ctrl+Shift+V", act=editor.paste_plain)
        objects = partial(kit.pop_menu, tile.window(), self._fill_objects)
        self._command("embed", "Insert an object…", "ph.squares-four", "Ctrl+Alt+O", act=objects)
        self._writing = list(self.commands.values())
        icon = "ph.clock-counter-clockwise"
        history = self._command("history", "History", icon, "Ctrl+Alt+H", act=tile.show_history)

        self.address = kit.field("Link address", "", "Address, then Enter. Empty removes the link.")
        self.address.hide()
        self._tools = kit.toolbar(*(self.commands[name] for name in _TOOLS), kit.STRETCH, history)
        top = kit.row(self._tools, self.address)
        top.setContentsMargins(kit.S, kit.XS, kit.S, 0)
        self.setLayout(kit.column(top, editor, gap=0))
        self.setFocusProxy(editor)
        editor.installEventFilter(self)
        self.address.installEventFilter(self)

        # The buttons follow the caret a moment later, which keeps them out of a key press.
        editor.cursorPositionChanged.connect(kit.Debounce(tile, 0.08, self._follow_caret))
        tile.hold(
            document.team.subscribe(
                lambda topic: self._follow_role() if topic == "members" else None
            )
        )
        self._follow_role()

    def aim(self, point: QPoint | None) -> str:
        point = point if self._document.writable else None
        self.editor.cards.aim(
            None if point is None else self.editor.viewport().mapFrom(self, point)
        )
        return "" if point is None else f"Put into “{self._document.name}”"

    def receiver(self, point: QPoint) -> kit.Receiver:
        cards = self.editor.cards
        return cards.receiver(cards.aim(self.editor.viewport().mapFrom(self, point)))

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
            if self.editor.cards.layer.entered:
                return False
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
        # The editor's, since this view's own actions would all be in the tile's menu.
        action = self.commands[name] = kit.action(self.editor, label, act, icon, shortcut)
        action.setIconVisibleInMenu(False)
        action.triggered.connect(self._follow_caret)
        return action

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

    def _fill(self, menu: QMenu) -> None:
        editor, document = self.editor, self._document
        selected = editor.textCursor().hasSelection()
        if card := editor.cards.selected():
            card.fill_menu(menu)
            menu.addSeparator()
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
        menu.addActions([self.commands["link"], self.commands["embed"]])

    def _fill_objects(self, menu: QMenu) -> None:
        receive = self.editor.cards.receiver(self.editor.selection()[1])
        kit.offer_objects(menu, self.editor.tile, self._document, receive)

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
