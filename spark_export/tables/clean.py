"""The log with every event once, on the team's clock, in its exercise, with names."""

from pyspark.sql import DataFrame

from spark_export.reading import Log
from spark_export.tables.expressions import (
    EXERCISE,
    MEMBER,
    OBJECT,
    STEP,
    corrected,
    derived,
    first_of,
    in_exercise,
    seconds,
    shifted,
    with_object_names,
)

_WHO_AND_WHEN = [*EXERCISE, "session", *MEMBER, *OBJECT, "time", "raw_time", "uncertainty_s"]
_NAMED = "member_name NULLS LAST"


def set_aside(log: Log) -> DataFrame:
    """Each file that was not read, and why."""
    return log.set_aside


def names(log: Log) -> DataFrame:
    """The latest name of each team, member and object. Namesakes get a part of their id."""
    latest = first_of(log.names, same="team, kind, id", order="time DESC, name, type")
    namesakes = "kind = 'member' AND count(*) OVER (PARTITION BY team, kind, name) > 1"
    return latest.selectExpr(
        "team",
        "kind",
        "id",
        f"if({namesakes}, concat(name, ' (', left(id, 4), ')'), name) AS name",
        "type",
        "units",
        "former",
    )


def entries(log: Log, names: DataFrame, sessions: DataFrame, exercises: DataFrame) -> DataFrame:
    """Each signed batch of changes to an object."""
    once = first_of(log.entries.where("object IS NOT NULL"), same="entry", order=_NAMED)
    placed = in_exercise(_signed(once, sessions), exercises)
    return with_object_names(placed, names).select(
        *_WHO_AND_WHEN, "entry", "sequence", "clock", "size", "actions"
    )


def actions(log: Log, names: DataFrame, sessions: DataFrame, exercises: DataFrame) -> DataFrame:
    """Each thing that was done. Within an object, `clock` gives the order of cause."""
    once = first_of(log.actions, same="entry, position", order=f"details NULLS LAST, {_NAMED}")
    placed = in_exercise(_signed(once, sessions), exercises)
    return with_object_names(placed, names).select(
        *_WHO_AND_WHEN,
        "entry",
        "position",
        "clock",
        "action",
        "count",
        "amount",
        "id",
        "re",
        "automatic",
        "details",
        "known_as",
    )


def _signed(rows: DataFrame, sessions: DataFrame) -> DataFrame:
    """`member_name` is the name held at the time, and `known_as` has all of the member's names."""
    timed = corrected(rows.withColumnRenamed("member_name", "name_then"), sessions)
    return derived(timed, known_as="member_name", member_name="coalesce(name_then, member_name)")


def deliveries(log: Log, names: DataFrame, sessions: DataFrame, entries: DataFrame) -> DataFrame:
    """When each entry first reached each other member, and by which path."""
    # The largest shuffle of the job, so it carries only what the sessions cannot give back.
    arrivals = log.deliveries.select("entry", "session", "time", "step_s", "path").repartition(
        "entry"
    )
    clocks = sessions.select("team", "session", *MEMBER, "clock_offset_s", "uncertainty_s")
    received = derived(
        arrivals.join(clocks, "session", "inner"),
        raw_time="time",
        time=shifted("time", f"-(clock_offset_s + {STEP})"),
    ).drop("step_s")
    first = first_of(received, same="entry, member", order="time, session")
    written = entries.selectExpr(
        "entry",
        "exercise",
        "object",
        "member AS author",
        "time AS written",
        "uncertainty_s AS written_uncertainty_s",
    )
    both = first.join(written, "entry", "inner").where("member != author")
    timed = derived(
        both,
        # What is left of the clocks' error can put an arrival before its departure.
        latency_ms=f"greatest({seconds('written', 'time')} * 1000, 0)",
        uncertainty_s="uncertainty_s + written_uncertainty_s",
    )
    return with_object_names(timed, names).select(
        *_WHO_AND_WHEN, "entry", "author", "written", "path", "latency_ms"
    )
