"""An alert's circumstances in words, for banners, tiles and `muster cat`."""

from live_objects import wording
from plugins.alert.ledger import FLOOD, Alert


def headline(alert: Alert) -> str:
    """Its first and its latest words, and a sign of any between, which may have been the worst."""
    if alert.subject == FLOOD or not (later := alert.later_words):
        return alert.text
    *between, latest = later
    if len(between) > 1:
        between = [f"{len(between)} more, listed with the alert"]
    return "\n".join([alert.text, *(f"Then: {each}" for each in between), f"Latest: {latest}"])


def provenance(alert: Alert) -> str:
    original = alert.original
    # With the day, since a banner is not reworded at midnight, and may stand for weeks.
    parts = [
        "Escalated" if alert.escalated else "",
        f"{alert.sender_name}, {wording.local_time(alert.time):%d %b %H:%M:%S}",
        f"follows “{original.text[:40]}”" if original else "",
        _repeats(alert) if alert.repeats else "",
        "reached none of its audience, so everybody is told" if alert.unheard else "",
    ]
    return " · ".join(filter(None, parts))


def _repeats(alert: Alert) -> str:
    last = wording.local_time(alert.last_repeated)
    day = "" if last.date() == wording.local_time(alert.time).date() else f" on {last:%d %b}"
    return f"repeated {wording.count(alert.repeats, 'time')}, last at {last:%H:%M:%S}{day}"


def circumstances(alert: Alert) -> str:
    """For a banner, whose reader wants to know whether somebody is on it already."""
    names = [member.name for member in alert.acknowledged]
    who = ", ".join(names) if len(names) <= 3 else wording.count(len(names), "teammate")
    return provenance(alert) + (f" · acknowledged by {who}" if names else "")
