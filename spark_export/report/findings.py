"""What the tables say, in plain sentences."""

from collections.abc import Iterator

from spark_export.report import duties
from spark_export.report.facts import Facts, Row
from spark_export.report.wording import (
    clock,
    counted,
    date,
    distance,
    duration,
    listed,
    milliseconds,
    number,
    percent,
)

# A clock nearer than this to the team's changes no story.
NOTABLE_OFFSET_S = 2

_SILENCES = {
    "sensor": "The longest silence of a sensor was {long}, in {feed} {when}.",
    "publisher": "No laptop was publishing {feed} for {long}, {when}.",
    "missing": "These exports lack {long} of {feed}, {when}, though it was published.",
}


def findings(facts: Facts) -> list[tuple[str, str]]:
    """Each topic that has something to say, with its paragraph."""
    if not facts.exercise:
        return []
    topics = {
        "People": _people(facts, facts.exercise),
        "Alerts": duties.alerts(facts.alerts),
        "Claims": duties.claims(facts.claims),
        "Responses": _responses(facts),
        "Outages": _outages(facts),
        "Delivery": _delivery(facts, facts.exercise),
        "Sensors": _sensors(facts),
        "Trend": _trend(facts, facts.exercise),
    }
    return [(topic, text) for topic, sentences in topics.items() if (text := " ".join(sentences))]


def cautions(facts: Facts) -> list[str]:
    """Everything that limits how far the findings can be trusted."""
    notes = [f"{row['file']} was set aside: {row['reason']}." for row in facts.set_aside[:10]]
    if len(facts.set_aside) > 10:
        notes.append("More files were set aside: the table set_aside names them all.")
    channels = listed(sorted({row["channel"] for row in facts.feeds}))
    for name in facts.unused_limits:
        known = f" This exercise has {channels}." if channels else ""
        notes.append(f"The limit on “{name}” was not used: no feed has that channel.{known}")
    told = facts.exercise
    for row in facts.trends:
        if row["stray"] and told and row["team"] == told["team"] and row["start"] > told["start"]:
            notes.append(
                f"This leaves out {counted(row['actions'], 'later action')} on "
                f"{date(row['start'])} (exercise {row['exercise']} of {row['team_name']})."
            )
    notes += [f"There is no log from {row['name']}." for row in facts.unheard]
    for row in facts.sessions:
        who = row["member_name"]
        if row["log"] == "missing":
            notes.append(f"The log of a session of {who} is missing.")
        elif row["log"] == "cut short":
            notes.append(f"A log of {who} is cut short at {clock(row['end'])}.")
        elif row["log"] == "has holes":
            notes.append(f"A log of {who} has holes.")
    by_member: dict[str, list[Row]] = {}
    for row in facts.sessions:
        if row["start"] is not None:
            by_member.setdefault(row["member_name"], []).append(row)
    for who, sessions in by_member.items():
        offset = max((row["clock_offset_s"] for row in sessions), key=abs)
        doubt = max(row["uncertainty_s"] or 0 for row in sessions)
        if abs(offset) >= NOTABLE_OFFSET_S:
            way = "fast" if offset > 0 else "slow"
            notes.append(
                f"The clock of {who} was {duration(abs(offset))} {way}."
                f" Its times are corrected to within {duration(doubt)}."
            )
        elif doubt >= NOTABLE_OFFSET_S:
            notes.append(f"The times of {who} are uncertain by {duration(doubt)}.")
        elif sessions[0]["clock_basis"] == "unchecked":
            notes.append(f"The clock of {who} was never compared with another, and may be wrong.")
    return list(dict.fromkeys(notes))


def _people(facts: Facts, exercise: Row) -> Iterator[str]:
    active = [row for row in facts.participation if row["actions"]]
    if not active:
        yield "Nobody edited or said anything."
        return
    yield (
        f"{active[0]['member_name']} did the most: {percent(active[0]['share'])} of "
        f"{counted(exercise['actions'], 'action')}."
    )
    if (balance := exercise["balance"]) is not None:
        spread = "evenly" if balance > 0.7 else "unevenly" if balance > 0.3 else "very unevenly"
        yield f"The work was shared {spread} among {exercise['members']} members."
    if silent := [row["member_name"] for row in facts.participation if not row["actions"]]:
        yield f"{listed(silent)} {'was' if len(silent) == 1 else 'were'} present but silent."
    if facts.collaboration:
        pair = facts.collaboration[0]
        yield (
            f"The closest pair was {pair['member_name']} and {pair['other_name']}, "
            f"who shared {counted(pair['objects'], 'object')}."
        )


