"""The dialog that pins a note to a time, or rewrites or removes one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QLineEdit, QVBoxLayout, QWidget

from plugins.feed import limits
from plugins.feed.model import Feed, Note


class NoteDialog(QDialog):
    def __init__(self, feed: Feed, note: Note, when: str, run: str, parent: QWidget | None) -> None:
        """A note with no id is a new one, in `run`."""
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Note" if note.id else "Pin a note")
        self.setMinimumWidth(420)
        self._feed = feed
        self._note = note
        self._run = run
        self.text = QLineEdit(note.text, placeholderText="What happened here?")
        self.text.setMaxLength(limits.NOTE_CHARS)
        self.text.setReadOnly(not feed.writable)
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        if note.id and feed.writable:
            remove = buttons.addButton("Remove", QDialogButtonBox.ButtonRole.DestructiveRole)
            remove.clicked.connect(self.text.clear)
            remove.clicked.connect(self.accept)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.setSpacing(12)
        caption = f"At {when}, by {feed.credit(note)}" if note.author else f"At {when}"
        layout.addWidget(QLabel(caption, textFormat=Qt.TextFormat.PlainText))
        layout.addWidget(self.text)
        layout.addWidget(buttons)

    def accept(self) -> None:
        text = self.text.text().strip()
        if text and text != self._note.text:
            self._feed.pin(self._note.time, text, self._note.id or None, run=self._run)
        elif self._note.id and not text:
            self._feed.unpin(self._note.id)
        super().accept()
