"""The tile of a list of claims."""

from collections.abc import Callable

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from live_objects import MusterError, Tile
from plugins.claim.files import history
from plugins.claim.holdings import key_of
from plugins.claim.model import PRESENTER, Claims
from plugins.claim.row import ClaimRow
from ui import kit

_SHOWN_HAPPENINGS = 2000
_TAKEOVER = (
    "Those in reach will decide claims from now on. If the others are claiming too, two "
    "people may have one item until you meet, and then theirs is withdrawn. This is logged."
)


class MinorityBar(QWidget):
    def __init__(self, take_over: Callable[[], object]) -> None:
        super().__init__()
        self.words, self.take_over = kit.label(wrap=True), kit.button("Take over…", take_over)
        self.setLayout(line := kit.row(self.words, self.take_over, margin=kit.M))
        line.setStretchFactor(self.words, 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), kit.colours["warning_tint"])


class ClaimsView(QWidget):
    def __init__(self, claims: Claims, tile: Tile) -> None:
        super().__init__()
        self._claims, self._tile = claims, tile
        self.rows: list[ClaimRow] = []
        self.minority = MinorityBar(lambda: tile.spawn(self._take_over()))
        self._empty = kit.EmptyState(claims.icon, "")
        self.entry = kit.field("New item", hint="Add a task or a resource")
        kit.keep_draft(self.entry, tile, "draft")
        self.entry.returnPressed.connect(self._add)
        self.present = kit.button("Present", lambda: self._act("take", PRESENTER))
        self.present.setToolTip("Claim the presenter's role: teammates' windows follow yours")
        kit.action(self, "Who claimed what…", self._show_history)
        self._list = kit.column(self._empty, kit.STRETCH, gap=0, margin=kit.S)
        self._list.setStretchFactor(self._empty, 100)
        foot = kit.row(self.entry, self.present, margin=kit.M)
        self.setLayout(kit.column(self.minority, kit.scrolled(self._list), foot, gap=0))
        outdate = tile.watch(claims, self._refresh)
        tile.hold(claims.order.subscribe(outdate))
        tile.hold(claims.team.subscribe(lambda topic: topic == "saving" or outdate()))

    def _refresh(self) -> None:
        claims, team = self._claims, self._claims.team
        items, available = claims.items, claims.available
        near = {team.me, *(peer.member for peer in team.peers)}
        while len(self.rows) > len(items):
            self.rows.pop().deleteLater()
        while len(self.rows) < len(items):
            self.rows.append(ClaimRow(claims, self._tile, self._act))
            self._list.insertWidget(len(self.rows), self.rows[-1])
        for row, item in zip(self.rows, items, strict=True):
            row.show_item(item, can_claim=available, away=item.holder not in near)
        self._empty.setVisible(not items)
        self._empty.say(
            "",
            "Add what only one of you should have: a sector to search, a radio, the drone."
            if claims.writable
            else "Nothing to claim yet.",
        )
        self.entry.setVisible(claims.writable)
        listed = any(key_of(item.name) == key_of(PRESENTER) for item in items)
        self.present.setVisible(claims.writable and not listed)
        self.present.setEnabled(available)
        self.minority.setVisible(claims.writable and not available)
        self.minority.take_over.setVisible(team.me.role == "owner")
        warning = "You cannot claim now, and this list may be out of date."
        self.minority.words.setText(f"{warning} {claims.order.shortfall}")

    def _add(self) -> None:
        try:
            if self.entry.text().strip():
                self._claims.add(*filter(str.strip, self.entry.text().splitlines()))
            self.entry.clear()
        except MusterError as error:
            self._tile.notify(str(error))

    def _act(self, verb: str, name: str) -> None:
        async def act() -> None:
            if await getattr(self._claims, verb)(name) is False:
                holder = self._claims.holder(name)
                if key_of(name) == key_of(PRESENTER):
                    holder = holder or self._claims.team.presenter  # from another list
                self._tile.notify(f"{holder.name if holder else 'Somebody'} got “{name}” first.")

        self._tile.spawn(act())

    async def _take_over(self) -> None:
        if await kit.confirm(
            self._tile.window(), "Go on without the others?", _TAKEOVER, "Take over"
        ):
            await self._claims.take_over()

    def _show_history(self) -> None:
        voters = f"Voters: {', '.join(each.name for each in self._claims.voters)}"
        sheet = kit.Sheet(self._tile.window(), "Who claimed what", voters, width=520)
        text = QPlainTextEdit(readOnly=True, placeholderText="Nothing has been claimed yet.")
        text.setPlainText("\n".join(history(self._claims)[: -_SHOWN_HAPPENINGS - 1 : -1]))
        sheet.add(text)
        sheet.offer("Close", sheet.accept, cancel="")
        sheet.show()
