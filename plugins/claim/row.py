"""One item in the tile: who has it, and what this member can do about it."""

from collections.abc import Callable
from functools import partial

import qtawesome
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QCursor, QPalette
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QPushButton, QToolButton, QWidget

from live_objects import Team, Tile
from plugins.claim.files import known_as
from plugins.claim.holdings import key_of
from plugins.claim.model import PRESENTER, Claims, Item


class Row(QWidget):
    def __init__(self, claims: Claims, tile: Tile, act: Callable[[str, str], None]) -> None:
        """`act` takes the name of a method of `Claims`, and an item's."""
        super().__init__()
        self._claims, self._tile, self._act = claims, tile, act
        self._item = Item("", None, False, False)
        self._verb = ""
        self.choices: dict[str, str] = {}
        """The menu: for each label, its verb."""
        self._mark = QLabel()
        self.title = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.title.setMinimumWidth(1)
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.status.setMinimumWidth(1)
        self.status.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.button = QPushButton()
        self.button.setMinimumWidth(80)
        self.button.clicked.connect(lambda: act(self._verb, self._item.name))
        self._more = QToolButton()
        self._more.clicked.connect(self._pop_menu)
        grid = QGridLayout(self)
        grid.setContentsMargins(12, 4, 4, 4)
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(0)
        grid.addWidget(self._mark, 0, 0, 2, 1)
        grid.addWidget(self.title, 0, 1)
        grid.addWidget(self.status, 1, 1)
        grid.addWidget(self.button, 0, 2, 2, 1)
        grid.addWidget(self._more, 0, 3, 2, 1)
        grid.setColumnStretch(1, 1)

    def show_item(self, item: Item, *, can_claim: bool, away: bool) -> None:
        self._item, me = item, self._claims.team.me
        mine, presenting = item.holder == me, key_of(item.name) == key_of(PRESENTER)
        font = self.title.font()
        font.setStrikeOut(item.done)
        self.title.setFont(font)
        self.title.setText(item.name)
        self.status.setText(_status(self._claims.team, item, presenting=presenting, away=away))
        self._show_mark(item, presenting)

        offered: dict[str, str] = {}
        if item.holder is None:
            offered = {"Present" if presenting else "Claim": "take"}
        elif mine and not item.done:
            offered = {"Stop" if presenting else "Release": "release"}
        label, self._verb = next(iter(offered.items()), ("", ""))
        self.button.setText(label)
        self.button.setAccessibleName(f"{label} {item.name}")
        self.button.setVisible(bool(label) and self._claims.writable)
        self.button.setEnabled(can_claim and not item.pending)

        self.choices = {}
        if item.holder is None or item.done:
            self.choices = {"Reopen": "reopen"} if item.done else {}
            self.choices["Remove from the list"] = "remove"
        elif mine and not presenting:
            self.choices = {"Mark as done": "finish"}
        elif not mine and me.role == "owner":
            self.choices = {"Take it from them": "seize", "Release it for them": "release"}
        self._more.setEnabled(bool(self.choices) and self._claims.writable and not item.pending)
        self._more.setAccessibleName(f"More for {item.name}")
        colour = self.palette().text().color() if self._more.isEnabled() else QColor(0, 0, 0, 0)
        self._more.setIcon(
            qtawesome.icon("ph.dots-three-bold", color=colour, color_disabled=colour)
        )

    def _show_mark(self, item: Item, presenting: bool) -> None:
        quiet = self.palette().placeholderText().color()
        if item.pending:
            glyph = "hourglass"
        elif presenting:
            glyph = "presentation-fill" if item.holder else "presentation"
        else:
            glyph = "check-circle" if item.done else "user-circle-fill" if item.holder else "circle"
        colour = item.holder.colour if item.holder and not item.done else quiet
        self._mark.setPixmap(qtawesome.icon(f"ph.{glyph}", color=colour).pixmap(QSize(24, 24), 2))

    def _pop_menu(self) -> None:
        menu, name = QMenu(self._tile.window()), self._item.name
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for label, verb in self.choices.items():
            menu.addAction(label, partial(self._act, verb, name))
        menu.popup(QCursor.pos())


def _status(team: Team, item: Item, *, presenting: bool, away: bool) -> str:
    if item.holder is None:
        text = "Free: teammates follow whoever has it" if presenting else "Free"
        return f"{text} · pending" if item.pending else text
    mine, name = item.holder == team.me, known_as(team, item.holder)
    if item.done:
        text = f"Done by {'you' if mine else name}"
    elif presenting and team.presenter and team.presenter != item.holder:
        text = f"{'Yours' if mine else name} · everybody follows {team.presenter.name}"
    elif mine:
        text = "You are presenting" if presenting else "Yours"
    else:
        removed = team.member(item.holder.id).removed
        text = name + " is presenting" * presenting
        text += " · removed from the team" if removed else " · out of reach" * away
    return f"{text} · pending" if item.pending else text
