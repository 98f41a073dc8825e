"""Tells a member of each item that was taken from it, until it has seen that.

A takeover erases the other side's claims from the agreed order, and any process may be the one that
learns of a loss. So each member notes what it won, and what it knows to be over, in a log.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from msgspec import Meta

from live_objects import Agreed, LiveObject, Log, MusterError, Notice, Record, Step
from plugins.claim import limits
from plugins.claim.holdings import Holdings, Request, tidy, words_for


@dataclass(frozen=True)
class Won:
    id: Annotated[str, Meta(max_length=32)]
    key: str
    name: Annotated[str, Meta(max_length=limits.NAME_CHARS)]
    over: bool = False


class Losses:
    def __init__(self, owner: LiveObject, order: Agreed[Request, Holdings], won: Log[Won]) -> None:
        self._about, self._team, self._order, self._won = owner.id, owner.team, order, won
        self._open: dict[str, Won] = {}
        self._over: set[str] = set()
        self._learn(won)
        won.subscribe(self._learn)

    def review(self) -> None:
        me, state = self._team.me, self._order.state
        mine = {key: each for key, each in state.items() if each.member == me.id}
        for key, holding in mine.items():
            if not (holding.done or holding.id in self._open or holding.id in self._over):
                self._note(Won(holding.id, key, holding.name))
        for won in list(self._open.values()):
            if won.key not in mine:
                self._tell(won)
            elif mine[won.key].id != won.id:
                self._end(won)
            else:
                self._team.notices.withdraw(self._notice_id(won))

    def _tell(self, won: Won) -> None:
        ending = _ending(won, self._order.steps)
        if ending is None:
            return
        if ending.command and ending.member == self._team.me:
            self._end(won)
            return
        text = f"“{tidy(won.name)}” is no longer yours."
        detail = f"{ending.member.name} {words_for(ending.command)}."
        dismiss = {"Dismiss": partial(self._end, won)}
        self._team.notices.post(
            Notice(self._notice_id(won), self._about, text, detail, actions=dismiss)
        )

    def _end(self, won: Won) -> None:
        self._note(replace(won, over=True))

    def _note(self, won: Won) -> None:
        self._take(won)
        with suppress(MusterError):  # with a full disk, this process at least remembers
            self._won.append(won)

    def _learn(self, records: Iterable[Record[Won]]) -> None:
        for record in records:
            if record.member == self._team.me:
                self._take(record.value)

    def _take(self, won: Won) -> None:
        if won.over:
            self._over.add(won.id)
            self._open.pop(won.id, None)
            self._team.notices.withdraw(self._notice_id(won))
        elif won.id not in self._over:
            self._open[won.id] = won

    def _notice_id(self, won: Won) -> str:
        return f"{self._about}/{won.id}"


def _ending(won: Won, steps: list[Step[Request]]) -> Step[Request] | None:
    """The step that ended a holding: the next on its item, or else the takeover that erased it."""
    following, takeover = None, None
    for step in reversed(steps):
        if step.command is None:
            takeover = takeover or step
        elif step.changed and step.command.key == won.key:
            if step.command.id == won.id:
                return following
            following = step
    return takeover
