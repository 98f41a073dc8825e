"""How far the logs bear out a finding. That nothing was logged is not that nothing happened."""

from collections.abc import Iterator

from spark_export.report.facts import Facts, Row
from spark_export.report.wording import clock, counted, date, duration, listed

# A clock nearer than this to the team's changes no story.
NOTABLE_OFFSET_S = 2
# An idle laptop writes to its log more often than this.
_IDLE_S = 60

_LACKS = {
    "not kept": "Samples of {} may be absent: the exporting laptop keeps no feeds. "
    "Export from one that does.",
    "no plugin": "Any samples of {} are absent: the exporting laptop has no plugin to read them.",
    "unreadable": "Samples of {} are absent or cut short: the export could not read them.",
    "withheld": "The rows of {} were left out, since they are computed from positions.",
    "trimmed": "Samples of {} may be absent: older ones were erased before the export.",
    "holes": "Some samples of {} were published, but are in none of these exports.",
}


def unaccounted(facts: Facts) -> set[str]:
    """The members whose logs do not cover all of their time in the exercise."""
    end = facts.exercise["end"] if facts.exercise else 0
    return {
        row["member"]
        for row in facts.sessions
        if row["log"] in ("missing", "has holes")
        or (row["log"] != "complete" and (row["end"] or 0) < end - _IDLE_S)
    }


def is_whole(facts: Facts) -> bool:
    """Whether whatever is not in the logs can be said not to have happened."""
    return not (facts.set_aside or facts.unheard or unaccounted(facts))


def circles(facts: Facts) -> list[list[str]]:
    """The members' names, in groups that met only one another."""
    groups = [{row["member_name"]} for row in facts.participation]
    for row in facts.met:
        pair = {row["member_name"], row["other_name"]}
        joined = pair.union(*(group for group in groups if group & pair))
        groups = [joined, *(group for group in groups if not group & pair)]
    return sorted(map(sorted, groups))


def cautions(facts: Facts) -> list[str]:
    """Everything that limits how far the findings can be trusted."""
    topics = _files, _limits, _strays, _logs, _samples, _clocks
    return list(dict.fromkeys(note for topic in topics for note in topic(facts)))


def _files(facts: Facts) -> Iterator[str]:
    yield from (f"{row['file']} was set aside: {row['reason']}." for row in facts.set_aside[:10])
    if len(facts.set_aside) > 10:
        yield "More files were set aside: the table set_aside names them all."


def _limits(facts: Facts) -> Iterator[str]:
    channels = listed(sorted({row["channel"] for row in facts.feeds}))
    for name, units in facts.unused_limits.items():
        if units:
            why = f"it is in {listed(units)}. Name one, as in “{name} ({units[0]})”."
        else:
            why = f"no feed has that channel.{channels and f' This exercise has {channels}.'}"
        yield f"The limit on “{name}” was not used: {why}"


def _strays(facts: Facts) -> Iterator[str]:
    told = facts.exercise
    for row in facts.trends:
        if row["stray"] and told and row["team"] == told["team"] and row["start"] > told["start"]:
            yield (
                f"This leaves out {counted(row['actions'], 'later action')} on "
                f"{date(row['start'])} (exercise {row['exercise']} of {row['team_name']})."
            )


def _logs(facts: Facts) -> Iterator[str]:
    yield from (f"There is no log from {row['name']}." for row in facts.unheard)
    doubted = unaccounted(facts)
    for row in facts.sessions:
        who = row["member_name"]
        if row["log"] == "missing":
            yield f"The log of a session of {who} is missing."
        elif row["log"] == "cut short":
            yield f"A log of {who} is cut short at {clock(row['end'])}."
        elif row["log"] == "has holes":
            yield f"A log of {who} has holes."
        elif row["log"] == "running" and row["member"] in doubted and row["end"]:
            yield f"A log of {who} had arrived only as far as {clock(row['end'])}."


def _samples(facts: Facts) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for row in facts.missing_samples:
        by_reason.setdefault(row["reason"], []).append(row["object_name"])
    for reason, feeds in by_reason.items():
        yield _LACKS.get(reason, "Samples of {} may be absent.").format(listed(feeds))


def _clocks(facts: Facts) -> Iterator[str]:
    by_member: dict[str, list[Row]] = {}
    for row in facts.sessions:
        if row["start"] is not None:
            by_member.setdefault(row["member_name"], []).append(row)
    for who, sessions in by_member.items():
        if step := max((row["clock_step_s"] for row in sessions), key=abs):
            way = "forward" if step > 0 else "back"
            yield (
                f"The clock of {who} was set {way} by {duration(abs(step))} while Muster ran. "
                "The step is taken out of its times."
            )
        furthest = max(sessions, key=lambda row: abs(row["clock_offset_s"]))
        offset = furthest["clock_offset_s"]
        doubt = max(row["uncertainty_s"] or 0 for row in sessions)
        how = f"{duration(abs(offset))} {'fast' if offset > 0 else 'slow'}"
        if doubt >= max(abs(offset), NOTABLE_OFFSET_S):
            yield f"The times of {who} are uncertain by {duration(doubt)}."
        elif abs(offset) < NOTABLE_OFFSET_S:
            if furthest["clock_basis"] == "unchecked":
                yield f"The clock of {who} was never compared with another, and may be wrong."
        elif any(row["clock_basis"] == "measured" for row in sessions):
            within = duration(doubt)
            yield f"The clock of {who} was {how}. Its times are corrected to within {within}."
        else:
            yield f"The clock of {who} is taken to be {how}: a guess from other sessions."
    if len(groups := [group for group in circles(facts) if len(group) > 1]) > 1:
        yield (
            f"{listed(groups[0])} never met {listed(groups[1])}. Their clocks were not compared, "
            "so the order of events between the groups may be wrong."
        )
