"""A sticky note: a few shared words on coloured paper."""

from live_objects import Plugin, View, Writer
from plugins.note.model import Note

plugin = Plugin(
    types=[Note],
    views=[View("note", "Note", "plugins.note.view:NoteView")],
    writers=[Writer.whole("note", "text", ".txt", lambda note: note.body.for_readers())],
)
