"""The program that turns a GeoTIFF, a geospatial PDF or a pinned picture into MBTiles."""

import io
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from live_objects import LimitExceeded, MusterError
from plugins.map.formats.projection import Projection
from plugins.map.ground import geopdf, geotiff, limits
from plugins.map.ground.pins import read_pins, stretch
from plugins.map.ground.tile_writer import writing_tiles
from plugins.map.ground.warp import Placed, Pyramid, fitted
from plugins.map.ground.worker import serve, tell_progress

_PICTURES = "PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"
_GLIMPSE_PX = 3000


def answer(job: str, source: str, pins: str = "", crs: str = "", target: str = "") -> Any:
    if job == "glimpse":
        picture, _ = _picture(Path(source))
        picture.thumbnail((_GLIMPSE_PX, _GLIMPSE_PX))
        picture.save(data := io.BytesIO(), "PNG", compress_level=1)
        return data.getvalue()
    placed = _placed(Path(source), pins, crs)
    pyramid = Pyramid(placed)
    if target:
        with writing_tiles(Path(target), name=Path(source).stem, format="webp") as writer:
            pyramid.write(writer, tell_progress)
    notes = [*([] if pins else placed.projection.notes()), *placed.notes]
    return placed.kind, placed.size, pyramid.bounds, notes


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return b"%PDF-" in file.read(1024)


def _placed(path: Path, text: str, crs: str) -> Placed:
    if not text:
        return (geopdf.place if _is_pdf(path) else geotiff.place)(path, crs)
    picture, scale = _picture(path)
    pins = read_pins(text, picture.width / scale, picture.height / scale)
    first = pins[0][2]
    zone = int((first.lon + 180) // 6) % 60 + 1
    projection = Projection(crs or f"EPSG:{(32600 if first.lat >= 0 else 32700) + zone}")
    grid = [projection.to_grid(place.lon, place.lat) for _, _, place in pins]
    to_grid = fitted(np.array([pin[:2] for pin in pins]) * scale, grid)
    off = stretch(pins)
    notes = [f"The pins stretch it by {off:.0%} in one direction. Check them"] * (off > 0.1)
    return Placed(picture.size, picture.crop, to_grid, projection, "pinned picture", notes)


@cache
def _picture(path: Path) -> tuple[Image.Image, float]:
    """Upright, and how many of its pixels make one of the user's, who counts a PDF in points."""
    if _is_pdf(path):
        scale = geopdf.scale_for(page := geopdf.open_page(path))
        return page.render(scale).to_pil().convert("RGBA"), scale
    Image.MAX_IMAGE_PIXELS = None
    try:
        picture = Image.open(path, formats=_PICTURES)
    except UnidentifiedImageError:
        raise MusterError("It is not a PNG, JPEG, WebP, GIF, BMP, TIFF or PDF.") from None
    if picture.width * picture.height > limits.PICTURE_PIXELS:
        raise LimitExceeded(f"It has over {limits.PICTURE_PIXELS // 10**6} million pixels.")
    return ImageOps.exif_transpose(picture).convert("RGBA"), 1


if __name__ == "__main__":
    serve(answer)
