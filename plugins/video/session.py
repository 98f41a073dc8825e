"""A video's live side: its stream, who is sending to it, and what the viewers report."""

from collections.abc import Callable
from typing import NamedTuple

from live_objects import LiveObject, Member, Signal, Stream

from . import limits
from .reports import Reports


class OnAir(NamedTuple):
    """Who is sharing to a video now."""

    member: Member
    local: bool
    run: int
    label: str
    halting: bool = False
    """It has lately had long gaps of its own, so silence is no sign of a bad link."""


class MediaSession:
    """All that a sender or a receiver needs of a video. They signal through its presence."""

    def __init__(self, video: LiveObject, stream: Stream) -> None:
        self.stream, self.reports = stream, Reports(video)
        self.clock, self.spawn, self.offload = video.team.clock, video.spawn, video.offload
        self.changed: Signal[[]] = Signal()
        video.presence.subscribe(self.changed.notify)
        self._presence, self._team = video.presence, video.team
        self._own: tuple[OnAir, Callable[[], None]] | None = None

    @property
    def on_air(self) -> OnAir | None:
        sources = [self._own[0]] if self._own else []
        for peer, said in self._presence.others("source").items():
            match said:
                case [int(run), str(label), bool(halting)] if 0 <= run < 1 << 52:
                    if peer.member.role != "viewer":
                        label = label[: limits.MAX_LABEL]
                        sources.append(OnAir(peer.member, False, run, label, halting))
        return max(sources, key=lambda source: source.run, default=None)

    def go_on_air(self, run: int, label: str, stop: Callable[[], None]) -> None:
        self.stop_sharing()
        self._own = (OnAir(self._team.me, True, run, label[: limits.MAX_LABEL]), stop)
        self.set_halting(run, True)
        self.changed.notify()

    def set_halting(self, run: int, halting: bool) -> None:
        if self._own and self._own[0].run == run:
            self._presence.set("source", [run, self._own[0].label, halting])

    def go_off_air(self, run: int) -> None:
        if self._own and self._own[0].run == run:
            self._own = None
            self._presence.set("source", None)
            self.changed.notify()

    def stop_sharing(self) -> None:
        """Stop what this process is sending, if anything."""
        if self._own:
            self._own[1]()
