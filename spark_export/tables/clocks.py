"""Sessions, and how far each one's clock was from the team's.

No clock is trusted. Each pair of sessions that met measured the difference between their clocks,
most exactly when the round trip was shortest. The team's clock is the median of the members'
clocks as the best-connected session saw them, with the owner breaking a tie. Every session takes
its offset through the best-connected session that it met.

A clock that was set in mid-session is read as if it had not been. In the median it counts as it
was last set, and for half as much as one that was left alone.
"""

from pyspark.sql import DataFrame

from spark_export.reading import Log
from spark_export.tables.expressions import MEMBER, STEP, aggregated, derived, seconds, shifted

_SESSION = ["team", "session"]


def links(log: Log) -> DataFrame:
    """What each session measured of each other. `offset_s` is the other's clock minus its own."""
    readings = log.links.selectExpr(
        *(*_SESSION, "member", "other_session", "time", "rtt_s", "loss"),
        f"offset_s - {STEP} AS offset_s",
    ).distinct()
    best = "min(struct(rtt_s, offset_s)) FILTER (WHERE offset_s + rtt_s IS NOT NULL)"
    # Each reading bounds the offset. If no one offset fits them all, a clock drifted or was set.
    drift = "greatest(max(offset_s - rtt_s / 2) - min(offset_s + rtt_s / 2), 0)"
    return aggregated(
        readings,
        [*_SESSION, "member", "other_session"],
        readings="count(*)",
        mean_rtt_ms="avg(rtt_s) * 1000",
        mean_loss="avg(loss)",
        worst_loss="max(loss)",
        offset_s=f"{best}.offset_s",
        uncertainty_s=f"{best}.rtt_s / 2 + {drift}",
    )


def launches(log: Log, names: DataFrame) -> DataFrame:
    """Each session that the log mentions, by its own clock, and how whole its log is."""
    unset = {"time": shifted("time", f"-{STEP}"), "step_s": STEP}
    # Reduced first by a plain aggregate, which is many times quicker than the one below.
    written = aggregated(
        derived(log.entries, page="if(object IS NULL, sequence, NULL)", **unset),
        [*_SESSION, "member", "page", "step_s"],
        first="min(time)",
        last="max(time)",
        first_clock="min(clock)",
        last_clock="max(clock)",
    ).selectExpr(
        *_SESSION,
        "member",
        "page",
        "step_s",
        "first_clock",
        "last_clock",
        "explode(array(first, last)) AS time",
    )
    present = derived(log.presence, **unset).select(*_SESSION, "member", "time", "step_s", "event")
    seen = log.presence.where("other_session IS NOT NULL AND other_member IS NOT NULL").selectExpr(
        "team", "other_session AS session", "other_member AS member"
    )
    mentions = written.unionByName(present, True).unionByName(seen, True)
    known = aggregated(
        mentions,
        _SESSION,
        member="coalesce(min(member) FILTER (WHERE time IS NOT NULL), min(member))",
        raw_start="min(time)",
        raw_end="max(time)",
        clock_step_s="coalesce(max(struct(time, step_s)).step_s, 0)",
        last_clock="max(last_clock)",
        stepped_clock="min(first_clock) FILTER (WHERE step_s != 0)",
        pages="size(collect_set(page))",
        last_page="max(page)",
        stopped="count_if(event = 'stop') > 0",
    )
    known_as = "name || coalesce(' (formerly ' || former || ')', '') AS name"
    members = names.selectExpr("team", "id AS member", known_as, "type AS role")
    states = names.selectExpr("team", "id AS session", "type AS state")
    return (
        known.join(members, ["team", "member"], "left")
        .join(states, _SESSION, "left")
        .selectExpr(
            *_SESSION,
            "member",
            "coalesce(name, left(member, 8)) AS member_name",
            "role",
            "raw_start",
            "raw_end",
            *("clock_step_s", "last_clock", "stepped_clock"),
            """CASE WHEN pages < last_page THEN 'has holes' WHEN stopped THEN 'complete'
                WHEN state = 'running' THEN 'running' WHEN pages = 0 THEN 'missing'
                ELSE 'cut short' END AS log""",
        )
    )


