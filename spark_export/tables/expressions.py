"""The few expressions and joins that several tables share."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

EXERCISE = ["team", "exercise"]
MEMBER = ["member", "member_name"]
OBJECT = ["object", "object_name", "type"]
# How far a session's clock had been set by the time of a row. The first exports do not say.
STEP = "coalesce(step_s, 0)"


def aggregated(rows: DataFrame, keys: list[str], /, **columns: str) -> DataFrame:
    """Groups by `keys`; each keyword is a column and the SQL aggregate that fills it."""
    return rows.groupBy(*keys).agg(*(F.expr(f"{sql} AS `{name}`") for name, sql in columns.items()))


def derived(rows: DataFrame, /, **columns: str) -> DataFrame:
    """Adds or replaces columns; each keyword is a column and the SQL expression that fills it."""
    return rows.withColumns({name: F.expr(sql) for name, sql in columns.items()})


def seconds(start: str, end: str) -> str:
    return f"((unix_micros({end}) - unix_micros({start})) / 1e6)"


def shifted(time: str, by_s: str) -> str:
    return f"timestamp_micros(unix_micros({time}) + bigint(round(({by_s}) * 1e6)))"


def slot(time: str, width_s: int) -> str:
    return f"floor(unix_micros({time}) / {width_s}e6)"


def first_of(rows: DataFrame, same: str, order: str) -> DataFrame:
    """Of the rows that agree on `same`, the first by `order`."""
    ranked = derived(rows, rank=f"row_number() OVER (PARTITION BY {same} ORDER BY {order})")
    return ranked.where("rank = 1").drop("rank")


def corrected(rows: DataFrame, sessions: DataFrame) -> DataFrame:
    """Moves `time` to the team's clock, keeping `raw_time` and adding `uncertainty_s`."""
    clocks = sessions.select("team", "session", "member_name", "clock_offset_s", "uncertainty_s")
    return derived(
        rows.join(clocks, ["team", "session"], "left"),
        raw_time="time",
        time=shifted("time", f"-(coalesce(clock_offset_s, 0) + {STEP})"),
    ).drop("clock_offset_s", "step_s")


def in_exercise(rows: DataFrame, exercises: DataFrame, time: str = "time") -> DataFrame:
    """Adds the `exercise` during or around which `time` falls."""
    spans = exercises.selectExpr("team AS of_team", "exercise", "since", "until")
    within: Column = F.expr(f"team = of_team AND {time} >= since AND {time} < until")
    return rows.join(spans, within, "inner").drop("of_team", "since", "until")


def with_object_names(rows: DataFrame, names: DataFrame) -> DataFrame:
    known = names.where("kind = 'object'").selectExpr(
        "team", "id AS object", "name AS object_name", "type"
    )
    return derived(
        rows.join(known, ["team", "object"], "left"),
        object_name="coalesce(object_name, left(object, 8))",
        type="coalesce(type, 'unknown')",
    )
