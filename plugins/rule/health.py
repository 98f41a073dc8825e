"""Whether a rule can do its job, as far as this laptop and those in reach can tell.

This laptop's user is told why rules may miss an alarm, in one banner for each cause.
"""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from live_objects import MusterError, Notice, Team, wording
from plugins.rule import limits
from plugins.rule.conditions import digest
from plugins.rule.state import RuleState

_SURE_S = 0.5
_DOUBTFUL_S = 5.0  # for what may be on its way, as after a launch or a sleep
_UNWATCHED_S = 30.0
_UNWATCHED = "No laptop in reach is watching it. That takes an editor's, which keeps feeds."
_CHARS = 300


class RuleHealth:
    def __init__(self, rule: RuleState) -> None:
        self._rule, self._name = rule, rule.name
        self._noticed_s: dict[str, float] = {}
        self.armed = self.left_to_others = False
        # What every laptop can see, with no watching.
        self.sure, self.doubtful = list[str](), list[str]()

    async def report(self, found: list[str], *, at_once: bool) -> None:
        """`found` is what this laptop has found by watching."""
        rule, presence = self._rule, self._rule.presence
        waits_s = dict.fromkeys([*self.doubtful, *found], _DOUBTFUL_S)
        waits_s |= dict.fromkeys(self.sure, _SURE_S)
        if self.left_to_others:
            waits_s |= self._hearsay()
        # On the loop's clock, so that a sleep does not count as time to catch up in.
        now_s = asyncio.get_running_loop().time()
        self._noticed_s = {cause: self._noticed_s.get(cause, now_s) for cause in waits_s}
        if at_once:
            self._noticed_s = dict.fromkeys(waits_s, -math.inf)
        ripe = [cause for cause in waits_s if now_s - self._noticed_s[cause] >= waits_s[cause]]
        causes = ripe[: limits.TROUBLES]
        told = [cause[:_CHARS] for cause in found if cause in causes]
        presence.set("troubles", told or None)
        presence.set("idle", (self.left_to_others and rule.writable) or None)
        dismissed = rule.dismissals.review(waits_s, [*self.sure, *self.doubtful], self.armed)
        before, rule.shown, rule.troubles = rule.shown, set(causes) - dismissed, causes
        if (before, self._name) != (rule.shown, rule.name):
            self._name = rule.name
            await _announce(rule.team, dict.fromkeys([*causes, *sorted(before)]))

    def _hearsay(self) -> dict[str, float]:
        presence = self._rule.presence
        idle = presence.others("idle")
        watchers = [p for p in self._rule.team.peers if p.member.role != "viewer" and p not in idle]
        if not watchers:
            return {_UNWATCHED: _UNWATCHED_S}
        told = presence.others("troubles").get(min(watchers, key=lambda peer: peer.id))
        causes = told[: limits.TROUBLES] if isinstance(told, list) else []
        return {wording.one_line(cause[:_CHARS]): 0 for cause in causes if isinstance(cause, str)}


async def _announce(team: Team, causes: Iterable[str]) -> None:
    """Post, reword or withdraw the banners of these causes, for all the rules that have them."""
    every: list[RuleState] = []
    for info in team.objects():
        if info.type == "rule":
            with suppress(MusterError):  # it cannot be opened, which was logged
                every.append(await team.get(info.id, timeout=0))
    for cause in causes:
        key, rules = f"trouble {digest(cause)}", [each for each in every if cause in each.shown]
        if not rules:
            team.notices.withdraw(key)
            continue
        first, others = rules[0], f" and {len(rules) - 1} more" * (len(rules) > 1)
        actions = {"Dismiss": partial(_dismiss, key, cause, rules)}
        if first.writable and not others:
            actions = {"Pause the rule": partial(setattr, first, "paused", True), **actions}
        text = f"The rule “{first.name}”{others} may miss an alarm. {cause}"
        detail = "This goes away once it is put right, or the rule is paused."
        team.notices.post(Notice(key, first.id, text, detail, actions=actions))


def _dismiss(key: str, cause: str, rules: list[RuleState]) -> None:
    for rule in rules:
        rule.dismissals.add(cause)
        rule.shown.discard(cause)
    rules[0].team.notices.withdraw(key)
