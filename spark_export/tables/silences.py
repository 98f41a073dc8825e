"""When a sender's samples stopped, for a while or for good, and what the log says of why."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_export.tables.expressions import (
    EXERCISE,
    OBJECT,
    aggregated,
    derived,
    first_of,
    seconds,
    with_object_names,
)
from spark_export.tables.samples import FEED, SENDER, SERIES

GAP_S = 1
GAP_STEPS = 5
# Samples may be published in batches, but a wait of this long is a silence all the same.
STALE_S = 10
# Once the exercise is over, a sensor is often switched off a little before its laptop.
PACKING_UP_S = 60

_LONG = f"greatest({GAP_S}, {GAP_STEPS} * step_s)"
_USUAL = f"greatest({_LONG}, least(2 * batch_s, {STALE_S}))"


def feed_gaps(
    feed_seconds: DataFrame,
    missing_samples: DataFrame,
    missed: DataFrame,
    actions: DataFrame,
    sessions: DataFrame,
    exercises: DataFrame,
    names: DataFrame,
) -> DataFrame:
    """Each sender's silences, their `cause`, and whether it `resumed`.

    `sensor`: nothing was published. `missing`: something was, and no export holds it. `publisher`:
    its session had ended. `unknown`: the evidence ends. `network`: one member was out of reach.
    `channel`: the sender went on without that one.
    """
    long = f"{seconds('last', 'next')} > {_LONG}"
    span = [*SERIES, "last AS start", "next AS end", "true AS resumed"]
    measured = feed_seconds.where("publisher IS NOT NULL")
    within = measured.where(long).selectExpr(*span, "if(skipped > 0, 'missing', 'sensor') AS cause")
    stints = aggregated(
        measured,
        [*SERIES, "session"],
        last="max(last)",
        step_s="max(step_s)",
        next="min(first)",
        live="bool_or(live)",
        began="min(published)",
        heard="max(published)",
        batch_s="max(step_s) * sum(samples) / size(collect_set(published))",
    )
    before = f"""OVER (PARTITION BY {", ".join(SERIES)} ORDER BY next, session
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"""
    between = derived(stints, last=f"max(last) {before}").where(long)
    unheard = missed.join(measured.select(*FEED), FEED, "left_semi").selectExpr(
        *(*FEED, "'network' AS cause", "false AS relative", "start", "end", "true AS resumed"),
        *("member", "member_name"),
    )
    gaps = (
        within.unionByName(between.selectExpr(*span, "'publisher' AS cause"))
        .unionByName(_for_good(_finals(stints, actions), missing_samples, sessions, exercises))
        .unionByName(_of_channels(measured), allowMissingColumns=True)
        .unionByName(unheard, allowMissingColumns=True)
    )
    return with_object_names(gaps, names).selectExpr(
        *(*EXERCISE, *OBJECT, *SENDER, "run", "channel"),
        *("cause", "resumed", "member", "member_name", "relative", "start", "end"),
        f"{seconds('start', 'end')} AS duration_s",
    )


def _of_channels(measured: DataFrame) -> DataFrame:
    """A channel's pauses, by its own step. The time that its whole sender paused does not count."""
    series = f"PARTITION BY {', '.join(SERIES)}"
    in_order = f"{series} ORDER BY first, session"
    earlier = f"OVER ({in_order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
    whole = f"OVER ({in_order} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    waits = derived(
        measured,
        wait_s=seconds("last", f"lead(first) OVER ({in_order})"),
        sets=f"size(array_distinct(flatten(collect_set(shapes.channels) {whole})))",
    )
    paused = f"if(wait_s > {_LONG}, wait_s, 0)"
    totals = derived(
        # Most senders' channels always come together, and those need no row for each.
        waits.where("sets > 1"),
        paused_s=f"coalesce(sum({paused}) {earlier}, 0)",
        lacking=f"coalesce(sum(skipped) {earlier}, 0)",
    )
    second = [*SERIES, "session", "first", "paused_s", "lacking"]
    heard = aggregated(
        derived(totals.selectExpr(*second, "inline(shapes)"), channel="explode(channels)"),
        [*second, "channel"],
        samples="sum(samples)",
        since="timestamp_micros(min(first_us))",
        start="timestamp_micros(max(last_us))",
    )
    channel = f"OVER ({series}, channel ORDER BY first, session)"
    spans = derived(
        heard,
        end=f"lead(since) {channel}",
        paused_s=f"lead(paused_s) {channel} - paused_s",
        lacking=f"lead(lacking) {channel} - lacking",
    )
    step = f"percentile({seconds('since', 'end')} / samples, 0.5) OVER ({series}, channel)"
    long = f"{seconds('start', 'end')} - paused_s > {_LONG}"
    return (
        derived(spans, step_s=step)
        .where(long)
        .selectExpr(
            *(*SERIES, "channel", "start", "end", "true AS resumed"),
            "if(lacking > 0, 'missing', 'channel') AS cause",
        )
    )


def _finals(stints: DataFrame, actions: DataFrame) -> DataFrame:
    """Each live sender's last stint, unless it went straight on into a template's copy."""
    senders = ", ".join([*FEED, *SENDER])
    final = first_of(stints.where("live"), senders, "heard DESC, last DESC, session")
    replaced = actions.where("action = 'replaced'").selectExpr("object AS original", "re AS object")
    copies = stints.join(replaced, "object", "inner").selectExpr(
        "original", "publisher AS carrier", "device AS through", "began AS went_on"
    )
    carried = f"""object = original AND publisher = carrier AND device <=> through
        AND abs({seconds("heard", "went_on")}) <= {_USUAL} + {GAP_S}"""
    return final.join(copies, F.expr(carried), "left_anti")


def _for_good(
    final: DataFrame, missing_samples: DataFrame, sessions: DataFrame, exercises: DataFrame
) -> DataFrame:
    """Judged by when samples were published, since their own times may be on any clock."""
    unsure = missing_samples.where("reason NOT IN ('trimmed', 'holes')")
    placed = (
        final.where("step_s IS NOT NULL")
        .join(sessions.selectExpr("team", "session", "end AS quit", "log"), ["team", "session"])
        .join(exercises.selectExpr(*EXERCISE, "end AS ended", "until"), EXERCISE, "inner")
        .join(unsure.select(*FEED, "reason"), FEED, "left")
    )
    during = f"{seconds('heard', 'ended')} > {_USUAL}"
    after = f"{seconds('heard', 'least(quit, until)')} > greatest({_USUAL}, {PACKING_UP_S})"
    return placed.where(f"{during} OR {after}").selectExpr(
        *(*FEED, *SENDER, "run", "false AS relative", "heard AS start", "false AS resumed"),
        f"if({during}, ended, least(quit, until)) AS end",
        f"""CASE WHEN reason IS NOT NULL THEN 'unknown'
            WHEN quit >= ended OR {seconds("heard", "quit")} > greatest({_USUAL}, {STALE_S})
                THEN 'sensor'
            WHEN log = 'complete' THEN 'publisher' ELSE 'unknown' END AS cause""",
    )
