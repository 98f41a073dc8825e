"""What became of alerts and claims, in plain sentences."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from spark_export import limits
from spark_export.report.facts import Rows
from spark_export.report.wording import clock, duration, listed, were


def alerts(rows: Rows, whole: bool) -> Iterator[str]:
    if not rows:
        return
    if len(rows) >= limits.REPORT_MARKS:
        yield f"This tells of the first {len(rows):,} alerts only."
    by_rules = sum(row["automatic"] for row in rows)
    yield f"{were(len(rows), 'alert')} raised{f', {by_rules:,} by a rule' if by_rules else ''}."
    waits = [wait for row in rows if (wait := row["first_acknowledged_s"]) is not None]
    if len(waits) == 1:
        yield f"The first acknowledgement took {duration(waits[0])}."
    elif waits:
        yield (
            f"The first acknowledgement typically took {duration(median(waits))}, "
            f"and at worst {duration(max(waits))}."
        )
    if ignored := [clock(row["time"]) for row in rows if not row["acknowledged"]]:
        fate = "never acknowledged" if whole else "not acknowledged in these logs"
        yield f"{were(len(ignored), 'alert')} {fate} (raised at {listed(ignored)})."
    if escalated := sum(row["escalated_s"] is not None for row in rows):
        yield f"{were(escalated, 'alert')} escalated."


def claims(rows: Rows, whole: bool) -> Iterator[str]:
    if len(rows) >= limits.REPORT_MARKS:
        yield f"This tells of the first {len(rows):,} claims only."
    outcomes = Counter(row["outcome"] for row in rows)
    if tries := outcomes["won"] + outcomes["lost"] + outcomes["failed"]:
        fates = {"won": "won", "lost": "lost to a teammate", "failed": "not decided"}
        told = [f"{outcomes[each]:,} {fate}" for each, fate in fates.items() if outcomes[each]]
        yield f"{were(tries, 'claim')} made: {listed(told)}."
    if held := [row["held_s"] for row in rows if row["ending"] == "finish"]:
        yield (
            f"From claim to done {'typically ' if len(held) > 1 else ''}took "
            f"{duration(median(held))}."
        )
    if unfinished := sum(row["outcome"] in ("won", "seized") and not row["ending"] for row in rows):
        fate = "never finished or released" if whole else "not finished in these logs"
        yield f"{were(unfinished, 'claim')} {fate}."
    deeds = {"seized": "took an item from its holder", "takeover": "went on without a majority"}
    for row in [row for row in rows if row["outcome"] in deeds][:3]:
        yield (
            f"{row['member_name']} {deeds[row['outcome']]} in {row['object_name']} "
            f"at {clock(row['time'])}."
        )
