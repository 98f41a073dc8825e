"""“Look here”: a link to a moment or a span of a board, with its channels.

A link is text that anybody may have written. It names nothing but times and ids in this team.
"""

import math
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from PySide6.QtGui import QGuiApplication

from live_objects import Tile, wording
from ui import limits
from ui.kit.linked import SharedTime, Span, shared_time_of

_START = "muster:look?"
# It ends on a letter or a digit, so that a sentence's full stop is no part of it.
LOOK_LINK = re.compile(re.escape(_START) + r"[\w%=&/.+~-]*[\w+]", re.ASCII)
_ID = re.compile(r"[0-9a-f]{16,24}|")
_LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date


class Look(NamedTuple):
    board: str = ""
    time: float | None = None
    """The moment to replay, on the team's clock. Without one, the board stays live."""
    span: Span | None = None
    cursors: Span | None = None
    channels: tuple[str, ...] = ()
    seen_by: str = ""

    @classmethod
    def of(cls, shared: SharedTime) -> "Look":
        """What a window shows now."""
        time, seen_by = (head.time, head.seen_by) if (head := shared.playhead) else (None, "")
        return cls(shared.board, time, shared.span, shared.cursors, shared.channels, seen_by)

    @classmethod
    def parse(cls, text: object) -> "Look | None":
        """None for whatever is not a sound link."""
        if not isinstance(text, str) or len(text) > limits.LINK_CHARS:
            return None
        if not LOOK_LINK.fullmatch(text):
            return None
        pairs = parse_qsl(text.removeprefix(_START))
        given = dict(pairs)
        board, seen_by = given.get("board", ""), given.get("by", "")
        channels = tuple(value for key, value in pairs if key == "c")[: limits.LINK_CHANNELS]
        try:
            time = _seconds(given["at"]) if "at" in given else None
            span, cursors = (_span(given.get(key)) for key in ("span", "cursors"))
        except ValueError:
            return None
        sound = _ID.fullmatch(board) and _ID.fullmatch(seen_by)
        return cls(board, time, span, cursors, channels, seen_by) if sound else None

    @property
    def link(self) -> str:
        """Channels that do not fit are left out: `parse` it to see which remain."""
        pairs = [("c", channel) for channel in self.channels[: limits.LINK_CHANNELS]]
        pairs += [("by", self.seen_by)] if self.seen_by else []
        pairs += [("at", repr(float(self.time)))] if self.time is not None else []
        for key, span in (("span", self.span), ("cursors", self.cursors)):
            if span:
                ends = f"{float(span.start)!r}~{float(span.end)!r}"
                pairs.append((key, ends + "s" * span.relative))
        pairs.append(("board", self.board or "0" * 24))
        while len(text := _START + urlencode(pairs, safe="/")) > limits.LINK_CHARS:
            del pairs[sum(key == "c" for key, _ in pairs) - 1]
        return text

    @property
    def words(self) -> str:
        """Such as "Look at 14:02:10 to 14:02:15 (pressure and thrust)"."""
        if (span := self.cursors or self.span) and span.relative:
            places = 3 - math.floor(math.log10(abs(span.end - span.start) or 1))
            when = " to ".join(f"{round(end, places):.12g} s" for end in (span.start, span.end))
        elif span:
            when = f"{wording.moment(span.start)} to {wording.moment(span.end, span.start)}"
        else:
            when = "the board" if self.time is None else wording.moment(self.time)
        names = (wording.printable(each.partition("/")[2]) for each in self.channels)
        named = wording.listing(wording.shortened(name, 24) for name in names if name)
        return f"Look at {when} ({named})" if named else f"Look at {when}"

    def copy(self) -> str:
        """Put it on the clipboard. Returns what to tell the user."""
        QGuiApplication.clipboard().setText(link := self.link)
        lost = len(self.channels) - len((Look.parse(link) or self).channels)
        also = f" It had no room for {wording.count(lost, 'channel')}." if lost else ""
        return f"Copied a link. Paste it into a chat or a document.{also}"


def copy_look(tile: Tile, time: float | None = None) -> None:
    """Copy a link to what the board's plots show; with a date, to the board as it was then."""
    look = Look.of(shared_time_of(tile.window() or tile))
    tile.notify((look if time is None else look._replace(time=time)).copy())


def open_look(tile: Tile, look: Look) -> None:
    shared_time_of(tile.window() or tile).asked.notify(look)


def _seconds(text: str) -> float:
    if not abs(seconds := float(text)) < _LAST_TIME:
        raise ValueError(text)
    return seconds


def _span(text: str | None) -> Span | None:
    if text is None:
        return None
    start, end = map(_seconds, text.removesuffix("s").split("~"))
    if start > end:
        raise ValueError(text)
    return Span(start, end, text.endswith("s")) if start < end else None
