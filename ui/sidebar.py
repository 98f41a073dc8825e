"""The left side: the search box, the palette of types, and the list of the team's objects."""

import asyncio
from collections.abc import Callable, Sequence

from PySide6.QtCore import (
    QEvent,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QDrag, QIcon, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QGridLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QWidget,
)

from live_objects import Board, LiveObject, ObjectInfo, wording
from ui import kit
from ui.board import drops
from ui.context import WindowContext
from ui.kit import colours
from ui.kit.layouts import panel

_ID, _DETAIL, _UNSEEN, _NOTE = (Qt.ItemDataRole.UserRole + n for n in range(4))
WIDTH = 252
_COLUMNS = 2
_Index = QModelIndex | QPersistentModelIndex


def _drag(source: QWidget, data: QMimeData, icon: QIcon) -> None:
    drag = QDrag(source)
    drag.setMimeData(data)
    drag.setPixmap(icon.pixmap(kit.XL))
    drag.setHotSpot(QPoint(kit.XL + kit.XS, kit.M))
    drag.exec(Qt.DropAction.CopyAction)


class PaletteButton(QToolButton):
    def __init__(self, icon: str, name: str, hint: str, type: str = "") -> None:
        super().__init__()
        self.type = type
        self._pressed_at = QPoint()
        self.setText(f" {kit.caption(name)}")
        self.setFont(kit.font(12))
        self.setIcon(kit.icon(icon))
        self.setIconSize(QSize(16, 16))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setObjectName("palette")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(f"Add: {name}")
        self.setToolTip(kit.tooltip(hint))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().toPoint()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if self.type and self.isDown() and moved >= QApplication.startDragDistance():
            self.setDown(False)
            _drag(self, drops.type_data(self.type), self.icon())
        else:
            super().mouseMoveEvent(event)


class _Palette(QScrollArea):
    """In a low window it scrolls, and leaves the list of objects some room."""

    def __init__(self, grid: QGridLayout) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._content = panel(kit.column(_section("Drag onto the board"), grid))
        self.setWidget(self._content)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()  # a scroll area keeps its content's new size to itself
        return super().event(event)


class _ObjectDelegate(QStyledItemDelegate):
    """An icon and a name, a dot if it changed in our absence, and under them a search's excerpt."""

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, 48 if index.data(_DETAIL) else 30)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        box: QRect = option.rect
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(colours["tint" if selected else "hover"])
            painter.drawRoundedRect(box.adjusted(0, 1, 0, -1), 6, 6)
        if index.data(_UNSEEN):
            painter.setBrush(colours["accent"])
            painter.drawEllipse(QPoint(box.right() - kit.M, box.top() + 15), 4, 4)
        icon: QIcon = index.data(Qt.ItemDataRole.DecorationRole)
        icon.paint(painter, box.left() + kit.S, box.top() + 7, 16, 16)
        line = QRect(box.left() + 32, box.top(), box.width() - 32 - kit.XL, 30)
        painter.setFont(kit.font())
        kit.paint_name(painter, QRectF(line), index.data(), index.data(_NOTE))
        line.adjust(0, 18, kit.L, 18)
        painter.setFont(kit.font(12))
        painter.setPen(colours["quiet"])
        excerpt = painter.fontMetrics().elidedText(
            index.data(_DETAIL), Qt.TextElideMode.ElideRight, line.width()
        )
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, excerpt)
        painter.restore()


class ObjectList(QListWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._rows: list[tuple[str, str, str, str]] = []
        self._marked: str | None = None
        self.setObjectName("objects")
        self.setAccessibleName("The team’s objects")
        self.setItemDelegate(_ObjectDelegate(self))
        self.setMouseTracking(True)
        self.setDragEnabled(True)
        self.setMinimumHeight(90)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def sizeHint(self) -> QSize:
        return self.minimumSize()  # it takes what the palette leaves

    @property
    def current(self) -> str | None:
        item = self.currentItem()
        return str(item.data(_ID)) if item else None

    def fill(self, found: Sequence[tuple[ObjectInfo, str]]) -> None:
        unseen = self._context.team.unseen
        changed_by = {key: wording.listing(m.name for m in who) for key, who in unseen.items()}
        title = self._context.title
        rows = [(i.id, title(i.id), excerpt, changed_by.get(i.id, "")) for i, excerpt in found]
        if rows == self._rows:
            return
        self._rows, current, scrolled = rows, self.current, self.verticalScrollBar().value()
        self.clear()
        for (info, _), (object_id, name, excerpt, changers) in zip(found, rows, strict=True):
            icon = kit.icon(self._context.icon_name(info.type), "quiet")
            item = QListWidgetItem(icon, " ".join(info.name.split()), self)
            item.setData(_NOTE, self._context.distinction(object_id))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, name)
            item.setData(_ID, object_id)
            item.setData(_DETAIL, " ".join(excerpt.split()))
            item.setData(_UNSEEN, bool(changers))
            note = f"Changed by {changers}" if changers else f"Made by {info.creator.name}"
            item.setToolTip(kit.tooltip(f"{name}\n{note}"))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, excerpt or note)
            if object_id == (current or self._marked):
                self.setCurrentItem(item)
        self.verticalScrollBar().setValue(scrolled)

    def mark(self, object_id: str | None) -> None:
        """Its row may be yet to come."""
        self._marked = object_id
        self.setCurrentRow(next((n for n, row in enumerate(self._rows) if row[0] == object_id), -1))

    def startDrag(self, actions: Qt.DropAction) -> None:
        if self.current:
            data = drops.objects_data(self._context.team, [self.current])
            _drag(self, data, self.currentItem().icon())


