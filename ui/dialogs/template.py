"""Copying a board for a new case: what each object keeps, and the choice to keep more."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from live_objects import Board, LiveObject, Traits, wording
from live_objects._front_end import Fate, Planned, plan_template, what_stops
from ui import kit
from ui.context import WindowContext
from ui.kit.dialogs import name_field

_SENTENCES = 6


async def ask_template(context: WindowContext, board: Board) -> tuple[str, set[str]] | None:
    """The new board's name, and the objects whose content it keeps."""
    plan = await plan_template(board)
    dialog = TemplateDialog(context, board, plan, await what_stops(plan))
    return (dialog.name, dialog.kept) if await kit.accepted(dialog) else None


class TemplateDialog(kit.Sheet):
    def __init__(
        self, context: WindowContext, board: Board, plan: list[Planned], stops: list[str]
    ) -> None:
        super().__init__(
            context.window,
            "Copy this board as a template",
            f"The new board has the same layout, and only what is listed here. “{board.name}” "
            "keeps its record. Live sources and rules move on to the new board.",
            width=600,
        )
        self._context, self._board = context, board
        self.name = context.unused_name(f"{board.name} copy")
        self.kept: set[str] = set()
        field = name_field(self.name)
        field.textChanged.connect(self._rename)
        self.rows = kit.RowList("What the new board keeps", min(max(len(plan), 3), 7) * 52 + 10)
        self._stops = kit.label(wrap=True)
        self.add(kit.row(kit.label("Name"), field), self.rows, self._stops)
        self._copy = self.offer("Copy", self.accept)
        self._listed: set[str] = set()
        self._show(plan, stops)
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))
        field.setFocus()

    def _rename(self, text: str) -> None:
        self.name = text.strip()
        self._copy.setEnabled(bool(self.name))

    def _show(self, plan: list[Planned], stops: list[str]) -> None:
        more = len(stops) - _SENTENCES
        rest = [f"The same goes for {more} more in the list."] * (more > 0)
        self._stops.say("\n".join(stops[:_SENTENCES] + rest))
        if (listed := {each.object.id for each in plan}) != self._listed or not plan:
            self._listed = listed
            plan = sorted(plan, key=lambda each: each.object.name.casefold())
            empty = kit.EmptyState("ph.squares-four", "This board is empty", "So is its copy.")
            self.rows.refill([self._row(each) for each in plan], empty)

    def _row(self, planned: Planned) -> QWidget:
        obj = planned.object
        detail = kit.OneLine(self._outcome(planned), tone="quiet")
        name = self._context.title(obj.id)
        others = set(self._context.whereabouts.boards(obj.id)) - {self._board.name}
        if all(tile.object != obj.id for tile in self._board.tiles.values()):
            where = f"on {wording.listing(others)}, " if others else ""
            name += f" ({where}wired to this board)"
        elif others:
            name += f" (also on {wording.listing(others)})"
        picture = kit.Glyph(self._context.icon_name(obj.type), size_px=20)
        if planned.if_kept is planned.usual:
            return kit.entry(picture, name, detail)
        keep = QCheckBox("Keep everything")
        keep.setAccessibleName(f"Keep everything in {name}")
        keep.setChecked(obj.id in self.kept)
        keep.toggled.connect(partial(self._keep, planned, detail))
        return kit.entry(picture, name, detail, keep)

    def _keep(self, planned: Planned, detail: kit.OneLine, kept: bool) -> None:
        async def plan_again() -> None:  # what is wired to a shared object is not copied
            plan = await plan_template(self._board, self.kept)
            self._show(plan, await what_stops(plan))

        (self.kept.add if kept else self.kept.discard)(planned.object.id)
        detail.setText(self._outcome(planned))
        job = self._context.jobs.start(plan_again())
        self.finished.connect(lambda _: job.cancel())

    def _outcome(self, planned: Planned) -> str:
        obj = planned.object
        return outcome(obj, planned.if_kept if obj.id in self.kept else planned.usual)


def outcome(obj: LiveObject, fate: Fate) -> str:
    match fate:
        case Fate.AFRESH:
            return Traits.of(obj).template_keeps or "What its plugin keeps for a new case"
        case Fate.EMPTY:
            return "Nothing: it starts empty"
        case Fate.WHOLE:
            return "Everything, as a separate copy"
        case Fate.SHARED:
            return "Shared: both boards show the same one"
        case Fate.LEFT_OUT if obj.missing_plugin or not obj.writable:
            return "Left out: this laptop’s plugins cannot tell what is in it"
        case _:
            return "Left out"
