"""Selective Notification: the three conditions under which an alert reaches a member."""

from __future__ import annotations

from typing import TYPE_CHECKING

from live_objects import Member
from plugins.alert.ledger import Alert
from plugins.alert.selectors import Values, fits

if TYPE_CHECKING:
    from plugins.alert.model import Alerts

_NOTICE, _CRITICAL = 1, 3


def obstacle(alerts: Alerts, alert: Alert, member: Member) -> str | None:
    """Why an alert does not reach a member as things stand, or None if it does."""
    if member == alert.sender:
        return None if alert.escalated else "sent it"
    if alert.re:
        original = alerts.find(alert.re)
        if not (original and alert.sender and original.is_steered_by(alert.sender)):
            return "cannot tell what it follows up"
        if member.id not in original.recipients and member != original.sender:
            return "was not sent the first alert"
    sender = _sender(alerts, alert)
    if sender.get("granted.muted"):
        return "does not hear a muted sender"
    if alert.re:
        return None
    terms, interests = alert.terms, alerts.interests_of(member)
    missed = alert.missed
    escalated = alert.escalated or (missed and terms.escalate_after_s is not None)
    unheard = alert.unheard or (missed and not (alert.sender or alert.received))
    severities = {terms.severity, _CRITICAL} if escalated else {terms.severity}
    if unheard and severities != {_NOTICE}:
        return None
    selectors = [terms.to, terms.escalate_to] if escalated else [terms.to]
    if not (unheard or any(fits(each, _attributes(alerts, member)) for each in selectors)):
        return "does not fit the selector"
    content: Values = {"topic": terms.topic, "text": alert.text}
    if not any(
        fits(interests.about, {**content, "severity": each}, if_unreadable=True)
        for each in severities
    ):
        return "is not interested"
    if not fits(interests.senders, sender, if_unreadable=True):
        return "does not accept this sender"
    return None


def _sender(alerts: Alerts, alert: Alert) -> Values:
    if alert.sender:
        return _attributes(alerts, alert.sender)
    return {"name": alerts.sender_name(alert), "role": "automatic"}


def _attributes(alerts: Alerts, member: Member) -> Values:
    attributes = alerts.team.attributes
    granted = {f"granted.{name}": value for name, value in attributes.granted(member).items()}
    # Selectors ignore case, so a claim to "Officer" or "ROLE" must not pass for the real thing.
    guarded = {*attributes.reserved, "name", "role"}
    alike = {name.casefold() for name in guarded}
    held = attributes.of(member).items()
    return {k: v for k, v in held if k in guarded or k.casefold() not in alike} | granted
