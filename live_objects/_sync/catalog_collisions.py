"""Offline work that collides in the list of objects: both survive, and the team is shown."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from live_objects import _limits as limits
from live_objects._errors import MusterError
from live_objects._notices import Notice, Notices
from live_objects._storage.entries import (
    BULKY,
    LOG,
    TEAM_OBJECT,
    Signed,
    actions_log_id,
    flags_of,
    member_of,
    object_of,
)
from live_objects._storage.replica import Replica, Route

from .catalog import Catalog, Listing

_GATHER_S = 0.1


class CatalogCollisions:
    def __init__(
        self,
        replica: Replica,
        catalog: Catalog,
        notices: Notices,
        acts_alone: Callable[[str], bool],
        time_of: Callable[[bytes, int, float], float],
    ) -> None:
        """A type that `acts_alone` writes its logs, and may be made, with no person's hand."""
        self._replica, self._catalog, self._notices = replica, catalog, notices
        self._membership, self._acts_alone = replica.membership, acts_alone
        self._time_of, self._catching_up = time_of, False
        self._posted: set[str] = set()
        self._showing: asyncio.TimerHandle | None = None
        replica.added.add(self._on_entries)
        catalog.trashed_by_others.add(self._on_trashed)
        catalog.changed.add(self._show_soon)
        self._show()

    def _on_entries(self, batch: Sequence[Signed], route: Route) -> None:
        """Work reaches the member who trashed its object."""
        self._catching_up = route == "catch-up"
        if self._catching_up:
            log_ids = {entry.log_id for entry, _ in batch if not flags_of(entry.log_id) & BULKY}
            for object_id in {object_of(log_id) for log_id in log_ids} - {TEAM_OBJECT}:
                listing = self._catalog.get(object_id)
                if listing and listing.trashed and listing.trashed_by == self._membership.me.id:
                    self._rescue_soon(object_id, None)

    def _on_trashed(self, object_id: bytes) -> None:
        """The news reaches a member who was away. Even its sensor's rows were work unseen."""
        if self._catching_up:
            self._rescue_soon(object_id, self._membership.me.id)

    def _rescue_soon(self, object_id: bytes, author: bytes | None) -> None:
        asyncio.get_running_loop().call_soon(self._rescue, object_id, author)

    def _rescue(self, object_id: bytes, author: bytes | None) -> None:
        listing = self._catalog.get(object_id)
        if not (listing and listing.trash_op and listing.trashed and self._membership.writable):
            return
        if (seen := listing.trash_op.seen) is None:
            return
        rows_count = author and listing.trash_op.saw_feeds
        passed_over = LOG if self._acts_alone(listing.type) else 0 if rows_count else BULKY
        for (log_id, writer), clock in self._replica.holdings.clocks.items():
            member = member_of(writer)
            if (
                object_of(log_id) == object_id
                and author in (None, member)
                and member != listing.trashed_by
                and clock > seen.get(member, 0)
                and not flags_of(log_id) & passed_over
                and log_id != actions_log_id(object_id)
            ):
                with suppress(MusterError):  # the team has closed
                    self._catalog.set_trashed(object_id, False, (member, listing.trashed_by))
                return

    def _show_soon(self, _objects: Sequence[bytes]) -> None:
        if self._showing is None:
            self._showing = asyncio.get_running_loop().call_later(_GATHER_S, self._show)

    def _show(self) -> None:
        self._showing, me = None, self._membership.me.id
        due: list[Notice] = []
        named: dict[tuple[str, str], dict[bytes, Listing]] = {}
        shared = self._catalog.shared_names()
        suspects = self._catalog.items(lambda each: each.trash_op or each.name in shared)
        for object_id, listing in suspects if self._membership.writable else ():
            if listing.trash_op and (rescued := listing.trash_op.rescued) and me in rescued:
                due.append(self._rescued(object_id, listing.name, *rescued))
            if not listing.trashed:
                named.setdefault((listing.type, listing.name), {})[object_id] = listing
        for (kind, name), twins in named.items():
            makers = list(dict.fromkeys(listing.namer for listing in twins.values()))
            if len(makers) > 1 and me in makers and not self._acts_alone(kind):
                due.append(self._namesakes(twins, name, makers))
        self._notices.supersede(self._posted, due)

    def _rescued(self, object_id: bytes, name: str, author: bytes, trasher: bytes) -> Notice:
        worker, other = (self._membership.member(each).name for each in (author, trasher))
        return Notice(
            f"rescued/{object_id.hex()}",
            object_id.hex(),
            f"“{name}” is back from the trash",
            f"{worker} changed it before hearing that {other} had trashed it.",
            "notice",
            {
                "Trash it again": partial(self._catalog.set_trashed, object_id, True),
                "Keep it": partial(self._catalog.set_trashed, object_id, False),
            },
        )

    def _namesakes(self, twins: dict[bytes, Listing], name: str, makers: list[bytes]) -> Notice:
        def keep_names() -> None:
            for object_id in twins:  # the name is then one member's, given knowingly
                self._catalog.retitle(object_id, name)

        def newest() -> bytes:
            """By the team's clock: logical times do not order what was done apart."""
            return max(reversed(twins), key=lambda each: self._time_of(*twins[each].named))

        who = " and ".join(self._membership.member(each).name for each in makers)
        return Notice(
            f"namesakes/{list(twins)[-1].hex()}",
            newest().hex(),
            f"{len(twins)} objects are called “{name}”",
            f"{who} each gave that name. Each object has its own content.",
            "notice",
            {
                "Leave them so": keep_names,
                "Rename the newest": lambda: self._number(newest(), name),
            },
        )

    def _number(self, object_id: bytes, name: str) -> None:
        taken = {listing.name for _, listing in self._catalog.items()}
        names = (f"{name[: limits.NAME_CHARS - 8]} {number}" for number in itertools.count(2))
        self._catalog.retitle(object_id, next(each for each in names if each not in taken))
