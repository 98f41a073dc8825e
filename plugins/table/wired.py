"""The rows that come down a table's wires.

Each laptop works them out from their sources, and stores none, so each is there once whoever is
online. A row's id follows from its key, which is how the user's own cells stay with it. Only a row
that somebody wrote in is copied, to `kept`, so that their work outlasts its source.
"""

import asyncio
from base64 import urlsafe_b64encode
from collections import defaultdict
from collections.abc import Iterable
from contextlib import aclosing, suppress
from functools import lru_cache
from hashlib import blake2b

import msgspec

from live_objects import Column, Event, LiveObject, Map, MusterError, Rows, Signal, Wire
from plugins.table.axis import WIRED
from plugins.table.cells import cell_text
from plugins.table.limits import MAX_CELLS, MAX_ROWS, MAX_WIRED_COLUMNS
from plugins.table.loops import rows_go_round
from plugins.table.sorting import sort_key

_TIME = Column("Time", "time")
_OF_EVENTS = (_TIME, Column("Event"), Column("Kind"), Column("Subject"))
_RETRY_S = 2
_name_key = lru_cache(maxsize=MAX_ROWS)(sort_key)  # all are sorted again when one row comes


class WiredRow(msgspec.Struct):
    time: float
    name: str
    """These two are from its first column, and give the order, which deltas alone would not."""
    cells: dict[str, str]


class _Source:
    def __init__(self) -> None:
        self.columns: dict[str, Column] = {}
        self.rows: dict[str, WiredRow] = {}
        self.problem = ""
        self.heard = asyncio.Event()


