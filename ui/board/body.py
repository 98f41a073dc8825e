"""The inside of a tile: a plugin's view, or a placeholder that says why there is none.

Whatever the view throws turns this one tile into a placeholder.
"""

import inspect
import logging
import os
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QKeyEvent, QKeySequence, QPalette
from PySide6.QtWidgets import QApplication, QLayout, QWidget

from live_objects import (
    Blob,
    Counter,
    Items,
    List,
    LiveObject,
    Map,
    MusterError,
    Text,
    Version,
    View,
)
from live_objects._front_end import resolve
from ui import kit
from ui.board.host import Mount, WindowTile
from ui.board.missing_plugin import MissingPlugin
from ui.board.printing import add_print_action
from ui.private import PrivateState

log = logging.getLogger(__name__)
T = TypeVar("T")
_MERGED = (Text, Items, Map, List, Counter, Blob)


class TileBody(QWidget):
    def __init__(self, mount: Mount, obj: LiveObject | None, *, past: bool = False) -> None:
        """With no object, the tile is left out after a crash: even opening that may be fatal."""
        super().__init__()
        self._mount, self._context, self._past = mount, mount.context, past
        self.object_id = mount.object_id
        self.left_out = obj is None
        self._object = obj
        self.view: QWidget | None = None
        self.placeholder: kit.EmptyState | None = None
        self._host: WindowTile | None = None
        self.chosen: View | None = None
        self._awake = True
        # Menus and drop-down lists then open as real windows, neither zoomed nor clipped.
        self.setWindowFlag(Qt.WindowType.BypassGraphicsProxyWidget)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setAcceptDrops(True)
        self._layout = kit.column()
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._layout)
        self.setMinimumSize(1, 1)
        self.outdated: QWidget | None = None
        self._context.objects_changed.connect(self._say_if_outdated)
        if self.left_out and mount.outer:  # a board sees to its own tiles
            self._context.crashes.changed.connect(self._come_back)

    @property
    def object(self) -> LiveObject:
        if self._object is None:
            raise MusterError("This tile is left out. Show it again first.")
        return self._object

    def draw(self, work: Callable[[], T]) -> T:
        """Run the view's code in such a way that a crash is traced to this tile."""
        return work() if self.left_out else self._context.crashes.call(self.object_id, work)

    def show_view(self, view: View | None) -> None:
        """Show `view`, unless it is there already. None means that the type has no view here."""
        if view is self.chosen and (self.view or self.placeholder):
            return
        self.chosen = view
        self._open()

    def set_awake(self, awake: bool) -> None:
        self._awake = awake
        if self._host:
            self._host.set_visible(awake)

    def fail(self, error: BaseException) -> None:
        """Replace the view, though not from within the call of its own that has just failed."""
        failed = self._host

        def give_way() -> None:
            if self._host is failed:
                self._show_failure(error)

        QTimer.singleShot(0, self, give_way)

    def shortcut(self, event: QKeyEvent) -> QAction | None:
        """The view's action for a key. Qt's own shortcuts cannot tell which tile has the focus."""
        keys, focused = QKeySequence(event.keyCombination()), self.focusWidget() or self.view
        action = next((a for a in self._actions() if keys in a.shortcuts()), None)
        if action is None or focused is None:
            return None
        # As in Qt, a field that is being typed in comes before a one-letter shortcut.
        claim = QKeyEvent(
            QEvent.Type.ShortcutOverride, event.key(), event.modifiers(), event.text()
        )
        claim.ignore()
        QApplication.sendEvent(focused, claim)
        return None if claim.isAccepted() else action

    @property
    def has_history(self) -> bool:
        """Not what a source feeds, whose past is its data."""
        obj = self.object
        return (
            self.view is not None
            and any(isinstance(each, _MERGED) for _, each in inspect.getmembers_static(type(obj)))
            and not obj.team.plugins.sources(obj.type)
        )

    def show_history(self) -> kit.HistoryDialog:
        context, obj = self._context, self.object
        dialog = kit.HistoryDialog(context.window, obj, self._draw_version)
        dialog.accepted.connect(lambda: context.notify(f"Restored “{obj.name}”.", obj.undo))
        dialog.open()
        return dialog

    def _draw_version(
        self, then: LiveObject, before: LiveObject | None, version: Version
    ) -> QWidget:
        body = TileBody(replace(self._mount, private=PrivateState()), then, past=True)
        view = self.chosen
        if view and (changes := view.changes):
            view = replace(view, factory=lambda *_: resolve(changes)(then, before, version))
        body.show_view(view)
        return body

    def closeEvent(self, event: QCloseEvent) -> None:
        self.empty()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """On the board, Qt asks the view about a drag only if this widget has let it in."""
        event.setAccepted(self.graphicsProxyWidget() is not None)

    def _actions(self) -> Iterator[QAction]:
        """The enabled actions of the focused widget and those around it, nearest first."""
        widget: QWidget | None = self.focusWidget() or self.view
        while widget is not None and not isinstance(widget, TileBody):
            yield from filter(QAction.isEnabled, widget.actions())
            widget = widget.parentWidget()

    def empty(self) -> None:
        host, self._host = self._host, None
        if self.view:
            self.view.setParent(None)
            self.view.hide()  # or a layout that has only just taken it would show it as a window
        if host:
            host.close(self.view)
        kit.clear(self._layout)
        self.view = self.placeholder = self.outdated = None

    def _open(self) -> None:
        self.empty()
        if self.left_out:
            self._offer_again()
        elif self.chosen:
            self._build(self.chosen)
        elif self.object.missing_plugin:
            self.placeholder = MissingPlugin(self._context, self.object)
            self._layout.addWidget(self.placeholder)
        else:
            advice = "Its plugin is for scripts and the command line."
            self._stand_in(self.object.icon, f"“{self.object.label}” has no view", advice)

    def _build(self, chosen: View) -> None:
        self._host = WindowTile(
            self._mount, self.object, self._awake, self.fail, self.show_history, _nested
        )
        try:
            factory = self.draw(partial(resolve, chosen.factory))
            self._host.hold(self._context.crashes.note_view(self.object_id, _folder_of(factory)))
            view = self.draw(partial(factory, self.object, self._host))
            self._layout.addWidget(view)
        except Exception as error:
            self._show_failure(error)
        else:
            self.view = view
            view.show()
            self._say_if_outdated()
            add_print_action(self._context, view, self._host, self.object, chosen.label)
            for action in (*view.actions(), *view.findChildren(QAction)):
                # Window-wide, as is Qt's default, it would clash with every other tile of its kind.
                if action.shortcutContext() == Qt.ShortcutContext.WindowShortcut:
                    action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def _say_if_outdated(self) -> None:
        barred = self._object is not None and self._context.can_edit and not self._object.writable
        if barred and self.view and not (self._past or self.outdated):
            words = "A newer plugin wrote this. Update yours to edit it."
            self.outdated = line = kit.label(words, tone="danger", wrap=True)
            line.setMargin(kit.S)
            self._layout.insertWidget(0, line)

    def _offer_again(self) -> None:
        context = self._context
        show = kit.button("Show again", partial(context.crashes.show_again, self.object_id))
        trash = kit.button("Trash", self._mount.trash)
        trash.setEnabled(context.can_edit)
        advice = "Muster stopped while it drew this tile. Nothing in it is lost."
        self._stand_in("ph.eye-slash", "Left out on this laptop", advice, show, trash)

    def _come_back(self) -> None:
        async def reopen() -> None:
            opening = self._context.team.get(self.object_id)
            obj = await self._context.crashes.open(self.object_id, opening)
            if shiboken6.isValid(self) and self.placeholder:
                self._object, self.left_out = obj, False
                self._open()

        if self.left_out and self.object_id not in self._context.crashes.left_out:
            self._context.jobs.start(reopen())

    def _show_failure(self, error: BaseException) -> None:
        self.empty()
        name = self.chosen.label if self.chosen else self.object.type
        log.error("The %s view failed", name, exc_info=error)
        self._stand_in(
            "ph.warning",
            f"The {name} view stopped working",
            f"{type(error).__name__}: {str(error)[:200]}\nNothing in it is lost.",
            kit.button("Try again", self._open),
        )

    def _stand_in(self, icon: str, title: str, advice: str, *offers: QWidget) -> None:
        self.placeholder = kit.EmptyState(icon, title, advice, *offers)
        self._layout.addWidget(self.placeholder)


def _nested(mount: Mount, obj: LiveObject | None, view: View | None) -> TileBody:
    body = TileBody(mount, obj)
    body.setAcceptDrops(False)
    body.show_view(view)
    return body


def _folder_of(factory: object) -> str:
    file = getattr(inspect.getmodule(factory), "__file__", None)
    return f"{Path(file).parent}{os.sep}" if file else ""


def culprit(error: BaseException) -> TileBody | None:
    """The tile whose view raised an error that nothing caught, in painting or in a slot."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        widget = frame.f_locals.get("self")
        while isinstance(widget, QWidget) and shiboken6.isValid(widget):
            parent = widget.parentWidget()
            if isinstance(parent, TileBody) and widget is parent.view:
                return parent
            widget = parent
    return None
