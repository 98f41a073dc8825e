"""Photos that are dropped on a map, or chosen for one of its features."""

from pathlib import Path

from live_objects import MusterError, wording
from plugins.map.features import Feature
from plugins.map.geodesy import Point, distance_m
from plugins.map.geotags import read_geotag
from plugins.map.pictures import read_photo
from plugins.map.reading import parse_photo
from plugins.map.units import length_text
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.state import MapViewState

_SAME_PLACE_M = 100


async def drop_photos(
    state: MapViewState, canvas: MapCanvas, paths: list[Path], onto: Feature | Point
) -> None:
    """On a feature, they join it. Elsewhere each goes where it was taken, if it says."""
    model, news = state.map, []
    placed: list[Feature] = []
    unplaced: list[Path] = []
    holder = onto if isinstance(onto, Feature) else None
    for path in paths:
        try:
            photo = await model.offload(read_photo, path)
            tag = await model.offload(read_geotag, photo)
            if isinstance(onto, Feature):
                await model.add_photo(onto, photo)
                away_m = distance_m(onto.position, tag.place) if tag.place else 0
                if onto.kind == "marker" and away_m > _SAME_PLACE_M:
                    away = length_text(away_m, state.imperial)
                    news.append(f"{path.name} was taken {away} from this marker.")
            elif tag.place:
                result = await model.offload(parse_photo, path)
                await model.merge(result.features, result.photos)
                placed += result.features
            else:
                place = onto._replace(time=tag.time)
                holder = holder or model.add_marker(place, path.stem, notes=tag.notes)
                await model.add_photo(holder, photo)
                unplaced.append(path)
        except MusterError as error:  # the rest of the batch still goes in
            news.append(f"{path.name}: {error}")
    if placed:
        news.append(f"Put {wording.count(len(placed), 'photo')} where the camera was.")
    if unplaced:
        which = unplaced[0].name if len(unplaced) == 1 else wording.count(len(unplaced), "photo")
        news.append(f"No position in {which}, so the marker is where you dropped it.")
    touched = [*placed, *([holder] if holder else [])]
    if touched:
        state.select(touched[0] if len(touched) == 1 else None)
    if placed:
        canvas.frame_features(touched)
    if news:
        state.tile.notify(" ".join(news))
