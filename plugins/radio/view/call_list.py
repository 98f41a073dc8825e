"""The calls of a radio log, one under another."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from live_objects import wording
from plugins.radio.calls import Call
from plugins.radio.view.marking import Marker
from ui import kit


class CallRow(QFrame):
    def __init__(self, call: Call, calls: "CallList", marker: Marker, writable: bool) -> None:
        super().__init__()
        self.call, self._calls = call, calls
        self.setObjectName("call")
        self.setAccessibleName(f"{call.parties}: {call.text}")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        heard, logged = wording.local_time(call.heard), wording.local_time(call.logged)
        today = heard.date() == wording.local_time(marker.now()).date()
        when = kit.label(format(heard, "%H:%M" if today else "%d %b %H:%M"), tone="quiet")
        tone = "" if call.stands else "quiet"
        parties = kit.OneLine(call.parties, tone=tone)
        text = kit.label(call.text, tone=tone, wrap=True)
        for each in (parties, text):
            font = kit.font(13, bold=each is parties)
            font.setStrikeOut(not call.stands)
            each.setFont(font)
        head = kit.row(when, parties, gap=kit.S)
        head.setStretch(1, 1)
        self.places = marker.places(call) if writable and call.stands else []
        self._mark = partial(marker.mark, call, self.places)
        tools: list[tuple[str, str, Callable[[], None]]]
        tools = [("ph.map-pin", "Mark on the map (M)", self._mark)] * bool(self.places)
        if writable and not call.replaced:
            tools.append(("ph.pencil-simple", "Correct (Enter)", self._correct))
        for icon, name, act in tools:
            tool = kit.tool(icon, name, act, colour="accent" if act is self._mark else "quiet")
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            head.addWidget(tool)
        by = f"{call.member.name}, {logged:%H:%M}"
        self.setToolTip(kit.tooltip(f"Logged by {by}"))
        column = kit.column(head, *[text] * bool(call.text), gap=0, margin=(kit.S, 2, kit.S, 4))
        if call.note and not call.replaced:
            column.addWidget(kit.label(f"{call.note.capitalize()} · {by}", tone="warning"))
        self.setLayout(column)

    def _correct(self) -> None:
        if not self.call.replaced:
            self._calls.correction_wanted.emit(self.call)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._calls.reveal(self.call)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._correct()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Up | Qt.Key.Key_Down:
                self._calls.step(self, -1 if event.key() == Qt.Key.Key_Up else 1)
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self._correct()
            case Qt.Key.Key_M if self.places:
                self._mark()
            case Qt.Key.Key_Delete | Qt.Key.Key_Backspace:
                pass  # or the board would remove the whole tile
            case _:
                super().keyPressEvent(event)


class CallList(QWidget):
    correction_wanted = Signal(object)
    left = Signal()

    def __init__(self, marker: Marker) -> None:
        super().__init__()
        self.setAccessibleName("Calls")
        self._marker, self.rows = marker, list[CallRow]()
        self._made: dict[object, CallRow] = {}
        self._column, content = kit.column(kit.STRETCH, gap=0), QWidget()
        content.setLayout(self._column)
        content.setStyleSheet(
            "#call { border: 1px solid transparent; border-top-color: palette(alternate-base); }"
            "#call:focus { border-color: palette(highlight); background: palette(alternate-base); }"
        )
        self._scroll = kit.scrolled(content)
        self.setLayout(kit.column(self._scroll))
        self._at_end, bar = True, self._scroll.verticalScrollBar()
        bar.valueChanged.connect(self._scrolled)
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most) if self._at_end else None)

    def _scrolled(self, value: int) -> None:
        self._at_end = value == self._scroll.verticalScrollBar().maximum()

    def show_calls(self, calls: list[Call], writable: bool) -> None:
        old, self._made, picked = self._made, {}, self.window().focusWidget()
        for call in calls:
            key = call.id, call.replaced, round(call.heard), writable, self._marker.near is None
            self._made[key] = (
                old.pop(key) if key in old else CallRow(call, self, self._marker, writable)
            )
        self.rows = list(self._made.values())
        for at, row in enumerate(self.rows):
            if self._column.indexOf(row) != at:
                self._column.removeWidget(row)
                self._column.insertWidget(at, row)
                row.show()
            if any(each is picked and each.call.id == row.call.id for each in old.values()):
                row.setFocus()
        for row in old.values():
            self._column.removeWidget(row)
            row.hide()
            row.deleteLater()

    def reveal(self, call: Call) -> None:
        def scroll() -> None:
            for row in self.rows:
                if row.call.id == call.id:
                    self._scroll.ensureWidgetVisible(row, 0, kit.S)

        QTimer.singleShot(0, self, scroll)  # once a new row has been laid out

    def pick_last(self) -> None:
        if self.rows:
            self.rows[-1].setFocus()

    def step(self, row: CallRow, by: int) -> None:
        if (at := max(self.rows.index(row) + by, 0)) < len(self.rows):
            self.rows[at].setFocus()
        else:
            self.left.emit()
