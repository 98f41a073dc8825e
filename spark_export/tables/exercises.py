"""Where one exercise ends and the next begins, and how they compare."""

from pyspark.sql import DataFrame

from spark_export.reading import Log
from spark_export.settings import Settings
from spark_export.tables.expressions import (
    EXERCISE,
    aggregated,
    corrected,
    derived,
    seconds,
    slot,
)
from spark_export.tables.network import CATCH_UP, latency_counts, latency_quantile

_IN_ORDER = "OVER (PARTITION BY team ORDER BY start)"


def exercises(log: Log, names: DataFrame, sessions: DataFrame, settings: Settings) -> DataFrame:
    """A team's runs of activity between long pauses. Each owns the time `since` to `until`."""
    pause_s = settings.pause_hours * 3600
    acted = corrected(log.actions.select("team", "session", "time"), sessions).selectExpr(
        "team", "time AS start", "time AS end", f"{slot('time', 60)} AS minute"
    )
    # A team of sensors alone has one exercise, as long as its sessions.
    marks = acted.unionByName(sessions.select("team", "start", "end"), allowMissingColumns=True)
    minutes = aggregated(marks, ["team", "minute"], start="min(start)", end="max(end)")
    minutes = derived(minutes, acts="count(minute) OVER (PARTITION BY team)").where(
        "minute IS NOT NULL OR acts = 0"
    )
    paused = derived(minutes, pause_s=seconds(f"lag(end) {_IN_ORDER}", "start"))
    numbered = derived(paused, exercise=f"1 + count_if(pause_s > {pause_s}) {_IN_ORDER}")
    spans = aggregated(numbered, EXERCISE, start="min(start)", end="max(end)")
    # On a whole minute, because samples are placed a minute at a time.
    boundary = f"timestamp_seconds(floor((double(start) - {pause_s / 2}) / 60) * 60)"
    teams = names.where("kind = 'team'").selectExpr("team", "name")
    return spans.join(teams, "team", "left").selectExpr(
        *EXERCISE,
        "coalesce(name, left(team, 8)) AS team_name",
        "start",
        "end",
        f"if(exercise = 1, timestamp'1583-01-01 00:00:00Z', {boundary}) AS since",
        f"coalesce(lead({boundary}) {_IN_ORDER}, timestamp'9999-01-01 00:00:00Z') AS until",
    )


def trends(
    exercises: DataFrame,
    participation: DataFrame,
    objects: DataFrame,
    responses: DataFrame,
    outages: DataFrame,
    deliveries: DataFrame,
) -> DataFrame:
    """One row of headline figures for each exercise, and the change since the team's last."""
    # The inverse of the sum of squared shares: how many equal workers would look the same.
    effective = "try_divide(1, sum(share * share))"
    people = aggregated(
        participation,
        EXERCISE,
        members="count(*)",
        silent_members="count_if(actions = 0)",
        actions="sum(actions)",
        balance=f"try_divide({effective} - 1, count(*) - 1)",
    )
    things = aggregated(objects, EXERCISE, objects="count(*)", samples="sum(samples)")
    answers = aggregated(
        responses, EXERCISE, responses="count(response_s)", median_response_s="median(response_s)"
    )
    breaks = aggregated(
        outages.where("cause != 'left'"), EXERCISE, outages="count(*)", outage_s="sum(duration_s)"
    )
    live = f"FILTER (WHERE path != '{CATCH_UP}')"
    arrivals = aggregated(
        latency_counts(deliveries, [*EXERCISE, "path"]),
        EXERCISE,
        deliveries="sum(deliveries)",
        direct_share="sum(if(path = 'direct', deliveries, 0)) / sum(deliveries)",
        median_latency_ms=f"{latency_quantile(0.5)} {live}",
        p95_latency_ms=f"{latency_quantile(0.95)} {live}",
    )
    table = exercises.select(*EXERCISE, "team_name", "start", "end")
    for figures in (people, things, answers, breaks, arrivals):
        table = table.join(figures, EXERCISE, "left")
    counts = ["members", "silent_members", "actions", "objects", "samples", "responses"]
    return derived(
        table.fillna(0, [*counts, "outages", "outage_s", "deliveries"]),
        duration_s=seconds("start", "end"),
        balance_change=f"balance - lag(balance) {_IN_ORDER}",
        response_change_s=f"median_response_s - lag(median_response_s) {_IN_ORDER}",
        outage_change_s=f"outage_s - lag(outage_s) {_IN_ORDER}",
    )
