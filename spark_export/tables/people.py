"""Who did what, on which object, and with whom. Samples and automatic actions are nobody's work."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_export import limits
from spark_export.tables.expressions import (
    EXERCISE,
    MEMBER,
    OBJECT,
    aggregated,
    derived,
    seconds,
    shifted,
    slot,
)

TOGETHER_S = 300


def activity(actions: DataFrame) -> DataFrame:
    """How often each member did each kind of thing to each object."""
    return aggregated(
        actions,
        [*EXERCISE, *OBJECT, *MEMBER, "action", "automatic"],
        count="sum(count)",
        amount="sum(amount)",
        first="min(time)",
        last="max(time)",
    )


def participation(actions: DataFrame, sessions: DataFrame, exercises: DataFrame) -> DataFrame:
    """Each member's share of an exercise's actions. Those who were there and silent have 0."""
    acted = _by_people(actions).selectExpr(
        *EXERCISE, *MEMBER, "object", "count", f"{slot('time', 60)} AS minute"
    )
    minutes = aggregated(acted, [*EXERCISE, *MEMBER, "object", "minute"], count="sum(count)")
    spans = exercises.selectExpr("team AS of_team", "exercise", "start AS began", "end AS ended")
    attended = sessions.join(
        spans, F.expr("team = of_team AND start <= ended AND end >= began"), "inner"
    )
    totals = aggregated(
        minutes.unionByName(attended.select(*EXERCISE, *MEMBER), allowMissingColumns=True),
        [*EXERCISE, *MEMBER],
        actions="coalesce(sum(count), 0)",
        objects="size(collect_set(object))",
        active_minutes="size(collect_set(minute))",
    )
    return derived(
        totals, share="try_divide(actions, sum(actions) OVER (PARTITION BY team, exercise))"
    )


def collaboration(actions: DataFrame) -> DataFrame:
    """For each pair, the occasions when both acted on one object in the same five minutes."""
    occasion = [*EXERCISE, "object", "slot"]
    # Gathered first, so that pairs multiply with the members present and not with their actions.
    present = aggregated(
        derived(_by_people(actions), slot=slot("time", TOGETHER_S))
        .select(*occasion, *MEMBER)
        .distinct(),
        occasion,
        members="collect_set(struct(member, member_name))",
    )
    pairs = (
        present.selectExpr(*occasion, "members", "inline(members)")
        .selectExpr(*occasion, *MEMBER, "inline(members) AS (other_member, other_name)")
        .where("member < other_member")
    )
    return aggregated(
        pairs,
        [*EXERCISE, *MEMBER, "other_member", "other_name"],
        occasions="count(*)",
        objects="size(collect_set(object))",
    )


def objects(entries: DataFrame, feed_seconds: DataFrame, missing_samples: DataFrame) -> DataFrame:
    """How much happened to each object. Computed rows are no samples."""
    by_member = aggregated(
        entries,
        [*EXERCISE, *OBJECT, "member"],
        actions="sum(actions)",
        entries="count(*)",
        bytes="sum(size)",
        first="min(time)",
        last="max(time)",
    )
    written = aggregated(
        by_member,
        [*EXERCISE, *OBJECT],
        members="count(*)",
        actions="sum(actions)",
        entries="sum(entries)",
        bytes="sum(bytes)",
        first="min(first)",
        last="max(last)",
    )
    measured = feed_seconds.where("publisher IS NOT NULL")
    sampled = aggregated(measured, [*EXERCISE, "object"], samples="sum(samples)")
    table = written.join(missing_samples, [*EXERCISE, *OBJECT], "full").join(
        sampled, [*EXERCISE, "object"], "left"
    )
    counts = ["members", "actions", "entries", "bytes", "samples"]
    return derived(table.fillna(0, counts), partial="reason IS NOT NULL").drop("reason")


def timeline(actions: DataFrame, exercises: DataFrame) -> DataFrame:
    """Each member's actions over time, in bins of whole seconds that suit the exercise's length."""
    width = f"floor({seconds('start', 'end')} / {limits.TIMELINE_BINS}) + 1"
    spans = exercises.selectExpr(*EXERCISE, "start", f"{width} AS width_s")
    binned = derived(
        _by_people(actions).join(spans, EXERCISE, "inner"),
        time=shifted("start", f"floor({seconds('start', 'time')} / width_s) * width_s"),
    )
    return aggregated(binned, [*EXERCISE, *MEMBER, "time", "width_s"], actions="sum(count)")


def _by_people(actions: DataFrame) -> DataFrame:
    """Under one name each, so that a member who took a new one still counts once."""
    return derived(actions.where("NOT automatic"), member_name="known_as")
