"""The team's trash, from which anything can be brought back."""

from functools import partial

from ui import kit
from ui.context import WindowContext


class TrashDialog(kit.Sheet):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(
            context.window,
            "Trash",
            "What is restored comes back for everyone, with its tiles.",
            width=480,
        )
        self._context = context
        self._shown: list[str] | None = None
        self.rows = kit.RowList("Objects in the trash", 280)
        self.body.addWidget(self.rows)
        self.offer("Done", self.accept, cancel="")
        context.objects_changed.connect(self._refill)
        self._refill()

    def _refill(self) -> None:
        context, rows = self._context, []
        trashed = [info for info in context.team.objects(trashed=True) if info.trashed]
        if self._shown == (ids := [info.id for info in trashed]):
            return
        self._shown = ids
        for info in trashed:
            restore = kit.button("Restore", partial(self._restore, info.id))
            restore.setAccessibleName(f"Restore {info.name}")
            restore.setEnabled(context.can_edit)
            picture = kit.Glyph(context.icon_name(info.type), size_px=20)
            rows.append(kit.entry(picture, info.name, f"Made by {info.creator.name}", restore))
        advice = "Right-click a tile or an object, and choose “Move to trash”."
        self.rows.refill(rows, kit.EmptyState("ph.trash", "The trash is empty", advice))

    def _restore(self, id: str) -> None:
        with self.complaining():
            self._context.team.restore(id)
