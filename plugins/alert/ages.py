"""How old each alert is, on timers and not by anybody's wall clock.

A peer that saw an alert arrive times it. Those who time it tell its age, so that a latecomer can
time it too. Only if nobody in reach is timing it, as after a restart, is its age read off a clock.
That guess is never passed on, and gives way to the first teammate who knows better.
"""

import asyncio
import math
import time
from collections.abc import Callable, Sequence

from live_objects import Member, Presence
from plugins.alert import limits
from plugins.alert.ledger import Alert

_TELL_GAP_S = 0.5
_RETELL_S = 5.0
_NEWS_S = 10.0  # for this long, an alert may still be on its way to somebody who is here
_WELCOME_S = 60.0  # for this long after anybody comes, all ages are told


class Ages:
    def __init__(self, presence: Presence, living: Callable[[], Sequence[Alert]]) -> None:
        self._presence, self._living, self._loop = presence, living, asyncio.get_running_loop()
        self._now = self._loop.time
        self._told_born_s: dict[str, float] = {}
        self._guessed_born_s: dict[str, float] = {}
        self._told_at_s = self._welcomed_at_s = -math.inf
        self._telling: asyncio.TimerHandle | None = None

    def timed(self, alert: Alert) -> float | None:
        born_s = self._told_born_s.get(alert.id) if alert._seen_s is None else alert._seen_s
        return None if born_s is None else self._now() - born_s

    def of(self, alert: Alert) -> float | None:
        if (age_s := self.timed(alert)) is None and alert.id in self._guessed_born_s:
            return self._now() - self._guessed_born_s[alert.id]
        return age_s

    def guess(self, alert: Alert, me: Member) -> None:
        sent_at = alert._sent_by_clock_of.get(me, alert.time)
        self._guessed_born_s.setdefault(alert.id, self._now() - max(0, time.time() - sent_at))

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
        for ages in self._presence.others("ages").values():
            for key, age_s in ages.items() if isinstance(ages, dict) else ():
                sound = isinstance(age_s, float) and 0 <= age_s <= limits.LIFETIME_S
                if sound and now - age_s < self._told_born_s.get(key, now + 1):
                    self._told_born_s[key] = now - age_s
                    news.append(key)
        return news

    def _tell(self) -> None:
        self._told_at_s = now = self._now()
        oldest_s = math.inf if now - self._welcomed_at_s < _WELCOME_S else _NEWS_S
        ages = [(alert.id, self.timed(alert)) for alert in self._living()]
        told = [(key, age_s) for key, age_s in ages if age_s is not None and age_s < oldest_s]
        self._presence.set("ages", dict(told[-limits.AGES_TOLD :]) or None)
        if told:
            self._telling = self._loop.call_later(_RETELL_S, self._tell)
