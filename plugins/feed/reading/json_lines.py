"""Puts each JSON object on a line of its own, though it was indented, or an item of an array."""

import json
import re
from collections.abc import Iterable, Iterator

from plugins.feed import limits
from plugins.feed.reading.columns import Line

_OPENS = re.compile(r"\s*[\[,]?\s*\{")
_BETWEEN = re.compile(r"[\s,\[\]]*")
_DECODER = json.JSONDecoder()


class JsonLines:
    """Whatever is not JSON passes through, and so does an object that turns out to be broken."""

    def __init__(self) -> None:
        self.open: list[Line] = []  # the lines of an object that has not ended

    def fold(self, lines: Iterable[Line]) -> Iterator[Line]:
        for line in lines:
            number, text = line
            if self.open and not text.startswith("{"):
                joined = " ".join([*(part for _, part in self.open), text])
                if (found := self._objects(joined)) is not None:
                    first = self.open[0][0]
                    yield from ((first, each) for each in found[:-1])
                    self.open = [*self.open, line] if len(found) == 1 else [(number, found[-1])]
                    self.open = self.open if found[-1] else []
                    continue
            if self.open:
                yield from self.rest()
            if (text[:1] == "{" and text[-1:] == "}") or not _OPENS.match(text):
                if text.strip() not in ("[", "]"):
                    yield line
            elif (found := self._objects(text)) is None:
                yield line
            else:
                yield from ((number, each) for each in found[:-1])
                self.open = [(number, found[-1])] if found[-1] else []

    def rest(self) -> list[Line]:
        lines, self.open = self.open, []
        return lines

    def _objects(self, text: str) -> list[str] | None:
        """The whole objects, and last the start of one more, or nothing. None if it is broken."""
        if len(text) > limits.LINE_CHARS or len(self.open) > limits.PREAMBLE_LINES:
            return None
        found: list[str] = []
        end = 0
        while (start := _BETWEEN.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            try:
                end = _DECODER.raw_decode(text, start)[1]
            except json.JSONDecodeError as error:
                return [*found, text[start:]] if error.pos >= len(text.rstrip()) else None
            except (ValueError, RecursionError):
                return None
            found.append(text[start:end])
        return [*found, ""]
