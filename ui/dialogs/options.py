"""A form made from a reader's or a source's options."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from live_objects import Option
from live_objects._front_end import Picked
from ui import kit
from ui.dialogs.picks import PickList

_UNSEEN = {"\t": "tab", " ": "space"}


class OptionsForm(QWidget):
    """Each field starts on "automatic", and says what was guessed, until the user overrules it."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QCheckBox | QComboBox | QLineEdit] = {}
        self.lists: dict[str, PickList] = {}
        self._form = kit.form()
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(kit.S)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(self._form)

    @property
    def values(self) -> dict[str, str]:
        return {name: value for name, field in self.fields.items() if (value := _value(field))}

    def ask(self, options: Sequence[Option]) -> None:
        while self._form.rowCount():
            self._form.removeRow(0)
        self.lists = {each.name: PickList(each) for each in options if each.from_file}
        for picks in self.lists.values():
            self._form.addRow(picks)
            self._form.setRowVisible(picks, False)
        self.fields = {option.name: self._add(option) for option in options}
        self.setVisible(bool(options))

    def ask_instead(self, options: Sequence[Option]) -> None:
        """Another way to read the same file, so its chosen sheet or topics stay chosen."""
        picked = {name: value for name, value in self.values.items() if name in self.lists}
        self.ask(options)
        for name in picked.keys() & self.lists.keys():
            self.lists[name].picked.emit(picked[name])

    def show_guesses(self, guesses: Mapping[str, str]) -> None:
        for name, field in self.fields.items():
            guess = guesses.get(name, "")
            if _value(field) or not guess:
                continue
            text = f"{_UNSEEN.get(guess, guess)}  (guessed)"
            if isinstance(field, QComboBox):
                field.setItemText(0, text)
            elif isinstance(field, QLineEdit):
                field.setPlaceholderText(text)

    def show_picks(self, picks: Mapping[str, Picked]) -> None:
        """Once a file has told its sheets or topics, they are ticked rather than typed."""
        for name in picks.keys() & self.lists.keys():
            self.lists[name].offer(picks[name])
            self._form.setRowVisible(self.lists[name], len(picks[name].found) > 1)
            self._form.setRowVisible(self.fields[name], False)

    def _add(self, option: Option) -> QCheckBox | QComboBox | QLineEdit:
        field: QCheckBox | QComboBox | QLineEdit
        if option.flag:
            field = QCheckBox(kit.caption(option.label, 60))
            field.toggled.connect(self.changed)
        elif option.choices:
            field = kit.DropDown()
            field.offer({"": option.blank} | {c: _UNSEEN.get(c, c) for c in option.choices})
            field.currentIndexChanged.connect(self.changed)
        else:
            field = QLineEdit(placeholderText=option.blank, maxLength=1 << 24)
            field.textChanged.connect(self.changed)
            if option.from_file:
                self.lists[option.name].picked.connect(field.setText)
        field.setAccessibleName(option.label)
        field.setToolTip(kit.tooltip(option.help))
        if option.flag:
            self._form.addRow(field)
        else:
            self._form.addRow(kit.label(option.label), field)
        return field


def _value(field: QCheckBox | QComboBox | QLineEdit) -> str:
    if isinstance(field, QCheckBox):
        return "yes" if field.isChecked() else ""
    return str(field.currentData()) if isinstance(field, QComboBox) else field.text().strip()
