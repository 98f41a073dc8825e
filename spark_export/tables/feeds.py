"""What sensors read. Two senders, two runs or two units are never one series."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_export.reading import Log
from spark_export.settings import Settings
from spark_export.tables.expressions import (
    EXERCISE,
    OBJECT,
    aggregated,
    derived,
    first_of,
    seconds,
    slot,
    with_object_names,
)
from spark_export.tables.samples import FEED, SENDER, SERIES, WRITER, marked_partial
from spark_export.tables.silences import GAP_S, GAP_STEPS

# One session's part of a series.
_STINT = ["writer", "device", "run_id", "relative"]


def feed_seconds(samples: DataFrame, sample_blocks: DataFrame) -> DataFrame:
    """Each second in which a sender reported to a feed, its last position, and its usual step.

    `skipped` counts the entries before the `next` sample that no export holds, and `shapes` has
    each set of channels that came together. Whatever needs samples in order works on this, which
    even a busy feed keeps small.
    """
    lat, lon = "try_element_at(readings, 'lat')", "try_element_at(readings, 'lon')"
    located = f"abs({lat}) <= 90 AND abs({lon}) <= 180"
    each = derived(samples, second=slot("time", 1), at=f"if({located}, unix_micros(time), NULL)")
    alike = {"published": "max(published)", "live": "bool_or(live)", "position": "min(position)"}
    shapes = aggregated(
        derived(each, channels="map_keys(readings)"),
        [*_STINT, "second", "channels"],
        samples="count(*)",
        first="min(time)",
        last="max(time)",
        **alike,
        first_entry="min(sequence)",
        last_entry="max(sequence)",
        located="max(at)",
        lat=f"max_by({lat}, at)",
        lon=f"max_by({lon}, at)",
    )
    counted = aggregated(
        shapes,
        [*_STINT, "second"],
        shapes="""sort_array(collect_list(struct(
            unix_micros(first) AS first_us, unix_micros(last) AS last_us, samples, channels)))""",
        samples="sum(samples)",
        first="min(first)",
        last="max(last)",
        **alike,
        first_entry="min(first_entry)",
        last_entry="max(last_entry)",
        lat="max_by(lat, located)",
        lon="max_by(lon, located)",
    )
    writers = sample_blocks.select("writer", *FEED, "session", "publisher", "publisher_name")
    rows = writers.distinct().join(counted, "writer", "inner").repartition("team", "object")

    # A session numbers its entries from 1, whichever of its senders each is for.
    entries = "PARTITION BY team, object, session, publisher ORDER BY first_entry"
    reached = f"max(last_entry) OVER ({entries} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
    sender = ", ".join([*FEED, "publisher", "device"])
    holed = derived(
        rows,
        hole=f"greatest(first_entry - coalesce({reached}, 0) - 1, 0)",
        began=f"min(struct(published, first_entry, position)) OVER (PARTITION BY {sender}, run_id)",
    )
    runs = f"dense_rank() OVER (PARTITION BY {sender}, run_id IS NULL ORDER BY began, run_id)"
    numbered = derived(
        holed,
        lacking=f"sum(hole) OVER ({entries})",
        holes=f"bool_or(hole > 0) OVER (PARTITION BY {', '.join(FEED)})",
        run=f"if(run_id IS NULL, NULL, bigint({runs}))",
    )
    stint = f"PARTITION BY team, object, {', '.join(_STINT)}"
    paced = derived(
        numbered,
        next=f"lead(first) OVER ({stint} ORDER BY second)",
        skipped=f"greatest(lead(lacking) OVER ({stint} ORDER BY second) - lacking, 0)",
    )
    step = f"percentile({seconds('first', 'next')} / samples, 0.5) OVER ({stint})"
    lone_second = f"try_divide({seconds('first', 'last')}, samples - 1)"
    return derived(paced, step_s=f"coalesce({step}, {lone_second})").drop(
        "writer", "second", "first_entry", "last_entry", "position", "hole", "began", "lacking"
    )


def missing_samples(
    log: Log, feed_seconds: DataFrame, entries: DataFrame, exercises: DataFrame, names: DataFrame
) -> DataFrame:
    """Each object whose samples these exports may not hold in full, and the `reason`.

    What one laptop lacked is made good by a later export that lacked nothing.
    """
    thing = ["team", "object"]
    made = aggregated(entries, thing, made="min(exercise)")
    sampled = aggregated(feed_seconds, thing, sampled="min(exercise)")
    marks = (
        log.holdings.join(made, thing, "inner")
        .join(sampled, thing, "left")
        .join(exercises.select(*EXERCISE, "end"), "team", "inner")
        .where("exercise >= made")
    )
    # Trimming takes the oldest rows, so it spared whatever came after some that remain.
    marks = derived(marks, lack="if(lack = 'trimmed' AND exercise > sampled, NULL, lack)")
    judged = aggregated(
        marks,
        [*FEED, "end"],
        whole="max(time) FILTER (WHERE lack IS NULL)",
        latest="max(struct(time, lack)) FILTER (WHERE lack IS NOT NULL)",
    )
    lacked = judged.where(
        "latest IS NOT NULL AND (whole IS NULL OR whole < least(latest.time, end))"
    )
    holed = feed_seconds.where("holes").selectExpr(*FEED, "'holes' AS reason").distinct()
    both = lacked.selectExpr(*FEED, "latest.lack AS reason").unionByName(holed)
    once = first_of(both, ", ".join(FEED), order="reason = 'holes'")
    return with_object_names(once, names).select(*EXERCISE, *OBJECT, "reason")


def feeds(
    samples: DataFrame,
    feed_seconds: DataFrame,
    missing_samples: DataFrame,
    names: DataFrame,
    settings: Settings,
) -> DataFrame:
    """Each channel's statistics. Time over a limit is the samples over it × its usual step."""
    written = _limited(_written(samples, feed_seconds, names, settings), settings)
    # A channel that is in only some rows has a longer step; one that began late has not.
    part = f"OVER (PARTITION BY {', '.join(_STINT)}, channel, unit)"
    written = derived(
        written, since=f"min(since) {part}", until=f"max(until) {part}", share=f"n / sum(n) {part}"
    )
    paces = derived(feed_seconds, writer=WRITER).selectExpr(
        *(f"{key} AS of_{key}" for key in _STINT),
        *(*FEED, "publisher", "publisher_name", "run"),
        *("live", "first", "last", "step_s", "samples"),
    )
    same = " AND ".join(f"{key} <=> of_{key}" for key in _STINT)
    covered = aggregated(
        written.join(paces, F.expr(f"{same} AND last >= since AND first <= until"), "inner"),
        [*FEED, "publisher", "publisher_name", "run", *written.columns],
        covered_s="sum(step_s * samples * share)",
        live="bool_or(live)",
    )
    series = ", ".join(SERIES)
    channel = f"OVER (PARTITION BY {series}, channel, unit)"
    channels = aggregated(
        derived(covered, overall=f"sum(mean * n) {channel} / sum(n) {channel}"),
        [*SERIES, "channel", "unit"],
        samples="sum(n)",
        live="bool_or(live)",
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
    early = seconds(
        f"max(last) OVER (PARTITION BY {series}, channel)",
        f"max(last) OVER (PARTITION BY {series})",
    )
    long = f"samples >= {GAP_STEPS} AND {early} > greatest({GAP_S}, {GAP_STEPS} / rate_hz)"
    table = derived(
        channels, computed="publisher IS NULL", stopped_early_s=f"if({long}, {early}, NULL)"
    )
    return with_object_names(marked_partial(table, missing_samples), names).select(
        *(*EXERCISE, *OBJECT, *SENDER, "run", "channel", "unit", "computed", "partial", "live"),
        *("samples", "relative", "first", "last", "rate_hz", "stopped_early_s"),
        *("min", "mean", "max", "stddev", "limit", "over_limit_s"),
    )


def _written(
    samples: DataFrame, feed_seconds: DataFrame, names: DataFrame, settings: Settings
) -> DataFrame:
    """Counts the samples over every limit, because a channel's unit is known only afterwards."""
    over = ", ".join(f"count_if(value > double('{top}'))" for top in settings.limits.values())
    written = aggregated(
        samples.selectExpr(*_STINT, "units", "time", "explode(readings) AS (channel, value)"),
        [*_STINT, "units", "channel"],
        n="count(*)",
        since="min(time)",
        until="max(time)",
        min="min(value)",
        mean="avg(value)",
        max="max(value)",
        variance="var_pop(value)",
        over=f"cast(array({over}) AS array<bigint>)",
    )
    writers = feed_seconds.selectExpr(f"{WRITER} AS writer", "team", "object AS id").distinct()
    named = writers.join(names.where("kind = 'object'"), ["team", "id"], "left")
    # The first exports gave units only with the feed's name.
    units = "if(units IS NULL, feed_units, from_json(units, 'map<string, string>'))"
    return derived(
        written.join(named.selectExpr("writer", "units AS feed_units"), "writer", "inner"),
        unit=f"nullif(try_element_at({units}, channel), '')",
    ).drop("feed_units")


def _limited(written: DataFrame, settings: Settings) -> DataFrame:
    """A limit that names no unit is for a channel that has only one."""
    given = written.withColumns(
        {
            "limited": F.lit(list(settings.limits)).cast("array<string>"),
            "tops": F.lit([float(top) for top in settings.limits.values()]).cast("array<double>"),
        }
    )
    alike = "size(collect_set(unit) OVER (PARTITION BY channel)) < 2"
    chosen = derived(
        given,
        which=f"""int(coalesce(nullif(array_position(limited, channel || ' (' || unit || ')'), 0),
            nullif(array_position(limited, if({alike}, channel, NULL)), 0)))""",
    )
    return derived(
        chosen, limit="try_element_at(tops, which)", over="try_element_at(over, which)"
    ).drop("limited", "tops", "which")
