"""The Alerts object: what a script or the view can send, read and answer."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from live_objects import (
    Bookmarks,
    Event,
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    Member,
    MusterError,
    NotAllowed,
    Record,
    Rows,
    Value,
    follow_rows,
    hook,
    offers,
)
from plugins.alert import limits, ports, selectors
from plugins.alert.audience import UNPLACED, obstacles
from plugins.alert.banners import AlertBanners
from plugins.alert.battery import report_battery
from plugins.alert.delivery import AlertDispatcher
from plugins.alert.ledger import FLOOD, Alert, AlertLedger, digest, id_for, name_of
from plugins.alert.records import OLD_LIFETIME_S, Interests, Kind, Mark, Sent, Terms
from plugins.alert.sources import Listener

T = TypeVar("T")

_BRIEF_S = 2.0  # a command that ends sooner is spared the imports that a lasting peer needs
_LOGGED = ("received", "acknowledged", "escalated", "closed")


class Alerts(
    LiveObject,
    type="alert",
    label="Alerts",
    icon="ph.bell-ringing",
    size=(420, 460),
    version=2,
    always_open=True,
    open_in_trash=True,
    event_kinds=ports.EVENT_KINDS,
):
    """Warn exactly those who need to know, and see who has answered.

    `terms` are `to`, `severity`, `topic`, `lifetime_s`, `escalate_after_s`, `escalate_to`, `needs`.
    """

    sent = Log(Sent, role="viewer")
    raised = Log(Sent)
    marks = Log(Mark, role="viewer")
    closings = Log(Mark)
    """Only editors can write here, so these hold even after their writer is made a viewer."""
    interests = Log(Interests, role="viewer")
    settings = Map()
    bookmarks = Bookmarks()
    repeat_s = Value(Annotated[float, Meta(ge=0, le=limits.LIFETIME_S)], default=limits.REPEAT_S)
    """For this long, the same alert from the same sender is counted and not sent."""
    accepts = ("events",)

    def opened(self) -> None:
        ledger = self._ledger = AlertLedger(self.team)
        banners = AlertBanners(self.id, ledger, self._mark, self.acknowledge, lambda: self.repeat_s)
        self._delivery = AlertDispatcher(self, ledger, banners, self._mark, lambda: self.repeat_s)
        self._situated = False
        self._follow(self.marks, partial(ledger.learn_marks, by_editors=False))
        self._follow(self.closings, partial(ledger.learn_marks, by_editors=True))
        self._follow(self.interests, ledger.learn_interests)
        self._follow(self.sent, partial(ledger.learn_sent, automatic=False))
        self._follow(self.raised, partial(ledger.learn_sent, automatic=True))

    async def run(self) -> None:
        self.interests.subscribe(self._delivery.touch_watched)
        self.spawn(self._delivery.run())
        self.spawn(Listener(self, self._ledger, self.bookmarks, self._act_on).run())
        await asyncio.sleep(_BRIEF_S)
        self._follow_situation()
        selectors.parser()  # now, or the first alert would wait for it
        await report_battery(self.team)

    @hook
    async def post_notices(self) -> None:
        self._delivery.review_all()

    def upgrade(self, from_version: int) -> None:
        """Version 1 stored its default lifetime with a wire's terms, as if it had been chosen."""
        for key, terms in dict(self.settings).items():
            if isinstance(terms, dict) and terms.get("lifetime_s") == OLD_LIFETIME_S:
                self.settings[key] = {k: v for k, v in terms.items() if k != "lifetime_s"}

    def belongs_to_board(self) -> bool:
        return False

    def search_text(self) -> str:
        return "\n".join(text for alert in self.alerts for text in (alert.text, *alert.later_words))

    # Ports

    @hook
    async def rewired(self) -> None:
        await self.bookmarks.place_on_wires(self)

    @hook
    def row_titles(self) -> list[str]:
        return [column.name for column in ports.COLUMNS]

    @offers("rows")
    def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        return follow_rows(
            self, follow, lambda: (ports.COLUMNS, {a.id: ports.row_of(a) for a in self.alerts})
        )

    @offers("events")
    def _events_port(self, follow: bool) -> AsyncIterator[list[Event]]:
        return ports.sent_events(self, lambda: self.alerts, follow)

    # Reading

    @property
    def alerts(self) -> list[Alert]:
        """All that were ever sent, to anybody, in one order on every peer."""
        return self._ledger.in_order()

    @property
    def inbox(self) -> list[Alert]:
        """The alerts that have reached this member, and are not over."""
        me = self.team.me
        return [a for a in self.alerts if me in a.received and (a.left_s or a.awaits(me))]

    def find(self, id: str) -> Alert | None:
        return self._ledger.alerts.get(id)

    async def situation(self) -> dict[Member, dict[str, tuple[str, ...]]]:
        """Each member's `area` and `task` as this laptop sees them. What is unknown is left out."""
        self._follow_situation()
        await self._ledger.situation.find_providers()
        return {member: self._ledger.situation.of(member) for member in self.team.members}

    def _follow_situation(self) -> None:
        if not self._situated:
            self._situated = True
            self.spawn(self._ledger.situation.run(self))

    def left_s(self, alert: Alert) -> float:
        """How long it has to live: `math.inf` while it stands until it is answered."""
        return alert.left_s

    # Sending

    def audience(self, text: str = "", **terms: Any) -> list[Member]:
        """Whom an alert from this member would reach now."""
        left_out = self.left_out(text, **terms)
        return [member for member in self.team.members if member not in left_out]

    def left_out(self, text: str = "", *, source: str = "", **terms: Any) -> dict[Member, str]:
        """Whom it would not reach, and why. With `source`, one from the object with that id."""
        sender, name = (None, name_of(self.team, source)) if source else (self.team.me, "")
        draft = Sent("", text, Terms.checked(terms), source=source, source_name=name)
        return obstacles(self._ledger, draft, sender)

    def send(self, text: str, **terms: Any) -> Alert:
        """Raise an alert. One that repeats a recent one only counts towards it, and returns it."""
        return self._send(text, Terms.checked(terms), "")

    def follow_up(self, alert: Alert, text: str, *, close: bool = False) -> Alert:
        """Tell an alert's audience more, whatever has become of their attributes."""
        alert = alert.original or alert
        self._check_steering(alert)
        old = alert.terms
        terms = Terms("", 1 if close else old.severity, old.topic, old.lifetime_s)
        update = self._send(text, terms, alert.id)
        if close:
            self._close(alert, but=update)
        return update

    def close(self, alert: Alert) -> None:
        """End an alert for everybody, with its follow-ups."""
        self._check_steering(alert)
        self._close(alert)

    async def listen(self, source: LiveObject, **terms: Any) -> None:
        """Raise an alert for each event of `source` from now on, as wiring it does."""
        checked = Terms.checked(terms)
        if reason := self.misfit(source):
            raise MusterError(reason)
        self.bookmarks.keep_only([wire.source for wire in self.wires])
        await self.team.caught_up(source)
        await self.bookmarks.place(source, "events")
        with self.step():
            self.settings[f"terms/{source.id}"] = msgspec.to_builtins(checked)
            self.wire(source)
        self._leave_trash()

    def misfit(self, source: LiveObject) -> str | None:
        if isinstance(source, Alerts) and source is not self:
            return f"{source.name} alerts people already. Wire its sources into {self.name}."
        if len({source.id, *(wire.source for wire in self.wires)}) > limits.SOURCES:
            return f"{self.name} listens to {limits.SOURCES} objects already."
        return super().misfit(source)

    def terms_for(self, source: str) -> Terms:
        """The terms of the alerts that a wired object raises."""
        try:
            return msgspec.convert(self.settings.get(f"terms/{source}", {}), Terms)
        except msgspec.ValidationError:
            return Terms()

    # Receiving

    def acknowledge(self, alert: Alert) -> None:
        if self.team.me not in alert.received:
            raise NotAllowed("That alert has not reached you, so you cannot acknowledge it.")
        if self.team.me not in alert.acknowledged:
            self._mark(alert, "acknowledged", by_hand=True)

    def interests_of(self, member: Member) -> Interests:
        return self._ledger.interests(member)

    def set_interests(self, about: str = "", senders: str = "") -> None:
        """Take only alerts that fit `about`, from senders whose attributes fit `senders`."""
        for selector in (about, senders):
            selectors.parse(selector)
        if (interests := Interests(about, senders)) != self.interests_of(self.team.me):
            self.interests.append(interests)
            self.interests.commit()

    # Writing

    def _mark(self, alert: Alert, kind: Kind, *, by_hand: bool = False) -> None:
        after_s = min(round(alert.age_s, 3), limits.AGE_S)
        log = self.closings if kind == "closed" and self.writable else self.marks
        log.append(Mark(alert.id, kind, after_s, alert.repeats))
        if kind in _LOGGED:
            self.record(f"alert {kind}", after_s, re=alert.id, automatic=not by_hand)
        log.commit()

    def _act_on(self, origin: LiveObject, event: Event) -> None:
        source, name = origin.id, origin.name
        text, key = _encodable(event.text.strip() or event.kind), id_for(source, event)
        if event.kind == "withdrawn":
            if alert := self._ledger.counted_on(key):
                self._mark(alert, "closed")
            return
        terms = self.terms_for(source)
        worse = event.kind == "worse"  # news of a match, however long that has gone unanswered
        subject = digest("match" if worse else event.kind, event.subject or text)
        repeated = self._repeated(source, subject, terms, math.inf if worse else 0)
        if not repeated and len(self._delivery.recent(source, 60)) >= limits.PER_MINUTE:
            subject, repeated = FLOOD, self._repeated(source, FLOOD, terms, 60)
            if not repeated:
                text = f"Too many alerts to show singly. See {name}, from: {text}"
        if len(text) > limits.TEXT_CHARS:
            text = f"{text[: limits.TEXT_CHARS - 1]}…"
        if not 0 < (late_s := self.team.clock.now() - event.time) < limits.LIFETIME_S:
            late_s = 0.0  # an event with a time that makes no sense is taken to be new
        sent = Sent(
            key, text, terms, source=source, subject=subject, source_name=name, late_s=late_s
        )
        self._write(self.raised, sent, None, repeated)

    def _send(self, text: str, terms: Terms, re: str) -> Alert:
        if not (text := _encodable(text.strip())):
            raise MusterError("The alert is empty. Say what is wrong.")
        if len(text) > limits.TEXT_CHARS:
            raise LimitExceeded(f"An alert holds at most {limits.TEXT_CHARS} characters.")
        me = self.team.me
        subject = digest(text.casefold(), terms.to, terms.topic, str(terms.severity), re)
        sent = Sent(me.id + self.new_id(), text, terms, re=re, subject=subject)
        repeated = self._repeated(me.id, subject, terms)
        if not repeated and len(self._delivery.recent(me.id, 60)) >= limits.PER_MINUTE:
            raise LimitExceeded(f"You can send {limits.PER_MINUTE} alerts a minute. Wait a little.")
        self._write(self.sent, sent, me, repeated)
        return repeated or self._ledger.alerts[sent.id]

    def _repeated(
        self, origin: str, subject: str, terms: Terms, within_s: float = 0
    ) -> Alert | None:
        """The alert to count this one on: only one that is still before everybody's eyes."""
        for alert in self._delivery.recent(origin, within_s or self.repeat_s):
            alike = (alert.subject, alert.terms) == (subject, terms)
            if alike and alert.unanswered and alert.repeats < limits.REPEATS:
                return alert
        return None

    def _write(
        self, log: Log[Sent], sent: Sent, sender: Member | None, repeated: Alert | None
    ) -> None:
        if repeated:
            log.append(Sent(sent.id, "" if sender else sent.text, Terms(), repeats=repeated.id))
            self.record("alert repeated", re=repeated.id, automatic=not sender)
        else:
            left_out = obstacles(self._ledger, sent, sender)
            reached = tuple(member.id for member in self.team.members if member not in left_out)
            unplaced = tuple(member.id for member, why in left_out.items() if why == UNPLACED)
            sent = msgspec.structs.replace(sent, audience=reached, unplaced=unplaced, stands=True)
            log.append(sent)
            told = {"id": sent.id, "text": sent.text[:200], **({"re": sent.re} if sent.re else {})}
            self.record("alert sent", sent.terms.severity, automatic=not sender, **told)
        log.commit()
        self._leave_trash()

    def _close(self, alert: Alert, but: Alert | None = None) -> None:
        for each in (alert, *(other for other in self.alerts if other.re == alert.id)):
            if each is not but and not each.closed and each.is_steered_by(self.team.me):
                self._mark(each, "closed", by_hand=True)

    def _leave_trash(self) -> None:
        if self.trashed and self.writable:
            self.team.restore(self)

    def _follow(self, log: Log[T], learn: Callable[[list[Record[T]]], list[Alert] | None]) -> None:
        """`learn` returns any alerts that the records change."""
        self._delivery.touch(learn(list(log)) or ())
        log.subscribe(lambda records: self._delivery.touch(learn(records) or ()))

    def _check_steering(self, alert: Alert) -> None:
        if not alert.is_steered_by(self.team.me):
            raise NotAllowed("Only its sender or an editor can follow up or close an alert.")


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
