"""A marker for each row that is wired to a map, or a state for its segment. Neither is stored."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from hashlib import blake2b

from live_objects import HeldRows, LiveObject, MusterError, Rows, Signal, Wire, wording
from plugins.map import assignments, limits
from plugins.map.features import Assignment, Feature, checked_point, read_colour
from plugins.map.formats.headings import Columns, columns_among
from plugins.map.formats.points_csv import position_in
from plugins.map.markup import Markup

_ROWS_A_TURN = 500
_NAMES = ("name", "title", "label", "callsign", "team", "unit")
NEEDED = (
    "columns called Latitude and Longitude, or one called Position or MGRS. "
    f"To colour segments, it needs {assignments.NEEDED}"
)


def place_columns(titles: Sequence[str]) -> Columns | None:
    """X and Y will not do, as nothing says what system they are in."""
    columns = columns_among(list(titles), "", 0)
    return None if columns is None or columns.grid else columns


class _Source:
    def __init__(self, obj: LiveObject) -> None:
        self.obj, self.held, self.begun = obj, HeldRows(), False
        self.name = obj.name
        self.columns: Columns | None = None
        self.assigns = False
        self.named: list[tuple[str, Assignment]] = []
        self.unread: set[str] = set()
        self.surplus: set[str] = set()


class RowMarkers:
    def __init__(self, map: LiveObject, markup: Markup, tell: Callable[[set[str]], None]) -> None:
        """They are put among the map's own features, and `tell` is given their ids."""
        self._map, self._features, self._tell = map, markup.features, tell
        self._markup = markup
        self._sources: dict[str, _Source] = {}
        self._reading = asyncio.Lock()
        self.troubled: Signal[[]] = Signal()
        self.arrived: Signal[[str]] = Signal()  # a source's first markers

    def of(self, source: str, key: str) -> Feature | None:
        """The marker for a row, by its source's id and its key."""
        return self._features.get(_id_of(source, key))

    @property
    def troubles(self) -> list[str]:
        """Why some rows have no marker."""
        found = []
        for each in self._sources.values():
            name = each.obj.name
            if each.begun and each.columns is None and not each.assigns:
                found.append(f"{name} needs {NEEDED}.")
            if each.unread:
                rows = wording.count(len(each.unread), "row")
                found.append(f"The position cannot be read in {rows} of {name}.")
            if unknown := self._unknown(each):
                listed = wording.shortened(", ".join(unknown), 80)
                found.append(f"{name} names segments that are not on this map: {listed}.")
            if each.surplus:
                found.append(f"This map is too full to show every row of {name}.")
        return found

    @property
    def assigning(self) -> bool:
        """Whether any wired row names a segment."""
        return any(each.named for each in self._sources.values())

    def _unknown(self, source: _Source) -> list[str]:
        known = self._names() if source.named else set()
        return sorted({name for name, _ in source.named if name.casefold() not in known})

    def _names(self) -> set[str]:
        return {f.name.strip().casefold() for f in self._features.values() if f.kind != "marker"}

    def _assign(self) -> None:
        sources = self._sources.values()
        names = self._names() if any(each.assigns for each in sources) else set()
        for source in sources:
            source.named = list(assignments.read(source.held, names))
        self._markup.assign(assignments.foremost(row for each in sources for row in each.named))

    async def run(self) -> None:
        self._map.hold(self._map.team.subscribe(self._rename))
        await self._map.follow_wires(self._follow, self._wanted)

    async def ready(self) -> None:
        """Read what has not been read yet, for an export that will not wait."""
        for wire in self._wanted():
            with suppress(MusterError):
                source = self._source(obj := await self._map.team.get(wire.source))
                await obj.team.caught_up(obj)
                async with self._reading, aclosing(self._map.receive(wire, False)) as batches:
                    async for batch in batches:
                        if not source.begun:
                            await self._take(source, batch)

    def _rename(self, topic: str) -> None:
        """Markers are listed in a folder named after their source."""
        for source in self._sources.values() if topic == "objects" else ():
            if source.name != source.obj.name:
                source.name = source.obj.name
                self._tell({uid for key in source.held.rows if (uid := self._renew(source, key))})

    def _wanted(self) -> list[Wire]:
        wires = [wire for wire in self._map.wires if wire.port == "rows"]
        present = {info.id for info in self._map.team.objects()} if wires else set()
        return [wire for wire in wires if wire.source in present]

    def _source(self, obj: LiveObject) -> _Source:
        return self._sources.setdefault(obj.id, _Source(obj))

    async def _follow(self, wire: Wire) -> None:
        try:
            with suppress(MusterError):  # this laptop lacks its plugin
                source = self._source(await self._map.team.get(wire.source, timeout=None))
                async with aclosing(self._map.receive(wire)) as batches:
                    async for batch in batches:
                        async with self._reading:
                            await self._take(source, batch)
            await asyncio.Event().wait()
        finally:
            gone = self._sources.pop(wire.source, None)
            ids = {uid for uid, each in self._features.items() if each.source == wire.source}
            for uid in ids:
                del self._features[uid]
            self._assign()
            self._tell(ids)
            if gone:
                self.troubled.notify()

    async def _take(self, source: _Source, batch: Rows) -> None:
        before, keys = self.troubles, sorted(source.held.apply(batch))
        if batch.whole:
            titles = [column.name for column in batch.columns]
            source.columns, source.assigns = place_columns(titles), assignments.fits(titles)
        if source.assigns or source.named:
            self._assign()
            self._tell(set())
        for at in range(0, len(keys), _ROWS_A_TURN):
            if at:
                await asyncio.sleep(0)
            turn = keys[at : at + _ROWS_A_TURN]
            self._tell({uid for key in turn if (uid := self._renew(source, key))})
        first, source.begun = not source.begun, True
        if first:
            self.arrived.notify(source.obj.id)
        if self.troubles != before:
            self.troubled.notify()

    def _renew(self, source: _Source, key: str) -> str:
        """Returns the id of a marker that came, went or changed."""
        uid, row = _id_of(source.obj.id, key), source.held.rows.get(key)
        source.unread.discard(key)
        source.surplus.discard(key)
        old, new = self._features.get(uid), None
        if old and not old.source:  # an export of it was added to this map
            return ""
        if row and (columns := source.columns):
            cells = [row.get(column.name, "").strip() for column in source.held.columns]
            new = _marker(uid, source, cells, columns)
            if new is None and any(cells[at] for at in columns.place):
                source.unread.add(key)
        if new and not old and len(self._features) >= limits.FEATURES:
            source.surplus.add(key)
        elif new:
            self._features[uid] = new
        elif old:
            del self._features[uid]
        return uid if new != old else ""


