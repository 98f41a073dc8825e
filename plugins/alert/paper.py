"""Alerts on paper: each with who has answered it."""

from live_objects import Page, wording
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.alert.records import SEVERITIES


def draw(alerts: Alerts, page: Page) -> str:
    if not alerts.alerts:
        return page.note("No alert has been sent.")
    return page.table([("Time", "Severity", "From", "Alert", "Answers"), *map(_row, alerts.alerts)])


def _row(alert: Alert) -> tuple[str, ...]:
    answers = [f"{how}: {', '.join(who)}" for how, who in alert.outcome.items() if who]
    answers += ["Escalated"] * alert.escalated + ["Closed"] * alert.closed
    text = "\n".join([alert.text, *(f"Then: {words}" for words in alert.later_words)])
    severity = SEVERITIES[alert.terms.severity]
    return wording.moment(alert.time), severity, alert.sender_name, text, "\n".join(answers)
