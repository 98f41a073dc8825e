"""Cuts bytes into numbered lines of text, as they arrive."""

import codecs
import re

from live_objects import decode_text, encoding_notes
from plugins.feed import limits
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext

_LINE_END = re.compile(r"\r*\n|\r")
_WIDE = ("utf-16", "utf-32")  # their lines cannot be told apart before they are decoded


class Lines:
    """Each line's encoding is guessed by itself until one is UTF-8, so noise spoils no other."""

    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._encoding = context.option("encoding")
        self._decoder = _decoder(self._encoding) if self._encoding else None
        self._undecoded = b""
        self._partial = ""
        self._overlong = self._after_return = False
        self._count = 0

    def feed(self, data: bytes) -> list[Line]:
        text = self._decode(data)
        if not text:
            return []
        if self._after_return:
            text = text.removeprefix("\n")
        self._after_return = text.endswith("\r")
        *ended, self._partial = _LINE_END.split(self._partial + text)
        lines = []
        for line in ended:
            self._count += 1
            if self._overlong:
                self._overlong = False
            elif len(line) > limits.LINE_CHARS:
                self._context.endless_line(self._count, line)
            elif line.strip():
                lines.append((self._count, line))
        if len(self._partial) > limits.LINE_CHARS:
            if not self._overlong:
                self._context.endless_line(self._count + 1, self._partial)
            self._partial, self._overlong = "", True
        if "\ufffd" in text:
            self._name_bad_characters(lines)
        return lines

    def rest(self) -> list[Line]:
        """The line that has not ended, if there is one. What follows starts a new line."""
        text, overlong = self._partial + self._decode(b"", final=True), self._overlong
        self._partial, self._overlong = "", False
        if overlong or not text.strip():
            return []
        self._count += 1
        return [(self._count, text)]

    def _decode(self, data: bytes, *, final: bool = False) -> str:
        data, self._undecoded = self._undecoded + data, b""
        if self._decoder:
            return self._decoder.decode(data, final).replace("\ufeff", "")
        whole = final or data.endswith(b"\n") or len(data) > limits.LINE_CHARS
        end = len(data) if whole else max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if end and not self._encoding:
            self._encoding = decode_text(data)[1]
            if self._encoding.startswith(_WIDE):
                self._decoder = _decoder(self._encoding)
                return self._decode(data, final=final)
        data, self._undecoded = data[:end], data[end:]
        return data.decode() if data.isascii() else "".join(map(self._guess, data.splitlines(True)))

    def _guess(self, line: bytes) -> str:
        if self._decoder or line.isascii():
            return line.decode("utf-8-sig", "replace")
        bare = line.rstrip(b"\r\n")
        text, self._encoding = decode_text(bare)
        if self._encoding.startswith("utf-8") and "\ufffd" not in text:
            self._decoder = _decoder("utf-8")
        for note in encoding_notes(text, self._encoding)[:1]:
            self._context.note(note)
        return text + line[len(bare) :].decode()

    def _name_bad_characters(self, lines: list[Line]) -> None:
        for number, line in lines:
            if "\ufffd" in line:
                why = f"not {self._encoding}"
                self._context.count("line{s} with a bad character", number, line, why)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)("replace")
