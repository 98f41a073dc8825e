"""A list of things to claim. The list is merged, and who has what is agreed."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass

from live_objects import (
    Agreed,
    Event,
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    Member,
    MusterError,
    NoMajority,
    NotAllowed,
    Rows,
    Undecided,
    follow_rows,
    hook,
    offers,
)
from plugins.claim import limits, ports
from plugins.claim.holdings import Holding, Holdings, Request, Verb, apply, key_of, tidy, words_for
from plugins.claim.losses import Losses, Won

PRESENTER = "Presenter"
"""The item whose holder everybody's window follows."""

_NOTHING_HELD: Holdings = {}
_LAST_RANK = 1 << 52


@dataclass(frozen=True)
class Item:
    name: str
    holder: Member | None
    """Under the name that it had when it claimed or finished this."""
    done: bool
    pending: bool
    """This is the likely result of a request from here, which may yet be withdrawn."""


@dataclass(frozen=True)
class HistoryLine:
    time: float
    """On the team's clock. The list's own order is the agreed one."""
    member: Member
    text: str


class Claims(
    LiveObject,
    type="claim",
    label="Claims",
    icon="ph.hand",
    size=(380, 340),
    always_open=True,
    template_keeps="The items, all free",
    event_kinds=ports.EVENT_KINDS,
):
    """Tasks, equipment or the presenter's role: exactly one member gets each."""

    listed = Map()
    order = Agreed(Request, start=_NOTHING_HELD, apply=apply)
    won = Log(Won, role="viewer")

    def opened(self) -> None:
        self._losses = Losses(self, self.order, self.won)

    async def run(self) -> None:
        changed, presenter = asyncio.Event(), None
        self.order.subscribe(changed.set)
        topics = "objects", "members"
        self.hold(self.team.subscribe(lambda topic: changed.set() if topic in topics else None))
        while True:
            self._losses.review()
            if (now := self._active_presenter) != presenter:
                presenter, self.team.presenter = now, next(iter(await self._presenters()), None)
            await changed.wait()
            changed.clear()

    @hook
    async def post_notices(self) -> None:
        self._losses.review()

    def search_text(self) -> str:
        return "\n".join(item.name for item in self.items)

    @hook
    def row_titles(self) -> list[str]:
        return [column.name for column in ports.COLUMNS]

    @hook
    def member_attributes(
        self, member: Member, places: list[tuple[float, float]]
    ) -> dict[str, list[str]]:
        return {
            "task": [each.name for each in self.items if each.holder == member and not each.done]
        }

    @offers("rows")
    def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        def row(name: str) -> dict[str, object]:
            """By the agreed order alone, so that every laptop gives the same."""
            holding = self.order.state.get(key_of(name))
            state = "free" if holding is None else "done" if holding.done else "claimed"
            return {"Item": name, "Holder": holding and self._who(holding), "State": state}

        def rows() -> dict[str, dict[str, object]]:
            return {key_of(item.name): row(item.name) for item in self.items}

        return follow_rows(self, follow, lambda: (ports.COLUMNS, rows()), [self.order.subscribe])

    @offers("events")
    def _events_port(self, follow: bool) -> AsyncIterator[list[Event]]:
        return ports.agreed_events(self.order, follow)

    # The list, which can be edited anywhere

    @property
    def items(self) -> list[Item]:
        """In the order in which they were added. What is held or done is never left out."""
        agreed, likely = self.order.state, self.order.likely
        names = {key: name for _, key, name in sorted(self._listings())[: limits.MERGED_ITEMS]}
        for key, holding in {**agreed, **likely}.items():
            names.setdefault(key, holding.name)
        as_then = {s.command.key: s.member for s in self.order.steps if s.changed and s.command}
        return [
            Item(
                tidy(name),
                as_then.get(key)
                if key in agreed and likely.get(key) == agreed[key]
                else self._member(likely.get(key)),
                key in likely and likely[key].done,
                likely.get(key) != agreed.get(key),
            )
            for key, name in names.items()
        ]

    def add(self, *names: str) -> None:
        """Names that differ only in case or spacing are one item."""
        new = {key_of(name): _checked(name) for name in reversed(names)}
        ranks = {key: rank for rank, key, _ in self._listings()}
        new = {key: new[key] for key in map(key_of, names) if key not in ranks}
        if not new:
            return
        if len(ranks) + len(new) > limits.ITEMS:
            raise LimitExceeded(f"A list holds {limits.ITEMS} items. Remove some, or make another.")
        with self.step():
            for rank, (key, name) in enumerate(new.items(), max(ranks.values(), default=0) + 1):
                self.listed[key] = [min(rank, _LAST_RANK), name]
                self.record("add item")

    async def remove(self, name: str) -> None:
        """Take an item off the list. It must be free or done."""
        if holding := self.order.state.get(key_of(name)):
            if not holding.done:
                raise MusterError(f"{self._who(holding)} has “{tidy(name)}”. Release it first.")
            await self.reopen(name)
        if self.listed.pop(key_of(name), None) is not None:
            self.record("remove item")

    # Claiming, which needs a majority

    def holder(self, name: str) -> Member | None:
        """Who has it or finished it, by the agreed order as far as it has reached this laptop."""
        return self._member(self.order.state.get(key_of(name)))

    @property
    def presenter(self) -> Member | None:
        holding = self.order.state.get(key_of(PRESENTER))
        return None if holding is None or holding.done else self._member(holding)

    async def take(self, name: str) -> bool:
        """Claim an item, adding it if need be. False if somebody else has it, or it is done."""
        return await self._claim("take", name)

    async def seize(self, name: str) -> bool:
        """As an owner, take an item from whoever has it. It is logged. False if it is done."""
        if self.team.me.role != "owner":
            raise NotAllowed("Only an owner can take an item from its holder.")
        return await self._claim("seize", name)

    async def release(self, name: str) -> None:
        """Give an item up. An owner may release anybody's."""
        before, after = await self._ask("release", name)
        if after and not after.done:
            raise NotAllowed(f"{self._who(after)} has “{tidy(name)}”, so you cannot release it.")
        if before and not after:
            self.record("release", re=before.id)

    async def finish(self, name: str) -> None:
        """Mark your task as done, so that nobody claims it again."""
        before, after = await self._ask("finish", name)
        if not (after and after.done and after.member == self.team.me.id):
            raise NotAllowed(f"You do not have “{tidy(name)}”, so you cannot finish it.")
        if before != after:
            self.record("finish", re=after.id)

    async def reopen(self, name: str) -> None:
        """Make a finished task free again."""
        before, after = await self._ask("reopen", name)
        if before and not after:
            self.record("reopen")

    async def present(self) -> bool:
        """Claim the presenter's role: teammates' windows then follow yours.

        False if somebody else has it, in this list or another.
        """
        return await self.take(PRESENTER)

    @property
    def available(self) -> bool:
        """Whether a majority of the voters is in reach."""
        return self.order.available

    @property
    def voters(self) -> list[Member]:
        return self.order.voters

    async def take_over(self) -> None:
        """As an owner, go on with those in reach. What the others claim meanwhile is withdrawn."""
        await self.order.take_over()

    @property
    def happenings(self) -> list[HistoryLine]:
        """Each request that changed something, and each takeover, in the agreed order."""
        steps = self.order.steps
        return [HistoryLine(s.time, s.member, words_for(s.command)) for s in steps if s.changed]

    @property
    def _active_presenter(self) -> Member | None:
        presenter = self.presenter
        return None if self.trashed or presenter is None or presenter.removed else presenter

    async def _presenters(self, *, but: "Claims | None" = None) -> list[Member]:
        """Of all the team's lists, oldest first: everybody follows the first."""
        lists: list[Claims] = []
        for info in self.team.objects():
            if info.type == self.type:
                with suppress(MusterError):  # it cannot be opened, which was logged
                    lists.append(await self.team.get(info.id))
        return [who for each in lists if each is not but and (who := each._active_presenter)]

    async def _claim(self, verb: Verb, name: str) -> bool:
        self.add(name)
        others = await self._presenters(but=self) if key_of(name) == key_of(PRESENTER) else []
        if any(each != self.team.me for each in others):
            return False
        clock = self.team.clock.steady_s
        began, request = clock(), self._request(verb, name)
        try:
            after = (await self.order.propose(request)).get(request.key)
        except NoMajority:
            self.record("claim failed", clock() - began)
            raise
        except Undecided:  # it may yet win, and whatever ends it will name this id
            self.record("claim failed", clock() - began, id=request.id)
            raise
        if after is None:
            raise LimitExceeded(f"{limits.ITEMS} items are held or done. Remove some first.")
        self._losses.review()  # now, since a script may end here
        mine = after.member == self.team.me.id and not after.done
        if not mine:
            self.record("claim lost", clock() - began)
        elif after.id == request.id and after.seized:
            self.record("seize", clock() - began, id=after.id, re=after.seized)
        elif after.id == request.id:
            self.record("claim", clock() - began, id=after.id)
        return mine

    async def _ask(self, verb: Verb, name: str) -> tuple[Holding | None, Holding | None]:
        """The holding as it was last seen here, and as the request left it."""
        request = self._request(verb, name)
        before = self.order.state.get(request.key)
        after = (await self.order.propose(request)).get(request.key)
        self._losses.review()
        return before, after

    def _request(self, verb: Verb, name: str) -> Request:
        return Request(verb, key_of(name), _checked(name), self.new_id())

    def _listings(self) -> Iterator[tuple[int, str, str]]:
        for key, listing in self.listed.items():
            match listing:
                case [int(rank), str(name)] if 0 <= rank <= _LAST_RANK and _is_name(name, key):
                    yield rank, key, name

    def _member(self, holding: Holding | None) -> Member | None:
        return self.team.member(holding.member) if holding else None

    def _who(self, holding: Holding) -> str:
        return self.team.member(holding.member).name


def _is_name(name: str, key: str) -> bool:
    """An entry under any other key could be neither claimed nor removed."""
    return len(name) <= limits.NAME_CHARS and key == key_of(name) != ""


def _checked(name: str) -> str:
    if not (name := tidy(name)):
        raise MusterError("An item needs a name.")
    if len(name) > limits.NAME_CHARS:
        raise LimitExceeded(f"An item's name can be at most {limits.NAME_CHARS} characters.")
    return name
