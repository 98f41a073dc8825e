"""The note: merged text and a colour."""

from contextlib import nullcontext
from typing import Self

from live_objects import Collision, LimitExceeded, LiveObject, Map, MusterError, Text, hook
from plugins.note.limits import MAX_CHARACTERS

COLOURS = ("yellow", "orange", "pink", "purple", "blue", "green")


class Note(
    LiveObject,
    type="note",
    label="Sticky note",
    icon="ph.note",
    size=(240, 220),
    template_keeps="Its colour",
):
    """A few words on coloured paper."""

    body = Text(keep_rivals=True)
    look = Map()

    @property
    def text(self) -> str:
        return str(self.body)

    @text.setter
    def text(self, text: str) -> None:
        self._check_length(len(text))
        self.body.rewrite(text)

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

    @hook
    async def collisions(self) -> list[Collision]:
        return await self.body.collisions()

    async def start_afresh(self, original: Self) -> None:
        self.text = ""

    def replace(self, start: int, end: int, text: str) -> None:
        self._check_length(len(self.body) + len(text) - (end - start))
        with self.step() if text and start < end else nullcontext():
            self.body.delete(start, end - start)
            self.body.insert(start, text)

    def _check_length(self, characters: int) -> None:
        if characters > max(MAX_CHARACTERS, len(self.body)):
            raise LimitExceeded(
                f"A note holds at most {MAX_CHARACTERS:,} characters. Use a document for more."
            )
