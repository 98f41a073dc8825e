"""Turns what a link's senders sent into rows that say whose they are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from live_objects import Provenance, decode_text
from plugins.feed import limits
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import excerpt
from plugins.feed.reading.messages import MessageReader
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.stream import StreamReader
from plugins.feed.sources.decoder import Decoder

Received = Mapping[str, Sequence[bytes]]
"""Each sender's messages, or the next bytes of its stream."""


class Retained(bytes):
    """A message that a broker kept, and gives to each new subscriber."""


class Demultiplexer(Decoder[Received]):
    def __init__(
        self,
        options: Mapping[str, str],
        *,
        messages: bool = False,
        rename: Callable[[str, str], str] | None = None,
    ) -> None:
        """`rename(sender, column)` names columns."""
        decode_text(b"0000", options.get("encoding", ""))  # refuses a name that is none, at once
        super().__init__(options, messages=messages)
        self._rename = rename
        self._readers: dict[str, MessageReader | StreamReader] = {}
        self._oldest_waiting: list[Line] = []

    def read(self, received: Received) -> list[ParsedPiece]:
        pieces = []
        for sender, sent in received.items():
            if sender not in self._readers:
                if len(self._readers) == limits.SENDERS:
                    why = f"more than {limits.SENDERS} senders, such as {excerpt(sender)}"
                    self.context.tally("message{s} refused", len(sent), why)
                    continue
                kind = MessageReader if self.messages else StreamReader
                self._readers[sender] = kind(self.context)
            for retained, alike in groupby(sent, lambda data: isinstance(data, Retained)):
                read = self._readers[sender].read(list(alike))
                pieces += [self._from(sender, piece, retained) for piece in read]
        return pieces

    def interrupt(self) -> None:
        for reader in self._readers.values():
            reader.interrupt()

    def close(self) -> list[ParsedPiece]:
        self.context.count_waiting(())
        return [self._from(name, p) for name, each in self._readers.items() for p in each.close()]

    def count_waiting(self) -> None:
        """Count the lines that are held back, if the oldest already was at the last call."""
        lines = [line for reader in self._readers.values() for line in reader.waiting()]
        self.context.count_waiting(lines if lines[:1] == self._oldest_waiting else ())
        self._oldest_waiting = lines[:1]

    def _from(self, sender: str, piece: ParsedPiece, retained: bool = False) -> ParsedPiece:
        if rename := self._rename:
            piece = replace(
                piece,
                columns={rename(sender, name): values for name, values in piece.columns.items()},
                units={rename(sender, name): unit for name, unit in piece.units.items()},
                id_column=piece.id_column and rename(sender, piece.id_column),
                retained=retained,
            )
        if not sender:
            return piece
        return replace(piece, provenance=Provenance(device=sender[-limits.NAME_CHARS :]))
