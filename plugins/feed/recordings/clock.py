"""A recording's dates, in UTC."""

from plugins.feed.reading import dates
from plugins.feed.reading.context import ParseContext


class WallClock:
    def __init__(self, context: ParseContext) -> None:
        self._context, self._name = context, context.option("zone")
        self._zone = dates.zone(self._name or "UTC")
        self._said = False

    def utc(self, stamp: dates.Stamp) -> float:
        if stamp.offset_s is not None:
            return stamp.seconds - stamp.offset_s
        if not self._said:
            self._said, self._context.guesses["zone"] = True, self._name or "UTC"
            self._context.note(
                f"Times are in the zone {self._name}."
                if self._name
                else "The times name no zone, so they were read as UTC. They are usually local "
                "(--zone changes that)."
            )
        return stamp.seconds - dates.offset_at(stamp.seconds, self._zone)
