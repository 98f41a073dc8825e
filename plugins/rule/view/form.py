"""What both forms do alike: show why they were refused, and keep what is unsaved as a draft."""

from collections.abc import Awaitable, Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from live_objects import MusterError, Tile
from plugins.rule.view.fields import FormField
from ui import kit

_DRAFT = "draft"


class Form(QWidget):
    done = Signal()

    def __init__(self, tile: Tile, arrange: Callable[[], None]) -> None:
        """`arrange` fills the choices that depend on earlier ones."""
        super().__init__()
        self._tile, self._arrange, self._drafting = tile, arrange, False
        self.problem = kit.label(tone="danger", wrap=True)
        self.cancel = kit.button("Cancel", self.done.emit)

    def resume_draft(self) -> None:
        """Put back what was there before a restart or a change of board, and keep every change."""
        held, self._drafting = self._tile.private.get(_DRAFT, {}), False
        fields = [(field, held[name]) for name, field in self._named.items() if name in held]
        for field, (value, text) in fields:
            if isinstance(field, kit.DropDown):
                field.choose(value)
                self._arrange()
                if field.isEditable():
                    field.setCurrentText(text)
        for field, (value, text) in fields:
            if isinstance(field, FormField):
                field.setText(text)
                field.setModified(value)
            elif isinstance(field, QCheckBox):
                field.setChecked(value)
        self._drafting = True

    def discard_draft(self) -> None:
        self._drafting = False
        self._tile.private.pop(_DRAFT, None)

    def _lay_out(
        self, fields: list[Any], verb: str, apply: Callable[[], Awaitable[None]], *notes: QWidget
    ) -> QPushButton:
        """Returns the main button."""
        self._rows, self._named = kit.form(*fields), {f.accessibleName(): f for f in fields}
        self._main = kit.button(verb, lambda: self._submit(apply), kind="primary")
        foot = kit.row(kit.STRETCH, self.cancel, self._main)
        notes = (*notes, self.problem)
        self.setLayout(kit.column(self._rows, *notes, kit.STRETCH, foot, margin=kit.M))
        for note in notes:
            note.hide()
        for field in fields:
            if isinstance(field, kit.DropDown):
                field.currentTextChanged.connect(self._save_draft)
            elif isinstance(field, FormField):
                field.textChanged.connect(self._save_draft)
            else:
                field.toggled.connect(self._save_draft)
        return self._main

    def _submit(self, apply: Callable[[], Awaitable[None]]) -> None:
        async def attempt() -> None:
            try:
                await apply()
            except MusterError as error:
                self.problem.say(str(error))
            else:
                self.done.emit()

        # It may wait for teammates, and a second click must not make a second Alerts.
        self._main.setEnabled(False)
        self._tile.spawn(attempt()).add_done_callback(lambda _: self._main.setEnabled(True))

    def _save_draft(self) -> None:
        if self._drafting:
            self._tile.private[_DRAFT] = {name: _state(each) for name, each in self._named.items()}


def _state(field: Any) -> list[Any]:
    if isinstance(field, kit.DropDown):
        return [field.currentData(), field.currentText()]
    return [field.isModified() if isinstance(field, FormField) else field.isChecked(), field.text()]
