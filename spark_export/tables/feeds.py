"""What sensors read, when they fell silent, and how far those with a position went."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_export.settings import Settings
from spark_export.tables.expressions import (
    EXERCISE,
    OBJECT,
    aggregated,
    derived,
    seconds,
    slot,
    with_object_names,
)

GAP_S = 1
GAP_STEPS = 5
EARTH_RADIUS_M = 6_371_008.8

_FEED = [*EXERCISE, "object"]
_BY_FEED = "PARTITION BY team, exercise, object"


def feed_seconds(samples: DataFrame) -> DataFrame:
    """Each second in which a feed reported, with its last position and the feed's usual step.

    Whatever needs samples in order works on this, which even a busy feed keeps small.
    """
    lat, lon = "try_element_at(readings, 'lat')", "try_element_at(readings, 'lon')"
    located = f"abs({lat}) <= 90 AND abs({lon}) <= 180"
    each = derived(samples, second=slot("time", 1), at=f"if({located}, unix_micros(time), NULL)")
    counted = aggregated(
        each,
        [*_FEED, "second"],
        relative="bool_or(relative)",
        samples="count(*)",
        first="min(time)",
        last="max(time)",
        lat=f"max_by({lat}, at)",
        lon=f"max_by({lon}, at)",
    )
    paced = derived(counted, next=f"lead(first) OVER ({_BY_FEED} ORDER BY second)")
    step = f"percentile({seconds('first', 'next')} / samples, 0.5) OVER ({_BY_FEED})"
    lone_second = f"try_divide({seconds('first', 'last')}, samples - 1)"
    return derived(paced, step_s=f"coalesce({step}, {lone_second})").drop("second")


def feeds(
    samples: DataFrame, feed_seconds: DataFrame, names: DataFrame, settings: Settings
) -> DataFrame:
    """Each channel's statistics. Time over a limit is the samples over it × its usual step."""
    given = [F.lit(each) for name, top in settings.limits.items() for each in (name, float(top))]
    limit = F.try_element_at(F.create_map(*given).cast("map<string, double>"), F.col("channel"))
    values = samples.selectExpr(*_FEED, "relative", "time", "explode(readings) AS (channel, value)")
    channels = aggregated(
        values.withColumn("limit", limit),
        [*_FEED, "channel"],
        samples="count(*)",
        relative="bool_or(relative)",
        first="min(time)",
        last="max(time)",
        min="min(value)",
        mean="avg(value)",
        max="max(value)",
        stddev="stddev_pop(value)",
        limit="max(limit)",
        over="sum(int(value > limit))",
    )
    steps = aggregated(feed_seconds, _FEED, covered_s="max(step_s) * sum(samples)")
    units = names.selectExpr("team", "id AS object", "explode(units) AS (channel, unit)")
    table = channels.join(steps, _FEED, "inner").join(units, ["team", "object", "channel"], "left")
    # A channel that is in only some of the feed's rows has a longer step.
    table = derived(table, step_s="covered_s / samples")
    return with_object_names(table, names).selectExpr(
        *EXERCISE,
        *OBJECT,
        *("channel", "unit", "samples", "relative", "first", "last"),
        "try_divide(1, step_s) AS rate_hz",
        *("min", "mean", "max", "stddev", "limit"),
        "over * step_s AS over_limit_s",
    )


def feed_gaps(feed_seconds: DataFrame, missed: DataFrame, names: DataFrame) -> DataFrame:
    """A feed's silences, caused by the `sensor`, or for one member by the `network`."""
    silent = feed_seconds.where(
        f"{seconds('last', 'next')} > greatest({GAP_S}, {GAP_STEPS} * step_s)"
    ).selectExpr(*_FEED, "'sensor' AS cause", "relative", "last AS start", "next AS end")
    unheard = missed.join(feed_seconds.select(*_FEED), _FEED, "left_semi").selectExpr(
        *_FEED, "'network' AS cause", "false AS relative", "start", "end", "member", "member_name"
    )
    gaps = with_object_names(silent.unionByName(unheard, allowMissingColumns=True), names)
    return gaps.selectExpr(
        *EXERCISE,
        *OBJECT,
        *("cause", "member", "member_name", "relative", "start", "end"),
        f"{seconds('start', 'end')} AS duration_s",
    )


def distance(feed_seconds: DataFrame, names: DataFrame) -> DataFrame:
    """How far each feed with `lat` and `lon` travelled, from at most one fix a second."""
    before = f"OVER ({_BY_FEED} ORDER BY last)"
    legs = derived(
        feed_seconds.where("lat IS NOT NULL"),
        from_lat=f"lag(lat) {before}",
        from_lon=f"lag(lon) {before}",
        leg_s=seconds(f"lag(last) {before}", "last"),
    )
    haversine = """pow(sin(radians(lat - from_lat) / 2), 2)
        + cos(radians(lat)) * cos(radians(from_lat)) * pow(sin(radians(lon - from_lon) / 2), 2)"""
    legs = derived(
        legs,
        leg_m=f"if(from_lat IS NULL, 0, 2 * {EARTH_RADIUS_M}d * asin(sqrt(least({haversine}, 1))))",
    )
    travelled = aggregated(
        legs,
        _FEED,
        fixes="count(*)",
        distance_m="sum(leg_m)",
        duration_s="coalesce(sum(leg_s), 0)",
        top_speed_m_s="max(try_divide(leg_m, leg_s))",
    )
    return with_object_names(travelled, names).select(
        *EXERCISE, *OBJECT, "fixes", "distance_m", "duration_s", "top_speed_m_s"
    )
