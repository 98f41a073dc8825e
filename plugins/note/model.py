"""The note: merged text and a colour."""

from live_objects import LimitExceeded, LiveObject, Map, MusterError, Text
from plugins.note.limits import MAX_CHARACTERS

COLOURS = ("yellow", "orange", "pink", "purple", "blue", "green")


class Note(LiveObject, type="note", label="Sticky note", icon="ph.note", size=(240, 220)):
    """A few words on coloured paper."""

    body = Text()
    look = Map()

    @property
    def text(self) -> str:
        return str(self.body)

    @text.setter
    def text(self, text: str) -> None:
        self.rewrite(text)

    @property
    def colour(self) -> str:
        colour = self.look.get("colour")
        return str(colour) if colour in COLOURS else COLOURS[0]

    @colour.setter
    def colour(self, colour: str) -> None:
        if colour not in COLOURS:
            raise MusterError(f"A note cannot be {colour!r}. Use {', '.join(COLOURS)}.")
        with self.step():
            self.look["colour"] = colour
        self.record("colour", colour=colour)

    def search_text(self) -> str:
        return self.text

    def rewrite(self, text: str, caret: int = 0) -> None:
        """As `Text.rewrite`, within a note's limit."""
        if len(text) > max(MAX_CHARACTERS, len(self.body)):
            raise LimitExceeded(
                f"A note holds at most {MAX_CHARACTERS:,} characters. Use a document for more."
            )
        self.body.rewrite(text, caret)
