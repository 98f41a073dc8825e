"""The row under a picture of several pages: which one is shown, and a way to the others."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from ui import kit


class Pager(QWidget):
    def __init__(self, turn_to: Callable[[int], None]) -> None:
        super().__init__()
        self.page = 0
        self.words = kit.label()
        self.back = kit.tool("ph.caret-left", "Previous page", lambda: turn_to(self.page - 1))
        self.on = kit.tool("ph.caret-right", "Next page", lambda: turn_to(self.page + 1))
        self.setLayout(kit.row(kit.STRETCH, self.back, self.words, self.on, kit.STRETCH))
        self.hide()

    def show_page(self, page: int, pages: int) -> None:
        self.page = page
        self.words.setText(f"Page {page + 1} of {pages}")
        self.back.setEnabled(page > 0)
        self.on.setEnabled(page + 1 < pages)
        self.setVisible(pages > 1)
