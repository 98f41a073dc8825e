"""The made-up valley of the demo, in metres east and north of its middle."""

import math

MIDDLE = 46.5530, 8.0200
M_PER_DEGREE = 111_320

SUMMIT = 40, 130
LAKE = 330, -560
SECTORS = {
    "Sector A": [(-400, 60), (-310, 460), (10, 560), (40, 130), (-20, -210), (-310, -180)],
    "Sector B": [(40, 130), (10, 560), (370, 340), (440, 20), (210, -230), (-20, -210)],
}


def road(lap: float) -> tuple[float, float]:
    """A place on the road round the ridge. It leaves the trailhead at 0, and is back at 1."""
    turn = math.tau * lap
    reach = 1 + 0.07 * math.sin(3 * turn + 1) + 0.04 * math.sin(7 * turn) + math.sin(13 * turn) / 70
    return -500 * reach * math.sin(turn + 0.35), 110 - 560 * reach * math.cos(turn + 0.35)


def dog_team(step: int) -> str:
    """Its position as it is read over the radio. It goes round and round in Sector B."""
    lat, lon = on_earth(230 + 110 * math.cos(step / 2), 130 + 170 * math.sin(step / 2))
    return f"{lat:.4f}, {lon:.4f}"


def on_earth(east_m: float, north_m: float) -> tuple[float, float]:
    lat, lon = MIDDLE
    return lat + north_m / M_PER_DEGREE, lon + east_m / M_PER_DEGREE / math.cos(math.radians(lat))
