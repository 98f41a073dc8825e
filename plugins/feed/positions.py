"""The positions in a feed's rows."""

import math

import numpy as np

from live_objects import Position, Series, Track
from plugins.feed.names import is_no_angle
from plugins.feed.rows import numeric


def positions(series: Series) -> Track:
    """The rows with a fix. Receivers report 0, 0 when they have none."""
    columns = numeric(series)
    if "lat" not in columns or "lon" not in columns:
        return Track((), series.provenance)
    lat, lon = columns["lat"], columns["lon"]
    if is_no_angle(series.units.get("lat", "")):
        return Track((), series.provenance)
    lon = np.where((lon > 180) & (lon <= 360), lon - 360, lon)  # as buoys and models count
    fixed = (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    heights = (
        v for n, v in columns.items() if n.lower() in ("altitude", "alt", "elevation", "ele")
    )
    table = np.column_stack([series.time, lat, lon, next(heights, np.full(len(lat), np.nan))])
    found = (
        Position(None if series.relative else at, north, east, up if math.isfinite(up) else None)
        for at, north, east, up in table[fixed].tolist()
    )
    return Track(found, series.provenance, series.origin)
