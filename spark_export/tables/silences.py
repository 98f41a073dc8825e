"""When a sender's samples stopped, for a while or for good, and what the log says of why."""

from pyspark.sql import DataFrame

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


def feed_gaps(
    feed_seconds: DataFrame,
    missing_samples: DataFrame,
    missed: DataFrame,
    sessions: DataFrame,
    exercises: DataFrame,
    names: DataFrame,
) -> DataFrame:
    """Each sender's silences, their `cause`, and whether it `resumed`.

    `sensor`: nothing was published. `missing`: something was, and no export holds it. `publisher`:
    its session had ended. `unknown`: the evidence ends. `network`: one member was out of reach.
    """
    long = f"{seconds('last', 'next')} > greatest({GAP_S}, {GAP_STEPS} * step_s)"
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
        .unionByName(_for_good(stints, missing_samples, sessions, exercises))
        .unionByName(unheard, allowMissingColumns=True)
    )
    return with_object_names(gaps, names).selectExpr(
        *(*EXERCISE, *OBJECT, *SENDER, "run"),
        *("cause", "resumed", "member", "member_name", "relative", "start", "end"),
        f"{seconds('start', 'end')} AS duration_s",
    )


def _for_good(
    stints: DataFrame, missing_samples: DataFrame, sessions: DataFrame, exercises: DataFrame
) -> DataFrame:
    """Judged by when samples were published, since their own times may be on any clock."""
    senders = ", ".join([*FEED, *SENDER])
    final = first_of(stints.where("live"), senders, "heard DESC, last DESC, session")
    unsure = missing_samples.where("reason NOT IN ('trimmed', 'holes')")
    placed = (
        final.where("step_s IS NOT NULL")
        .join(sessions.selectExpr("team", "session", "end AS quit", "log"), ["team", "session"])
        .join(exercises.selectExpr(*EXERCISE, "end AS ended", "until"), EXERCISE, "inner")
        .join(unsure.select(*FEED, "reason"), FEED, "left")
    )
    usual = f"greatest({GAP_S}, {GAP_STEPS} * step_s, least(2 * batch_s, {STALE_S}))"
    during = f"{seconds('heard', 'ended')} > {usual}"
    after = f"{seconds('heard', 'least(quit, until)')} > greatest({usual}, {PACKING_UP_S})"
    return placed.where(f"{during} OR {after}").selectExpr(
        *(*FEED, *SENDER, "run", "false AS relative", "heard AS start", "false AS resumed"),
        f"if({during}, ended, least(quit, until)) AS end",
        f"""CASE WHEN reason IS NOT NULL THEN 'unknown'
            WHEN quit >= ended OR {seconds("heard", "quit")} > greatest({usual}, {STALE_S})
                THEN 'sensor'
            WHEN log = 'complete' THEN 'publisher' ELSE 'unknown' END AS cause""",
    )
