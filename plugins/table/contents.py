"""What a table's cells hold: text that was typed, or came down a wire, or a linked value."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from live_objects import Change, Map
from plugins.table.cells import cell_text
from plugins.table.links import Link, Readings
from plugins.table.shape import Column, TableShape
from plugins.table.times import need_zone, zone_here

_READY_S = 10
ZONE = "zone"  # among the columns' settings: that of the table's times which name none


class TableContents(TableShape):
    links = Map()
    column_settings = Map()

    def opened(self) -> None:
        super().opened()
        self.readings = Readings(self, self.links)
        self.readings.changed.add(lambda _: self._derived.notify(Change("readings", False, None)))

    async def ready(self) -> None:
        """Wait until wired rows and linked values are in, as far as this laptop has them."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_READY_S):
                await self.wired.ready()
                await self.readings.ready()

    def undo(self) -> bool:
        """The zone stays, as teammates may since have written times in it."""
        zone, done = self.column_settings.get(ZONE), super().undo()
        if zone and ZONE not in self.column_settings:
            with self.beyond_undo():
                self.column_settings[ZONE] = zone
        return done

    @property
    def rows(self) -> list[list[str]]:
        columns = self.column_ids
        return [[self.text_at(row, each) for each in columns] for row in self.row_ids]

    @property
    def exported_rows(self) -> list[list[str]]:
        """As `rows`, but a linked value that is stale says when it is from."""
        rows, now = self.rows, self.team.clock.now()
        for (row, column), link in self.linked().items():
            rows[row][column] += self.readings.of(link).since(now)
        return rows

    def cell(self, row: int, column: Column) -> str:
        return self.text_at(self._rows.at(row), self._columns.at(self._index(column)))

    def text_at(self, row: str, column: str) -> str:
        """Of the cell with these ids."""
        if (wired := self.wired.rows.get(row)) and column in self.wired.columns:
            return cell_text(wired.cells.get(column))
        text = cell_text(self.cells.get(key := f"{row}/{column}"))
        if not text and (link := self.readings.links.get(key)):
            return self.readings.of(link).text(
                cell_text(self.column_settings.get(f"{column}/unit"))
            )
        return text

    def link(self, row: int, column: Column) -> Link | None:
        return self.link_at(self._key(row, column))

    def link_at(self, key: str) -> Link | None:
        """Text that a teammate typed while it was being linked comes first."""
        link = self.readings.links.get(key)
        return None if link is None or self.cells.get(key) else link

    def linked(self) -> dict[tuple[int, int], Link]:
        """By row and column."""
        if not self.readings.links:
            return {}
        rows, columns = ({e: n for n, e in enumerate(i)} for i in (self.row_ids, self.column_ids))
        return {
            (rows[row], columns[column]): link
            for key in self.readings.links
            for row, _, column in [key.partition("/")]
            if row in rows and column in columns and (link := self.link_at(key))
        }

    def _key(self, row: int, column: Column) -> str:
        column_id = self._columns.at(self._index(column))
        return f"{self._rows.at(row)}/{column_id}"

    def _store(self, texts: Mapping[str, str]) -> None:
        self._prepare(texts)
        self.cells.update(texts)

    def _prepare(self, texts: Mapping[str, str]) -> None:
        """Before these cells are written."""
        self.wired.refuse(texts)
        if self.wired.columns and self.wired.keep(texts):
            self._columns.place_wired()
        if ZONE not in self.column_settings and need_zone(texts.values()) and (here := zone_here()):
            self.column_settings[ZONE] = here
        for key in [key for key in self.readings.links if key in texts]:
            self.links.pop(key, None)
