from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from live_objects import (
    Collision,
    Contents,
    Items,
    LiveObject,
    MusterError,
    decode_text,
    encoding_notes,
    hook,
)

Column = Literal["To do", "Doing", "Done"]
COLUMNS: tuple[Column, ...] = get_args(Column)
MAX_CARDS = 2000
MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Card:
    title: str
    column: Column = "To do"
    owner: str = ""


class TaskBoard(
    LiveObject, type="task_board", label="Task board", icon="ph.columns", size=(560, 340)
):
    """Who is doing what."""

    # Each field merges by itself: one member can rename a card while another moves it.
    cards = Items(Card)

    @hook
    async def collisions(self) -> list[Collision]:
        """Cards that one member removed while another changed them."""
        return self.cards.collisions(lambda card: card.title)

    def column(self, column: Column) -> dict[str, Card]:
        return {key: card for key, card in self.cards.items() if card.column == column}

    def add(self, title: str) -> str:
        if len(self.cards) >= MAX_CARDS:
            raise MusterError(f"A task board holds {MAX_CARDS} cards. Remove some that are done.")
        key = self.cards.add(Card(title))
        self.record("add", title=title)
        return key

    def move(self, key: str, column: Column) -> None:
        """To the top of a column."""
        with self.step():
            self.cards.edit(key, column=column)
            self.cards.move(key, 0)
        self.record("finish" if column == "Done" else "move", title=self.cards[key].title)

    def take(self, key: str) -> None:
        self.cards.edit(key, owner=self.team.me.name)
        self.record("take", title=self.cards[key].title)

    def remove(self, key: str) -> None:
        if card := self.cards.pop(key, None):
            self.record("remove", title=card.title)

    def as_markdown(self) -> str:
        lines = []
        for column in COLUMNS:
            lines += ["", f"## {column}", ""]
            for card in self.column(column).values():
                lines.append(f"- {card.title}" + (f" ({card.owner})" if card.owner else ""))
        return "\n".join(lines[1:]) + "\n"


def read_tasks(path: Path, options: Mapping[str, str]) -> Contents:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise MusterError(f"{path.name} is too long for a list of tasks.")
    text, encoding = decode_text(path.read_bytes(), options.get("encoding", ""))
    titles = [line.strip() for line in text.splitlines() if line.strip()]
    if not 0 < len(titles) <= MAX_CARDS:
        raise MusterError(f"{path.name} has {len(titles)} tasks. A board takes 1 to {MAX_CARDS}.")

    async def fill(board: TaskBoard) -> None:
        for title in titles:
            board.add(title)

    notes = [*encoding_notes(text, encoding), f"{len(titles)} tasks"]
    return Contents(fill, notes, guesses={"encoding": encoding})
