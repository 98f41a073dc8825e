"""What turns a link's deliveries into rows."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.piece import ParsedPiece

T = TypeVar("T")


class Decoder(Generic[T]):
    def __init__(self, options: Mapping[str, str], *, messages: bool = True) -> None:
        """Whole `messages` that have come are still read when the source is stopped."""
        self.context, self.messages = ParseContext(options, live=True), messages

    def read(self, received: T) -> list[ParsedPiece]:
        raise NotImplementedError

    def interrupt(self) -> None:
        """The link dropped: what is half read must not be joined to whatever comes next."""

    def close(self) -> list[ParsedPiece]:
        """The rows that were held back."""
        return []

    def count_waiting(self) -> None:
        """Count what has been held back since the last call."""


class Decoded(Decoder[list[ParsedPiece]]):
    """For a link whose library gives it values rather than bytes."""

    def read(self, received: list[ParsedPiece]) -> list[ParsedPiece]:
        return received
