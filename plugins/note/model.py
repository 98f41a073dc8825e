"""The note: merged text and a colour."""

from collections.abc import AsyncIterator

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
        """Change only what differs, so that a teammate's typing elsewhere survives.

        `caret`, where the change ends in the new text, tells which of two like letters is new.
        """
        held = self.text
        if len(text) > max(MAX_CHARACTERS, len(held)):
            raise LimitExceeded(
                f"A note holds at most {MAX_CHARACTERS:,} characters. Use a document for more."
            )
        tail = _alike(held[::-1], text[caret:][::-1])
        old, new = held[: len(held) - tail], text[: len(text) - tail]
        start = _alike(old, new)
        if old[start:] and new[start:]:
            with self.step():
                self.body.delete(start, len(old) - start)
                self.body.insert(start, new[start:])
        elif old[start:]:
            self.body.delete(start, len(old) - start)
        elif new[start:]:
            self.body.insert(start, new[start:])


def _alike(one: str, other: str) -> int:
    """How many characters two texts start with in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


async def write_text(note: Note, follow: bool) -> AsyncIterator[bytes]:
    yield (shown := note.text).encode()
    if follow:
        async for _ in note.changes():
            if note.text != shown:
                yield b"\n\f\n" + (shown := note.text).encode()