class Sidebar(QFrame):
    type_chosen = Signal(str)
    object_chosen = Signal(str)
    menu_wanted = Signal(str, QPoint)
    left = Signal()

    def __init__(self, context: WindowContext, run: Callable[[str], None]) -> None:
        super().__init__()
        self._context = context
        self._searching: asyncio.Task[None] | None = None
        self.setObjectName("sidebar")
        self.setFixedWidth(WIDTH)
        self.search = kit.field("Search everything", hint="Search everything")
        self.search.setClearButtonEnabled(True)
        self.search.addAction(
            kit.icon("ph.magnifying-glass", "quiet"), QLineEdit.ActionPosition.LeadingPosition
        )
        self._run, self._grid = run, QGridLayout()
        self._grid.setSpacing(3)
        self._fill_palette()
        self._palette = _Palette(self._grid)
        context.types_changed.connect(self._fill_palette)
        self._heading = _section("")
        self.advice = kit.label(tone="quiet", wrap=True)
        self.objects = ObjectList(context)
        trash = kit.tool("ph.trash", "Trash", lambda: run("trash"), titled=True)
        listed = kit.column(self._heading, self.advice, self.objects, gap=kit.XS)
        foot = kit.row(trash, kit.STRETCH)
        self.setLayout(
            kit.column(self.search, self._palette, listed, foot, gap=kit.M, margin=kit.M)
        )

        self.search.textChanged.connect(self._refill)
        self.objects.itemClicked.connect(self._choose)
        self.objects.customContextMenuRequested.connect(self._ask_menu)
        for signal in (context.objects_changed, context.unseen_changed, context.members_changed):
            signal.connect(self._refill_unless_searching)
        self._refill()

    def point_out(self, object_ids: Sequence[str]) -> None:
        """Mark the one object that is selected on the board, and otherwise none."""
        if not self.search.text().strip():
            self.objects.mark(object_ids[0] if len(object_ids) == 1 else None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._palette.setMaximumHeight(self.height() // 2)  # however many types there are

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search box and the list pass on."""
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
            self.left.emit()
        elif event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self.objects.setCurrentRow(0)
            self.objects.setFocus()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.objects.setCurrentRow(max(0, self.objects.currentRow()))
            self._choose()
        else:
            super().keyPressEvent(event)

    def _fill_palette(self) -> None:
        kit.clear(self._grid)
        self.buttons = [self._button(kind) for kind in palette_types(self._context)]
        self.buttons.append(PaletteButton("ph.folder-open", "Open…", "Add files from this laptop"))
        self.buttons[-1].clicked.connect(lambda: self._run("add_files"))
        for n, button in enumerate(self.buttons):
            self._grid.addWidget(button, *divmod(n, _COLUMNS))
            self._grid.setColumnStretch(n % _COLUMNS, 1)

    def _button(self, kind: type[LiveObject]) -> PaletteButton:
        button = PaletteButton(kind.icon, kind.label, kind.hint, kind.type)
        button.clicked.connect(lambda: self.type_chosen.emit(kind.type))
        return button

    def _choose(self) -> None:
        if self.objects.current:
            self.object_chosen.emit(self.objects.current)

    def _ask_menu(self, at: QPoint) -> None:
        if self.objects.current and self.objects.itemAt(at):
            self.menu_wanted.emit(self.objects.current, self.objects.viewport().mapToGlobal(at))

    def _refill_unless_searching(self) -> None:
        if not self.search.text().strip():
            self._refill()

    def _refill(self) -> None:
        text = self.search.text().strip()
        self._palette.setVisible(self._context.can_edit and not text)
        self._heading.setText("Found" if text else "The team’s objects")
        if self._searching:
            self._searching.cancel()
        if text:
            self.objects.mark(None)  # so that Enter goes to the best match
            self._searching = self._context.jobs.start(self._search(text))
        else:
            listed = [info for info in self._context.objects.values() if info.type != Board.type]
            listed.sort(key=lambda info: info.name.casefold())
            self._show([(info, "") for info in listed], "Whatever anyone adds is listed here.")

    async def _search(self, text: str) -> None:
        hits = await self._context.team.search(text)
        self._show(
            [(hit.object, _from_match(hit.excerpt, text)) for hit in hits],
            "Nothing matches. Try fewer words.",
            self._context.team.search_caveat,
        )

    def _show(self, found: Sequence[tuple[ObjectInfo, str]], advice: str, caveat: str = "") -> None:
        self.objects.fill(found)
        self.advice.say(caveat if found else f"{advice} {caveat}".strip())


def palette_types(context: WindowContext) -> list[type[LiveObject]]:
    kinds = [k for k in context.team.plugins.types() if k.palette and k.type != Board.type]
    return sorted(kinds, key=lambda kind: kind.label)


def _from_match(excerpt: str, text: str) -> str:
    """There is room for only a few words, so start at the one before the match."""
    before = excerpt[: max(0, excerpt.lower().find(text.split()[0].lower()))].split()
    return "…" + excerpt.split(maxsplit=len(before) - 1)[-1] if len(before) > 1 else excerpt


def _section(title: str) -> QLabel:
    made = kit.label(title, tone="quiet")
    made.setFont(kit.font(12, bold=True))
    made.setContentsMargins(0, kit.XS, 0, 0)
    return made