def _id_of(source: str, key: str) -> str:
    return blake2b(f"{source}/{key}".encode(errors="replace"), digest_size=16).hexdigest()


def _marker(uid: str, source: _Source, cells: list[str], columns: Columns) -> Feature | None:
    position = position_in(cells, columns) if any(cells[at] for at in columns.place) else None
    if not position or not any(position[:2]):
        return None
    if (point := checked_point(position[1], position[0])) is None:
        return None
    taken = {*columns.place, *columns.sides.values()}
    rest = {
        title: cells[at][: limits.NAME_CHARACTERS]
        for at, title in enumerate(columns.titles)
        if at not in taken
    }
    colour, symbol = (
        assignments.title_among(rest, names) for names in (("colour", "color"), ("symbol",))
    )
    look = {"colour": read_colour(rest.get(colour)), "symbol": rest.pop(symbol, "").lower()}
    if look["colour"]:
        del rest[colour]
    name = rest.pop(assignments.title_among(rest, _NAMES) or next(iter(rest), ""), "")
    return Feature(
        "marker",
        ((point,),),
        id=uid,
        name=wording.one_line(name),
        colour=look["colour"],
        symbol=look["symbol"],
        folder=source.name,
        properties={title: text for title, text in rest.items() if text},
        source=source.obj.id,
    )
