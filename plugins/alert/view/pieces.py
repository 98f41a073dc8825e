"""Small widgets that the tile and its dialogs share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import MusterError, Tile


def label(text: str = "", *, tone: str = "", bold: bool = False) -> QLabel:
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    made.setText(text)
    made.setProperty("tone", tone)
    if bold:
        made.setStyleSheet("font-weight: 600")
    return made


def field(name: str, text: str, example: str) -> QLineEdit:
    """It takes any length, since a limit here would cut what is pasted without a word."""
    made = QLineEdit(text, placeholderText=example)
    made.setAccessibleName(name)
    return made


def button(text: str, act: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: act())
    return made


class Sheet(QDialog):
    """A dialog that stays open, with the reason, if what it is asked to do is refused."""

    def __init__(self, tile: Tile, title: str, verb: str) -> None:
        super().__init__(tile.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(500)
        self.problem = label(tone="danger")
        self.problem.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._try)
        buttons.rejected.connect(self.reject)
        self.body = QVBoxLayout()
        self.body.setSpacing(8)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(20, 16, 20, 16)
        whole.setSpacing(12)
        whole.addLayout(self.body, 1)
        whole.addWidget(self.problem)
        whole.addWidget(buttons)
        self.confirm.setDefault(True)

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.body.addWidget(widget)

    def carry_out(self) -> None:
        raise NotImplementedError

    def _try(self) -> None:
        try:
            self.carry_out()
        except MusterError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.accept()
