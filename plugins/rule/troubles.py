"""Tells this laptop's user why rules may miss an alarm, in one banner for each cause."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from live_objects import MusterError, Notice, Team
from plugins.rule.conditions import digest
from plugins.rule.state import RuleState


async def announce(team: Team, causes: Iterable[str]) -> None:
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