def _responses(facts: Facts) -> Iterator[str]:
    for row in [row for row in facts.responses if row["response"]][:3]:
        what = f"From “{row['action']}” to “{row['response']}”"
        if row["action"] == row["response"] == "message":
            what = "A reply in chat"
        if row["count"] == 1:
            yield f"{what} took {duration(row['median_s'])}."
        else:
            yield (
                f"{what} typically took {duration(row['median_s'])}; the slowest of "
                f"{row['count']:,} took {duration(row['slowest_s'])}."
            )
    for row in [row for row in facts.responses if not row["response"]][:3]:
        often = "once" if row["count"] == 1 else f"{row['count']:,} times"
        yield f"“{row['action']}” went unanswered {often}."


def _outages(facts: Facts) -> Iterator[str]:
    breaks = [row for row in facts.outages if row["cause"] != "left"]
    if not breaks and len(facts.participation) > 1:
        yield "Nobody was cut off."
    for row in breaks[:3]:
        how = "was cut off" if row["cause"] == "cut off" else "stopped unexpectedly"
        until = (
            f"for {duration(row['duration_s'])}"
            if row["returned"]
            else "for the rest of the exercise"
        )
        yield f"{row['member_name']} {how} at {clock(row['start'])} {until}."
        if not row["entries"]:
            continue
        missed = f"They missed {counted(row['entries'], 'change')} to {listed(row['objects'])}"
        if row["never_arrived"]:
            yield f"{missed}; the logs show no arrival for {row['never_arrived']:,} of them."
        else:
            yield f"{missed}, and had them all by {clock(row['caught_up'])}."
    if len(breaks) > 3:
        yield "Shorter outages are listed below."


def _delivery(facts: Facts, exercise: Row) -> Iterator[str]:
    if exercise["median_latency_ms"] is not None:
        yield (
            "A change typically reached a connected teammate in "
            f"{milliseconds(exercise['median_latency_ms'])}, and 95% within "
            f"{milliseconds(exercise['p95_latency_ms'])}."
        )
    if exercise["deliveries"]:
        yield (
            f"Of {counted(exercise['deliveries'], 'delivery', 'deliveries')}, "
            f"{percent(exercise['direct_share'])} needed no repair or catching up."
        )


def _sensors(facts: Facts) -> Iterator[str]:
    for row in [row for row in facts.feeds if row["limit"] is not None][:3]:
        over = f"for {duration(row['over_limit_s'])}" if row["over_limit_s"] else "at no time"
        yield (
            f"In {row['object_name']}, {row['channel']} peaked at "
            f"{number(row['max'])}{' ' + row['unit'] if row['unit'] else ''} and was over "
            f"{number(row['limit'])} {over}."
        )
    for cause, story in _SILENCES.items():
        if gap := next((row for row in facts.feed_gaps if row["cause"] == cause), None):
            start = gap["start"]
            yield story.format(
                feed=gap["object_name"],
                long=duration(gap["duration_s"]),
                when=f"{number(start)} s in" if gap["relative"] else f"at {clock(start)}",
            )
    if facts.feeds and not any(row["cause"] in _SILENCES for row in facts.feed_gaps):
        yield "No sensor fell silent."
    for row in facts.distance[:3]:
        yield f"{row['object_name']} travelled {distance(row['distance_m'])}."


def _trend(facts: Facts, exercise: Row) -> Iterator[str]:
    changes = []
    if change := exercise["response_change_s"]:
        changes.append(
            f"responses were {duration(abs(change))} {'slower' if change > 0 else 'faster'}"
        )
    if change := exercise["outage_change_s"]:
        changes.append(
            f"outages lasted {duration(abs(change))} {'more' if change > 0 else 'less'} in all"
        )
    if (change := exercise["balance_change"]) is not None:
        how = "more" if change > 0.05 else "less" if change < -0.05 else "about as"
        changes.append(f"the work was shared {how} evenly")
    if changes:
        yield f"Compared with the exercise before, {listed(changes)}."
