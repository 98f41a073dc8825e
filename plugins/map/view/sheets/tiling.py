"""Which scale, and which pieces of ground, put some places on pages."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from live_objects import MusterError
from plugins.map.coordinates import to_utm
from plugins.map.geodesy import Point, wrap_longitude
from plugins.map.view.camera import Floats
from plugins.map.view.sheets import limits
from plugins.map.view.sheets.frame import MM, Frame, to_plane

USUAL_SCALES = (
    *(100, 200, 500, 1_000, 2_500, 5_000, 10_000, 15_000, 20_000, 25_000),
    *(50_000, 100_000, 250_000, 500_000, 1_000_000),
)
_LONE_SCALE = 10_000  # for one marker, which would fit any
_OVERLAP = 10 * MM
_AROUND = 6 * MM  # on each side, for the labels of what lies at the edge


class BeyondUtm(MusterError):
    pass


class Extent(NamedTuple):
    zone: int
    east: float  # of its middle
    north: float
    across_m: float
    down_m: float

    @classmethod
    def of(cls, places: Floats) -> "Extent":
        lats, lons = places.T
        lons = (lons - lons[0] + 180) % 360 - 180 + lons[0]
        lat, lon = (float(each.min() + each.max()) / 2 for each in (lats, lons))
        if (utm := to_utm(Point(lat, wrap_longitude(lon)))) is None:
            raise BeyondUtm("A map prints to scale from 80°S to 84°N, where there is a UTM grid.")
        metres = to_plane(utm.zone, places)
        low, high = metres.min(axis=0), metres.max(axis=0)
        if (high - low).max() > limits.SPAN_M:
            raise BeyondUtm(
                f"What is on this map spans over {limits.SPAN_M // 1000:,} km, which is too far to "
                "print to scale. Print a part of it (--around names one)."
            )
        return cls(utm.zone, *((low + high) / 2).tolist(), *(high - low).tolist())

    def counts(self, scale: int, width: int, height: int, around: float = _AROUND) -> list[int]:
        """Of pages across and down."""
        needs = (side * 1000 * MM / scale + 2 * around for side in (self.across_m, self.down_m))
        return [
            max(1, math.ceil((need - _OVERLAP) / (room - _OVERLAP)))
            for need, room in zip(needs, (width, height), strict=True)
        ]

    def best_scale(self, width: int, height: int, around: float = _AROUND) -> int:
        """The largest of the usual ones at which it fits a page."""
        if not (self.across_m or self.down_m):
            return _LONE_SCALE
        fitting = (s for s in USUAL_SCALES if self.counts(s, width, height, around) == [1, 1])
        return next(fitting, USUAL_SCALES[-1])

    def tiles(self, scale: int, width: int, height: int) -> list[list[Frame]]:
        """Rows of frames, from the north-west, which overlap a little."""
        across, down = self.counts(scale, width, height)
        if across * down > limits.PAGES:
            raise MusterError(
                f"At 1:{scale:,} that takes {across * down:,} pages, and a printout has at most "
                f"{limits.PAGES}. It fits one at 1:{self.best_scale(width, height):,}."
            )
        middle = Frame(self.zone, self.east, self.north, scale, width, height)
        east, south = ((side - _OVERLAP) * middle.metres_per_pixel for side in (width, height))
        return [
            [
                replace(
                    middle,
                    east=self.east + (column - (across - 1) / 2) * east,
                    north=self.north - (row - (down - 1) / 2) * south,
                )
                for column in range(across)
            ]
            for row in range(down)
        ]


def overview(frames: list[Frame], width: int, height: int) -> Frame:
    """One frame that shows them all, at a scale of two figures."""
    one, middles = frames[0], np.array([(each.east, each.north) for each in frames])
    sides = np.ptp(middles, axis=0) / one.metres_per_pixel + (one.width, one.height)
    least = one.scale * float((sides / (width - _AROUND, height - _AROUND)).max())
    step = 10 ** (int(math.log10(least)) - 1)
    east, north = middles.mean(axis=0).tolist()
    return Frame(one.zone, east, north, math.ceil(least / step) * step, width, height)
