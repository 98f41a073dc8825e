"""Keeps what is in an unsaved form, through a change of board or a restart."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from live_objects import Tile
from plugins.rule.view.fields import FormField
from ui import kit

_KEY = "draft"


class FormDraft:
    def __init__(self, tile: Tile, fields: list[QWidget], arrange: Callable[[], None]) -> None:
        """`arrange` fills the choices that depend on earlier ones."""
        self._private, self._arrange = tile.private, arrange
        self._fields = {field.accessibleName(): field for field in fields}
        self._open = False
        for field in fields:
            if isinstance(field, kit.DropDown):
                field.currentTextChanged.connect(self._save)
            elif isinstance(field, FormField):
                field.textChanged.connect(self._save)
            elif isinstance(field, QCheckBox):
                field.toggled.connect(self._save)

    def resume(self) -> None:
        """Put back what was there, and keep every change from now on."""
        held, self._open = self._private.get(_KEY, {}), False
        fields = [(field, held[name]) for name, field in self._fields.items() if name in held]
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
        self._open = True

    def discard(self) -> None:
        self._open = False
        self._private.pop(_KEY, None)

    def _save(self) -> None:
        if self._open:
            self._private[_KEY] = {name: _state(field) for name, field in self._fields.items()}


def _state(field: Any) -> list[Any]:
    if isinstance(field, kit.DropDown):
        return [field.currentData(), field.currentText()]
    return [field.isModified() if isinstance(field, FormField) else field.isChecked(), field.text()]
