"""A geospatial PDF (ISO 32000): the largest viewport that has a place, on the first such page."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from live_objects import MusterError
from plugins.map.formats.projection import Projection
from plugins.map.ground import limits
from plugins.map.ground.warp import Placed, fitted

_CORNERS = (0, 0, 0, 1, 1, 1, 1, 0)


def open_page(path: Path, number: int = 0) -> Any:
    import pypdfium2

    return pypdfium2.PdfDocument(path)[number]


def scale_for(page: Any) -> float:
    """Pixels to a point."""
    return min(limits.PDF_DPI / 72, math.sqrt(limits.PDF_PIXELS / math.prod(page.get_size())))


def place(path: Path, crs: str) -> Placed:
    number, viewport, others = _viewport(path)
    measure, box = viewport["/Measure"], _pairs(viewport["/BBox"])
    system = measure["/GCS"]
    code = f"EPSG:{system['/EPSG']}" if "/EPSG" in system else ""
    projection = Projection(crs or code or str(system["/WKT"]))
    page = open_page(path, number)
    page.set_rotation(0)
    (left, _, _, top), scale = page.get_bbox(), scale_for(page)
    size = width, height = tuple(math.ceil(side * scale) for side in page.get_size())
    scales = width / page.get_width(), -height / page.get_height()

    def pixels(key: str) -> Any:
        fractions = _pairs(measure[key] if key in measure else _CORNERS)  # noqa: SIM401
        return (box[0] + fractions * (box[1] - box[0]) - (left, top)) * scales

    lats, lons = _pairs(measure["/GPTS"]).T
    if len(lats) < 3:
        raise MusterError("It gives the places of fewer than three points.")
    to_grid = fitted(pixels("/LPTS"), np.column_stack(projection.from_own_degrees(lons, lats)))
    drawn: list[Image.Image] = []

    def crop(part: tuple[int, int, int, int]) -> Image.Image:
        if not drawn:  # a preview needs no pixels
            drawn.append(page.render(scale).to_pil())
            # The collar, with its legend, would hide the next sheet.
            inside = Image.new("L", drawn[0].size)
            ImageDraw.Draw(inside).polygon(pixels("/Bounds").ravel().tolist(), 255)
            drawn[0].putalpha(inside)
        return drawn[0].crop(part)

    notes = ["Only its main map is used: not its insets, or any other page"] * others
    return Placed((size[0], size[1]), crop, to_grid, projection, "geospatial PDF", notes)


def _viewport(path: Path) -> tuple[int, Any, bool]:
    from pypdf import PdfReader

    pages = PdfReader(path).pages
    for number, page in enumerate(pages):
        found = [each.get_object() for each in page["/VP"]] if "/VP" in page else []  # type: ignore[attr-defined]
        if found := [each for each in found if "/Measure" in each and "/GPTS" in each["/Measure"]]:
            main = max(found, key=lambda each: np.ptp(_pairs(each["/BBox"]), axis=0).prod())
            return number, main, len(found) > 1 or len(pages) > 1
    if any("/LGIDict" in page for page in pages):
        raise MusterError(
            "It is a GeoPDF of TerraGo's older kind. Get the sheet as a GeoTIFF, or pin it "
            "(--pin places it by three points)."
        )
    raise MusterError("It does not say where it lies (--pin places it by three points).")


def _pairs(numbers: Any) -> Any:
    return np.array([float(each) for each in numbers]).reshape(-1, 2)
