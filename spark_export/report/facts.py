"""The bounded handful of rows that the report is made from. Times are epoch seconds."""

from collections.abc import Callable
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
from spark_export.tables.network import NOTICE_S

Row = dict[str, Any]
Rows = list[Row]
Table = Callable[[str], DataFrame]

# What tells a feed's series apart, and how its name says so.
_TELLING = {"device": "{}", "publisher_name": "from {}", "run": "run {}"}


@dataclass(frozen=True)
class Facts:
    exercise: Row | None
    """The row of `trends` that is told in full."""
    trends: Rows
    set_aside: Rows
    unused_limits: dict[str, list[str]] = field(default_factory=dict)
    """The limits that fit nothing, with the several units of any channel of that name."""
    participation: Rows = field(default_factory=list)
    activity: Rows = field(default_factory=list)
    kinds: Rows = field(default_factory=list)
    """Every kind of action on every type of object, whichever plugin logged it."""
    alerts: Rows = field(default_factory=list)
    claims: Rows = field(default_factory=list)
    collaboration: Rows = field(default_factory=list)
    timeline: Rows = field(default_factory=list)
    responses: Rows = field(default_factory=list)
    outages: Rows = field(default_factory=list)
    latency: Rows = field(default_factory=list)
    feeds: Rows = field(default_factory=list)
    feed_gaps: Rows = field(default_factory=list)
    distance: Rows = field(default_factory=list)
    stopped_channels: Rows = field(default_factory=list)
    unjudged: Rows = field(default_factory=list)
    """Some channels of which the log cannot show whether they fell silent."""
    missing_samples: Rows = field(default_factory=list)
    sessions: Rows = field(default_factory=list)
    met: Rows = field(default_factory=list)
    """The pairs of members whose laptops were in touch."""
    held_up: Rows = field(default_factory=list)
    """Some changes that took long to reach a session that was running all along."""
    unheard: Rows = field(default_factory=list)
    """Members of the team of whom the log has no session at all."""


def gather(table: Table, settings: Settings) -> Facts:
    trends = _top(table("trends"), "start DESC", limits.REPORT_EXERCISES)
    set_aside = _top(table("set_aside"), "file", limits.REPORT_MARKS)
    unused = _unused(table("feeds"), list(settings.limits))
    exercise = _chosen(table("trends"), settings.exercise) if settings.exercise else None
    if not trends:
        return Facts(None, trends, set_aside, unused)
    exercise = exercise or next((row for row in trends if not row["stray"]), trends[0])
    wanted = _questions(table, exercise)
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda question: _top(*question), wanted.values())
    answers = dict(zip(wanted, found, strict=True))
    differing = {row["object"]: row for row in answers.pop("differing")}
    for name in ("feeds", "feed_gaps", "distance", "stopped_channels"):
        for row in answers[name]:
            row["feed"] = _series_name(row, differing.get(row["object"], {}))
            if name == "feed_gaps" and row["channel"] is not None:
                row["feed"] += f": {row['channel']}"
    return Facts(exercise, trends[::-1], set_aside, unused, **answers)


def _series_name(row: Row, differs: Row) -> str:
    told = [_TELLING[key].format(row[key]) for key in _TELLING if differs.get(key) and row[key]]
    return f"{row['object_name']} ({', '.join(told)})" if told else str(row["object_name"])


def _unused(feeds: DataFrame, limited: list[str]) -> dict[str, list[str]]:
    if not limited:
        return {}
    named = derived(feeds, full="channel || ' (' || unit || ')'")
    fitting = named.where(F.col("channel").isin(limited) | F.col("full").isin(limited))
    rows = fitting.select("channel", "unit", "full").distinct().collect()
    unused = {}
    for name in sorted(limited):
        units = sorted({row.unit for row in rows if row.channel == name and row.unit})
        if len(units) > 1 or not any(name in (row.channel, row.full) for row in rows):
            unused[name] = units
    return unused


