"""The bounded handful of rows that the report is made from. Times are epoch seconds."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import TimestampType

from spark_export import limits
from spark_export.errors import AnalysisError
from spark_export.settings import Settings
from spark_export.tables.expressions import MEMBER, OBJECT, aggregated, derived

Row = dict[str, Any]
Rows = list[Row]


@dataclass(frozen=True)
class Facts:
    exercise: Row | None
    """The row of `trends` that is told in full."""
    trends: Rows
    set_aside: Rows
    participation: Rows = field(default_factory=list)
    activity: Rows = field(default_factory=list)
    collaboration: Rows = field(default_factory=list)
    timeline: Rows = field(default_factory=list)
    responses: Rows = field(default_factory=list)
    outages: Rows = field(default_factory=list)
    latency: Rows = field(default_factory=list)
    feeds: Rows = field(default_factory=list)
    feed_gaps: Rows = field(default_factory=list)
    distance: Rows = field(default_factory=list)
    sessions: Rows = field(default_factory=list)
    unheard: Rows = field(default_factory=list)
    """Members of the team of whom the log has no session at all."""


def gather(tables: Mapping[str, DataFrame], settings: Settings) -> Facts:
    trends = _top(tables["trends"], "start DESC", limits.REPORT_EXERCISES)
    set_aside = _top(tables["set_aside"], "file", limits.REPORT_MARKS)
    exercise = _chosen(tables["trends"], settings.exercise) if settings.exercise else None
    if not trends:
        return Facts(None, trends, set_aside)
    exercise = exercise or trends[0]
    wanted = _questions(tables, exercise)
    with ThreadPoolExecutor(3) as pool:
        answers = dict(
            zip(wanted, pool.map(lambda each: _top(*each), wanted.values()), strict=True)
        )
    return Facts(exercise, trends[::-1], set_aside, **answers)


def _chosen(trends: DataFrame, wanted: str) -> Row:
    number = F.col("exercise").cast("string")
    forms = F.array(number, "team_name", F.concat_ws(":", "team_name", number))
    if not (found := _top(trends.where(F.array_contains(forms, wanted)), "start DESC", 1)):
        raise AnalysisError(
            f"There is no exercise {wanted}. Give N, TEAM or TEAM:N, as `muster sql DIR "
            '"SELECT * FROM exercises"` lists them.'
        )
    return found[0]


def _questions(
    tables: Mapping[str, DataFrame], exercise: Row
) -> dict[str, tuple[DataFrame, str, int]]:
    ours = F.col("team") == exercise["team"]
    during = ours & (F.col("exercise") == exercise["exercise"])

    def of(name: str) -> DataFrame:
        return tables[name].where(during)

    losses = aggregated(
        of("missed"),
        ["member", "start"],
        entries="sum(entries)",
        actions="sum(actions)",
        never_arrived="sum(never_arrived)",
        caught_up="max(caught_up)",
        objects=_largest("actions, entries, object_name") + ".object_name",
    )
    answers = aggregated(
        of("responses"),
        ["action", "response"],
        count="count(*)",
        median_s="median(response_s)",
        slowest_s="max(response_s)",
    )
    deeds = aggregated(
        of("activity"),
        [*MEMBER, *OBJECT],
        count="sum(count)",
        kinds=_largest("count, action"),
    )
    # Findings speak of breaks and of sensors' silences, so those must make the cut first.
    outages = derived(of("outages"), chosen="cause = 'left'")
    sessions = tables["sessions"].where(ours)
    overlapping = f"double(start) <= {exercise['end']}d AND double(end) >= {exercise['start']}d"
    members = tables["names"].where(ours).where("kind = 'member' AND type != 'removed'")
    few, some, many = limits.REPORT_ROWS, limits.REPORT_MEMBERS, limits.REPORT_MARKS
    return {
        "participation": (of("participation"), "actions DESC, member_name", some),
        "activity": (deeds, "count DESC, member_name, object_name", few),
        "collaboration": (of("collaboration"), "occasions DESC, member_name, other_name", many),
        "timeline": (of("timeline"), "actions DESC", many),
        "responses": (answers, "count DESC, action, response", few),
        "outages": (
            outages.join(losses, ["member", "start"], "left"),
            "chosen, duration_s DESC",
            few,
        ),
        "latency": (of("latency"), "member_name, path", 4 * some),
        "feeds": (of("feeds"), "over_limit_s DESC, object_name, channel", few),
        "feed_gaps": (of("feed_gaps"), "cause DESC, duration_s DESC", few),
        "distance": (of("distance"), "distance_m DESC", few),
        "sessions": (
            sessions.where(f"start IS NULL OR ({overlapping})"),
            "member_name, start",
            many,
        ),
        "unheard": (members.join(sessions, F.expr("id = member"), "left_anti"), "name", some),
    }


def _largest(columns: str) -> str:
    return f"slice(sort_array(collect_list(struct({columns})), false), 1, 4)"


def _top(table: DataFrame, order: str, count: int) -> Rows:
    # `collect` would turn a time into a naive datetime in this machine's zone.
    times = [each.name for each in table.schema if isinstance(each.dataType, TimestampType)]
    plain = derived(table, **{name: f"double({name})" for name in times})
    keys = [F.desc(key.split()[0]) if " " in key else F.asc(key) for key in order.split(", ")]
    return [row.asDict(recursive=True) for row in plain.orderBy(*keys).limit(count).collect()]
