"""A map as GeoJSON or GPX: its features, and the whole trail of each sender wired to it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace

from plugins.map.features import Feature
from plugins.map.formats import geojson, gpx
from plugins.map.model import SharedMap

_Format = Callable[[list[Feature]], Iterator[str]]
_FOLLOW_INTERVAL_S = 1.0  # each change prints the whole map again


def write_geojson(map: SharedMap, follow: bool) -> AsyncIterator[bytes]:
    def text(features: list[Feature]) -> Iterator[str]:
        fields = ("name", "tiles", "min_zoom", "max_zoom", "bounds", "attribution")
        base_maps = [{name: getattr(base, name) for name in fields} for base in map.base_maps]
        return geojson.write(features, {"base_maps": base_maps} if base_maps else {})

    return _write(map, follow, text)


def write_gpx(map: SharedMap, follow: bool) -> AsyncIterator[bytes]:
    return _write(map, follow, gpx.write)


async def _write(map: SharedMap, follow: bool, format: _Format) -> AsyncIterator[bytes]:
    changed = asyncio.Event()
    stops = [map.subscribe(lambda _: changed.set()), map.trackers.changed.add(changed.set)]
    stops.append(map.watch(lambda _: changed.set()))
    try:
        await map.markers.ready()
        while True:
            changed.clear()
            features = [*map.features.values(), *await map.trails()]
            chunks = format([_with_rivals(feature) for feature in features])
            yield (await map.offload("".join, chunks)).encode(errors="replace")
            if not follow:
                return
            await asyncio.sleep(_FOLLOW_INTERVAL_S)
            await changed.wait()
    finally:
        for stop in stops:
            stop()


def _with_rivals(feature: Feature) -> Feature:
    """Neither format has a place for them but the notes, which every program shows."""
    if not feature.rivals:
        return feature
    lines = [f"[{rival.words}]" for rival in feature.rivals]
    return replace(feature, notes="\n".join(filter(None, [feature.notes, *lines])))
