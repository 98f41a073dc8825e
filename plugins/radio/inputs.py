"""The rows that are wired into check-ins, as this laptop has them."""

import asyncio
from collections.abc import Callable, Container
from contextlib import aclosing

from live_objects import LiveObject, MusterError, Wire
from plugins.map.assignments import UNIT
from plugins.radio.units import SourceRows, column_among, holds_calls

_RETRY_S = 2.0


class _Source:
    def __init__(self, held: SourceRows) -> None:
        self.held, self.problem, self.tried = held, "", asyncio.Event()

    @property
    def fits(self) -> bool:
        return bool(holds_calls(self.held) or column_among(self.held, UNIT))


class _Sources(dict[Wire, _Source]):
    def __init__(self, roles: Container[str]) -> None:
        self._roles = roles

    def __missing__(self, wire: Wire) -> _Source:
        return self.setdefault(wire, _Source(SourceRows(wire.source, self._roles)))


class Inputs:
    def __init__(
        self, owner: LiveObject, roles: Container[str], changed: Callable[[], None]
    ) -> None:
        self._owner, self._changed = owner, changed
        self._sources = _Sources(roles)
        self._started = False

    @property
    def held(self) -> dict[str, SourceRows]:
        return {wire.source: self._sources[wire].held for wire in self._owner.wires}

    @property
    def whole(self) -> bool:
        sources = (self._sources[wire] for wire in self._owner.wires)
        return all(each.tried.is_set() and each.fits and not each.problem for each in sources)

    @property
    def troubles(self) -> list[str]:
        names = {info.id: info.name for info in self._owner.team.objects()}
        trashed = {info.id: info.name for info in self._owner.team.objects(trashed=True)}
        found = []
        for wire in self._owner.wires:
            source, name = self._sources[wire], names.get(wire.source, "An input")
            if wire.source in trashed and wire.source not in names:
                found.append(f"{trashed[wire.source]} is in the trash.")
            elif source.problem:
                found.append(source.problem)
            elif source.tried.is_set() and not source.fits:
                found.append(f"{name} needs a column called Unit, or two called From and Heard.")
        return found

    async def ready(self) -> None:
        if not self._started:  # here and not in `run`, which a replay does not call
            self._started = True
            self._owner.spawn(self._owner.follow_wires(self._follow))
        while waiting := [w for w in self._owner.wires if not self._sources[w].tried.is_set()]:
            await self._sources[waiting[0]].tried.wait()

    async def _follow(self, wire: Wire) -> None:
        source = self._sources[wire]
        try:
            while True:
                try:
                    return await self._read(wire, source)
                except MusterError as error:
                    arrived = self._owner.team.type_of(wire.source)
                    source.problem = str(error) if arrived else "Some rows have not arrived yet."
                source.tried.set()
                self._changed()
                await asyncio.sleep(_RETRY_S)
        finally:
            self._sources.pop(wire).tried.set()
            self._changed()

    async def _read(self, wire: Wire, source: _Source) -> None:
        obj = await self._owner.team.get(wire.source)
        if obj.type == self._owner.type:
            raise MusterError(self._owner.misfit(obj))
        async with aclosing(self._owner.receive(wire)) as batches:
            async for batch in batches:
                source.held.apply(batch)
                source.problem = ""
                source.tried.set()
                self._changed()
        await asyncio.Future()  # a port that ends has no more to say
