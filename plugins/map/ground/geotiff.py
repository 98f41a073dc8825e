"""A GeoTIFF's pixels and place, by GDAL, which is kept from looking at any other file."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from live_objects import MusterError
from plugins.map.formats.projection import HOW_TO_NAME_ONE, Projection
from plugins.map.ground.warp import Box, Placed, fitted

_ALONE = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    "GDAL_CACHEMAX": "256",
}


def place(path: Path, crs: str) -> Placed:
    os.environ.update(_ALONE)
    try:
        import rasterio
    except ImportError:
        raise MusterError("A GeoTIFF needs an extra: pip install 'muster[geotiff]'") from None
    # By its driver's name, since a VRT or a WMS file under this suffix could point anywhere.
    file = rasterio.open(path.resolve(), driver="GTiff")
    if file.tags(ns="OVERVIEWS"):
        raise MusterError("It refers to another file, which Muster will not open.")
    points, system = file.gcps
    if not file.transform.is_identity:
        to_grid, system = np.array(file.transform.column_vectors), file.crs
    elif len(points) >= 3:
        to_grid = fitted([(p.col, p.row) for p in points], [(p.x, p.y) for p in points])
    else:
        raise MusterError("It does not say where it lies (--pin places it by three points).")
    if not (crs or system):
        raise MusterError(f"It names no coordinate system {HOW_TO_NAME_ONE}.")
    pixels = _Pixels(file)
    projection = Projection(crs or system.to_wkt())
    return Placed(
        (file.width, file.height), pixels.crop, to_grid, projection, "GeoTIFF", pixels.notes
    )


class _Pixels:
    def __init__(self, file: Any) -> None:
        self._file, self.notes = file, list[str]()
        roles = [role.name for role in file.colorinterp]
        self._bands = [1, 2, 3] if file.count >= 3 else [1]
        if {"red", "green", "blue"} <= set(roles):
            self._bands = [roles.index(role) + 1 for role in ("red", "green", "blue")]
        self._palette, self._range = None, (0.0, 255.0)
        if roles[0] == "palette":
            colours = file.colormap(1)
            self._palette = np.array([colours[n][:3] for n in range(len(colours))], np.uint8)
        elif file.dtypes[0] != "uint8":
            self._range = low, high = self._usual_range()
            self.notes.append(f"Values from {low:.6g} to {high:.6g} are drawn dark to light")

    def crop(self, box: Box) -> Image.Image:
        values = self._read(box)
        if self._palette is not None:
            colours = self._palette.take(values.data[0], axis=0, mode="clip")
        else:
            low, high = self._range
            shades = (np.nan_to_num(values.data.astype(np.float32)) - low) * (255 / (high - low))
            colours = np.dstack([*np.clip(shades, 0, 255).astype(np.uint8)] * (3 // len(values)))
        alpha = np.where(np.ma.getmaskarray(values).all(axis=0), 0, 255).astype(np.uint8)
        return Image.fromarray(np.dstack((colours, alpha)))

    def _read(self, box: Box) -> Any:
        values = self._file.read(self._bands, window=(box[1::2], box[::2]), masked=True)
        return np.ma.masked_invalid(values)

    def _usual_range(self) -> tuple[float, float]:
        """Of heights or a sensor's counts, from patches all over it."""
        width, height = self._file.width, self._file.height
        patches = [
            self._read((x, y, min(width, x + 64), min(height, y + 64))).compressed()
            for y in range(0, height, max(64, height // 12))
            for x in range(0, width, max(64, width // 12))
        ]
        values = np.concatenate(patches)
        low, high = np.percentile(values, (1, 99)).tolist() if len(values) else (0, 0)
        return low, high if high > low else low + 1
