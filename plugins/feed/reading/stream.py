"""Reads bytes as they arrive, and gives each reading as soon as its line ends.

Lines are held back only until the first one with readings shows the format. If the sender later
starts again in another shape, the format is worked out afresh.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from live_objects import split_row
from plugins.feed import limits
from plugins.feed.names import names_time, split_heading
from plugins.feed.reading.cells import is_value
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.delimited import Delimited
from plugins.feed.reading.json_lines import JsonLines
from plugins.feed.reading.layout import Layout, find_layout, is_comment
from plugins.feed.reading.line_forms import plain_lines
from plugins.feed.reading.line_kinds import Format, commonest_format, format_of
from plugins.feed.reading.lines import Lines
from plugins.feed.reading.nmea import Nmea
from plugins.feed.reading.pairs import are_labelled, labelled_record, pair_record
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.records import Records, json_record
from plugins.feed.reading.stages import Stages

LineReader = Delimited | Records | Nmea
TABLE_OPTIONS = ("delimiter", "header", "names")  # each says that the lines are a plain table
_MISFITS_TO_START_AGAIN = 3


def start_reader(
    lines: Sequence[str], context: ParseContext, later: Sequence[str] = ()
) -> tuple[LineReader, int] | None:
    """A reader for lines like these, and the index of the first line to give it."""
    kind = commonest_format([*lines, *later])
    if kind == "nmea":
        return Nmea(context), 0
    if kind in ("json", "pairs") and not context.option("delimiter"):
        context.note("Read as JSON lines." if kind == "json" else "Read as name:value pairs.")
        return Records(json_record if kind == "json" else pair_record, context), 0
    if kind and not any(map(context.option, TABLE_OPTIONS)) and are_labelled(lines):
        context.note("Read as names and values in turn (--header none keeps the names as cells).")
        return Records(labelled_record, context), 0
    layout = find_layout(lines, context, later) if kind else None
    return (Delimited(layout, context), layout.start) if layout else None


class StreamReader:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._lines = Lines(context)
        self._json = JsonLines()
        self._stages = Stages(context)
        self._held: list[Line] = []
        self._reader: LineReader | None = None
        self._format: Format | None = None
        self._restarted = False

    def read(self, chunks: Sequence[bytes]) -> list[ParsedPiece]:
        lines = self._json.fold(self._lines.feed(b"".join(chunks)))
        return self._finished(self._read(lines))

    def interrupt(self) -> None:
        """The link dropped: half a line must not be joined to whatever comes next."""
        for line in (*self._json.rest(), *self._lines.rest()):
            self._context.bad_line(*line, "cut off")
        self._restarted = True

    def close(self) -> list[ParsedPiece]:
        last = self._read([*self._json.fold(self._lines.rest()), *self._json.rest()])
        if self._reader:  # it knows best what is wrong with them, if anything
            last += self._flush(self._held)
        self._reject_held()
        return self._finished(last + (self._reader.close() if self._reader else []))

    def waiting(self) -> Sequence[Line]:
        """The lines that are neither read nor counted yet."""
        return [*self._held, *self._json.open]

    def _finished(self, pieces: list[ParsedPiece]) -> list[ParsedPiece]:
        if pieces and self._restarted:
            pieces[0], self._restarted = replace(pieces[0], restarted=True), False
        return self._stages.finish(pieces)

    def _read(self, dressed: Iterable[Line]) -> list[ParsedPiece]:
        lines = list(plain_lines(dressed, self._context))
        result: list[ParsedPiece] = []
        if self._reader is None:
            self._held += lines
            if not any(format_of(text) for _, text in lines) or not self._start(self._held):
                self._reject_held(keep=limits.PREAMBLE_LINES)
                return result
            lines, self._held = self._held, []
        run: list[Line] = []
        for line in lines:
            if self._suits(line[1]):
                if self._held:
                    result += self._flush(run) + self._settle_held(line)
                run.append(line)
            else:
                self._held.append(line)
                if self._changed_shape():
                    result += self._flush(run)
                    if self._start(self._held):
                        run, self._held = self._held, []
                elif self._is_short_row(line[1]) or self._closes_a_quote(line[1]):
                    run, self._held = run + self._held, []
                self._reject_held(keep=limits.PREAMBLE_LINES)
        return result + self._flush(run)

    def _flush(self, run: list[Line]) -> list[ParsedPiece]:
        lines = run.copy()
        run.clear()
        return self._reader.read(lines) if self._reader and lines else []

    def _start(self, lines: list[Line]) -> bool:
        """Choose a reader from `lines`, and leave in them only what it should read."""
        sample = [text for _, text in lines[: 2 * limits.PREAMBLE_LINES]]
        started = start_reader(sample, self._context)
        if started:
            self._reader, first = started
            self._format = commonest_format(sample)
            del lines[:first]
        return started is not None

    def _suits(self, line: str) -> bool:
        if not isinstance(self._reader, Delimited):
            return self._format == "nmea" or format_of(line) == self._format
        return line in self._reader.layout.headings or is_comment(line) or self._reader.suits(line)

    def _is_short_row(self, line: str) -> bool:
        """Whether the line is a reading that leaves out the last of the header's columns."""
        if not isinstance(self._reader, Delimited) or format_of(line) != "delimited":
            return False
        layout = self._reader.layout
        row = split_row(line, layout.delimiter)
        return layout.fields[-1].named and 1 < len(row) < len(layout.fields) and is_value(row[0])

    def _closes_a_quote(self, line: str) -> bool:
        """Whether the held lines are now one whole row, with line breaks in a quoted cell."""
        if not isinstance(self._reader, Delimited) or len(self._held) < 2 or '"' not in line:
            return False
        return self._reader.is_full("\n".join(text for _, text in self._held))

    def _changed_shape(self) -> bool:
        """Whether the held lines are a new header and a reading, or several of a new kind."""
        texts = [text for _, text in self._held[-_MISFITS_TO_START_AGAIN:]]
        if not format_of(texts[-1]):
            return False
        shapes = [(format_of(text), *map(text.count, ",;\t")) for text in texts]
        if len(texts) > 1 and shapes[-2][1:] == shapes[-1][1:] and any(shapes[-1][1:]):
            names = re.split(r"[,;\t]", texts[-2])
            if shapes[-1][0] == "delimited" and not any(map(is_value, names)):
                return not shapes[-2][0] or shapes[-2][0] == "delimited"
        if len(texts) < _MISFITS_TO_START_AGAIN or len(set(shapes)) > 1:
            return False
        # Names from a header outlast a run of damaged lines.
        reader = self._reader
        named = isinstance(reader, Delimited) and any(f.named for f in reader.layout.fields)
        return not named or shapes[-1][0] in ("json", "nmea")

    def _settle_held(self, following: Line) -> list[ParsedPiece]:
        """The old shape is back, so what was held was noise, unless it was new names for it."""
        held, self._held = self._held, []
        renamed = isinstance(self._reader, Delimited) and _renames(held[-1][1], self._reader.layout)
        if renamed:
            noise = self._flush(held[:-1])
            return noise if self._start([held[-1], following]) else noise + self._flush(held[-1:])
        return self._flush(held)

    def _reject_held(self, keep: int = 0) -> None:
        for number, text in self._held[: max(0, len(self._held) - keep)]:
            self._context.bad_line(number, text, "no readings")
        del self._held[: max(0, len(self._held) - keep)]


def _renames(line: str, layout: Layout) -> bool:
    """Whether a line of words is a header for the same columns, rather than a message."""
    names = {split_heading(cell)[0] for cell in split_row(line, layout.delimiter)}
    known = {field.name for field in layout.fields if field.named}
    likely = not known or bool(known & names) or any(map(names_time, names))
    return likely and len(names) == len(layout.fields) > 1