def _chosen(trends: DataFrame, wanted: str) -> Row:
    number = F.col("exercise").cast("string")
    forms = F.array(number, "team_name", F.concat_ws(":", "team_name", number))
    if not (found := _top(trends.where(F.array_contains(forms, wanted)), "stray, start DESC", 1)):
        raise AnalysisError(
            f"There is no exercise {wanted}. Give N, TEAM or TEAM:N, as `muster sql DIR "
            '"SELECT * FROM exercises"` lists them.'
        )
    return found[0]


def _questions(table: Table, exercise: Row) -> dict[str, tuple[DataFrame, str, int]]:
    ours = F.col("team") == exercise["team"]
    during = ours & (F.col("exercise") == exercise["exercise"])

    def of(name: str) -> DataFrame:
        return table(name).where(during)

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
        # Alerts and claims have sections of their own.
        of("responses").where("action NOT IN ('alert sent', 'claim', 'claim failed', 'seize')"),
        ["action", "response", "guessed"],
        count="count(*)",
        median_s="median(response_s)",
        slowest_s="max(response_s)",
    )
    deeds = aggregated(
        of("activity").where("NOT automatic"),
        [*MEMBER, *OBJECT],
        count="sum(count)",
        kinds=_largest("count, action"),
    )
    kinds = aggregated(of("activity"), ["type", "action", "automatic"], count="sum(count)")
    # Findings speak of breaks and of each kind of silence, so those must make the cut first.
    outages = derived(of("outages"), chosen="cause = 'left'")
    longest = "row_number() OVER (PARTITION BY cause, resumed ORDER BY duration_s DESC, start)"
    differing = aggregated(
        of("feed_seconds"),
        ["object"],
        device="size(collect_set(coalesce(device, ''))) > 1",
        publisher_name="size(collect_set(publisher)) > 1",
        run="max(run) > 1",
    )
    measured = of("feeds").where("NOT computed")
    sessions = table("sessions").where(ours)
    overlapping = f"double(start) <= {exercise['end']}d AND double(end) >= {exercise['start']}d"
    attending = sessions.where(f"start IS NULL OR ({overlapping})")
    others = attending.selectExpr("session AS other_session", "member_name AS other_name")
    met = table("links").join(attending, "session").join(others, "other_session")
    slow = of("deliveries").where(f"latency_ms > {NOTICE_S * 1000}")
    held_up = slow.join(attending.select("session", "start"), "session").where("written > start")
    members = table("names").where(ours).where("kind = 'member' AND type != 'removed'")
    by_series = "run, device, publisher_name"
    few, some, many = limits.REPORT_ROWS, limits.REPORT_MEMBERS, limits.REPORT_MARKS
    return {
        "participation": (of("participation"), "actions DESC, member_name", some),
        "activity": (deeds, "count DESC, member_name, object_name", few),
        "kinds": (kinds, "count DESC, type, action, automatic", many),
        "alerts": (of("alerts"), "time", many),
        "claims": (of("claims"), "time", many),
        "collaboration": (of("collaboration"), "occasions DESC, member_name, other_name", many),
        "timeline": (of("timeline"), "actions DESC", many),
        "responses": (answers, "guessed, count DESC, action, response", few),
        "outages": (
            outages.join(losses, ["member", "start"], "left"),
            "chosen, duration_s DESC",
            few,
        ),
        "latency": (of("latency"), "member_name, path", 4 * some),
        "feeds": (
            derived(of("feeds"), exceeded="max > limit"),
            f"exceeded DESC, over_limit_s DESC, object_name, {by_series}, channel, first",
            few,
        ),
        "feed_gaps": (derived(of("feed_gaps"), place=longest), "place, cause DESC", few),
        "distance": (of("distance"), "distance_m DESC", few),
        "differing": (differing.where(" OR ".join(_TELLING)), "object", many),
        "stopped_channels": (measured.where("stopped_early_s > 0"), "stopped_early_s DESC", few),
        "unjudged": (measured.where("NOT live OR rate_hz IS NULL OR run > 1"), "object", 1),
        "missing_samples": (of("missing_samples"), "object_name", many),
        "sessions": (attending, "member_name, start", many),
        "met": (met.select("member_name", "other_name").distinct(), "member_name", many),
        "held_up": (held_up.select("latency_ms"), "latency_ms DESC", 1),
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
