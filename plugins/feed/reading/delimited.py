"""Reads lines of delimited text whose layout is known, however untidy they are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from live_objects import split_row
from plugins.feed import limits
from plugins.feed.names import distinct
from plugins.feed.reading.clock import RowClock
from plugins.feed.reading.columns import Columns, Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.field import LogField
from plugins.feed.reading.layout import Layout, is_comment
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Floats

_LINES_IN_A_CELL = 8
_METER_DIGITS = 5
_OPENS_WITH_A_NUMBER = re.compile(r'[\s",;]*[-+]?\d')
_SAMPLE_LINES = 200  # under a later header


class Delimited:
    def __init__(self, layout: Layout, context: ParseContext) -> None:
        self._context = context
        self.columns = Columns(context)
        self._restarted = False
        self._above: list[Line] = []  # a later header, until the line under it shows that it is one
        self._comments = LogField("Comment", "", ())
        self._adopt(layout)

    def _adopt(self, layout: Layout) -> None:
        self.layout = layout
        self._timings = layout.timings(self._context)
        self.clock = self._timings[0][0]
        unread = layout.ignored.union(*(clock.columns for clock, _ in self._timings))
        if len(self._timings) > 1:
            unread |= {i for i, field in enumerate(layout.fields) if field.blank}
        self.fields = {i: f for i, f in enumerate(layout.fields) if i not in unread}
        names = distinct(field.name for field in self.fields.values())
        for field, name in zip(self.fields.values(), names, strict=True):
            field.name = name
        held = [field for field in layout.fields if not field.blank]
        if len(held) == 1 and not held[0].named:  # as a meter pads its counts
            held[0].measured = all(len(cell) <= _METER_DIGITS for cell in held[0].sample)
        # A separator at the end of each line is not a column, unless it comes to hold something.
        self.spare = layout.fields[-1].name if layout.fields[-1].blank else None

    @property
    def units(self) -> dict[str, str]:
        return {f.name: unit for f in self.fields.values() if (unit := self.columns.unit(f))}

    @property
    def plain(self) -> bool:
        """Whether the next lines, if tidy, are all `fields` by the `clocks`."""
        return not self._above

    @property
    def clocks(self) -> list[RowClock]:
        return [clock for clock, _ in self._timings]

    def read(self, lines: Sequence[Line]) -> list[ParsedPiece]:
        pieces: list[ParsedPiece] = []
        start = 0
        for index, line in enumerate(lines):
            if (repeated := line[1] in self.layout.headings and not self._above) or self._heads(
                line
            ):
                pieces += self._read(lines[start:index])
                start = index + 1
                if repeated:
                    self.restart()
                else:
                    self._above.append(line)
            elif self._above and line[1].strip(f" {self.layout.delimiter}"):
                self._settle_header([text for _, text in lines[index : index + _SAMPLE_LINES]])
        return pieces + self._read(lines[start:])

    def _heads(self, line: Line) -> bool:
        """Whether the line may be part of a later header. A live reader looks for its own."""
        text, layout = line[1], self.layout
        if _OPENS_WITH_A_NUMBER.match(text) or not (
            layout.segment or (layout.names and not self._context.live)
        ):
            return False
        if not text.strip() or len(self._above) >= limits.PREAMBLE_LINES:
            return False
        return layout.may_head(text, bool(self._above))

    def _settle_header(self, following: Sequence[str]) -> None:
        sample = [following[0], *takewhile(lambda text: not self._heads((0, text)), following[1:])]
        above, earlier = [text for _, text in self._above], self.clock
        if (layout := self.layout.under(above, sample, self._context)) is None:
            self.close()
            return
        if layout.segment is None:
            self._context.count(
                "later line{s} of names used", *self._above[0], "for the rows below"
            )
        if layout.segment is None or layout.segment is not self.layout.segment:
            self._adopt(layout)
        if type(earlier) is type(self.clock) is RowClock:  # the rows' numbers go on
            self.clock, self._timings = earlier, [(earlier, self._timings[0][1])]
        self._above = []

    def restart(self) -> None:
        """The header came again, as it does when a logger is switched on."""
        self._restarted = True

    def close(self) -> list[ParsedPiece]:
        for line in self._above if not self.layout.segment else ():
            self._context.bad_line(*line, "no readings")
        self._above = []
        return []

    def suits(self, line: str) -> bool:
        """Whether the line is a whole row of readings, or for LabVIEW anything at all."""
        if self.layout.segment:
            return True
        full = self.is_full(line) and not line.startswith(("{", "$"))
        return full and self.layout.holds_reading(split_row(line, self.layout.delimiter))

    def _read(self, lines: Sequence[Line]) -> list[ParsedPiece]:
        kept = list(self._rows(lines))
        if not kept:
            return []
        table = list(zip(*(row for _, row in kept), strict=True))
        numbered = [line for line, _ in kept]
        pieces: list[ParsedPiece] = []
        times = [c.read([table[index] for index in c.columns], len(kept)) for c in self.clocks]
        for clock, time, indices in self.sharing(times):
            columns = [
                (field, table[index])
                for index in indices
                if (field := self.fields.get(index))
                and (field.name != self.spare or any(map(str.strip, table[index])))
            ]
            if not pieces and len(table) > len(self.layout.fields) and any(table[-1]):
                columns.append((self._comments, table[-1]))
            if len(self._timings) == 1:
                pieces += self.columns.pieces(clock, time, columns, numbered)
                continue
            # One channel may end before another.
            rows = [r for r in range(len(kept)) if any(held[r].strip() for _, held in columns)]
            own = [(field, tuple(held[r] for r in rows)) for field, held in columns]
            if rows:
                pieces += self.columns.pieces(clock, time[rows], own, [numbered[r] for r in rows])
        if self._restarted and pieces:
            pieces[0], self._restarted = replace(pieces[0], restarted=True), False
        return pieces

    def sharing(self, times: Sequence[Floats]) -> list[tuple[RowClock, Floats, list[int]]]:
        """Each clock's times and columns. Channels whose times agree share their rows."""
        found: list[tuple[RowClock, Floats, list[int]]] = []
        for (clock, columns), time in zip(self._timings, times, strict=True):
            if found and np.array_equal(found[-1][1], time):
                found[-1][2].extend(columns)
            else:
                found.append((clock, time, list(columns)))
        return found

    def _rows(self, lines: Sequence[Line]) -> Iterator[tuple[Line, list[str]]]:
        segment = self.layout.segment
        width = len(self.layout.fields) + bool(segment and segment.has_comments)
        # Channels with times of their own may end early.
        least = len(self.layout.fields) - (self.spare is not None) if len(self._timings) == 1 else 0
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
                if len(row) < least:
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
