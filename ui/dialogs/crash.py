"""After a crash: what was being drawn, and the choice to leave it out, show it or trash it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ui import kit
from ui.context import WindowContext


class CrashDialog(kit.Sheet):
    def __init__(self, context: WindowContext, suspects: list[str]) -> None:
        one = len(suspects) == 1
        what = "this tile" if one else "one of these tiles"
        cause = (
            f"It crashed while it drew {what}."
            if context.crashes.crashed
            else f"It was stopped while it drew {what}, which may be chance."
        )
        super().__init__(
            context.window,
            "Muster did not close properly",
            f"{cause} Leaving a tile out affects only this laptop, and loses nothing.",
            width=560,
        )
        self._context, self._suspects = context, suspects
        self.rows = kit.RowList("Tiles that are left out", min(len(suspects), 5) * 48 + 12)
        self.body.addWidget(self.rows)
        self.offer("Leave it out" if one else "Leave them out", self._leave_out, cancel="")
        if not one:
            self.buttons.insertWidget(0, kit.button("Show all again", self._show_all))
        self._refill()

    def _refill(self) -> None:
        self._suspects = [each for each in self._suspects if each in self._context.objects]
        self.rows.refill([self._row(object_id) for object_id in self._suspects])
        if not self._suspects:
            self.accept()

    def _row(self, object_id: str) -> QWidget:
        context = self._context
        info = context.objects[object_id]
        show = kit.button("Show again", partial(self._settle, object_id, trash=False))
        trash = kit.button("Move to trash", partial(self._settle, object_id, trash=True))
        trash.setToolTip(kit.tooltip("For the whole team"))
        trash.setEnabled(context.can_edit)
        picture = kit.Glyph(context.icon_name(info.type), size_px=20)
        return kit.entry(picture, info.name, f"Made by {info.creator.name}", show, trash)

    def _settle(self, object_id: str, *, trash: bool) -> None:
        with self._context.jobs.reporting():
            if trash:
                self._context.team.trash(object_id)
            else:
                self._context.crashes.show_again(object_id)
            self._suspects = [each for each in self._suspects if each != object_id]
            self._refill()

    def _show_all(self) -> None:
        for object_id in self._suspects:
            self._context.crashes.show_again(object_id)
        self.accept()

    def _leave_out(self) -> None:
        self._context.crashes.leave_out(self._suspects)
        self.accept()
