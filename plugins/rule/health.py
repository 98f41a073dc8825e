"""Whether a rule can do its job, as far as this laptop and those in reach can tell."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from plugins.rule import limits
from plugins.rule.dismissals import Dismissals
from plugins.rule.troubles import Troubles
from plugins.rule.wording import printable

if TYPE_CHECKING:
    from plugins.rule.model import Rule

_SURE_S = 0.5
_DOUBTFUL_S = 5.0  # for what may be on its way, as after a launch or a sleep
_UNWATCHED_S = 30.0
_UNWATCHED = "No laptop in reach is watching it. That takes an editor's, which keeps feeds."
_CHARS = 300


class RuleHealth:
    def __init__(self, rule: Rule) -> None:
        self._rule, self._troubles = rule, Troubles.of(rule.team)
        self._noticed_s: dict[str, float] = {}
        self._dismissals = Dismissals(rule.team.home / "dismissed" / rule.team.id / rule.id)
        self._shown: list[str] = []
        self.causes: list[str] = []

    def report(
        self,
        sure: list[str],
        doubtful: list[str],
        found: Iterable[str] | None,
        *,
        armed: bool,
        at_once: bool = False,
    ) -> None:
        """What every laptop can see, and what this one `found` by watching: None if it cannot."""
        presence = self._rule.presence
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
        presence.set("idle", (found is None and self._rule.writable) or None)
        dismissed = self._dismissals.review(waits_s, [*sure, *doubtful], armed)
        self._show([cause for cause in causes if cause not in dismissed])
        self.causes = causes

    def dismiss(self, cause: str) -> None:
        self._dismissals.add(cause)
        self._show([each for each in self._shown if each != cause])

    def _show(self, causes: list[str]) -> None:
        if causes or self._shown:
            self._troubles.tell(self._rule, causes)
        self._shown = causes

    def _hearsay(self) -> dict[str, float]:
        presence = self._rule.presence
        idle = presence.others("idle")
        watchers = [p for p in self._rule.team.peers if p.member.role != "viewer" and p not in idle]
        if not watchers:
            return {_UNWATCHED: _UNWATCHED_S}
        told = presence.others("troubles").get(min(watchers, key=lambda peer: peer.id))
        causes = told[: limits.TROUBLES] if isinstance(told, list) else []
        return {printable(cause[:_CHARS]): 0 for cause in causes if isinstance(cause, str)}
