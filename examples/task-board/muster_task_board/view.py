from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from live_objects import Tile
from ui import kit

from .model import COLUMNS, Card, TaskBoard

KEY = Qt.ItemDataRole.UserRole
LOOK = """
QListWidget { border: none; border-radius: 6px; background: palette(alternate-base); outline: 0; }
QListWidget::item { margin: 2px; padding: 5px; border: 1px solid palette(mid); border-radius: 6px;
                    background: palette(base); color: palette(text); }
QListWidget::item:selected { border-color: palette(highlight); }
"""


class TaskBoardView(QWidget):
    def __init__(self, board: TaskBoard, tile: Tile) -> None:
        super().__init__(styleSheet=LOOK)
        self.board, self.tile, self.chosen = board, tile, ""
        self.headings = {column: QLabel() for column in COLUMNS}
        self.lists = {column: QListWidget() for column in COLUMNS}
        grid = QGridLayout(self)
        for at, (column, cards) in enumerate(self.lists.items()):
            cards.setAccessibleName(column)
            cards.setWordWrap(True)
            cards.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            cards.currentItemChanged.connect(self.choose)
            grid.addWidget(self.headings[column], 0, at)
            grid.addWidget(cards, 1, at)

        self.entry = QLineEdit(placeholderText="Type a task, then Enter")
        self.entry.returnPressed.connect(self.add)
        self.bar = QHBoxLayout()
        self.bar.addWidget(self.entry)
        grid.addLayout(self.bar, 2, 0, 1, len(COLUMNS))
        self.collision_bar = kit.CollisionBar(board, tile, self)
        self.collision_bar.changed.connect(self.fit_bar)
        grid.addWidget(self.collision_bar, 3, 0, 1, len(COLUMNS))
        self.offer("Back", "Alt+Left", lambda key: self.shift(key, -1))
        self.offer("Forward", "Alt+Right", lambda key: self.shift(key, 1))
        self.offer("Take", "Ctrl+Return", board.take)
        renaming = self.offer("Rename", "F2", lambda key: tile.spawn(self.rename(key)))
        self.offer("Remove", "Del", board.remove)
        for cards in self.lists.values():
            cards.itemDoubleClicked.connect(renaming.trigger)
        tile.watch(board, self.refresh)
        tile.hold(lambda: board.presence.set("card", None))

    def offer(self, text: str, keys: str, act: Callable[[str], object]) -> QAction:
        """A view's actions are also in its tile's menu."""
        action = self.addAction(f"Card: {text}")
        action.setIconText(text)
        action.setShortcut(keys)
        action.triggered.connect(lambda: act(self.chosen))
        self.bar.addWidget(kit.tool_for(action))
        return action

    def fit_bar(self) -> None:
        self.collision_bar.setFixedHeight(self.collision_bar.height_in(self.size()))

    def refresh(self) -> None:
        for column, rows in self.lists.items():
            cards, scrolled = self.board.column(column), rows.verticalScrollBar().value()
            self.headings[column].setText(f"{column} · {len(cards)}")
            rows.blockSignals(True)
            rows.clear()
            for key, card in cards.items():
                rows.addItem(row := QListWidgetItem(self.caption(key, card)))
                row.setData(KEY, key)
                if key == self.chosen:
                    rows.setCurrentItem(row)
            rows.blockSignals(False)
            rows.verticalScrollBar().setValue(scrolled)
        self.entry.setEnabled(self.board.writable)
        self.enable_actions()

    def caption(self, key: str, card: Card) -> str:
        looking = self.board.presence.others("card").items()
        notes = [f"Taken by {card.owner}"] if card.owner else []
        notes += [f"{peer.member.name} is looking" for peer, at in looking if at == key]
        return "\n".join([card.title, *notes])

    def choose(self, row: QListWidgetItem | None) -> None:
        if row is not None:
            self.chosen = row.data(KEY)
            self.board.presence.set("card", self.chosen)
            for rows in self.lists.values():
                if rows is not row.listWidget():
                    rows.setCurrentRow(-1)
            self.enable_actions()

    def enable_actions(self) -> None:
        for action in self.actions():
            action.setEnabled(self.board.writable and self.chosen in self.board.cards)

    def add(self) -> None:
        if title := self.entry.text().strip():
            self.board.add(title)
            self.entry.clear()

    def shift(self, key: str, by: int) -> None:
        at = COLUMNS.index(self.board.cards[key].column) + by
        if 0 <= at < len(COLUMNS):
            self.board.move(key, COLUMNS[at])

    async def rename(self, key: str) -> None:
        before = self.board.cards[key].title
        if title := await kit.ask_name(self.tile.window(), "Rename the card", "Rename", before):
            self.board.cards.edit(key, title=title)
