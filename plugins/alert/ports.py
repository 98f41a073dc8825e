"""Alerts as rows that follow their standing, and as events."""

import asyncio
from collections.abc import AsyncIterator, Callable

from live_objects import Column, Event, LiveObject
from plugins.alert.ledger import Alert
from plugins.alert.records import SEVERITIES

COLUMNS = (
    Column("Time", "time"),
    Column("Severity", "choice", choices=tuple(SEVERITIES.values())),
    Column("From"),
    Column("Alert"),
    Column("State", "choice", choices=("open", "answered", "closed")),
    Column("Acknowledged by"),
)
EVENT_KINDS = {name: name.capitalize() for name in SEVERITIES.values()}


def row_of(alert: Alert) -> dict[str, object]:
    return {
        "Time": int(alert.time),
        "Severity": SEVERITIES[alert.terms.severity],
        "From": alert.sender_name,
        "Alert": alert.text,
        "State": "closed" if alert.closed else "answered" if alert.answered else "open",
        "Acknowledged by": ", ".join(sorted(member.name for member in alert.acknowledged)),
    }


async def sent_events(
    owner: LiveObject, alerts: Callable[[], list[Alert]], follow: bool
) -> AsyncIterator[list[Event]]:
    """One for each alert. Its kind is its severity."""
    told: set[str] = set()
    changed = asyncio.Event()
    stop = owner.subscribe(lambda change: changed.set() if change.part != "marks" else None)
    try:
        while True:
            changed.clear()
            if news := [_event(alert) for alert in alerts() if alert.id not in told]:
                told.update(event.id for event in news)
                yield news
            if not follow:
                return
            await changed.wait()
    finally:
        stop()


def _event(alert: Alert) -> Event:
    kind, text = SEVERITIES[alert.terms.severity], f"{alert.sender_name}: {alert.text}"
    return Event(alert.id, alert.time, kind, text, alert.subject)
