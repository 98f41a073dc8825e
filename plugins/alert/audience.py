"""Selective Notification: the three conditions under which an alert reaches a member."""

from live_objects import Member, Team
from plugins.alert.ledger import Alert, AlertLedger
from plugins.alert.records import Sent
from plugins.alert.selectors import Values, fits
from plugins.alert.situation import is_named_in

_NOTICE, _CRITICAL = 1, 3
UNPLACED = "position unknown"


def obstacles(ledger: AlertLedger, sent: Sent, sender: Member | None) -> dict[Member, str]:
    """Whom an alert that is yet to be written would not reach, and why."""
    draft = Alert(ledger, sent.id, sent.text, sent.terms, sender, sent.source, sent.source_name)
    draft.re = sent.re
    return {each: why for each in ledger.team.members if (why := obstacle(ledger, draft, each))}


def obstacle(ledger: AlertLedger, alert: Alert, member: Member) -> str | None:
    """Why an alert does not reach a member as things stand, or None if it does."""
    if member == alert.sender:
        return None if alert.escalated else "sent it"
    if alert.re:
        original = alert.original
        if not (original and alert.sender and original.is_steered_by(alert.sender)):
            return "cannot tell what it follows up"
        if member.id not in original.recipients and member != original.sender:
            return "was not sent the first alert"
    sender = _sender(ledger.team, alert)
    if sender.get("granted.muted"):
        return "does not hear a muted sender"
    if alert.re:
        return None
    terms, interests = alert.terms, ledger.interests(member)
    missed = alert.missed
    escalated = alert.escalated or (missed and terms.escalate_after_s is not None)
    unheard = alert.unheard or (missed and not (alert.sender or alert.received))
    severities = {terms.severity, _CRITICAL} if escalated else {terms.severity}
    if unheard and severities != {_NOTICE}:
        return None
    selectors = [terms.to, terms.escalate_to] if escalated else [terms.to]
    if not unheard and (misfit := _misfit(ledger, member, selectors)):
        return misfit
    content: Values = {"topic": terms.topic, "text": alert.text}
    if not any(
        fits(interests.about, {**content, "severity": each}, if_unreadable=True)
        for each in severities
    ):
        return "is not interested"
    if not fits(interests.senders, sender, if_unreadable=True):
        return "does not accept this sender"
    return None


def _misfit(ledger: AlertLedger, member: Member, selectors: list[str]) -> str | None:
    held = _attributes(ledger.team, member)
    if situated := any(map(is_named_in, selectors)):
        # What was set by hand, or is an owner's to grant, is not worked out.
        fixed = {name.casefold() for name in (*held, *ledger.team.attributes.reserved)}
        held = {k: v for k, v in ledger.situation.of(member).items() if k not in fixed} | dict(held)
        situated = "area" not in {*fixed, *held}
    if any(fits(each, held) for each in selectors):
        return None
    if situated and any(fits(each, held, unknown="area") for each in selectors):
        return UNPLACED
    return "does not fit the selector"


def _sender(team: Team, alert: Alert) -> Values:
    if alert.sender:
        return _attributes(team, alert.sender)
    return {"name": alert.sender_name, "role": "automatic"}


def _attributes(team: Team, member: Member) -> Values:
    attributes = team.attributes
    granted = {f"granted.{name}": value for name, value in attributes.granted(member).items()}
    # Selectors ignore case, so a claim to "Officer" or "ROLE" must not pass for the real thing.
    guarded = {*attributes.reserved, "name", "role"}
    alike = {name.casefold() for name in guarded}
    held = attributes.of(member).items()
    return {k: v for k, v in held if k in guarded or k.casefold() not in alike} | granted
