"""The dialog that pins a note to a time, or rewrites or removes one."""

from PySide6.QtWidgets import QWidget

from plugins.feed import limits
from plugins.feed.model import Feed, PinnedNote
from ui import kit


class NoteDialog(kit.Sheet):
    def __init__(
        self, feed: Feed, note: PinnedNote, when: str, run: str, parent: QWidget | None
    ) -> None:
        """A note with no id is a new one, in `run`."""
        caption = f"At {when}, by {feed.credit(note)}" if note.author else f"At {when}"
        super().__init__(parent, "Note" if note.id else "Pin a note", caption)
        self._feed, self._note, self._run = feed, note, run
        self.text = kit.field("Note", note.text, "What happened here?")
        self.text.setMaxLength(limits.NOTE_CHARS)
        self.text.setReadOnly(not feed.writable)
        self.add(self.text)
        if note.id and feed.writable:
            self.buttons.insertWidget(0, kit.button("Remove", self._remove))
        self.offer("OK", self.accept)
        self.text.setFocus()

    def _remove(self) -> None:
        self.text.clear()
        self.accept()

    def accept(self) -> None:
        text = self.text.text().strip()
        if text and text != self._note.text:
            self._feed.pin(self._note.time, text, self._note.id or None, run=self._run)
        elif self._note.id and not text:
            self._feed.unpin(self._note.id)
        super().accept()
