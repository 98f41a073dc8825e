"""A board as a file: choosing what goes in one, and opening one, a starter too."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from live_objects import Board, Hooks, LiveObject, safe_file_name
from live_objects._front_end import Fate, Planned, plan_file, write_file
from ui import kit
from ui.context import WindowContext
from ui.dialogs.template import outcome
from ui.starters import STARTERS, Starter


async def save_board(context: WindowContext, board: Board) -> None:
    dialog = SaveBoardDialog(context, board, await plan_file(board))
    if not await kit.accepted(dialog):
        return
    chunks = context.team.write_board(board, keep=dialog.kept, logs=dialog.with_logs)
    name = f"{safe_file_name(board.name)}.live"

    async def save(path: Path) -> None:
        await write_file(chunks, path)
        context.notify(f"Saved {path}")

    if path := await kit.ask_save(context.window, f"Save “{board.name}”", name):
        context.jobs.start(save(path), f"Saving {path.name}")


async def open_live(context: WindowContext, path: Path) -> LiveObject:
    """If it is a board, the window goes there."""
    notes: list[str] = []
    obj: LiveObject = await context.team.add(path, report=notes.append)
    if isinstance(obj, Board):
        context.board_arrived.emit(obj.id)
    if notes:
        context.notify(" ".join(notes))
    return obj


class SaveBoardDialog(kit.Sheet):
    def __init__(self, context: WindowContext, board: Board, plan: list[Planned]) -> None:
        super().__init__(
            context.window,
            "Save this board as a file",
            "Anybody with the file can read what is listed here, and open it in a team of their "
            "own. It has no key, no members, no comments and no history.",
            width=600,
        )
        self._context = context
        self.kept = {each.object.id for each in plan if each.kept}
        self.with_logs = False
        self._ticks: list[QCheckBox] = []
        rows = kit.RowList("What the file holds", min(max(len(plan), 3), 7) * 52 + 10)
        plan = sorted(plan, key=lambda each: each.object.name.casefold())
        empty = kit.EmptyState("ph.squares-four", "This board is empty", "So is its file.")
        rows.refill([self._row(each) for each in plan], empty)
        self.content = QCheckBox("Keep the content of all")
        self.content.setChecked(True)
        self.content.clicked.connect(self._keep_all)
        self.logs = QCheckBox("With readings and messages")
        self.logs.toggled.connect(partial(setattr, self, "with_logs"))
        self.add(rows, kit.row(self.content, kit.STRETCH, self.logs))
        self.offer("Save…", self.accept)
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))

    def _row(self, planned: Planned) -> QWidget:
        obj, detail = planned.object, kit.OneLine("", tone="quiet")
        picture = kit.Glyph(self._context.icon_name(obj.type), size_px=20)
        name = self._context.title(obj.id)
        if planned.usual is Fate.SHARED:
            return kit.entry(picture, name, "Its settings for this board’s objects")

        def keep(kept: bool) -> None:
            (self.kept.add if kept else self.kept.discard)(obj.id)
            logged = Hooks.has(type(obj), "pack_logs")
            whole = "Its readings or messages, if ticked below" if logged else "With its content"
            detail.setText(whole if kept else outcome(obj, planned.usual))

        tick = QCheckBox("Keep content")
        tick.setAccessibleName(f"Keep the content of {name}")
        tick.setChecked(planned.kept)
        tick.toggled.connect(keep)
        keep(planned.kept)
        self._ticks.append(tick)
        return kit.entry(picture, name, detail, tick)

    def _keep_all(self, kept: bool) -> None:
        for tick in self._ticks:
            tick.setChecked(kept)


class StartersDialog(kit.Sheet):
    def __init__(self, context: WindowContext) -> None:
        about = "Each is a board of ordinary objects, wired and ready. Change anything in it."
        super().__init__(context.window, "Starter boards", about, width=520)
        self._context = context
        rows = kit.RowList("Starter boards", len(STARTERS) * 48 + 12)
        rows.refill([self._row(each) for each in STARTERS])
        self.add(rows)
        self.offer("Close", self.reject, cancel="")

    def _row(self, starter: Starter) -> QWidget:
        def add() -> None:
            context = self._context
            context.jobs.start(open_live(context, starter.path), f"Adding {starter.title}")
            self.accept()

        button = kit.button("Add", add)
        button.setAccessibleName(f"Add {starter.title}")
        return kit.entry(kit.Glyph(starter.icon, size_px=20), starter.title, starter.about, button)
