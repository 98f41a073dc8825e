"""Alerts as text and as CSV. When following, an alert is printed again as its standing changes."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from live_objects import spreadsheet_text
from plugins.alert import wording
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.alert.records import SEVERITIES

_HEADINGS = "time,id,severity,sender,text,topic,to,re,repeats,escalated,closed"
_HEADINGS += ",acknowledged,received,not_reached,missed,later,sender_id\r\n"


def write_text(alerts: Alerts, follow: bool) -> AsyncIterator[bytes]:
    return _write(alerts, follow, "", _line)


def write_csv(alerts: Alerts, follow: bool) -> AsyncIterator[bytes]:
    return _write(alerts, follow, _HEADINGS, _row)


async def _write(
    alerts: Alerts, follow: bool, heading: str, word: Callable[[Alert], str]
) -> AsyncIterator[bytes]:
    printed: dict[str, str] = {}
    changed = asyncio.Event()
    stop = alerts.subscribe(lambda _: changed.set())
    try:
        while True:
            changed.clear()
            now = {alert.id: word(alert) for alert in alerts.alerts}
            if news := heading + "".join(
                line for key, line in now.items() if printed.get(key) != line
            ):
                yield news.encode()
            if not follow:
                return
            printed, heading = now, ""
            lapsing = any(each.terms.lifetime_s and each.left_s for each in alerts.alerts)
            with suppress(TimeoutError):  # nothing is written when an alert's time runs out
                async with asyncio.timeout(1 if lapsing else None):
                    await changed.wait()
    finally:
        stop()


def _line(alert: Alert) -> str:
    answers = alert.answers
    standing = [f"{how.lower()}: {', '.join(who)}" for how, who in answers.items() if who]
    standing = standing or ["no recipients"]
    standing += ["escalated"] * alert.escalated + ["closed"] * alert.closed
    standing += [f"repeats: {alert.repeats}"] * bool(alert.repeats)
    standing += ["unanswered"] * alert.unanswered + ["missed"] * alert.missed
    later = "".join(f"  Then: {words}" for words in alert.later_words)
    return (
        f"{wording.local_time(alert):%Y-%m-%d %H:%M:%S}  {SEVERITIES[alert.terms.severity]:8}  "
        f"{alert.sender_name}: {alert.text}{later}  [{'; '.join(standing)}]\n"
    )


def _row(alert: Alert) -> str:
    terms, out = alert.terms, io.StringIO()
    cells = [alert.id, SEVERITIES[terms.severity], alert.sender_name, alert.text]
    cells += [terms.topic, terms.to, alert.re, str(alert.repeats)]
    cells += [str(alert.escalated).lower(), str(alert.closed).lower()]
    cells += ["; ".join(who) for who in alert.answers.values()]
    cells += [str(alert.missed).lower(), "\n".join(alert.later_words)]
    cells += [alert.sender.id if alert.sender else ""]
    time = wording.local_time(alert).isoformat(timespec="milliseconds")
    csv.writer(out).writerow([time, *map(spreadsheet_text, cells)])
    return out.getvalue()
