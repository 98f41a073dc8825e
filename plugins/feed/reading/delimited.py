"""Reads lines of delimited text whose layout is known, however untidy they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from live_objects import split_row
from plugins.feed.names import distinct
from plugins.feed.reading.columns import Columns, Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.layout import Layout, is_comment
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.timing import find_clock

_LINES_IN_A_CELL = 8


class Delimited:
    def __init__(self, layout: Layout, context: ParseContext) -> None:
        self.layout = layout
        self.clock = find_clock(layout.fields, context)
        self.columns = Columns(context)
        self.fields = {i: f for i, f in enumerate(layout.fields) if i not in self.clock.columns}
        names = distinct(field.name for field in self.fields.values())
        for field, name in zip(self.fields.values(), names, strict=True):
            field.name = name
        self.units = {field.name: field.unit for field in self.fields.values() if field.unit}
        last = layout.fields[-1]
        # A separator at the end of each line is not a column, unless it comes to hold something.
        self.spare = last.name if not (last.named or last.sample) else None
        self._context = context
        self._restarted = False

    def read(self, lines: Sequence[Line]) -> list[ParsedPiece]:
        pieces: list[ParsedPiece] = []
        start = 0
        for index, (_, text) in enumerate(lines):
            if text in self.layout.headings:
                pieces += self._read(lines[start:index])
                start = index + 1
                self.restart()
        return pieces + self._read(lines[start:])

    def restart(self) -> None:
        """The header came again, as it does when a logger is switched on."""
        self._restarted = True

    def close(self) -> list[ParsedPiece]:
        return []

    def suits(self, line: str) -> bool:
        """Whether the line is a whole row of readings."""
        full = self.is_full(line) and not line.startswith(("{", "$"))
        return full and self.layout.holds_reading(split_row(line, self.layout.delimiter))

    def _read(self, lines: Sequence[Line]) -> list[ParsedPiece]:
        kept = list(self._rows(lines))
        if not kept:
            return []
        table = list(zip(*(row for _, row in kept), strict=True))
        time = self.clock.read([table[index] for index in self.clock.columns], len(kept))
        columns = [
            (field, table[index])
            for index, field in self.fields.items()
            if field.name != self.spare or any(map(str.strip, table[index]))
        ]
        pieces = self.columns.pieces(self.clock, time, columns, [line for line, _ in kept])
        if self._restarted:
            pieces[0], self._restarted = replace(pieces[0], restarted=True), False
        return pieces

    def _rows(self, lines: Sequence[Line]) -> Iterator[tuple[Line, list[str]]]:
        width = len(self.layout.fields)
        for line in self._whole(lines):
            number, text = line
            row = split_row(text, self.layout.delimiter)
            if len(row) == width and text[:1].isdigit():
                yield line, row
            elif not any(map(str.strip, row)):
                continue
            elif is_comment(text):
                self._context.count("comment{s} passed over", number, text, "a comment")
            elif not self.layout.holds_reading(row):
                self._context.bad_line(number, text, "no readings")
            elif any(map(str.strip, row[width:])):
                self._context.bad_line(number, text, f"{len(row)} cells, not {width}")
            else:
                if len(row) < width - (self.spare is not None):
                    why = f"{len(row)} of {width} cells"
                    self._context.count("short line{s} padded with empty cells", number, text, why)
                yield line, (row + [""] * width)[:width]

    def _whole(self, lines: Sequence[Line]) -> Iterator[Line]:
        """Lines, joined where a quoted cell runs on. A stray quote swallows nothing."""
        index = 0
        while index < len(lines):
            number, text = lines[index]
            index += 1
            if text.count('"') % 2 and not self.is_full(text):
                for extra, (_, rest) in enumerate(lines[index : index + _LINES_IN_A_CELL], 1):
                    if rest.count('"') % 2:
                        joined = "\n".join([text, *(t for _, t in lines[index : index + extra])])
                        if self.is_full(joined):
                            text, index = joined, index + extra
                        break
                    if self.is_full(rest + '"'):
                        break
            yield number, text

    def is_full(self, text: str) -> bool:
        """Whether the text has a row's cells, with no quote left open at the start of one."""
        delimiter = self.layout.delimiter
        opened = text.count('"') % 2 and text[: text.rfind('"')].rstrip(" ")[-1:] in ("", delimiter)
        return not opened and len(split_row(text, delimiter)) == len(self.layout.fields)
