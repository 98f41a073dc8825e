"""Alerts as text and as CSV. When following, an alert is printed again as its standing changes."""

from collections.abc import Sequence

from live_objects import wording
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.alert.records import SEVERITIES

_HEADINGS = "time,id,severity,sender,text,topic,to,re,repeats,escalated,closed"
_HEADINGS += ",acknowledged,received,not_reached,missed,later,sender_id,position_unknown"


def lines(alerts: Alerts) -> dict[str, str]:
    return {alert.id: _line(alert) for alert in alerts.alerts}


def rows(alerts: Alerts) -> dict[str, Sequence[object]]:
    return {"": _HEADINGS.split(",")} | {alert.id: _row(alert) for alert in alerts.alerts}


def _line(alert: Alert) -> str:
    standing = [f"{how.lower()}: {', '.join(who)}" for how, who in alert.outcome.items() if who]
    standing = standing or ["no recipients"]
    standing += ["escalated"] * alert.escalated + ["closed"] * alert.closed
    standing += [f"repeats: {alert.repeats}"] * bool(alert.repeats)
    standing += ["unanswered"] * alert.unanswered + ["missed"] * alert.missed
    later = "".join(f"  Then: {words}" for words in alert.later_words)
    return (
        f"{wording.moment(alert.time)}  {SEVERITIES[alert.terms.severity]:8}  "
        f"{alert.sender_name}: {alert.text}{later}  [{'; '.join(standing)}]"
    )


def _row(alert: Alert) -> Sequence[object]:
    terms = alert.terms
    cells: list[object] = [wording.local_time(alert.time), alert.id, SEVERITIES[terms.severity]]
    cells += [alert.sender_name, alert.text, terms.topic, terms.to, alert.re, alert.repeats]
    cells += [alert.escalated, alert.closed, *("; ".join(who) for who in alert.answers.values())]
    cells += [alert.missed, "\n".join(alert.later_words), alert.sender and alert.sender.id]
    return [*cells, "; ".join(alert.unplaced)]
