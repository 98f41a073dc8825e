"""Sessions, and how far each one's clock was from the team's.

No clock is trusted. Each pair of sessions that met measured the difference between their clocks,
most exactly when the round trip was shortest. The team's clock is the median of the members'
clocks as the best-connected session saw them, with the owner breaking a tie. Every session takes
its offset through the best-connected session that it met.
"""

from pyspark.sql import DataFrame

from spark_export.reading import Log
from spark_export.tables.expressions import MEMBER, aggregated, derived, seconds, shifted

_SESSION = ["team", "session"]


def links(log: Log) -> DataFrame:
    """What each session measured of each other. `offset_s` is the other's clock minus its own."""
    readings = log.links.select(
        *_SESSION, "member", "other_session", "time", "rtt_s", "loss", "offset_s"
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
    # Reduced first by a plain aggregate, which is many times quicker than the one below.
    written = aggregated(
        derived(log.entries, page="if(object IS NULL, sequence, NULL)"),
        [*_SESSION, "member", "page"],
        first="min(time)",
        last="max(time)",
    ).selectExpr(*_SESSION, "member", "page", "explode(array(first, last)) AS time")
    present = log.presence.selectExpr(*_SESSION, "member", "time", "event")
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
            """CASE WHEN pages < last_page THEN 'has holes' WHEN stopped THEN 'complete'
                WHEN state = 'running' THEN 'running' WHEN pages = 0 THEN 'missing'
                ELSE 'cut short' END AS log""",
        )
    )


def sessions(launches: DataFrame, links: DataFrame) -> DataFrame:
    """Each launch of Muster: when it ran, how fast its clock was, and how whole its log is."""
    measured = launches.join(_offsets(launches, links), _SESSION, "left")
    laptop = "OVER (PARTITION BY team, member)"
    clocked = derived(
        measured,
        clock_basis=f"""CASE WHEN offset_s IS NOT NULL THEN 'measured'
            WHEN count(offset_s) {laptop} > 0 THEN 'same laptop' ELSE 'unchecked' END""",
        clock_offset_s=f"coalesce(offset_s, percentile(offset_s, 0.5) {laptop}, 0)",
        uncertainty_s=f"""coalesce(uncertainty_s,
            max(uncertainty_s) {laptop} + max(offset_s) {laptop} - min(offset_s) {laptop})""",
    )
    return clocked.selectExpr(
        *_SESSION,
        *MEMBER,
        f"{shifted('raw_start', '-clock_offset_s')} AS start",
        f"{shifted('raw_end', '-clock_offset_s')} AS end",
        f"{seconds('raw_start', 'raw_end')} AS duration_s",
        "raw_start",
        "clock_offset_s",
        "uncertainty_s",
        "clock_basis",
        "log",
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
        "if(role = 'owner', 3, 2) AS weight",
        f"coalesce({seconds('raw_start', 'raw_end')}, 0) AS other_duration_s",
    )
    met = both_ways.join(others, ["team", "other_session"], "inner")
    votes = aggregated(
        met,
        [*_SESSION, "other_member", "weight"],
        best="min(struct(uncertainty_s, offset_s))",
    )
    views = aggregated(
        votes,
        _SESSION,
        members_met="count(*)",
        ahead_s="-percentile(best.offset_s, 0.5, bigint(weight))",
    ).withColumnRenamed("session", "other_session")
    standing = "members_met, other_duration_s, other_session"
    return aggregated(
        met.join(views, ["team", "other_session"], "inner"),
        _SESSION,
        offset_s=f"max_by(ahead_s - offset_s, struct({standing}, -uncertainty_s, offset_s))",
        uncertainty_s=f"max_by(uncertainty_s, struct({standing}, -uncertainty_s, offset_s))",
    )
