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
    shifted,
    slot,
)
from spark_export.tables.network import CATCH_UP, latency_counts, latency_quantile

# So few actions, beside an exercise with ten times as many, are somebody tidying up.
STRAY_ACTIONS = 10
# Between clocks that are less sure than this, a latency is a guess.
TIMED_S = 1

_IN_ORDER = "OVER (PARTITION BY team ORDER BY start)"


def exercises(log: Log, names: DataFrame, sessions: DataFrame, settings: Settings) -> DataFrame:
    """A team's runs of activity between long pauses. Each owns the time `since` to `until`."""
    pause_s = settings.pause_hours * 3600
    by_people = log.actions.where("NOT automatic").select("team", "session", "time", "step_s")
    acted = corrected(by_people, sessions).selectExpr(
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
    boundary = shifted("start", f"-{pause_s / 2}")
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
    """One row of headline figures for each exercise, and the change since the team's last.

    A `stray` few actions between exercises have a row too, but are compared with nothing.
    """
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
    things = aggregated(
        objects,
        EXERCISE,
        objects="count_if(entries > 0)",
        samples="sum(samples)",
        partial_feeds="count_if(partial)",
    )
    answers = aggregated(
        responses.where("NOT automatic AND NOT guessed"),
        EXERCISE,
        responses="count(response_s)",
        median_response_s="median(response_s)",
    )
    breaks = aggregated(
        outages.where("cause != 'left'"), EXERCISE, outages="count(*)", outage_s="sum(duration_s)"
    )
    live = f"FILTER (WHERE path != '{CATCH_UP}' AND timed)"
    deliveries = derived(deliveries, timed=f"uncertainty_s < {TIMED_S}")
    arrivals = aggregated(
        latency_counts(deliveries, [*EXERCISE, "path", "timed"]),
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
    table = derived(
        table.fillna(0, [*counts, "partial_feeds", "outages", "outage_s", "deliveries"]),
        duration_s=seconds("start", "end"),
        stray=f"""actions < {STRAY_ACTIONS}
            AND max(actions) OVER (PARTITION BY team) >= 10 * greatest(actions, 1)""",
    )

    def change(column: str) -> str:
        before = f"lag({column}) OVER (PARTITION BY team, stray ORDER BY start)"
        return f"if(stray, NULL, {column} - {before})"

    return derived(
        table,
        balance_change=change("balance"),
        response_change_s=change("median_response_s"),
        outage_change_s=change("outage_s"),
    )
