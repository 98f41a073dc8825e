"""What the tables say, in plain sentences."""

from collections.abc import Iterator

from spark_export.report import duties, evidence
from spark_export.report.facts import Facts, Row
from spark_export.report.sensors import sensors
from spark_export.report.wording import clock, counted, duration, listed, milliseconds, percent


def findings(facts: Facts) -> list[tuple[str, str]]:
    """Each topic that has something to say, with its paragraph."""
    if not facts.exercise:
        return []
    whole = evidence.is_whole(facts)
    topics = {
        "People": _people(facts, facts.exercise),
        "Alerts": duties.alerts(facts.alerts, whole),
        "Claims": duties.claims(facts.claims, whole),
        "Responses": _responses(facts),
        "Outages": _outages(facts),
        "Delivery": _delivery(facts, facts.exercise),
        "Sensors": sensors(facts),
        "Trend": _trend(facts, facts.exercise),
    }
    return [(topic, text) for topic, sentences in topics.items() if (text := " ".join(sentences))]


def _people(facts: Facts, exercise: Row) -> Iterator[str]:
    active = [row for row in facts.participation if row["actions"]]
    if not active:
        yield "The logs hold no edit or message."
        return
    busiest = [row["member_name"] for row in active if row["actions"] == active[0]["actions"]]
    yield (
        f"{listed(busiest)} did the most: {percent(active[0]['share'])}"
        f"{' each' if len(busiest) > 1 else ''} of "
        f"{counted(exercise['actions'], 'action')}."
    )
    if (balance := exercise["balance"]) is not None:
        spread = "evenly" if balance > 0.7 else "unevenly" if balance > 0.3 else "very unevenly"
        yield f"The work was shared {spread} among {exercise['members']} members."
    idle = {row["member"]: row["member_name"] for row in facts.participation if not row["actions"]}
    doubted = evidence.unaccounted(facts)
    if unknown := [name for member, name in idle.items() if member in doubted]:
        yield f"The logs hold no action by {listed(unknown)}, but do not cover all of their time."
    if silent := [name for member, name in idle.items() if member not in doubted]:
        yield f"{listed(silent)} {'was' if len(silent) == 1 else 'were'} present but silent."
    if facts.collaboration:
        pair, *others = facts.collaboration
        tied = others and others[0]["occasions"] == pair["occasions"]
        yield (
            f"{'One of the closest pairs' if tied else 'The closest pair'} was "
            f"{pair['member_name']} and {pair['other_name']}, "
            f"who shared {counted(pair['objects'], 'object')}."
        )


def _responses(facts: Facts) -> Iterator[str]:
    for row in [row for row in facts.responses if row["response"] and not row["guessed"]][:3]:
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
        yield f"“{row['action']}” has no answer in the logs, {often}."


def _outages(facts: Facts) -> Iterator[str]:
    breaks = [row for row in facts.outages if row["cause"] != "left"]
    if not breaks and len(facts.participation) > 1:
        together = len(evidence.circles(facts)) == 1 and not facts.held_up
        if together and evidence.is_whole(facts):
            yield "Nobody was cut off for more than a few seconds."
        else:
            yield "No outage was logged, but the logs do not show everyone in touch throughout."
    for row in breaks[:3]:
        who, when, long = row["member_name"], clock(row["start"]), duration(row["duration_s"])
        if row["cause"] == "restarted":
            yield f"{who} dropped out at {when} for {long}, and came back after a restart."
        else:
            yield f"{who} was cut off at {when} for {'' if row['returned'] else 'at least '}{long}."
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
