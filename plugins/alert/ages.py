"""How old each alert is, without comparing two laptops' wall clocks if that can be helped.

A peer that saw an alert arrive times it. Those who time it tell its age, so that a latecomer can
time it too. If nobody in reach is timing it, as after a restart, a laptop that had it before
recalls its age by its own clock, and tells that. Failing all these, the sender's stamp is believed.
What a viewer tells only ever counts as recalled, since a timed age can end an alert for everybody.
"""

import asyncio
import math
from collections.abc import Callable, Sequence

from live_objects import Member, Presence
from plugins.alert import limits
from plugins.alert.ledger import Alert

_TELL_GAP_S = 0.5
_RETELL_S = 5.0
_NEWS_S = 10.0  # for this long, an alert may still be on its way to somebody who is here
_WELCOME_S = 60.0  # for this long after anybody comes, all ages are told

_TOLD = ("timed", "recalled")
_BEST_FIRST = (*_TOLD, "stamped")


class Ages:
    def __init__(self, presence: Presence, living: Callable[[], Sequence[Alert]]) -> None:
        self._presence, self._living, self._loop = presence, living, asyncio.get_running_loop()
        self._now = self._loop.time
        self._born_s: dict[str, dict[str, float]] = {how: {} for how in _BEST_FIRST}
        self._told_at_s = self._welcomed_at_s = -math.inf
        self._telling: asyncio.TimerHandle | None = None

    def of(self, alert: Alert) -> float | None:
        return self._best(alert)[1]

    def is_timed(self, alert: Alert) -> bool:
        return self._best(alert)[0] == "timed"

    def guess(self, alert: Alert, me: Member, wall_s: float) -> None:
        how = "recalled" if me in alert._sent_by_clock_of else "stamped"
        age_s = max(0, wall_s - alert._sent_by_clock_of.get(me, alert.time))
        self._born_s[how].setdefault(alert.id, self._now() - age_s)

    def tell_soon(self, *, welcome: bool = False) -> None:
        if welcome:
            self._welcomed_at_s = self._now()
        self.stop()
        self._telling = self._loop.call_at(self._told_at_s + _TELL_GAP_S, self._tell)

    def stop(self) -> None:
        if self._telling:
            self._telling.cancel()

    def hear(self) -> list[str]:
        """Take in teammates' ages, and return the ids that are news.

        An age that was told a while ago is too small, so the largest is the truest.
        """
        news, now = [], self._now()
        for way in _TOLD:
            for peer, ages in self._presence.others(way).items():
                how = "recalled" if peer.member.role == "viewer" else way
                for key, age_s in ages.items() if isinstance(ages, dict) else ():
                    sound = isinstance(age_s, float) and 0 <= age_s <= limits.LIFETIME_S
                    if sound and now - age_s < self._born_s[how].get(key, math.inf):
                        self._born_s[how][key] = now - age_s
                        news.append(key)
        return news

    def _best(self, alert: Alert) -> tuple[str, float | None]:
        if alert._seen_s is not None:
            return "timed", self._now() - alert._seen_s
        for how, born_s in self._born_s.items():
            if alert.id in born_s:
                return how, self._now() - born_s[alert.id]
        return "", None

    def _tell(self) -> None:
        self._told_at_s = now = self._now()
        oldest_s = math.inf if now - self._welcomed_at_s < _WELCOME_S else _NEWS_S
        ages = [(alert.id, *self._best(alert)) for alert in self._living()[-limits.AGES_TOLD :]]
        for way in _TOLD:
            told = {key: age for key, how, age in ages if how == way and (age or 0) < oldest_s}
            self._presence.set(way, told or None)
        if any((age or 0) < oldest_s for _, _, age in ages):
            self._telling = self._loop.call_later(_RETELL_S, self._tell)
