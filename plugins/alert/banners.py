"""The banners that alerts put up on this laptop."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from live_objects import Notice, wording
from plugins.alert import limits
from plugins.alert.audience import obstacle
from plugins.alert.ledger import Alert, AlertLedger
from plugins.alert.records import SEVERITIES, Kind
from plugins.alert.wording import circumstances, headline, provenance

_RANKS = {name: level for level, name in SEVERITIES.items()}


class AlertBanners:
    def __init__(
        self,
        about: str,
        ledger: AlertLedger,
        mark: Callable[[Alert, Kind], None],
        acknowledge: Callable[[Alert], None],
        repeat_s: Callable[[], float],
    ) -> None:
        """`about` is the id of the Alerts object."""
        self._about, self._ledger, self._team = about, ledger, ledger.team
        self._mark, self._acknowledge, self._repeat_s = mark, acknowledge, repeat_s
        self._wanted: dict[str, dict[Alert, Notice]] = {}
        self._posted: dict[str, set[str]] = {}
        """Both by origin."""

    def show(self, changes: Mapping[Alert, Notice | None]) -> None:
        changed = {}
        for alert, notice in changes.items():
            wanted = self._wanted.setdefault(alert.origin, {})
            if wanted.pop(alert, None) != notice:
                changed[alert.origin] = alert.sender_name
            if notice:
                wanted[alert] = notice
        for origin, name in changed.items():
            self._post(origin, name)

    def standing(self, alert: Alert) -> Notice:
        level = "critical" if alert.escalated else SEVERITIES[alert.terms.severity]
        in_hand = alert.answered and not alert.sender  # a teammate's words are for each reader
        return Notice(
            # Another id on escalation, so that it rings again.
            f"{self._about}/{alert.id}/{'escalated' if alert.escalated else 'sent'}",
            self._about,
            headline(alert),
            circumstances(alert),
            "notice" if in_hand else level,
            {"Acknowledge": partial(self._acknowledge_alike, alert)},
            silent=in_hand,
        )

    def missed(self, alert: Alert) -> Notice | None:
        """For its sender, and for all whom it was for or would have escalated to."""
        me, dismissers = self._team.me, alert.marked("dismissed")
        if alert.sender:
            seen = me in dismissers or me in alert.acknowledged
        else:
            seen = bool(dismissers) or alert.answered
        if seen or alert.closed or alert.ended_unseen:
            return None
        concerned = me == alert.sender or me in alert.received
        if not concerned and (obstacle(self._ledger, alert, me) or not self._was_for_me(alert)):
            return None
        notice = self._dismissible(alert, "dismissed", "Missed", "its time ran out unanswered")
        return replace(notice, level="notice", silent=True)

    def undelivered(self, alert: Alert) -> Notice | None:
        """For its sender. That may be a script, so owners too hear of an empty audience."""
        me = self._team.me
        if not alert.sender or alert.re or alert.received or me in alert.marked("noted"):
            return None
        if me == alert.sender and alert.audience and alert.age_s >= limits.HEARING_S:
            why = "it waits for its audience to come into reach"
        elif not alert.audience and (me == alert.sender or me.role == "owner"):
            why = "it waits for somebody to qualify"
        else:
            return None
        if self._team.attributes.granted(alert.sender).get("muted") and me != alert.sender:
            return None
        return self._dismissible(alert, "noted", "Nobody has received", why)

    def _was_for_me(self, alert: Alert) -> bool:
        widened = alert.terms.escalate_after_s is not None or not (alert.sender or alert.received)
        return widened or self._team.me.id in alert.audience

    def _dismissible(self, alert: Alert, kind: Kind, title: str, why: str) -> Notice:
        return Notice(
            f"{self._about}/{alert.id}/{kind}",
            self._about,
            f"{title}: {headline(alert)}",
            f"{provenance(alert)} · {why}",
            actions={"Dismiss": partial(self._mark, alert, kind)},
        )

    def _post(self, origin: str, name: str) -> None:
        """The gravest and newest of one origin's, and the number of the rest, which come later."""
        wanted = self._wanted[origin]
        firsts = (wanted[alike[0]] for alike in self._alike(origin))
        notices = sorted(firsts, key=lambda each: _RANKS[each.level])
        if (rest := len(notices) - limits.BANNERS) > 0:
            text = f"{name} has {wording.count(rest, 'more alert')} for you"
            notices[:rest] = [Notice(f"{self._about}/{origin}", self._about, text, silent=True)]
        self._team.notices.supersede(self._posted.setdefault(origin, set()), notices)

    def _alike(self, origin: str) -> list[list[Alert]]:
        """Alerts that say the same soon after the first share its banner, as repeats would have."""
        wanted, repeat_s = self._wanted[origin], self._repeat_s()
        groups: list[list[Alert]] = []
        latest: dict[tuple[str, str], list[Alert]] = {}
        for alert in sorted(wanted, key=lambda each: each.time):
            said = wanted[alert].text, wanted[alert].level
            if said not in latest or alert.time - latest[said][0].time >= repeat_s:
                latest[said] = []
                groups.append(latest[said])
            latest[said].append(alert)
        return groups

    def _acknowledge_alike(self, alert: Alert) -> None:
        alike = next((group for group in self._alike(alert.origin) if alert in group), [])
        self._acknowledge(alert)
        for other in alike:
            if other is not alert and self._team.me in other.received:
                self._acknowledge(other)
