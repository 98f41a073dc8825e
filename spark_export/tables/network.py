"""How fast changes arrived, who was out of reach, and what they missed meanwhile."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_export.reading import Log
from spark_export.tables.expressions import (
    EXERCISE,
    MEMBER,
    OBJECT,
    aggregated,
    corrected,
    derived,
    seconds,
    shifted,
    slot,
)

CATCH_UP = "catch-up"
# Teammates notice a silence only after some seconds, so an outage began before they logged it.
NOTICE_S = 10
LATE_MS = 1000
# A witness who takes it back at once had been asleep, or had lost a packet or two.
SHORTEST_S = 1
# Back later than this after the last action, a laptop was put away rather than cut off.
AFTERMATH_S = 3600
# Entries meet only the outages of their own minute, give or take a multiple of this many.
_MINUTES = 256


def latency_counts(deliveries: DataFrame, keys: list[str]) -> DataFrame:
    """Deliveries counted by latency, to 0.1 ms, so that exact quantiles need little memory."""
    tenths = derived(deliveries, tenths="bigint(latency_ms * 10 + 0.5)")
    return aggregated(tenths, [*keys, "tenths"], deliveries="count(*)")


def latency_quantile(share: float) -> str:
    return f"percentile(tenths / 10, {share}, deliveries)"


def latency(deliveries: DataFrame) -> DataFrame:
    """How many entries reached each member by each path, and how long they took."""
    keys = [*EXERCISE, *MEMBER, "path"]
    return aggregated(
        latency_counts(deliveries, keys),
        keys,
        deliveries="sum(deliveries)",
        median_ms=latency_quantile(0.5),
        p95_ms=latency_quantile(0.95),
        p99_ms=latency_quantile(0.99),
        max_ms="max(tenths) / 10",
    )


def outages(log: Log, sessions: DataFrame, exercises: DataFrame) -> DataFrame:
    """The times when more teammates had lost a member than could still reach them.

    It rests on the others' logs, so it covers a member who never came back. The `cause` is
    `cut off`, `restarted` (came back as a new session without having said goodbye) or `left`.
    """
    order = "ORDER BY time, session, other_session, event"
    by_subject = f"OVER (PARTITION BY team, other_member {order})"
    by_observer = f"OVER (PARTITION BY team, other_member, member {order})"
    by_pair = f"OVER (PARTITION BY team, other_member, member, session, other_session {order})"

    # Three levels of running sums: pairs of sessions, pairs of members, then the whole team.
    pairs = derived(
        _sightings(log, sessions).repartition("team", "other_member"),
        sees=_step("int(event = 'up')", by_pair),
        lost=_step("int(event IN ('down', 'left'))", by_pair),
    )
    views = derived(pairs, sees=f"sum(sees) {by_observer}", lost=f"sum(lost) {by_observer}")
    votes = derived(views, vote=_step("if(sees > 0, -1, int(lost > 0))", by_observer))
    states = derived(votes, out=f"int(sum(vote) {by_subject} > 0)")
    changes = derived(states, change=_step("out", by_subject)).where("change != 0")
    spans = derived(
        changes,
        back=f"lead(time) {by_subject}",
        back_event=f"lead(event) {by_subject}",
        back_session=f"lead(other_session) {by_subject}",
    ).where("change = 1")

    bounds = exercises.selectExpr("team AS of_team", "exercise", "since", "until", "end AS ended")
    placed = spans.join(
        bounds, F.expr("team = of_team AND time >= since AND time < until"), "inner"
    )
    soon = f"back < until AND {seconds('greatest(time, ended)', 'back')} <= {AFTERMATH_S}"
    placed = derived(placed, soon=soon, returned=f"back_event = 'up' AND {soon}").where(
        "soon OR time < ended"
    )
    table = placed.selectExpr(
        *EXERCISE,
        "other_member AS member",
        "other_name AS member_name",
        "time AS start",
        "if(soon, back, ended) AS end",
        "returned",
        """CASE WHEN event = 'left' THEN 'left'
            WHEN returned AND back_session != other_session THEN 'restarted'
            ELSE 'cut off' END AS cause""",
        "event",
    )
    # Going home is no outage, nor is being outvoted because the last witness went home.
    # Nor is the moment between two commands.
    real = f"""(event = 'down' AND duration_s >= {SHORTEST_S})
        OR (event = 'left' AND returned AND duration_s >= {NOTICE_S})"""
    return derived(table, duration_s=seconds("start", "end")).where(real).drop("event")


def _step(state: str, window: str) -> str:
    return f"{state} - lag({state}, 1, 0) {window}"


def _sightings(log: Log, sessions: DataFrame) -> DataFrame:
    """Each `up`, `down` and `left`. A witness abstains with `slept`, and a `void` at its end."""
    pair = ["team", "session", "member", "other_session", "other_member"]
    seen = log.presence.where("event NOT IN ('start', 'stop') AND other_member != member")
    ends = sessions.select("team", "session", "end")
    others = sessions.selectExpr("team", "session AS other_session", "member_name AS other_name")
    # A repeated row changes no state, so overlapping exports need no cleaning here.
    return (
        aggregated(corrected(seen, sessions), pair, events="collect_set(struct(time, event))")
        .join(ends, ["team", "session"], "inner")
        .join(others, ["team", "other_session"], "inner")
        .selectExpr(
            *pair,
            "other_name",
            "inline(array_append(events, named_struct('time', end, 'event', 'void')))",
        )
    )


def missed(outages: DataFrame, entries: DataFrame, deliveries: DataFrame) -> DataFrame:
    """For each outage and object, what others wrote that reached the member late or never."""
    previous = "lag(end) OVER (PARTITION BY team, member ORDER BY start)"
    windows = outages.selectExpr(
        *EXERCISE,
        *MEMBER,
        "start",
        "end",
        f"greatest({shifted('start', f'-{NOTICE_S}')}, {previous}) AS opened",
    )
    first, last = slot("opened", 60), slot("end", 60)
    minutes = f"sequence({first}, least({last}, {first} + {_MINUTES - 1}))"
    windows = derived(windows, minute=f"explode(transform({minutes}, m -> pmod(m, {_MINUTES})))")

    def by_minute(rows: DataFrame, time: str) -> DataFrame:
        return derived(rows, minute=f"pmod({slot(time, 60)}, {_MINUTES})")

    written = entries.selectExpr(*EXERCISE, *OBJECT, "entry", "member AS author", "time", "actions")
    meanwhile = (
        by_minute(written, "time")
        .join(windows, [*EXERCISE, "minute"], "inner")
        .where("author != member AND time >= opened AND time < end")
    )
    # Narrowed before the join, so that only deliveries from around an outage are shuffled.
    arrivals = (
        by_minute(deliveries, "written")
        .join(windows, [*EXERCISE, "member", "minute"], "inner")
        .where("written >= opened AND written < end")
        .selectExpr("entry", "member", "time AS arrived", "path", "latency_ms")
    )
    late = meanwhile.join(arrivals, ["entry", "member"], "left").where(
        f"arrived IS NULL OR (arrived >= start AND (path = '{CATCH_UP}' OR latency_ms > {LATE_MS}))"
    )
    return aggregated(
        late,
        [*EXERCISE, *MEMBER, "start", "end", *OBJECT],
        entries="count(*)",
        actions="sum(actions)",
        never_arrived="count_if(arrived IS NULL)",
        caught_up="max(arrived)",
    )
