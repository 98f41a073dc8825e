"""What sensors read, when they stopped and how far they went, in plain sentences."""

from collections.abc import Iterator

from spark_export.report.facts import Facts, Row
from spark_export.report.wording import clock, distance, duration, number

_PAUSES = {
    "sensor": "The longest pause in a feed was {long}, in {feed} {when}.",
    "channel": "{feed} paused for {long} {when}, while other channels went on.",
    "publisher": "{feed} has no samples for {long}, {when}, between two launches of Muster.",
    "missing": "These exports lack {long} of {feed}, {when}, though it was published.",
}
_ENDINGS = {
    "sensor": "{feed} stopped {when}, and sent nothing in the {long} that followed.",
    "publisher": "{feed} stopped {when}, {long} before the end, as its publisher was closed.",
    "unknown": "These exports hold nothing of {feed} for the last {long}, from its sample {when}.",
}


def sensors(facts: Facts) -> Iterator[str]:
    for row in [row for row in facts.feeds if row["limit"] is not None][:3]:
        yield _over_limit(row)
    yield from _silences(facts)
    for row in [row for row in facts.distance if row["distance_m"]][:3]:
        least = "at least " if row["partial"] else ""
        yield f"{row['feed']} travelled {least}{distance(row['distance_m'])}."
    for row in [row for row in facts.distance if not row["distance_m"] and row["fixes"] > 1][:3]:
        yield (
            f"{row['feed']} did not move{_held(row)}: it stayed within "
            f"{distance(row['resolution_m'])} of its first fix."
        )


def _held(row: Row) -> str:
    return " in the samples that these exports hold" if row["partial"] else ""


def _over_limit(row: Row) -> str:
    if row["max"] <= row["limit"]:
        over = "at no time"
    else:  # a lone sample has no length
        over = f"for {duration(row['over_limit_s'])}" if row["over_limit_s"] else "at least once"
    return (
        f"In {row['feed']}, {row['channel']} peaked at "
        f"{number(row['max'])}{' ' + row['unit'] if row['unit'] else ''} and was over "
        f"{number(row['limit'])} {over}{_held(row)}."
    )


def _silences(facts: Facts) -> Iterator[str]:
    gaps = [row for row in facts.feed_gaps if row["cause"] != "network"]
    endings = [row for row in gaps if not row["resumed"]]
    yield from (_told(_ENDINGS, gap) for gap in endings[:3])
    if len(endings) > 3:
        yield "Others that ended early are listed below."
    if any(row["cause"] == "sensor" for row in endings):
        yield "The log does not show whether a sensor failed, or its source was stopped or ran out."
    for cause in _PAUSES:
        if gap := next((row for row in gaps if row["cause"] == cause and row["resumed"]), None):
            yield _told(_PAUSES, gap)
    for row in facts.stopped_channels[:3]:
        early = duration(row["stopped_early_s"])
        yield f"In {row['feed']}, {row['channel']} fell silent {early} before the other channels."
    if gaps or facts.stopped_channels or all(row["computed"] for row in facts.feeds):
        return
    if facts.unjudged or facts.missing_samples or facts.set_aside:
        yield "The samples have no gaps, but do not show that every sensor ran throughout."
    else:
        yield "No sensor fell silent."


def _told(stories: dict[str, str], gap: Row) -> str:
    start = gap["start"]
    return stories[gap["cause"]].format(
        feed=gap["feed"],
        long=duration(gap["duration_s"]),
        when=f"{number(start)} s in" if gap["relative"] else f"at {clock(start)}",
    )
