"""How far each sender of positions went. A receiver's noise is no movement.

A fix counts only once it is further from the last that counted than noise could have put it. That
`resolution_m` comes from the track itself: how far fixes stray from the line between their
neighbours, which steady movement leaves alone.
"""

from pyspark.sql import DataFrame

from spark_export.tables.expressions import (
    EXERCISE,
    OBJECT,
    aggregated,
    derived,
    with_object_names,
)
from spark_export.tables.samples import SENDER, SERIES, marked_partial

EARTH_RADIUS_M = 6_371_008.8
# A good receiver drifts by less than the first. Strays beyond the second are turns.
FINEST_M, COARSEST_M = 15, 100
# So many times the median stray is 8.6 standard deviations of the noise.
STRAYS = 6
ENOUGH_FIXES = 20
# Speed is taken over strides this many times as long, of which noise is a small part.
SPEED_STRIDE = 5
# One fix that leaps away this fast, and straight back, is the receiver's error.
LEAP_M_S = 50

_IN_ORDER = f"OVER (PARTITION BY {', '.join(SERIES)} ORDER BY last, session)"


def distance(feed_seconds: DataFrame, missing_samples: DataFrame, names: DataFrame) -> DataFrame:
    """How far each sender with `lat` and `lon` travelled in each run, from one fix a second."""
    fixes = derived(
        feed_seconds.where("lat IS NOT NULL"),
        fix="""named_struct('t', unix_micros(last) / 1e6, 'z', sin(radians(lat)),
            'x', cos(radians(lat)) * cos(radians(lon)),
            'y', cos(radians(lat)) * sin(radians(lon)))""",
    )
    around = derived(fixes, a=f"lag(fix) {_IN_ORDER}", b=f"lead(fix) {_IN_ORDER}")
    across = _apart("a", "b")
    leap = " AND ".join(
        f"{_apart('fix', end)} > greatest({LEAP_M_S} * abs(fix.t - {end}.t), 5 * {across})"
        for end in "ab"
    )
    stray = " + ".join(f"pow(fix.{axis} - (a.{axis} + b.{axis}) / 2, 2)" for axis in "xyz")
    noise = f"{STRAYS} * {EARTH_RADIUS_M}d * median(sqrt({stray}))"
    tracks = aggregated(
        around.where(f"a IS NULL OR b IS NULL OR NOT ({leap})"),
        SERIES,
        track="sort_array(collect_list(fix))",
        fixes="count(*)",
        duration_s="(max(unix_micros(last)) - min(unix_micros(last))) / 1e6",
        resolution_m=f"""greatest({FINEST_M},
            if(count(*) < {ENOUGH_FIXES}, 0, least({noise}, {COARSEST_M})))""",
    )
    walked = derived(
        tracks,
        walk=_walk("resolution_m"),
        strides=_walk(f"{SPEED_STRIDE} * resolution_m"),
        final="element_at(track, -1)",
    )
    table = derived(walked, distance_m=f"if(walk.m = 0, 0, walk.m + {_apart('walk.at', 'final')})")
    table = derived(
        table, top_speed_m_s="greatest(strides.top, try_divide(distance_m, duration_s))"
    )
    return with_object_names(marked_partial(table, missing_samples), names).select(
        *EXERCISE,
        *OBJECT,
        *SENDER,
        *("run", "partial", "fixes", "distance_m", "resolution_m", "duration_s", "top_speed_m_s"),
    )


def _apart(one: str, other: str) -> str:
    """The great circle between two fixes, in metres."""
    chord = " + ".join(f"pow({one}.{axis} - {other}.{axis}, 2)" for axis in "xyz")
    return f"(2 * {EARTH_RADIUS_M}d * asin(least(sqrt({chord}) / 2, 1)))"


def _walk(stride_m: str) -> str:
    """Goes along the track in strides: where it got to, how far, and its top speed."""
    leg = _apart("so_far.at", "onto")
    return f"""aggregate(track, named_struct('at', track[0], 'm', 0d, 'top', 0d),
        (so_far, onto) -> if({leg} <= {stride_m}, so_far, named_struct('at', onto,
            'm', so_far.m + {leg},
            'top', greatest(so_far.top, try_divide({leg}, onto.t - so_far.at.t)))))"""
