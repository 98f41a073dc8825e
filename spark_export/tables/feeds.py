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
from spark_export.tables.samples import WRITER

GAP_S = 1
GAP_STEPS = 5
EARTH_RADIUS_M = 6_371_008.8

_FEED = [*EXERCISE, "object"]
_WRITER = [*_FEED, "session"]
_BY_FEED = "PARTITION BY team, exercise, object"
_BY_WRITER = f"{_BY_FEED}, session"


def feed_seconds(samples: DataFrame, sample_blocks: DataFrame) -> DataFrame:
    """Each second in which a session reported to a feed, its last position, and its usual step.

    `skipped` counts the entries before the `next` sample that no export holds. Whatever needs
    samples in order works on this, which even a busy feed keeps small.
    """
    lat, lon = "try_element_at(readings, 'lat')", "try_element_at(readings, 'lon')"
    located = f"abs({lat}) <= 90 AND abs({lon}) <= 180"
    each = derived(samples, second=slot("time", 1), at=f"if({located}, unix_micros(time), NULL)")
    counted = aggregated(
        each,
        ["writer", "second"],
        relative="bool_or(relative)",
        samples="count(*)",
        first="min(time)",
        last="max(time)",
        first_entry="min(sequence)",
        last_entry="max(sequence)",
        lat=f"max_by({lat}, at)",
        lon=f"max_by({lon}, at)",
    )
    writers = sample_blocks.select("writer", *_WRITER).distinct()
    following = f"OVER ({_BY_WRITER} ORDER BY second)"
    paced = derived(
        writers.join(counted, "writer", "inner").drop("writer"),
        next=f"lead(first) {following}",
        skipped=f"greatest(lead(first_entry) {following} - last_entry - 1, 0)",
    ).drop("first_entry", "last_entry")
    step = f"percentile({seconds('first', 'next')} / samples, 0.5) OVER ({_BY_WRITER})"
    lone_second = f"try_divide({seconds('first', 'last')}, samples - 1)"
    return derived(paced, step_s=f"coalesce({step}, {lone_second})").drop("second")


def feeds(
    samples: DataFrame, feed_seconds: DataFrame, names: DataFrame, settings: Settings
) -> DataFrame:
    """Each channel's statistics. Time over a limit is the samples over it × its usual step."""
    given = [F.lit(each) for name, top in settings.limits.items() for each in (name, float(top))]
    limit = F.try_element_at(F.create_map(*given).cast("map<string, double>"), F.col("channel"))
    values = samples.selectExpr(
        "writer", "relative", "time", "explode(readings) AS (channel, value)"
    )
    written = aggregated(
        values.withColumn("limit", limit),
        ["writer", "channel"],
        n="count(*)",
        relative="bool_or(relative)",
        since="min(time)",
        until="max(time)",
        min="min(value)",
        mean="avg(value)",
        max="max(value)",
        variance="var_pop(value)",
        limit="max(limit)",
        over="sum(int(value > limit))",
    )
    # A channel that is in only some rows has a longer step; one that began late has not.
    lasting = written.join(derived(feed_seconds, writer=WRITER).drop("relative"), "writer", "inner")
    covered = aggregated(
        lasting.where("last >= since AND first <= until"),
        [*_FEED, *written.columns],
        covered_s="sum(step_s * samples)",
    )
    channel = f"OVER ({_BY_FEED}, channel)"
    channels = aggregated(
        derived(covered, overall=f"sum(mean * n) {channel} / sum(n) {channel}"),
        [*_FEED, "channel"],
        samples="sum(n)",
        relative="bool_or(relative)",
        first="min(since)",
        last="max(until)",
        rate_hz="try_divide(sum(n) FILTER (WHERE covered_s IS NOT NULL), sum(covered_s))",
        min="min(min)",
        mean="max(overall)",
        max="max(max)",
        stddev="sqrt(sum(n * (variance + pow(mean - overall, 2))) / sum(n))",
        limit="max(limit)",
        over_limit_s="sum(over * covered_s / n)",
    )
    units = names.selectExpr("team", "id AS object", "explode(units) AS (channel, unit)")
    table = channels.join(units, ["team", "object", "channel"], "left")
    return with_object_names(table, names).select(
        *EXERCISE,
        *OBJECT,
        *("channel", "unit", "samples", "relative", "first", "last", "rate_hz"),
        *("min", "mean", "max", "stddev", "limit", "over_limit_s"),
    )


def feed_gaps(feed_seconds: DataFrame, missed: DataFrame, names: DataFrame) -> DataFrame:
    """A feed's silences, and their `cause`.

    `sensor`: nothing was published. `missing`: something was, and no export holds it. `publisher`:
    one session stopped, and another took up later. `network`: one member was out of reach.
    """
    long = f"{seconds('last', 'next')} > greatest({GAP_S}, {GAP_STEPS} * step_s)"
    span = [*_FEED, "relative", "last AS start", "next AS end"]
    within = feed_seconds.where(long).selectExpr(
        *span, "if(skipped > 0, 'missing', 'sensor') AS cause"
    )
    stints = aggregated(
        feed_seconds,
        _WRITER,
        relative="bool_or(relative)",
        last="max(last)",
        step_s="max(step_s)",
        next="min(first)",
    )
    before = f"""OVER ({_BY_FEED}, relative ORDER BY next, session
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"""
    between = derived(stints, last=f"max(last) {before}").where(long)
    silent = within.unionByName(between.selectExpr(*span, "'publisher' AS cause"))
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
    before = f"OVER ({_BY_FEED} ORDER BY last, session)"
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
