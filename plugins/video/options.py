"""What a user chooses when sharing video."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from live_objects import Option

from . import limits

SIZE = Option(
    "size", "Largest picture", "Lines, as in 720p (the default).", ("720p", "360p", "540p", "1080p")
)
FPS = Option("fps", "Frames a second", "At most this many. The default is 30.")
BITRATE = Option("bitrate", "Bit rate", "In kbit/s. The default is 2500 at 720p, less if smaller.")
RECORD = Option("record", "Record", "Also keep a recording, as a new object.", flag=True)
LOOP = Option("loop", "Loop", "Start the file again when it ends.", flag=True)
MUTE = Option("mute", "Mute", "Leave out the sound of a network camera or a file.", flag=True)
MICROPHONE = Option("microphone", "Microphone", "Send sound from: default, or a device's name.")


@dataclass(frozen=True)
class Quality:
    lines: int = 720
    fps: float = 30
    kbits: float | None = None

    @classmethod
    def chosen(cls, options: Mapping[str, str]) -> Self:
        return cls(
            int(SIZE.number(options, 90, 1080, unit="p") or cls.lines),
            FPS.number(options, 1, limits.MAX_FPS) or cls.fps,
            BITRATE.number(options, limits.MIN_KBITS, limits.MAX_KBITS, unit="k"),
        )

    def bits_per_s(self, pixels: int) -> int:
        # Larger pictures need fewer bits for each pixel.
        kbits = self.kbits or 2500 * (pixels / (1280 * 720)) ** 0.75
        return int(1000 * max(limits.MIN_KBITS, kbits))
