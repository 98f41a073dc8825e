"""One item in the tile: who has it, and what this member can do about it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QWidget

from live_objects import Team, Tile
from plugins.claim.files import known_as
from plugins.claim.holdings import key_of
from plugins.claim.model import PRESENTER, Claims, Item
from ui import kit


class ClaimRow(QWidget):
    def __init__(self, claims: Claims, tile: Tile, act: Callable[[str, str], None]) -> None:
        """`act` takes the name of a method of `Claims`, and an item's."""
        super().__init__()
        self._claims, self._act = claims, act
        self._item = Item("", None, False, False)
        self._verb = ""
        self.choices: dict[str, str] = {}
        """The menu: for each label, its verb."""
        self._mark = kit.Glyph("ph.circle", size_px=24)
        self.title, self.status = kit.label(wrap=True), kit.label(tone="quiet", wrap=True)
        self.button = kit.button("", lambda: act(self._verb, self._item.name))
        self.button.setMinimumWidth(80)
        self._more = kit.tool("", "More", lambda: kit.pop_menu(tile.window(), self._fill_menu))
        self._more.setFixedSize(28, 28)
        text = kit.column(self.title, self.status, gap=0)
        self.setLayout(line := kit.row(self._mark, text, self.button, self._more, margin=kit.XS))
        line.setStretchFactor(text, 1)

    def show_item(self, item: Item, *, can_claim: bool, away: bool) -> None:
        self._item, me = item, self._claims.team.me
        mine, presenting = item.holder == me, key_of(item.name) == key_of(PRESENTER)
        font = self.title.font()
        font.setStrikeOut(item.done)
        self.title.setFont(font)
        self.title.setText(item.name)
        status = _status(self._claims.team, item, presenting=presenting, away=away)
        self.status.setText(status + " · pending" * item.pending)
        self._show_mark(item, presenting)

        label, self._verb = "", ""
        if item.holder is None:
            label, self._verb = "Present" if presenting else "Claim", "take"
        elif mine and not item.done:
            label, self._verb = "Stop" if presenting else "Release", "release"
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
        self._more.setIcon(kit.icon("ph.dots-three-bold") if self._more.isEnabled() else QIcon())

    def _show_mark(self, item: Item, presenting: bool) -> None:
        if item.pending:
            glyph = "hourglass"
        elif presenting:
            glyph = "presentation-fill" if item.holder else "presentation"
        else:
            glyph = "check-circle" if item.done else "user-circle-fill" if item.holder else "circle"
        colour = item.holder.colour if item.holder and not item.done else "quiet"
        self._mark.set_icon(f"ph.{glyph}", colour)

    def _fill_menu(self, menu: QMenu) -> None:
        for label, verb in self.choices.items():
            menu.addAction(label, partial(self._act, verb, self._item.name))


def _status(team: Team, item: Item, *, presenting: bool, away: bool) -> str:
    if item.holder is None:
        return "Free: teammates follow whoever has it" if presenting else "Free"
    mine, name = item.holder == team.me, known_as(team, item.holder)
    if item.done:
        return f"Done by {'you' if mine else name}"
    if presenting and team.presenter and team.presenter != item.holder:
        return f"{'Yours' if mine else name} · everybody follows {team.presenter.name}"
    if mine:
        return "You are presenting" if presenting else "Yours"
    removed = team.member(item.holder.id).removed
    absence = " · removed from the team" if removed else " · out of reach" * away
    return name + " is presenting" * presenting + absence