def sessions(launches: DataFrame, links: DataFrame) -> DataFrame:
    """Each launch of Muster: when it ran, how fast its clock was, and how whole its log is."""
    measured = launches.join(_offsets(launches, links), _SESSION, "left")
    clocked = derived(
        _with_guesses(measured),
        clock_basis="""CASE WHEN offset_s IS NOT NULL THEN 'measured'
            WHEN guess_s IS NOT NULL THEN 'same laptop' ELSE 'unchecked' END""",
        clock_offset_s="coalesce(offset_s, coalesce(guess_s, 0) - clock_step_s)",
        uncertainty_s="coalesce(uncertainty_s, doubt_s)",
    )
    return clocked.selectExpr(
        *_SESSION,
        *MEMBER,
        f"{shifted('raw_start', '-clock_offset_s')} AS start",
        f"{shifted('raw_end', '-clock_offset_s')} AS end",
        f"{seconds('raw_start', 'raw_end')} AS duration_s",
        "raw_start",
        "clock_offset_s",
        "clock_step_s",
        "uncertainty_s",
        "clock_basis",
        "log",
    )


def _with_guesses(measured: DataFrame) -> DataFrame:
    """An unmeasured session's last offset: the median of the same laptop's others at the time."""
    # A window, since a join of `measured` with itself would work out every offset three times.
    laptop = "OVER (PARTITION BY team, member)"
    known = "if(offset_s IS NULL, NULL, struct(offset_s, stepped_clock, clock_step_s))"
    others = derived(
        measured,
        known=f"collect_list({known}) {laptop}",
        worst_s=f"max(uncertainty_s) {laptop}",
        ended="if(clock_step_s = 0, last_clock, NULL)",
    )
    then = "other -> other.offset_s + if(ended < other.stepped_clock, 0, other.clock_step_s)"
    offsets = f"if(offset_s IS NULL, sort_array(transform(known, {then})), NULL)"
    return derived(
        derived(others, offsets=offsets),
        guess_s="""(get(offsets, int((size(offsets) - 1) / 2))
            + get(offsets, int(size(offsets) / 2))) / 2""",
        doubt_s="worst_s + array_max(offsets) - array_min(offsets)",
    )


def _offsets(launches: DataFrame, links: DataFrame) -> DataFrame:
    # A reading serves both ends, and each end knows its own clock exactly.
    both_ways = links.where("offset_s IS NOT NULL").selectExpr(
        "team",
        """stack(4,
            session, other_session, offset_s, uncertainty_s,
            other_session, session, -offset_s, uncertainty_s,
            session, session, 0d, 0d,
            other_session, other_session, 0d, 0d
        ) AS (session, other_session, offset_s, uncertainty_s)""",
    )
    others = launches.selectExpr(
        "team",
        "session AS other_session",
        "member AS other_member",
        "if(role = 'owner', 3, 2) * if(clock_step_s = 0, 2, 1) AS weight",
        "clock_step_s",
        f"coalesce({seconds('raw_start', 'raw_end')}, 0) AS other_duration_s",
    )
    met = both_ways.join(others, ["team", "other_session"], "inner")
    votes = aggregated(
        met,
        [*_SESSION, "other_member"],
        best="min(struct(uncertainty_s, offset_s + clock_step_s AS offset_s, weight))",
    )
    views = aggregated(
        votes,
        _SESSION,
        members_met="count(*)",
        ahead_s="-percentile(best.offset_s, 0.5, bigint(best.weight))",
    ).withColumnRenamed("session", "other_session")
    standing = "members_met, other_duration_s, other_session"
    return aggregated(
        met.join(views, ["team", "other_session"], "inner"),
        _SESSION,
        offset_s=f"max_by(ahead_s - offset_s, struct({standing}, -uncertainty_s, offset_s))",
        uncertainty_s=f"max_by(uncertainty_s, struct({standing}, -uncertainty_s, offset_s))",
    )
