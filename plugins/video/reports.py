"""What viewers tell the source, through presence: how they fare, and that they need a key frame.

A request names the newest frame its viewer has heard of, and any key frame after that one answers
it. So it can be repeated, delayed or made by a crowd, and still cause only one.
"""

from typing import Annotated

import msgspec

from live_objects import LiveObject, Signal

_MAX_REPORTS = 16


class ReceiverReport(msgspec.Struct, array_like=True, frozen=True):
    run: int
    rung: Annotated[int, msgspec.Meta(ge=0, le=3)]
    key_after: int | None = None
    small_key_after: int | None = None


class Reports:
    """The reports of this process's viewers and everybody else's."""

    def __init__(self, video: LiveObject) -> None:
        self._presence = video.presence
        self._own: dict[object, ReceiverReport] = {}
        self.changed: Signal[[]] = Signal()
        video.presence.subscribe(self.changed.notify)

    def file(self, viewer: object, report: ReceiverReport | None) -> None:
        if self._own.get(viewer) == report:
            return
        if report is None:
            del self._own[viewer]
        else:
            self._own[viewer] = report
        own = list(dict.fromkeys(self._own.values()))[:_MAX_REPORTS]
        self._presence.set("watching", [list(msgspec.structs.astuple(r)) for r in own] or None)
        self.changed.notify()

    def own(self) -> list[ReceiverReport]:
        return list(self._own.values())

    def others(self) -> list[list[ReceiverReport]]:
        """A list for each other peer that is watching."""
        peers = []
        for said in self._presence.others("watching").values():
            try:
                peers.append(msgspec.convert(said, list[ReceiverReport])[:_MAX_REPORTS])
            except msgspec.ValidationError:
                continue
        return [reports for reports in peers if reports]
