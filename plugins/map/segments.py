"""Dividing ground into segments, which are areas that the map letters and colours."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from live_objects import LimitExceeded, LiveObject, MusterError
from plugins.map import bearings, checks, lettering, limits, rings
from plugins.map.checks import Place
from plugins.map.features import COLOURS, Feature
from plugins.map.markup import Markup

_PALETTE = [COLOURS[c] for c in ("orange", "blue", "magenta", "cyan", "yellow", "green", "red")]


class Segments:
    def __init__(
        self,
        map: LiveObject,
        markup: Markup,
        add: Callable[..., Feature],
        current: Callable[[Feature | str], Feature],
    ) -> None:
        self._map, self._markup, self._add, self._current = map, markup, add, current

    def __iter__(self) -> Iterator[Feature]:
        """Every area but the range rings."""
        areas = (each for each in self._markup.features.values() if each.kind == "area")
        return iter([area for area in areas if rings.radius_m(area) is None])

    def add(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        """An area with the next letter and a colour unlike its neighbours', unless given them."""
        shape = Feature("area", (checks.part("area", places),))
        return self._place(shape, name or next(self._free_names()), not name, details)

    def split(self, area: Feature | str, line: Feature | Iterable[Place]) -> list[Feature]:
        """Replaces an area by the pieces into which a line cuts it. Each has its details."""
        from plugins.map import planar

        area, line = self._current(area), _line(line)
        if area.kind != "area" or line.kind != "line":
            raise MusterError("Only an area can be split, and only along a line.")
        shapes = planar.split(area, line)
        checks.room(len(self._markup.features), len(shapes))
        is_ring = rings.radius_m(area) is not None
        parent = "" if is_ring else area.name.strip()[: limits.NAME_CHARACTERS - 20]
        symbol = bearings.SECTOR if is_ring else area.symbol
        details = {"notes": area.notes, "folder": area.folder, "symbol": symbol}
        unchecked = {f"photo/{ref}": "photo" for ref in area.photos}
        if area.properties:
            unchecked["properties"] = json.dumps(area.properties, ensure_ascii=False)
        if wholes := [*filter(None, [area.name.strip()]), *self._markup.split_from(area.id)]:
            unchecked["split_from"] = "\n".join(wholes)
        names = self._free_names(parent)
        with self._map.step():
            self._markup.remove(area.id)
            pieces = [self._place(shape, next(names), True, details).id for shape in shapes]
            for uid in pieces:
                for field, value in unchecked.items():
                    self._markup.write_detail(uid, field, value)
        self._map.record("split area", feature=area.id, name=area.name[:80])
        return [self._markup.features[uid] for uid in pieces]

    def split_all(self, areas: Iterable[Feature], line: Feature | Iterable[Place]) -> list[Feature]:
        """Splits, in one step, those of these areas that the line cuts through."""
        from plugins.map import planar

        blade, pieces = _line(line), []
        with self._map.step():
            for area in list(areas):
                with suppress(planar.NotCut):
                    pieces += self.split(area, blade)
        if not pieces:
            raise MusterError("The line cuts no area in two. Draw it from edge to edge.")
        return pieces

    def letter(self) -> list[Feature]:
        """Letters the areas that have no name, from the north, and recolours any that has a
        neighbour's colour. Returns those that changed."""
        areas = sorted(self, key=lambda a: (-max(p.lat for p in a.parts[0]), a.position.lon, a.id))
        if len(areas) > limits.LETTERED_AT_ONCE:
            raise LimitExceeded(f"At most {limits.LETTERED_AT_ONCE} areas are lettered at once.")
        names, features = self._free_names(), self._markup.features
        with self._map.step():
            for area in areas:
                if not area.name.strip():
                    self._markup.write_letter(area.id, next(names))
                used = self._colours_round(area)
                if used[area.own_colour]:
                    self._markup.write_detail(
                        area.id, "colour", min(_PALETTE, key=used.__getitem__)
                    )
        if changed := [features[area.id] for area in areas if features[area.id] != area]:
            self._map.record("letter areas", amount=len(changed))
        return changed

    def names_of(self, area: Feature) -> list[str]:
        """Its own, and those of the areas that it was split from, unless another has one now."""
        if wholes := self._markup.split_from(area.id):
            areas = (each for each in self._markup.features.values() if each.kind == "area")
            taken = {each.name.strip().casefold() for each in areas}
            wholes = [name for name in wholes if name.casefold() not in taken]
        return [area.name.strip(), *wholes] if area.name else wholes

    def colour_for(self, area: Feature) -> str:
        return min(_PALETTE, key=self._colours_round(area).__getitem__)

    def _place(self, shape: Feature, name: str, lettered: bool, details: dict[str, str]) -> Feature:
        details = {"colour": self.colour_for(shape), **details}
        with self._map.step():
            uid = self._add(shape, name=name, **details).id
            if lettered:
                self._markup.write_letter(uid, name)
        return self._markup.features[uid]

    def _colours_round(self, area: Feature) -> Counter[str]:
        from plugins.map import planar

        others = [each for each in self if each.id != area.id]
        return Counter(each.own_colour for each in planar.neighbours(area, others))

    def _free_names(self, parent: str = "") -> Iterator[str]:
        """A letter is not used again, since a team may still carry the sheet that has it."""
        names = (each.name for each in self._markup.features.values())
        taken = {name.strip().casefold() for name in (*names, *self._markup.letters.values())}
        return lettering.free_names(taken, parent)


def _line(given: Feature | Iterable[Place]) -> Feature:
    return given if isinstance(given, Feature) else Feature("line", (checks.part("line", given),))
