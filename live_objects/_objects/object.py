"""The base of every object type."""

from __future__ import annotations

import asyncio
import inspect
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Iterable
from contextlib import AbstractContextManager, aclosing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from live_objects._blobs.files import size_of
from live_objects._callbacks import Tasks, Unsubscribe
from live_objects._crdt.documents import guarded
from live_objects._errors import MusterError
from live_objects._network.presence import Presence
from live_objects._parts import history
from live_objects._parts.binding import Binding, Change
from live_objects._parts.collections import Map
from live_objects._parts.history import Version
from live_objects._parts.part import Part
from live_objects._sync.catalog import Attach
from live_objects._user_text import checked_name

from . import fitting, queries, wiring
from .ports import Wire
from .queries import Description, Query
from .services import ObjectServices
from .traits import Traits

if TYPE_CHECKING:
    from live_objects._team.team import Team

_QUEUED_CHANGES = 10_000
_TURN_S = 0.2  # several times what it takes to repair a lost datagram
_TURNS = 10

# The first release's names. This never grows: a type may have taken any other name for itself.
# So call a newer method through the class, as `LiveObject.offload(obj, ...)`, unless the type is
# known; and let a type tell Muster something new only through `Traits` or `Hooks`.
RESERVED = re.findall(
    r"\w+",
    """_fitting_port _offers _parts accepts always_open at attach belongs_to_board can_redo
    can_undo changes flush hint history icon id label misfit missing_plugin my_turn name offered
    opened palette presence read receive record redo restore run search_text size start_afresh
    step subscribe team trashed type undo unwire upgrade version wire wires writable""",
)


