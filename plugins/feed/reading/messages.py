"""Reads one sender's datagrams or MQTT messages.

Each is whole, so it is read at once and by itself, whatever came before it: it gives rows, or it
is counted. Only a line of names is remembered, for the delimited messages that follow it.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice

from live_objects import MusterError, decode_text
from plugins.feed import limits
from plugins.feed.reading import cells
from plugins.feed.reading.cells import is_value
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.delimited import Delimited
from plugins.feed.reading.json_lines import JsonLines
from plugins.feed.reading.layout import find_layout, is_comment
from plugins.feed.reading.line_forms import plain_lines
from plugins.feed.reading.line_kinds import format_of
from plugins.feed.reading.nmea import Nmea
from plugins.feed.reading.pairs import Record, are_labelled, labelled_record, pair_record
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.records import Records, json_record
from plugins.feed.reading.stages import Stages
from plugins.feed.reading.stream import TABLE_OPTIONS, LineReader

BARE = "column 1"
"""The column of a message that is just one value."""
_SEPARATOR = re.compile(r"[,;\t|]")
_WORD_PAIR = re.compile(r"[^\W\d][\w./-]{0,63}[:=] ?[^\W\d]\w*")
_SHAPES = 16  # of delimited lines with no names, remembered for each sender


class MessageReader:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._stages = Stages(context)
        self._records = Records(_record, context)
        self._values = Records(self._bare, context, alone=True)
        self._labelled = Records(labelled_record, context)
        self._nmea: Nmea | None = None
        self._named: Delimited | None = None
        self._unnamed: list[Delimited] = []
        self._above: list[str] = []
        self._count = 0

    def read(self, messages: Sequence[bytes]) -> list[ParsedPiece]:
        routed = [each for message in messages for each in self._route(message)]
        pieces = []
        for reader, run in groupby(routed, lambda each: each[0]):
            pieces += reader.read([line for _, line in run])
        return self._stages.finish(pieces)

    def interrupt(self) -> None:
        """No message is ever left half read."""

    def close(self) -> list[ParsedPiece]:
        return self._nmea.close() if self._nmea else []

    def waiting(self) -> Sequence[Line]:
        return ()

    def _route(self, message: bytes) -> Iterator[tuple[LineReader, Line]]:
        encoding = self._context.option("encoding", "ascii" if message.isascii() else "")
        texts = _lines(decode_text(message, encoding)[0].strip("\0")) or [""]
        lines = list(plain_lines(enumerate(texts, self._count + 1), self._context))
        self._count += len(texts)
        texts = [text for _, text in lines]
        alone = len(texts) == 1 or not any(
            map(self._holds_value, texts)
        )  # so no line names another
        unread: list[Line] = []
        for index, line in enumerate(lines):
            try:
                reader = self._reader_for(line[1], islice(texts, index + 1, None), alone=alone)
            except MusterError as error:
                self._context.bad_line(*line, str(error).rstrip("."))
                continue
            if reader is None:
                unread.append(line)
                self._above = [*self._above[1 - limits.PREAMBLE_LINES :], line[1]]
                continue
            if reader is self._named:
                unread = [each for each in unread if each[1] not in reader.layout.headings]
            yield reader, line
        for line in unread:
            self._context.count("line{s} with no readings", *line, "taken for names or a title")

    def _reader_for(self, text: str, following: Iterable[str], *, alone: bool) -> LineReader | None:
        """None for a line that holds no readings, and may name those to come."""
        if not text.strip("[],;| \t"):
            raise MusterError("an empty message")
        if len(text) > limits.LINE_CHARS:
            raise MusterError(f"longer than {limits.LINE_CHARS:,} characters")
        separator = self._context.option("delimiter") or "\t"
        if not text.replace(separator, "").isprintable() and not re.search(r"\d[,;\s]|[:=]", text):
            raise MusterError("not text")
        kind = format_of(text)
        if kind == "nmea" or text.startswith("$G"):
            self._nmea = self._nmea or Nmea(self._context)
            return self._nmea
        if not self._context.option("delimiter") and (
            kind in ("json", "pairs") or text[0] == "[" or _WORD_PAIR.fullmatch(text)
        ):
            return self._records
        if is_comment(text) or (self._named and text in self._named.layout.headings):
            return None
        if alone and self._is_one_value(text):
            return self._values
        tabular = self._named or self._above or any(map(self._context.option, TABLE_OPTIONS))
        if not tabular and text[0].isalpha() and are_labelled([text]):
            return self._labelled
        return self._delimited(text, following)

    def _is_one_value(self, text: str) -> bool:
        if self._named or self._context.option("header", "none") != "none":
            return False
        if self._context.decimal_comma and cells.number(text, comma=True) is not None:
            return True
        if _SEPARATOR.search(text) or self._context.option("delimiter", "\n") in text:
            return False
        return bool(cells.unit_of(text)) or " " not in text or not self._holds_value(text)

    def _delimited(self, text: str, following: Iterable[str]) -> LineReader | None:
        known = [self._named] if self._named else self._unnamed
        fitting = next((reader for reader in known if reader.suits(text)), None)
        if fitting and not self._above:
            return fitting
        if not self._holds_value(text):
            return fitting if fitting and len(fitting.fields) > 1 else None
        if self._named and not self._above:
            return self._named  # which pads the line, or counts it
        above, self._above = self._above, []
        if self._named and set(above) <= self._named.layout.headings:
            self._named.restart()
            return self._named
        later = islice(following, limits.PREAMBLE_LINES)
        sample = [*above, text, *(line for line in later if format_of(line) == "delimited")]
        layout = find_layout(sample, self._context)
        if layout is None or layout.start > len(above):
            self._above = above
            return None
        named = any(field.named for field in layout.fields)
        if not named and (fitting or self._named):
            return fitting or self._named
        reader = Delimited(layout, self._context)
        if named:
            self._named = reader
        else:
            self._unnamed = [reader, *self._unnamed[: _SHAPES - 1]]
        return reader

    def _holds_value(self, text: str) -> bool:
        text = text.replace(self._context.option("delimiter") or ",", ",")
        parts = _SEPARATOR.split(text) if _SEPARATOR.search(text) else [text, *text.split()]
        return any(map(is_value, parts))

    def _bare(self, text: str) -> Record:
        name = self._context.option("names", BARE).split(",")[0]
        return {name: {"true": "1", "false": "0"}.get(text.lower(), text.strip('"'))}


def _lines(text: str) -> list[str]:
    """A message's lines. Each JSON object is one, and a list of plain values is a row."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    if text.lstrip().startswith("[") and "{" not in text:
        with suppress(ValueError, RecursionError):
            return [json.dumps({f"column {n}": v for n, v in enumerate(json.loads(text), 1)})]
    with suppress(ValueError, RecursionError):  # being whole, it may be laid out in any way
        if len(lines) > 1 and isinstance(json.loads(text), dict):
            return [" ".join(lines)]
    objects = JsonLines()
    return [line for _, line in (*objects.fold(enumerate(lines)), *objects.rest())]


def _record(text: str) -> Record:
    return json_record(text) if text[0] in "{[" else pair_record(text, words=True)
