"""Whether a rule can do its job, as far as this laptop and those in reach can tell."""

import asyncio
import math
from collections.abc import Iterable

from live_objects import wording
from plugins.rule import limits
from plugins.rule.state import RuleState
from plugins.rule.troubles import announce

_SURE_S = 0.5
_DOUBTFUL_S = 5.0  # for what may be on its way, as after a launch or a sleep
_UNWATCHED_S = 30.0
_UNWATCHED = "No laptop in reach is watching it. That takes an editor's, which keeps feeds."
_CHARS = 300


class RuleHealth:
    def __init__(self, rule: RuleState) -> None:
        self._rule, self._name = rule, rule.name
        self._noticed_s: dict[str, float] = {}

    async def report(
        self,
        sure: list[str],
        doubtful: list[str],
        found: Iterable[str] | None,
        *,
        armed: bool,
        at_once: bool = False,
    ) -> None:
        """What every laptop can see, and what this one `found` by watching: None if it cannot."""
        rule, presence = self._rule, self._rule.presence
        waits_s = dict.fromkeys([*doubtful, *(found or ())], _DOUBTFUL_S)
        waits_s |= dict.fromkeys(sure, _SURE_S)
        if found is None:
            waits_s |= self._hearsay()
        # On the loop's clock, so that a sleep does not count as time to catch up in.
        now_s = asyncio.get_running_loop().time()
        self._noticed_s = {cause: self._noticed_s.get(cause, now_s) for cause in waits_s}
        if at_once:
            self._noticed_s = dict.fromkeys(waits_s, -math.inf)
        ripe = [cause for cause in waits_s if now_s - self._noticed_s[cause] >= waits_s[cause]]
        causes = ripe[: limits.TROUBLES]
        told = [cause[:_CHARS] for cause in found or () if cause in causes]
        presence.set("troubles", told or None)
        presence.set("idle", (found is None and rule.writable) or None)
        dismissed = rule.dismissals.review(waits_s, [*sure, *doubtful], armed)
        before, rule.shown, rule.troubles = rule.shown, set(causes) - dismissed, causes
        if (before, self._name) != (rule.shown, rule.name):
            self._name = rule.name
            await announce(rule.team, dict.fromkeys([*causes, *sorted(before)]))

    def _hearsay(self) -> dict[str, float]:
        presence = self._rule.presence
        idle = presence.others("idle")
        watchers = [p for p in self._rule.team.peers if p.member.role != "viewer" and p not in idle]
        if not watchers:
            return {_UNWATCHED: _UNWATCHED_S}
        told = presence.others("troubles").get(min(watchers, key=lambda peer: peer.id))
        causes = told[: limits.TROUBLES] if isinstance(told, list) else []
        return {wording.one_line(cause[:_CHARS]): 0 for cause in causes if isinstance(cause, str)}
