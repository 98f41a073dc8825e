"""A document's one merged text, and where its lines begin and end."""

from live_objects import LiveObject, Text

_MARKS = ("link", "title", "line", "tick", "embed")
# Most lines are found in one look of this many characters, without reading the whole text.
_LOOK = 512


class LinedText(LiveObject):
    body = Text(styles=dict.fromkeys(_MARKS, "none"), keep_rivals=True)

    def _slice(self, start: int, end: int) -> str:
        return "".join(span.text for span in self.body.spans(start, end))

    def _starts_line(self, position: int) -> bool:
        if 0 < position <= len(self.body):
            return self._slice(position - 1, position) == "\n"
        return position == 0

    def _line_start(self, position: int) -> int:
        if not 0 <= position <= len(self.body):
            raise IndexError(f"position {position} is outside a text of {len(self.body)}")
        look = _LOOK
        while position:
            start = max(position - look, 0)
            if (found := self._slice(start, position).rfind("\n")) >= 0:
                return start + found + 1
            position, look = start, look * 4
        return 0

    def _line_end(self, position: int) -> int:
        size, look = len(self.body), _LOOK
        while position < size:
            end = min(position + look, size)
            if (found := self._slice(position, end).find("\n")) >= 0:
                return position + found
            position, look = end, look * 4
        return size
