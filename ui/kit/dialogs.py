"""The shape that every dialog shares, and the small questions: a name, a yes."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QLineEdit, QPushButton, QScrollArea, QWidget

from live_objects import MusterError
from ui import limits
from ui.kit import controls, labels, layouts, theme


class Sheet(QDialog):
    """A heading, a body, a line for errors, and buttons. It deletes itself when closed."""

    def __init__(
        self, parent: QWidget | None, title: str, intro: str = "", *, width: int = 440
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.body = layouts.column(gap=theme.M)
        self.error = labels.label(tone="danger", wrap=True)
        self.error.hide()
        self.buttons = layouts.row(layouts.STRETCH)
        top = layouts.column(labels.heading(title), gap=theme.XS)
        if intro:
            top.addWidget(labels.label(intro, tone="quiet", wrap=True))
        parts = top, self.body, self.error, self.buttons
        self.setLayout(layouts.column(*parts, gap=theme.L, margin=theme.XL, grow=self.body))

    def offer(self, verb: str, act: Callable[[], object], *, cancel: str = "Cancel") -> QPushButton:
        """Add the button that Enter presses, and before it the one that Escape does."""
        if cancel:
            self.buttons.addWidget(controls.button(cancel, self.reject))
        main = controls.button(verb, act)
        self.buttons.addWidget(main)
        main.setDefault(True)
        return main

    def submit(
        self, verb: str, act: Callable[[], object], *, cancel: str = "Cancel"
    ) -> QPushButton:
        """Like `offer`, but then close. If `act` raises a MusterError, stay open and show it."""

        def attempt() -> None:
            with self.complaining():
                act()
                self.accept()

        return self.offer(verb, attempt, cancel=cancel)

    def add(self, *parts: QWidget | QLayout) -> None:
        for part in parts:
            if isinstance(part, QLayout):
                self.body.addLayout(part)
            else:
                self.body.addWidget(part)

    @contextmanager
    def complaining(self) -> Iterator[None]:
        """Show a MusterError in place of raising it."""
        try:
            yield
        except MusterError as error:
            self.complain(str(error))

    def complain(self, text: str) -> None:
        self.error.say(text)
        # A window does not grow by itself for text that wraps.
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


class RowList(QScrollArea):
    """A scrolling card of rows, each an icon, two lines of text and some controls."""

    def __init__(self, name: str, height: int) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(name)
        self.setMinimumHeight(height)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.refill([])

    def refill(self, rows: Sequence[QWidget], empty: QWidget | None = None) -> None:
        scrolled = self.verticalScrollBar().value()
        parts = [empty] if empty and not rows else [*rows, layouts.STRETCH]
        sheet = layouts.panel(layouts.column(*parts, gap=0, margin=theme.XS))
        if old := self.takeWidget():
            # One of its own buttons may be the cause of this call.
            old.setParent(self)
            old.deleteLater()
        self.setWidget(sheet)
        sheet.setAutoFillBackground(False)
        self.verticalScrollBar().setValue(scrolled)


def entry(picture: QWidget, title: str, detail: str | QWidget, *ends: QWidget) -> QWidget:
    below = labels.OneLine(detail, tone="quiet") if isinstance(detail, str) else detail
    text = layouts.column(labels.OneLine(title), below, gap=0)
    return layouts.panel(layouts.row(picture, text, *ends, gap=theme.M, margin=theme.S, grow=text))


async def accepted(dialog: QDialog) -> bool:
    """Open a dialog and wait for it. `exec` would stall every other task on the loop."""
    answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if answer.done() else answer.set_result(bool(code)))
    QDialog.open(dialog)  # a print dialog hides this behind an `open` that wants a slot
    try:
        return await answer
    finally:
        if answer.cancelled():
            dialog.reject()


def name_field(name: str) -> QLineEdit:
    field = controls.field("Name", name)
    field.setMaxLength(max(limits.NAME_LENGTH, len(name)))
    field.selectAll()
    return field


async def ask_name(parent: QWidget | None, title: str, verb: str, name: str = "") -> str | None:
    sheet, field, typed = Sheet(parent, title, width=360), name_field(name), [name]
    sheet.body.addWidget(field)
    go = sheet.offer(verb, sheet.accept)
    field.textChanged.connect(lambda text: go.setEnabled(bool(text.strip())))
    sheet.accepted.connect(lambda: typed.append(field.text().strip()))
    field.setFocus()
    return typed[-1] if await accepted(sheet) else None


async def confirm(parent: QWidget | None, title: str, consequence: str, verb: str) -> bool:
    """Ask before something that cannot be undone. Enter does not answer yes."""
    sheet = Sheet(parent, title, consequence)
    sheet.buttons.addWidget(controls.button("Cancel", sheet.reject))
    sheet.buttons.addWidget(controls.button(verb, sheet.accept, kind="danger"))
    return await accepted(sheet)


def inform(parent: QWidget | None, title: str, text: str) -> Sheet:
    sheet = Sheet(parent, title)
    sheet.add(labels.label(text, wrap=True))
    sheet.offer("Close", sheet.accept, cancel="")
    sheet.open()
    return sheet
