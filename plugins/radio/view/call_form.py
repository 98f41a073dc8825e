"""The fields in which a call is logged or corrected."""

from functools import partial

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from live_objects import MusterError, Tile, wording
from plugins.radio.calls import Call
from plugins.radio.log import RadioLog
from ui import kit


class _NameCompleter(QCompleter):
    """Only in the middle of a word. "Team 1" must not be logged as Team 10, and reset its alarm."""

    def pathFromIndex(self, index: QModelIndex | QPersistentModelIndex) -> str:
        name, typed = super().pathFromIndex(index), self.completionPrefix()
        return name if typed[-1:].isalpha() and name[len(typed) :][:1].isalpha() else typed


class CallForm(QWidget):
    """Enter goes on to the next field, and in the last it logs the call."""

    logged = Signal(object)
    up = Signal()

    def __init__(self, log: RadioLog, tile: Tile) -> None:
        super().__init__()
        self._log, self._tile = log, tile
        self._correcting: Call | None = None
        self._set_aside: list[str] = []
        self.sender_name, self.to = kit.field("From", hint="From"), kit.field("To", hint="To")
        self.heard = kit.field("Heard at", hint="Heard: now")
        self.heard.setToolTip("For a late entry: 14:05, or -10 for ten minutes ago")
        self.text = kit.field("Message", hint="What was said. Enter logs it")
        self._fields = self.sender_name, self.to, self.heard, self.text
        self._names = QStringListModel(self)
        for field in self._fields[:2]:
            completer = _NameCompleter(self._names, field)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            field.setCompleter(completer)
        for field in self._fields:
            key = f"draft/{field.accessibleName()}"
            field.setText(str(tile.private.get(key, "")))
            field.textChanged.connect(partial(self._keep, key))
            field.installEventFilter(self)
        self.problem = kit.label(tone="danger", wrap=True)
        self.problem.hide()
        self._about, self._bar = kit.OneLine(tone="warning"), QWidget(visible=False)
        self.strike = kit.button("Strike out", partial(self._submit, strike=True))
        cancel = kit.tool("ph.x", "Leave it as it is", self._finish)
        self._bar.setLayout(kit.row(self._about, self.strike, cancel, gap=kit.XS))
        parties = kit.row(*self._fields[:3], gap=kit.XS)
        self.setLayout(
            kit.column(self._bar, self.problem, parties, self.text, gap=kit.XS, margin=kit.S)
        )

    def suggest(self, names: list[str]) -> None:
        self._names.setStringList(names)

    def correct(self, call: Call) -> None:
        if not self._correcting:
            self._set_aside = [field.text() for field in self._fields]
        self._correcting = call
        self._fill([call.sender, call.to, self._spelt(call), call.text])
        self._about.setText(f"Correcting: {call.parties}")
        self._bar.show()
        self.sender_name.setFocus()
        self.sender_name.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and isinstance(watched, QLineEdit)):
            return False
        if event.key() == Qt.Key.Key_Escape and self._correcting:
            event.accept()  # before the board takes it for a shortcut
            if event.type() == QEvent.Type.KeyPress:
                self._finish()
        elif event.type() != QEvent.Type.KeyPress:
            return False
        elif event.key() == Qt.Key.Key_Up:
            self.up.emit()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return False
        elif watched is self.text:
            self._submit()
        else:
            following = self._fields[self._fields.index(watched) + 1]
            following.setFocus()
            following.selectAll()
        return True

    def _spelt(self, call: Call) -> str:
        recent = self._log.team.clock.now() - call.heard < 12 * 3600
        return format(wording.local_time(call.heard), "%H:%M:%S" if recent else "%Y-%m-%d %H:%M:%S")

    def _keep(self, key: str, text: str) -> None:
        if not self._correcting:  # or after a restart it would be logged as a new call
            self._tile.private[key] = text

    def _fill(self, texts: list[str]) -> None:
        for field, text in zip(self._fields, texts, strict=True):
            field.setText(text)
        self.problem.say("")

    def _submit(self, *, strike: bool = False) -> None:
        sender, to, heard, text = (field.text() for field in self._fields)
        try:
            if (old := self._correcting) is None:
                call = self._log.log(sender, to, text, heard)
            elif strike:
                call = self._log.strike(old)
            else:
                time = None if heard == self._spelt(old) else heard
                call = self._log.correct(old, sender=sender, to=to, text=text, heard=time)
        except MusterError as error:
            self.problem.say(str(error))
            return
        self._finish()
        self.logged.emit(call)

    def _finish(self) -> None:
        """From is never kept: a call logged under the last one's name would reset its countdown."""
        texts = self._set_aside if self._correcting else ["", "", "", ""]
        self._correcting = None
        self._fill(texts)
        self._bar.hide()
        self.sender_name.setFocus()
