"""The row under a picture of several pages: which one is shown, and a way to the others."""

from collections.abc import Callable

import qtawesome
from PySide6.QtWidgets import QHBoxLayout, QLabel, QToolButton, QWidget


class Pager(QWidget):
    def __init__(self, turn_to: Callable[[int], None]) -> None:
        super().__init__()
        self.page, self._turn_to = 0, turn_to
        self.words = QLabel()
        self.back = self._button("ph.caret-left", "Previous page", -1)
        self.on = self._button("ph.caret-right", "Next page", 1)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addStretch()
        for widget in (self.back, self.words, self.on):
            row.addWidget(widget)
        row.addStretch()
        self.hide()

    def show_page(self, page: int, pages: int) -> None:
        self.page = page
        self.words.setText(f"Page {page + 1} of {pages}")
        self.back.setEnabled(page > 0)
        self.on.setEnabled(page + 1 < pages)
        self.setVisible(pages > 1)

    def _button(self, icon: str, name: str, step: int) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIcon(qtawesome.icon(icon))
        button.setAccessibleName(name)
        button.setToolTip(name)
        button.clicked.connect(lambda: self._turn_to(self.page + step))
        return button