class Wired:
    def __init__(self, table: LiveObject, kept: Map, salts: Map) -> None:
        self._table, self._kept, self._salts = table, kept, salts
        self._sources: defaultdict[Wire, _Source] = defaultdict(_Source)
        self.rows: dict[str, WiredRow] = {}
        self.columns: dict[str, Column] = {}
        self.left_out = 0
        self.changed: Signal[[set[str], bool]] = Signal()
        """Gives the rows that changed, and whether any row or column came, went or moved."""
        kept.subscribe(self._rebuild)
        self._rebuild(set())

    @property
    def problems(self) -> list[str]:
        return [each.problem for each in self._sources.values() if each.problem]

    def fills(self, key: str) -> bool:
        row, _, column = key.partition("/")
        return row in self.rows and column in self.columns

    def is_gone(self, row: str) -> bool:
        """Whether it is only here because somebody wrote in it."""
        return row in self.rows and all(row not in each.rows for each in self._sources.values())

    def refuse(self, keys: Iterable[str]) -> None:
        if self.rows and any(map(self.fills, keys)):
            raise MusterError(
                "That cell comes down a wire. Change it at its source, or write in a column of "
                "your own beside it."
            )

    def keep(self, keys: Iterable[str]) -> bool:
        """Copy the wired rows and columns that these cells need. Returns whether there are any."""
        ids = {each for key in keys for each in key.split("/")}
        rows = {each: msgspec.to_builtins(self.rows[each]) for each in ids if each in self.rows}
        names = {key: each.name for key, each in self.columns.items() if rows or key in ids}
        self._kept.update({k: v for k, v in (rows | names).items() if self._kept.get(k) != v})
        return bool(names)

    def salt(self, source: str) -> None:
        """A copy of the board gives the source another id, but must leave its rows' ids alone."""
        self._salts.setdefault(source, self._salt(source))

    async def ready(self) -> None:
        while waiting := [w for w in self._wires() if not self._sources[w].heard.is_set()]:
            await self._sources[waiting[0]].heard.wait()

    async def run(self) -> None:
        await self._table.follow_wires(self._follow, self._wires)

    def _wires(self) -> list[Wire]:
        return [each for each in self._table.wires if each.port in self._table.accepts]

    def _salt(self, source: str) -> str:
        return str(self._salts.get(source, _id(source)))

    async def _follow(self, wire: Wire) -> None:
        source = self._sources[wire]
        try:
            while True:
                try:
                    await self._table.team.get(wire.source)
                    await (self._take_events if wire.port == "events" else self._take_rows)(wire)
                    source.heard.set()
                    await asyncio.Future()  # a port that ends has no more to say
                except MusterError as error:
                    arrived = self._table.team.type_of(wire.source)
                    problem = str(error) if arrived else "Some rows have not arrived yet."
                if problem != source.problem:
                    source.problem, source.rows, source.columns = problem, {}, {}
                    self._rebuild(set())
                source.heard.set()
                await asyncio.sleep(_RETRY_S)
        finally:
            self._sources.pop(wire).heard.set()
            if wire not in self._table.wires:  # else the table is closing
                self._rebuild(set())

    async def _take_rows(self, wire: Wire) -> None:
        await self._check_loop(wire)
        async with aclosing(self._table.receive(wire)) as batches:
            async for batch in batches:
                await self._check_loop(wire)
                self._apply(wire, batch)
                self._sources[wire].heard.set()

    async def _take_events(self, wire: Wire) -> None:
        held: list[Event] = []
        async for events in self._table.receive(wire, follow=False):
            held += events
        withdrawn: set[str] = set()

        def apply(events: list[Event], whole: bool) -> None:
            gone = [each.id for each in events if each.kind == "withdrawn"]
            withdrawn.update(gone)
            rows = {
                e.id: {
                    "Time": _TIME.text(e.time),
                    "Event": e.text,
                    "Kind": e.kind,
                    "Subject": e.subject,
                }
                for e in events
                if e.id not in withdrawn
            }
            self._apply(wire, Rows(_OF_EVENTS, rows, gone, whole))

        apply(held, whole=True)
        self._sources[wire].heard.set()
        async with aclosing(self._table.receive(wire)) as batches:
            async for events in batches:
                apply(events, whole=False)

    async def _check_loop(self, wire: Wire) -> None:
        if await rows_go_round(self._table, wire.source):
            raise MusterError("Its wires lead its own rows back to it. Remove one of them.")

    def _apply(self, wire: Wire, batch: Rows) -> None:
        source, salt = self._sources[wire], self._salt(wire.source)
        columns = {_id(each.name): each for each in batch.columns[:MAX_WIRED_COLUMNS]}
        first = next(iter(columns.values()), Column(""))
        rows = {}
        for key, row in batch.changed.items():
            name = cell_text(row.get(first.name))[:200]
            time = first.value(name) if first.kind == "time" else None
            cells = {at: cell_text(row.get(each.name)) for at, each in columns.items()}
            rows[_id(f"{salt}/{key}")] = WiredRow(float(time or 0), name, cells)
        in_place = not (batch.whole or batch.removed) and all(
            (old := self.rows.get(key)) and (old.time, old.name) == (row.time, row.name)
            for key, row in rows.items()
        )
        source.rows.update(rows)
        if in_place:
            self.rows.update(rows)
            self.changed.notify(set(rows), False)
            return
        source.rows = rows if batch.whole else source.rows
        source.columns, source.problem = columns, ""
        for key in batch.removed:
            source.rows.pop(_id(f"{salt}/{key}"), None)
        self._rebuild(set(rows))

    def _rebuild(self, changed: set[str]) -> None:
        rows, columns = dict[str, WiredRow](), dict[str, Column]()
        for _, source in sorted(self._sources.items()):
            rows |= source.rows
            columns |= source.columns
        for key in sorted(self._kept):
            if key in rows or key in columns or not key.startswith(WIRED):
                continue
            if isinstance(value := self._kept[key], str):
                columns[key] = Column(cell_text(value))
            else:
                with suppress(ValueError):
                    rows[key] = msgspec.convert(value, WiredRow)
        order = sorted(rows, key=lambda at: (*_place(rows[at]), at))
        self.columns = dict(list(columns.items())[:MAX_WIRED_COLUMNS])
        self.left_out = max(len(order) - min(MAX_ROWS, MAX_CELLS // max(len(self.columns), 1)), 0)
        shown = [at for n, at in enumerate(order) if n >= self.left_out or at in self._kept]
        old, self.rows = self.rows, {at: rows[at] for at in shown}
        self.left_out = len(order) - len(shown)
        self.changed.notify(changed | {at for at in shown if old.get(at) is not rows[at]}, True)


def _place(row: WiredRow) -> tuple[float, object]:
    return row.time, () if row.time else _name_key(row.name)


def _id(text: str) -> str:
    digest = blake2b(text.encode(errors="replace"), digest_size=9).digest()
    return WIRED + urlsafe_b64encode(digest).decode()
