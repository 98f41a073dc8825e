"""Puts a position that was read out in a call on the map."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu

from live_objects import LiveObject, Tile, wording
from plugins.map.mentions import Mention, mentions_in
from plugins.radio.calls import Call
from ui import kit


class Marker:
    def __init__(self, log: LiveObject, tile: Tile, watchers: Mapping[str, LiveObject]) -> None:
        self._log, self._team, self._tile, self._watchers = log, log.team, tile, watchers
        self._maps: list[Any] = []
        self.now = log.team.clock.now

    @property
    def near(self) -> Any:
        """A place on the map, by which a grid reference with no zone is read."""
        return next((f.position for each in self._maps for f in each.features.values()), None)

    def places(self, call: Call) -> list[Mention]:
        return mentions_in(call.text, self.near)

    async def look_around(self) -> None:
        """The maps that show this log's units, or else all."""
        team = self._team
        found = [await team.get(info.id) for info in team.objects() if info.type == "map"]
        maps = [each for each in found if not each.missing_plugin]
        own = {key for key, each in self._watchers.items() if _takes(each, {self._log.id})}
        self._maps = [each for each in maps if _takes(each, own)] or maps

    def mark(self, call: Call, places: Sequence[Mention]) -> None:
        self._tile.spawn(self._choose_map(call, places))

    async def _choose_map(self, call: Call, places: Sequence[Mention]) -> None:
        def fill(menu: QMenu) -> None:
            for each in self._maps:
                menu.addAction(kit.caption(each.name), partial(self._add, each, call, places))

        await self.look_around()
        if not self._maps:
            self._maps = [self._team.create("map", "Map")]
            self._tile.place(self._maps[0])
        if len(self._maps) == 1:
            self._add(self._maps[0], call, places)
        else:
            kit.pop_menu(self._tile.window(), fill)

    def _add(self, chart: Any, call: Call, places: Sequence[Mention]) -> None:
        name = f"{call.sender} {wording.local_time(call.heard):%H:%M}"
        held = [each.position[:2] for each in chart.features.values() if each.name == name]
        with chart.step():
            for _, point in places:
                if not any(abs(point.lat - lat) + abs(point.lon - lon) < 1e-5 for lat, lon in held):
                    chart.add_marker(point, name, notes=call.text, folder=self._log.name)
        read = "; ".join(each.text for each in places)
        self._tile.notify(f"“{name}” is on {chart.name}, at {read}.")


def _takes(target: LiveObject, sources: set[str]) -> bool:
    return any(wire.source in sources for wire in target.wires)
