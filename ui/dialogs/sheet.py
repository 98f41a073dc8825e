"""The shape that every dialog shares, and the small questions: a name, a yes, a file."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QFrame,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

from ui import controls, limits, theme

_FILE_DIALOG_ICONS = {
    "backButton": "ph.arrow-left",
    "forwardButton": "ph.arrow-right",
    "toParentButton": "ph.arrow-up",
    "newFolderButton": "ph.folder-plus",
    "listModeButton": "ph.list",
    "detailModeButton": "ph.table",
}


class Sheet(QDialog):
    """A heading, a body, a line for errors, and buttons. It deletes itself when closed."""

    def __init__(self, parent: QWidget, title: str, intro: str = "", *, width: int = 440) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.body = controls.column(gap=theme.M)
        self.error = controls.label(tone="danger", wrap=True)
        self.error.hide()
        self.buttons = controls.row(controls.STRETCH)
        top = controls.column(controls.heading(title), gap=theme.XS)
        if intro:
            top.addWidget(controls.label(intro, tone="quiet", wrap=True))
        whole = controls.column(
            top, self.body, self.error, self.buttons, gap=theme.L, margin=theme.XL
        )
        whole.setStretchFactor(self.body, 1)
        self.setLayout(whole)

    def offer(self, verb: str, act: Callable[[], object], *, cancel: str = "Cancel") -> QPushButton:
        """Add the button that Enter presses, and before it the one that Escape does."""
        if cancel:
            self.buttons.addWidget(controls.button(cancel, self.reject))
        main = controls.button(verb, act)
        self.buttons.addWidget(main)
        main.setDefault(True)
        return main

    def complain(self, text: str) -> None:
        self.error.setText(text)
        self.error.setVisible(bool(text))
        # A window does not grow by itself for text that wraps.
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


class Rows(QScrollArea):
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
        sheet, scrolled = QFrame(), self.verticalScrollBar().value()
        parts = [empty] if empty and not rows else [*rows, controls.STRETCH]
        sheet.setLayout(controls.column(*parts, gap=0, margin=theme.XS))
        if old := self.takeWidget():
            # One of its own buttons may be the cause of this call.
            old.setParent(self)
            old.deleteLater()
        self.setWidget(sheet)
        sheet.setAutoFillBackground(False)
        self.verticalScrollBar().setValue(scrolled)


def entry(picture: QWidget, title: str, detail: str | QWidget, *ends: QWidget) -> QWidget:
    below = controls.OneLine(detail, tone="quiet") if isinstance(detail, str) else detail
    text = controls.column(controls.OneLine(title), below, gap=0)
    line = controls.row(picture, text, *ends, gap=theme.M, margin=theme.S)
    line.setStretchFactor(text, 1)
    made = QWidget()
    made.setLayout(line)
    return made


async def accepted(dialog: QDialog) -> bool:
    """Open a dialog and wait for it. `exec` would stall every other task on the loop."""
    answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if answer.done() else answer.set_result(bool(code)))
    dialog.open()
    try:
        return await answer
    finally:
        if answer.cancelled():
            dialog.reject()


async def ask_name(parent: QWidget, title: str, verb: str, name: str = "") -> str | None:
    sheet, field, typed = Sheet(parent, title, width=360), QLineEdit(name), [name]
    field.setAccessibleName("Name")
    field.setMaxLength(max(limits.NAME_LENGTH, len(name)))
    field.selectAll()
    sheet.body.addWidget(field)
    go = sheet.offer(verb, sheet.accept)
    field.textChanged.connect(lambda text: go.setEnabled(bool(text.strip())))
    sheet.accepted.connect(lambda: typed.append(field.text().strip()))
    field.setFocus()
    return typed[-1] if await accepted(sheet) else None


async def confirm(parent: QWidget, title: str, consequence: str, verb: str) -> bool:
    """Ask before something that cannot be undone. Enter does not answer yes."""
    sheet = Sheet(parent, title, consequence)
    sheet.buttons.addWidget(controls.button("Cancel", sheet.reject))
    sheet.buttons.addWidget(controls.button(verb, sheet.accept, kind="danger"))
    return await accepted(sheet)


async def ask_files(parent: QWidget, title: str, *, several: bool = True) -> list[Path]:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(
        QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile
    )
    return await _chosen(dialog)


async def ask_where(parent: QWidget, title: str, name: str) -> Path | None:
    dialog = QFileDialog(parent, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix.lstrip("."))
    dialog.selectFile(name)
    return next(iter(await _chosen(dialog)), None)


async def _chosen(dialog: QFileDialog) -> list[Path]:
    # Where the desktop has no file dialog to lend, Qt shows its own, with icons from another age.
    dialog.resize(820, 520)
    for name, icon in _FILE_DIALOG_ICONS.items():
        if button := dialog.findChild(QToolButton, name):
            button.setIcon(theme.icon(icon))
    try:
        return [Path(name) for name in dialog.selectedFiles()] if await accepted(dialog) else []
    finally:
        dialog.deleteLater()
