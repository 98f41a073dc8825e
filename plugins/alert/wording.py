"""An alert's circumstances in words, for banners, tiles and `muster cat`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from plugins.alert.ledger import Alert

if TYPE_CHECKING:
    from plugins.alert.model import Alerts


def local_time(alert: Alert) -> datetime:
    return datetime.fromtimestamp(alert.time, UTC).astimezone()


def provenance(alerts: Alerts, alert: Alert) -> str:
    original = alerts.find(alert.re)
    parts = [
        "Escalated" if alert.escalated else "",
        f"{alerts.sender_name(alert)}, {local_time(alert):%H:%M:%S}",
        f"follows “{original.text[:40]}”" if original else "",
        f"repeated {_count(alert.repeats, 'time')}" if alert.repeats else "",
    ]
    return " · ".join(filter(None, parts))


def circumstances(alerts: Alerts, alert: Alert) -> str:
    """For a banner, whose reader wants to know whether somebody is on it already."""
    names = [member.name for member in alert.acknowledged]
    who = ", ".join(names) if len(names) <= 3 else _count(len(names), "teammate")
    return provenance(alerts, alert) + (f" · acknowledged by {who}" if names else "")


def answers(alerts: Alerts, alert: Alert) -> dict[str, list[str]]:
    """The names of its recipients, under how far each has got."""
    groups: dict[str, list[str]] = {"Acknowledged": [], "Received": [], "Not reached": []}
    recipients = alert.recipients
    for member in alerts.team.members:
        if member in alert.acknowledged:
            groups["Acknowledged"].append(member.name)
        elif member.id in recipients:
            groups["Received" if member in alert.received else "Not reached"].append(member.name)
    return groups


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size or seconds == size:
            return _count(round(seconds / size), unit)
    return _count(round(seconds), "second")


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"
