"""The last stages of reading, which judge a column by all of its values so far."""

from collections.abc import Iterable, Iterator, Sequence

from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.coordinates import Coordinates
from plugins.feed.reading.devices import Devices
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.sentinels import Sentinels


class Stages:
    def __init__(self, context: ParseContext) -> None:
        self._sentinels = Sentinels(context)
        self._coordinates = Coordinates(context)
        self._devices = Devices(context)

    def finish(self, pieces: Sequence[ParsedPiece]) -> list[ParsedPiece]:
        """Give it all that a live source has just sent."""
        return list(self.finish_each(pieces) if sum(map(self.survey, pieces)) else pieces)

    def survey(self, piece: ParsedPiece) -> bool:
        """Whether it may need work. Give it all of a file, before any goes to `finish_each`."""
        marked = self._sentinels.survey(piece)
        return marked | self._coordinates.survey(piece) | self._devices.survey(piece)

    def finish_each(self, pieces: Iterable[ParsedPiece]) -> Iterator[ParsedPiece]:
        placed = map(self._coordinates.in_degrees, self._sentinels.blank_each(pieces))
        return self._devices.mark_each(placed)
