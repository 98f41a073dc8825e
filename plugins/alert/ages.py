"""How old each alert is, on timers and not by anybody's wall clock.

A peer that saw an alert arrive times it. Those who time it tell its age, so that a latecomer can
time it too. Only if nobody in reach is timing it, as after a restart, is its age read off a clock.
That guess is never passed on, and gives way to the first teammate who knows better.
"""

import asyncio
import time
from collections.abc import Sequence

from live_objects import Presence
from plugins.alert import limits
from plugins.alert.ledger import Alert


class Ages:
    def __init__(self, presence: Presence) -> None:
        self._presence = presence
        self._now = asyncio.get_running_loop().time
        self._told_born_s: dict[str, float] = {}
        self._guessed_born_s: dict[str, float] = {}

    def timed(self, alert: Alert) -> float | None:
        born_s = self._told_born_s.get(alert.id) if alert._seen_s is None else alert._seen_s
        return None if born_s is None else self._now() - born_s

    def of(self, alert: Alert) -> float | None:
        if (age_s := self.timed(alert)) is None and alert.id in self._guessed_born_s:
            return self._now() - self._guessed_born_s[alert.id]
        return age_s

    def guess(self, alert: Alert) -> None:
        self._guessed_born_s.setdefault(alert.id, self._now() - max(0, time.time() - alert.time))

    def tell(self, living: Sequence[Alert]) -> None:
        ages = {each.id: age for each in living if (age := self.timed(each)) is not None}
        self._presence.set("ages", dict(list(ages.items())[-limits.AGES_TOLD :]) or None)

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
