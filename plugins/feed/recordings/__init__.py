"""What a watch, a bike computer or a drone recorded: FIT, TCX and DJI's SRT.

Each is parsed here alone. A feed takes every channel, and a map takes the track.
"""

from live_objects import Reader, Source
from plugins.feed import options
from plugins.feed.recordings.kinds import OPTIONS, SUFFIXES, Recording, fits_feed, kind_of

__all__ = ["OPTIONS", "READER", "SOURCE", "SUFFIXES", "Recording", "kind_of"]

READER = Reader(
    "feed",
    "Readings of a watch or a drone",
    f"{__name__}.reader:read",
    suffixes=SUFFIXES,
    fits=fits_feed,
    options=OPTIONS,
)
SOURCE = Source(
    "feed",
    "Watch or drone file",
    "plugins.feed.any_file:open_file",
    example="run.fit",
    matches=lambda spec: spec.lower().endswith(SUFFIXES),
    browse=True,
    options=[options.PACE, options.SPEED, options.AGAIN, *OPTIONS],
)
