"""Another object's live view, inside a view.

It runs on a tile of its own, so its failure is its own too. It is built when it is first shown,
sleeps as soon as it is hidden, and is closed if it stays so.
"""

import asyncio
from collections import UserDict
from collections.abc import Callable, Mapping, MutableMapping
from functools import partial
from typing import Any, Protocol

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QMenu, QWidget

import live_objects
from live_objects import Board, LiveObject, MusterError, Past, Team, Tile, Unsubscribe, View
from live_objects._front_end import choose_view, why_not_embedded
from ui import limits
from ui.kit import controls, labels, layouts, plain, theme

_TITLE_PX = 28
Watch = Callable[[Callable[[], object]], Unsubscribe]


class Receiver(Protocol):
    def __call__(
        self, obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None
    ) -> Callable[[], object] | None:
        """Take an object in. Returns how to undo that, if it can be undone."""


class Holder:
    """A view that inherits this is given the objects that are dropped on it."""

    holds_files = False
    """Whether a dropped file is first made into an object, and given to it too."""

    def holds(self, kind: type[LiveObject] | None) -> bool:
        """Whether it takes objects of a type. That is None for a new one, or one with no plugin."""
        return True

    def aim(self, point: QPoint | None) -> str:
        """Show where a drop would go, or stop. Returns what a drop would do, if anything."""
        raise NotImplementedError

    def receiver(self, point: QPoint) -> Receiver:
        """What takes the objects of one drop, which may come a while later."""
        raise NotImplementedError