class LiveObject(ObjectServices):
    """Subclass it, name the type, and declare the state as parts:

    class Poll(LiveObject, type="poll", label="Poll"):
        question = Text()
        votes = Log(str, role="viewer")
    """

    label: ClassVar[str] = "Object"
    hint: ClassVar[str] = ""
    icon: ClassVar[str] = "ph.cube"
    size: ClassVar[tuple[int, int]] = (400, 300)
    version: ClassVar[int] = 1
    palette: ClassVar[bool] = True
    always_open: ClassVar[bool] = False
    accepts: ClassVar[Collection[str]] = ()
    """The kinds of port that can be wired into it."""
    _parts: ClassVar[dict[str, Part]] = {}
    _offers: ClassVar[dict[str, str]] = {}
    __traits__: ClassVar[Traits] = Traits()
    type: str = ""

    def __init_subclass__(
        cls,
        *,
        type: str | None = None,
        label: str | None = None,
        icon: str | None = None,
        size: tuple[int, int] | None = None,
        version: int | None = None,
        palette: bool | None = None,
        always_open: bool | None = None,
        **traits: Any,
    ) -> None:
        cls.__traits__ = replace(cls.__traits__, **traits)
        label = label or (type and type.capitalize())
        options = {"type": type, "label": label, "icon": icon, "size": size, "version": version}
        for name, value in {**options, "palette": palette, "always_open": always_open}.items():
            if value is not None:
                setattr(cls, name, value)
        cls.hint = inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
        members = {name: each for base in cls.__mro__[::-1] for name, each in vars(base).items()}
        cls._parts = {name: each for name, each in members.items() if isinstance(each, Part)}
        cls._offers = {m._port: name for name, m in members.items() if hasattr(m, "_port")}
        if taken := [name for name in cls._parts if name in RESERVED]:
            raise TypeError(f"{cls.__name__} cannot call a part {taken[0]!r}: LiveObject uses it")

    def __init__(self, team: Team, binding: Binding, type: str, tasks: Tasks) -> None:
        """Objects come from `Team.create` and `Team.get`. To set one up, override `opened`."""
        super().__init__(binding.host, tasks, live=binding.live)
        self._team, self._binding, self.type = team, binding, type
        self.__team_tasks = tasks
        self._presence = binding.presence()
        self._wires = Map()._bind("wires", binding)
        for name, part in self._parts.items():
            setattr(self, name, part._bind(name, binding))

    def __repr__(self) -> str:
        return f"<{self.type} {self.name!r}>"

    # What a type may override

    def opened(self) -> None:
        """Called once the parts are ready."""

    async def run(self) -> None:
        """Runs in the background while the object is open in this process."""

    def flush(self) -> None:
        """Hand the parts whatever the model is holding back. Called before saving."""

    def upgrade(self, from_version: int) -> None:
        """Bring older state up to `version`, leaving alone what is there already.

        It runs again when an older plugin's changes arrive late, and two peers may run it at once.
        """

    def search_text(self) -> str:
        """What the search box looks through. By default, the text in its merged parts."""
        return "\n".join(filter(None, (getattr(self, name)._search_text() for name in self._parts)))

    def offered(self) -> Collection[str]:
        """The kinds of port that it offers now."""
        return tuple(self._offers)

    def belongs_to_board(self) -> bool:
        """Whether a copy of its board gets a copy of it too. If not, the two boards share it."""
        return True

    async def start_afresh(self, original: Self) -> None:
        """Called on such a copy, to clear the old case's content from its merged parts.

        Without this or `template_keeps`, the copy is an empty object. For a board's file,
        `original` is not `writable`, and nothing but the copy may be changed.
        """

    # Identity

    @property
    def id(self) -> str:
        return self._binding.id.hex()

    @property
    def name(self) -> str:
        listing = self._binding.listing
        return listing.name if listing else ""

    @name.setter
    def name(self, name: str) -> None:
        self._binding.require()
        self._binding.catalog.retitle(self._binding.id, checked_name(name, "an object"))
        self.record("rename", name=name)

    @property
    def trashed(self) -> bool:
        listing = self._binding.listing
        return listing is not None and listing.trashed

    @property
    def team(self) -> Team:
        return self._team

    @property
    def presence(self) -> Presence:
        return self._presence

    @property
    def writable(self) -> bool:
        return self._binding.writable

    @property
    def missing_plugin(self) -> bool:
        """Whether no plugin here knows its type. It is still stored and passed on."""
        return self.__class__ is LiveObject

    # Changes

    def subscribe(self, callback: Callable[[Change], object]) -> Unsubscribe:
        self._binding.merged.listen()
        return self._binding.changed.add(callback)

    def changes(self) -> AsyncIterator[Change]:
        """Every change from this call on. A reader far behind misses the oldest."""
        queue: asyncio.Queue[Change] = asyncio.Queue(_QUEUED_CHANGES)

        def put(change: Change) -> None:
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(change)

        async def read(unsubscribe: Unsubscribe) -> AsyncIterator[Change]:
            try:
                while True:
                    yield await queue.get()
            finally:
                unsubscribe()

        return read(self.subscribe(put))

    def record(self, action: str, /, amount: float = 1, **details: Any) -> None:
        """Add a readable action to the session log."""
        if self._binding.live:
            self._binding.record(action, float(amount), details)

    async def my_turn(self) -> None:
        """Wait before writing what every peer would write. Then look whether somebody has.

        Two members go at once, so that one lost datagram delays nothing. The rest follow one by
        one, viewers last, in case those are gone or lack the plugin.
        """
        me = self._team.me
        nearby = {me, *(peer.member for peer in self._team.peers)}
        ahead = sorted(nearby, key=lambda each: (each.role == "viewer", each.id)).index(me)
        if ahead > 1:
            await asyncio.sleep(min(ahead - 1, _TURNS) * _TURN_S)
        if self._binding.replica.arrivals.lately_behind:  # or any slow arrival would hold it up
            await self._team.caught_up(self)

    def attach(self, ref: str) -> None:
        """Have teammates keep a file from `team.blobs.store` along with this object."""
        self._binding.require()
        size_of(ref)
        self._binding.catalog.submit(Attach(self._binding.id, ref))

    # Undo and history, of the merged parts

    def step(self) -> AbstractContextManager[None]:
        """The edits in a `with` block are undone together, and apart from any others."""
        return self._binding.merged.step()

    def beyond_undo(self) -> AbstractContextManager[None]:
        """Edits in the block are bookkeeping, and not the user's, so undo passes over them."""
        return self._binding.merged.beyond_undo()

    @property
    def can_undo(self) -> bool:
        return self._binding.merged.can_undo

    @property
    def can_redo(self) -> bool:
        return self._binding.merged.can_redo

    def undo(self) -> bool:
        """Take back this process's last step, and nobody else's."""
        if done := self.can_undo and self._binding.merged.undo():
            self.record("undo")
        return done

    def redo(self) -> bool:
        if done := self.can_redo and self._binding.merged.redo():
            self.record("redo")
        return done

    def history(self, within: Version | None = None) -> list[Version]:
        """Oldest first. Given one of those, the single edits that it is made of."""
        return history.versions(self._binding, within)

    def at(self, version: Version) -> Self:
        """A read-only copy as it was then."""
        frontiers = history.frontiers_at(self._binding, version)
        return LiveObject._copy(self, guarded(self._binding.merged.document.fork_at, frontiers))

    def _copy(self, document: Any) -> Self:
        binding = self._binding.copy(document)
        copy = self.__class__(self._team, binding, self.type, self.__team_tasks)
        copy.opened()
        return copy

    def restore(self, version: Version) -> None:
        """Make it as it was then, as a new change that can be undone."""
        merged, frontiers = self._binding.merged, history.frontiers_at(self._binding, version)
        merged.replay(partial(merged.document.revert_to, frontiers))
        self.record("restore")

    # Ports

    @property
    def wires(self) -> list[Wire]:
        """What is wired into this object."""
        return [Wire(*key.split("/", 1)) for key in sorted(self._wires) if "/" in key]

    def misfit(self, source: LiveObject) -> str | None:
        """Why `source` cannot be wired into this object, or None if it can."""
        return fitting.misfit(self, source)

    def wire(self, source: LiveObject) -> Wire:
        if reason := self.misfit(source):
            raise MusterError(reason)
        wire = Wire(source.id, cast(str, self._fitting_port(source)))
        self._wires["/".join(wire)] = self._wires.get("/".join(wire)) or True  # its filter stays
        self.record("wire", source=source.id)
        return wire

    def unwire(self, wire: Wire) -> None:
        if self._wires.pop("/".join(wire), None):
            self.record("unwire", source=wire.source)

    async def follow_wires(
        self, follower: wiring.Follower, wanted: Callable[[], Iterable[Wire]] | None = None
    ) -> None:
        """Run `follower(wire)` for each wire, or each `wanted` one, anew for a new filter."""
        await wiring.follow_each(self, wanted or (lambda: self.wires), follower, refilter=True)

    def inputs(self, port: str) -> AsyncGenerator[tuple[Wire, Any], None]:
        """Each batch on a kind of port with the wire that it came down, as wires come and go."""
        follow = partial(
            wiring.follow_each,
            self,
            lambda: [wire for wire in self.wires if wire.port == port],
            refilter=port == "rows",  # which then come whole again; others would only be repeated
        )
        return wiring.merge(follow, self.receive)

    async def receive(self, wire: Wire, follow: bool = True) -> AsyncGenerator[Any, None]:
        """The batches that come down a wire. If following, waits for its source to arrive."""
        source = await self._team.get(wire.source, timeout=None if follow else 0)
        async with aclosing(source.read(wire.port, follow, into=self)) as batches:
            async for batch in batches:
                yield batch

    async def read(self, port: str, follow: bool = True, **query: Any) -> AsyncGenerator[Any, None]:
        """The batches on one of its ports, converted if need be. The keywords are a `Query`'s.

        With `into=target`, they pass through the filter on its wire to that object.
        """
        route = self._team.plugins._route(tuple(self._offers), port)
        if route is None:
            lack = fitting.lack_of_plugin(self) if self.missing_plugin else ""
            raise MusterError(lack or f"{self.name} gives no {port}.")
        offer, convert = getattr(self, self._offers[route[0]]), route[1]
        into = query.pop("into", None)
        asked = Query(**query)
        async with aclosing(queries.answer(offer, follow, asked)) as batches:
            if into is None:
                async for batch in batches:
                    yield convert(batch)
                return
            converted = (convert(batch) async for batch in batches)
            passed = wiring.filtered(converted, self, port, into, asked.as_published)
            async with aclosing(passed):
                async for batch in passed:
                    yield batch

    async def describe(self, port: str, *, recent: bool = False) -> Description:
        """A port's channels, units and senders; with `recent`, those of its newest rows."""
        return await queries.describe(self.read(port, False, latest=1 if recent else None))

    def _fitting_port(self, source: LiveObject) -> str | None:
        offered, route = source.offered(), self._team.plugins._route
        exact = (port for port in self.accepts if port in offered)
        return next(exact, next((port for port in self.accepts if route(offered, port)), None))
