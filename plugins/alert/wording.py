"""An alert's circumstances in words, for banners, tiles and `muster cat`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from plugins.alert.ledger import FLOOD, Alert

if TYPE_CHECKING:
    from plugins.alert.model import Alerts


def local_time(alert: Alert) -> datetime:
    return datetime.fromtimestamp(alert.time, UTC).astimezone()


def headline(alert: Alert) -> str:
    """Its first and its latest words, and a sign of any between, which may have been the worst."""
    if alert._subject == FLOOD or not (later := alert.later_words):
        return alert.text
    *between, latest = later
    if len(between) > 1:
        between = [f"{len(between)} more, listed with the alert"]
    return "\n".join([alert.text, *(f"Then: {each}" for each in between), f"Latest: {latest}"])


def provenance(alerts: Alerts, alert: Alert) -> str:
    original = alerts.find(alert.re)
    # With the day, since a banner is not reworded at midnight, and may stand for weeks.
    parts = [
        "Escalated" if alert.escalated else "",
        f"{alerts.sender_name(alert)}, {local_time(alert):%d %b %H:%M:%S}",
        f"follows “{original.text[:40]}”" if original else "",
        _repeats(alert) if alert.repeats else "",
        "reached none of its audience, so everybody is told" if alert.unheard else "",
    ]
    return " · ".join(filter(None, parts))


def _repeats(alert: Alert) -> str:
    last = datetime.fromtimestamp(alert._last_repeated, UTC).astimezone()
    day = "" if last.date() == local_time(alert).date() else f" on {last:%d %b}"
    return f"repeated {count(alert.repeats, 'time')}, last at {last:%H:%M:%S}{day}"


def circumstances(alerts: Alerts, alert: Alert) -> str:
    """For a banner, whose reader wants to know whether somebody is on it already."""
    names = [member.name for member in alert.acknowledged]
    who = ", ".join(names) if len(names) <= 3 else count(len(names), "teammate")
    return provenance(alerts, alert) + (f" · acknowledged by {who}" if names else "")


def answers(alerts: Alerts, alert: Alert) -> dict[str, list[str]]:
    """The names of its recipients, under how far each has got, as they were called then."""
    acknowledged = alert.acknowledged
    reached = {*acknowledged, *alert.received}
    missing = [m for m in alerts.team.members if m.id in alert.audience and m not in reached]
    return {
        "Acknowledged": sorted(member.name for member in acknowledged),
        "Received": sorted(member.name for member in alert.received if member not in acknowledged),
        "Not reached": sorted(member.name for member in missing),
    }


def is_unanswered(alert: Alert) -> bool:
    return bool(alert.left_s) and not alert.acknowledged


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size or seconds == size:
            return count(round(seconds / size), unit)
    return count(round(seconds), "second")


def count(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"
