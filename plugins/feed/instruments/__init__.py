"""The binary files of instruments, robots and drones, and sheets. Light to import."""

import pkgutil
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from live_objects import (
    SHEET,
    SHEET_SUFFIXES,
    Contents,
    MusterError,
    Option,
    Reader,
    Series,
    Source,
    Writer,
)
from plugins.feed import options
from plugins.feed.reading.context import ParseContext

TOPICS = Option(
    "topics", "Topics", help="The topics to read, such as imu,gps*; or else all", from_file="many"
)
_OF_TIME = [o for o in options.LINES if o.name in ("time", "time-unit", "dates", "zone")]
_OF_COLUMNS = [*_OF_TIME, *(o for o in options.LINES if o.name == "device")]
_OF_CELLS = [o for o in options.LINES if o.name not in ("delimiter", "encoding")]


def chosen_topics(found: Mapping[str, str], context: ParseContext) -> list[str]:
    """`found` has a remark on each topic, for the preview's list."""
    return TOPICS.pick({TOPICS.name: context.option(TOPICS.name)}, found)


class Format(NamedTuple):
    label: str
    module: str
    """Its `batches(path, context)` yields the file's rows."""
    suffixes: tuple[str, ...]
    magic: bytes | None
    options: list[Option]
    tabular: bool = False
    """Whether such a file may as well be a table. Its module's `inspect(path)` then says."""

    def fits(self, name: str, head: bytes) -> float:
        if self.magic and head.startswith(self.magic):
            return 0.3 if self.tabular else 0.95
        return 0.5 * name.lower().endswith(self.suffixes)

    def batches(self, path: Path) -> Callable[..., Iterable[Series]]:
        return partial(pkgutil.resolve_name(f"{__name__}.{self.module}:batches"), path)

    def read(self, path: Path, options: Mapping[str, str]) -> Contents:
        from plugins.feed.sources.file import log_contents

        return log_contents(path, options, self.batches(path))

    def reader(self) -> Reader:
        return Reader(
            "feed",
            self.label,
            self.read,
            suffixes=self.suffixes,
            fits=self.fits,
            inspect=f"{__name__}.{self.module}:inspect" if self.tabular else None,
            options=self.options,
        )


FORMATS = [
    Format("PX4 log", "ulog", (".ulg", ".ulog"), b"ULog\x01\x125", [TOPICS]),
    Format("MCAP recording", "recording", (".mcap",), b"\x89MCAP0\r\n", [TOPICS]),
    Format("LabVIEW TDMS", "tdms", (".tdms",), b"TDSm", [TOPICS, *_OF_TIME]),
    Format("Parquet log", "parquet", (".parquet",), b"PAR1", _OF_COLUMNS, tabular=True),
    Format("Sheet of readings", "sheet", SHEET_SUFFIXES, None, [SHEET, *_OF_CELLS], tabular=True),
]


def format_of(name: str, head: bytes) -> Format | None:
    """By its first bytes, or else by its name."""
    signed = (each for each in FORMATS if each.magic and head.startswith(each.magic))
    named = (each for each in FORMATS if name.lower().endswith(each.suffixes))
    return next(signed, None) or next(named, None)


def open_file(kind: Format, path: Path, given: Mapping[str, str]) -> Callable[..., Awaitable[None]]:
    from plugins.feed.sources.file import log_publisher

    if TOPICS in kind.options and (given.get("pace") or given.get("speed")):
        raise MusterError("A file of topics is published at once, and cannot be replayed (--pace).")
    return log_publisher(path, given, kind.batches(path))


SOURCE = Source(
    "feed",
    "Instrument file or sheet",
    "plugins.feed.any_file:open_file",
    example="flight.ulg",
    matches=lambda spec: any(spec.lower().endswith(each.suffixes) for each in FORMATS),
    browse=True,
    options=[TOPICS, SHEET, options.PACE, options.SPEED, options.AGAIN, *_OF_CELLS],
)
READERS = [each.reader() for each in FORMATS]
WRITERS = [
    Writer.of_port("series", "parquet", ".parquet", f"{__name__}.export:write_parquet"),
    Writer.of_port("series", "mcap", ".mcap", f"{__name__}.export:write_mcap"),
]
