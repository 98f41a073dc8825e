"""Numbers on a board, made safe whatever a script or a teammate wrote."""

import math
from typing import Any

MAX_REACH = 1e6


def read_number(value: Any, low: float, high: float) -> float:
    sound = isinstance(value, int | float) and not math.isnan(value)
    return float(min(max(value if sound else 0, low), high))


def read_pair(value: Any, low: float = -MAX_REACH, high: float = MAX_REACH) -> tuple[float, float]:
    x, y = value if isinstance(value, list) and len(value) == 2 else [0, 0]
    return read_number(x, low, high), read_number(y, low, high)