class EmbeddedView(QFrame):
    """`key` tells it from the view's other embeds. Without `settings`, they are the user's own."""

    view_chosen = Signal(str)
    menu_opened = Signal(QMenu)
    """For its holder to add commands to."""
    escaped = Signal()

    def __init__(
        self,
        tile: Tile,
        team: Team,
        object_id: str,
        key: str,
        settings: tuple[MutableMapping[str, Any], Watch] | None = None,
    ) -> None:
        super().__init__()
        self.object_id, self.key = object_id, key
        self._tile, self._team = tile, team
        self._settings = settings or ((own := _OwnSettings()), own.changed.add)
        self._label = ""
        self.body: Any = None
        """The widget around the other view, while that is built."""
        self.placeholder = labels.EmptyState("ph.cube", "")
        self._chosen: View | None = None
        self._building: asyncio.Task[None] | None = None
        self._unsubscribe: Unsubscribe | None = None
        self._rest = QTimer(self, singleShot=True, interval=round(limits.EMBED_REST_S * 1000))
        self._rest.timeout.connect(self._drop_body)
        self._lay_out()
        tile.on_visible(self._follow_tile)
        tile.hold(self.shut)
        if isinstance(team, Past):
            tile.hold(team.subscribe(partial(self._follow_seek, team)))

    def _lay_out(self) -> None:
        self.setObjectName("card")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._glyph, self.title = labels.Glyph("ph.cube", size_px=14), labels.OneLine()
        self.title.setFont(theme.font(12, bold=True))
        self.switcher = controls.tool("", "Show as", partial(self._pop, self._fill_views))
        self.switcher.setFont(theme.font(12))
        more = partial(self._pop, self.fill_menu)
        self.more = controls.tool("ph.dots-three-bold", "More", more, colour="quiet", size_px=14)
        self.bar = QWidget()
        self.bar.setFixedHeight(_TITLE_PX)
        parts = self._glyph, self.title, layouts.STRETCH, self.switcher, self.more
        self.bar.setLayout(layouts.row(*parts, gap=theme.XS + 2, margin=(theme.S, 0, 2, 0)))
        self._room = layouts.column(self.bar, self.placeholder, gap=0, margin=(2, 0, 2, 3))
        self._room.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._room.setStretchFactor(self.placeholder, 1)
        self.setLayout(self._room)

    def show_view(self, label: str) -> None:
        if label != self._label:
            self._label = label
            self._refresh()

    def enter(self) -> None:
        """Give the other view the keyboard. Escape gives it back."""
        if self.body is not None:
            (getattr(self.body, "view", None) or self.body).setFocus()

    def fill_menu(self, menu: QMenu) -> None:
        if view := getattr(self.body, "view", None):
            menu.addActions(view.actions())
            menu.addSeparator()
        if len(self._views()) > 1:
            self._fill_views(menu.addMenu(theme.icon("ph.eye"), "Show as"))
        if self.body is not None and self._team.me.role != "viewer":
            menu.addAction(theme.icon("ph.squares-four"), "Put on this board", self._place)
        self.menu_opened.emit(menu)

    def shut(self) -> None:
        """End it for good."""
        self.hide()
        self._sleep()
        self._drop_body()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_tile(self._tile.visible)

    def hideEvent(self, event: QHideEvent) -> None:
        self._sleep()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """What the other view has no use for must not be typed into the one around it."""
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        event.accept()

    def contextMenuEvent(self, event: Any) -> None:
        self._pop(self.fill_menu)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Until the user goes into it, the wheel scrolls what lies around it."""
        kind = event.type()
        if kind == QEvent.Type.Wheel and not self._entered and (around := self.parentWidget()):
            QApplication.sendEvent(around, event)
            event.accept()
            return True
        if kind == QEvent.Type.MouseButtonPress and not self._entered:
            self.enter()
        return False

    @property
    def _entered(self) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    def _follow_tile(self, visible: bool) -> None:
        if not (visible and self.isVisible()):
            self._sleep()
        elif self._unsubscribe is None:
            self._rest.stop()
            self._unsubscribe = self._team.subscribe(self._hear)
            self._refresh()
            if self.body is not None:
                self.body.set_awake(True)

    def _sleep(self) -> None:
        if self._unsubscribe:
            self._unsubscribe()
            self._unsubscribe = None
            if self.body is None:
                self._drop_body()
            else:
                self.body.set_awake(False)
                self._rest.start()

    def _hear(self, topic: str) -> None:
        if topic == "objects":
            self._refresh()

    def _follow_seek(self, past: Past, topic: str) -> None:
        if topic == "moment" and self.object_id in past.reopened:
            self._drop_body()
            self._refresh()

    def _views(self) -> list[View]:
        kind = self._team.type_of(self.object_id) if self._chosen else None
        return self._team.plugins.views(kind.type) if kind else []

    def _refresh(self) -> None:
        if self._unsubscribe is None:
            return
        name, absence = why_not_embedded(self._team, self.object_id, self._tile.enclosing)
        kind = None if absence else self._team.type_of(self.object_id)
        views = self._team.plugins.views(kind.type) if kind else []
        chosen = choose_view(views, self._label)
        self.title.setText(name)
        self.setAccessibleName(name)
        for glyph in (self._glyph, self.placeholder.glyph):
            glyph.set_icon(kind.icon if kind else "ph.circle-dashed")
        self.switcher.setVisible(len(views) > 1)
        self.switcher.setText(plain.caption(f"{chosen.label} ▾" if chosen else ""))
        self.placeholder.say("", absence or ("" if chosen else "It has no view."))
        if chosen is not self._chosen:
            self._drop_body()
            self._chosen = chosen
            self._building = self._tile.spawn(self._build(chosen)) if chosen else None

    async def _build(self, view: View) -> None:
        await asyncio.sleep(limits.EMBED_WAIT_S)  # it may only be scrolling past
        try:
            body = await self._tile.nest(self.object_id, view, self.key, *self._settings)
        except MusterError as error:
            self.placeholder.say("", str(error))
            return
        if body is not None:
            self.body = body
            self.placeholder.hide()
            self._room.addWidget(body, 1)
            body.show()
            for part in (body, *body.findChildren(QWidget)):
                part.installEventFilter(self)

    def _drop_body(self) -> None:
        self._rest.stop()
        if self._building:
            self._building.cancel()
        if self._entered:
            self.escaped.emit()
        body, self.body, self._building, self._chosen = self.body, None, None, None
        if body is not None:
            body.empty()
            body.hide()
            body.deleteLater()
            self.placeholder.show()

    def _fill_views(self, menu: QMenu) -> None:
        for view in self._views():
            item = menu.addAction(plain.caption(view.label), partial(self._choose, view.label))
            item.setCheckable(True)
            item.setChecked(view is self._chosen)

    def _choose(self, label: str) -> None:
        self.show_view(label)
        self.view_chosen.emit(label)

    def _pop(self, fill: Callable[[QMenu], object]) -> None:
        controls.pop_menu(self._tile.window(), fill)

    def _place(self) -> None:
        async def place() -> None:
            self._tile.place(await self._team.get(self.object_id))

        self._tile.spawn(place())


def offer_objects(menu: QMenu, tile: Tile, holder: LiveObject, receive: Receiver) -> None:
    """List the team's objects, for a user who cannot or would rather not drag."""

    async def choose(object_id: str) -> None:
        receive(await holder.team.get(object_id))

    infos = [i for i in holder.team.objects() if i.id != holder.id and i.type != Board.type]
    for info in sorted(infos, key=lambda info: info.name.casefold()):
        icon = theme.icon((holder.team.plugins.type(info.type) or LiveObject).icon)
        item = menu.addAction(icon, plain.caption(info.name, 60))
        item.triggered.connect(lambda _=False, chosen=info.id: tile.spawn(choose(chosen)))
    if not infos:
        menu.addAction("The team has no other objects yet").setEnabled(False)


class _OwnSettings(UserDict[str, Any]):
    def __init__(self) -> None:
        super().__init__()
        self.changed: live_objects.Signal[[]] = live_objects.Signal()

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        self.changed.notify()
