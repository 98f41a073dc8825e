"""The inside of a tile: a plugin's view, or a placeholder that says why there is none.

A view gets a `Host`, the window's side of the `Tile` protocol. Whatever the view holds or spawns
ends with it, and whatever it throws turns this one tile into a placeholder.
"""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine, Iterator, MutableMapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import shiboken6
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction, QDragEnterEvent, QKeyEvent, QKeySequence, QPalette
from PySide6.QtWidgets import QApplication, QLayout, QWidget

from live_objects import LiveObject, MusterError, Tile, View
from live_objects._front_end import resolve
from ui import controls, theme
from ui.jobs import explain
from ui.private import PrivateState

if TYPE_CHECKING:
    from ui.board.scene import BoardScene

log = logging.getLogger(__name__)
T = TypeVar("T")


class TileBody(QWidget):
    def __init__(
        self, scene: "BoardScene", tile_id: str, obj: LiveObject, private: PrivateState
    ) -> None:
        super().__init__()
        self.private = private
        self.scene = scene
        self.tile_id = tile_id
        self.object = obj
        self.view: QWidget | None = None
        self.placeholder: controls.Notice | None = None
        self._host: Host | None = None
        self.chosen: View | None = None
        self._awake = True
        # Menus and drop-down lists then open as real windows, neither zoomed nor clipped.
        self.setWindowFlag(Qt.WindowType.BypassGraphicsProxyWidget)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setAcceptDrops(True)
        self._layout = controls.column()
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._layout)
        self.setMinimumSize(1, 1)
        self.outdated: QWidget | None = None
        scene.desk.objects_changed.connect(self._say_if_outdated)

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

        def replace() -> None:
            if self._host is failed:
                self._show_failure(error)

        QTimer.singleShot(0, self, replace)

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

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """On the board, Qt asks the view about a drag only if this widget has let it in."""
        event.setAccepted(self.graphicsProxyWidget() is not None)

    def _actions(self) -> Iterator[QAction]:
        """The enabled actions of the focused widget and those around it, nearest first."""
        widget: QWidget | None = self.focusWidget() or self.view
        while widget is not None and widget is not self:
            yield from filter(QAction.isEnabled, widget.actions())
            widget = widget.parentWidget()

    def empty(self) -> None:
        host, self._host = self._host, None
        if self.view:
            self.view.setParent(None)
        if host:
            host.close(self.view)
        controls.clear(self._layout)
        self.view = self.placeholder = self.outdated = None

    def _open(self) -> None:
        self.empty()
        if self.chosen is None and not self.object.missing_plugin:
            self._stand_in(
                self.object.icon,
                f"“{self.object.label}” has no view",
                "Its plugin is for scripts and the command line.",
            )
            return
        if self.chosen is None:
            self._stand_in(
                "ph.puzzle-piece",
                f"This laptop cannot show a “{self.object.type}”",
                "Install or switch on its plugin to see it. "
                "Until then it is kept safe and passed on to teammates.",
            )
            return
        self._host = Host(self, self._awake)
        try:
            view = resolve(self.chosen.factory)(self.object, self._host)
            self._layout.addWidget(view)
        except Exception as error:
            self._show_failure(error)
        else:
            self.view = view
            view.show()
            self._say_if_outdated()
            for action in (*view.actions(), *view.findChildren(QAction)):
                # Window-wide, as is Qt's default, it would clash with every other tile of its kind.
                if action.shortcutContext() == Qt.ShortcutContext.WindowShortcut:
                    action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def _say_if_outdated(self) -> None:
        obj, scene = self.object, self.scene
        barred = scene.desk.can_edit and not obj.writable and obj is scene.objects.get(obj.id)
        if barred and self.view and not self.outdated:
            words = "A newer plugin wrote this. Update yours to edit it."
            self.outdated = line = controls.label(words, tone="danger", wrap=True)
            line.setMargin(theme.S)
            self._layout.insertWidget(0, line)

    def _show_failure(self, error: BaseException) -> None:
        self.empty()
        name = self.chosen.label if self.chosen else self.object.type
        log.error("The %s view failed", name, exc_info=error)
        self._stand_in(
            "ph.warning",
            f"The {name} view stopped working",
            f"{type(error).__name__}: {str(error)[:200]}\nNothing in it is lost.",
            controls.button("Try again", self._open),
        )

    def _stand_in(self, icon: str, title: str, advice: str, *offers: QWidget) -> None:
        self.placeholder = controls.Notice(icon, title, advice, *offers)
        self._layout.addWidget(self.placeholder)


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


class Host(Tile):
    """The `Tile` that one view is given."""

    def __init__(self, body: TileBody, visible: bool) -> None:
        self._body = body
        self._scene = body.scene
        self._visible = visible
        self._closed = False
        self._on_visible: list[Callable[[bool], object]] = []
        self._held: list[Callable[[], object]] = []
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def settings(self) -> MutableMapping[str, Any]:
        return self._scene.board.settings(self._body.tile_id)

    @property
    def private(self) -> MutableMapping[str, Any]:
        return self._body.private

    @property
    def visible(self) -> bool:
        return self._visible

    def on_settings(self, callback: Callable[[], object]) -> None:
        seen = dict(self.settings)

        def compare(tile_ids: set[str]) -> None:
            nonlocal seen
            if self._body.tile_id in tile_ids and (now := dict(self.settings)) != seen:
                seen = now
                self._call(callback)

        self.hold(self._scene.board.watch(compare))

    def on_visible(self, callback: Callable[[bool], object]) -> None:
        self._on_visible.append(callback)

    def hold(self, unsubscribe: Callable[[], object]) -> None:
        if self._closed:
            unsubscribe()
        else:
            self._held.append(unsubscribe)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)
        if self._closed:
            task.cancel()
        return task

    def notify(self, text: str) -> None:
        self._scene.desk.notify(text)

    async def add(self, path: str | PathLike[str]) -> LiveObject:
        obj: LiveObject = await self._scene.desk.team.add(path)
        self.place(obj)
        return obj

    def place(self, obj: LiveObject) -> None:
        self._scene.edit.place(obj, beside=self._body.tile_id)

    def choose_source(self) -> None:
        from ui.dialogs.source import SourceDialog

        SourceDialog(self._scene.desk, self._body.object).open()

    def window(self) -> QWidget:
        return self._scene.desk.window

    def set_visible(self, visible: bool) -> None:
        if visible != self._visible:
            self._visible = visible
            for callback in list(self._on_visible):
                self._call(callback, visible)

    def close(self, view: QWidget | None) -> None:
        self._closed = True
        self._on_visible.clear()
        for task in self._tasks:
            task.cancel()
        while self._held:
            try:
                self._held.pop()()
            except Exception:
                log.exception("A view failed while closing")
        if view is not None:
            # Its cancelled tasks have yet to unwind, and may touch its widgets as they do.
            unwound = asyncio.gather(*self._tasks, return_exceptions=True)
            unwound.add_done_callback(lambda _: view.deleteLater())

    def _call(self, callback: Callable[..., object], *arguments: object) -> None:
        try:
            callback(*arguments)
        except Exception as error:
            self._body.fail(error)

    def _finish(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if task.cancelled() or (error := task.exception()) is None:
            return
        if self._closed:
            log.error("A view failed while closing", exc_info=error)
        elif isinstance(error, MusterError | OSError):
            self.notify(explain(error))
        else:
            self._body.fail(error)
