"""Says in a PDF where each page's map lies, as ISO 32000 has it, for GDAL, Avenza and the like."""

import io
from collections.abc import Mapping
from typing import Any

from pypdf import PdfWriter, generic
from pyproj import CRS
from PySide6.QtCore import QPointF

from plugins.map.view.sheets.frame import Frame

_POINTS_PER_PIXEL = 72 / 96
_CORNERS = ((0, 1), (0, 0), (1, 0), (1, 1))  # as shares of the frame, from its bottom left


class _Exact(generic.FloatObject):
    def myrepr(self) -> str:
        return f"{self:.10f}"  # pypdf's nine figures leave a longitude 10 cm out


def georeferenced(pdf: bytes, frames: Mapping[int, tuple[QPointF, Frame]]) -> bytes:
    """`frames` has each page's frame, with its top left corner, by the page's index."""
    writer = PdfWriter(clone_from=io.BytesIO(pdf))
    for index, (corner, frame) in frames.items():
        page = writer.pages[index]
        left, top = corner.x(), float(page.mediabox.height) / _POINTS_PER_PIXEL - corner.y()
        box = left, top - frame.height, left + frame.width, top
        places = [frame.place_at(x * frame.width, (1 - y) * frame.height) for x, y in _CORNERS]
        code = (32600 if frame.north >= 0 else 32700) + frame.zone
        shares = [share for each in _CORNERS for share in each]
        measure = {
            "/Type": "/Measure",
            "/Subtype": "/GEO",
            "/Bounds": shares,
            "/LPTS": shares,
            "/GPTS": [degrees for place in places for degrees in place[:2]],
            "/GCS": {"/Type": "/PROJCS", "/EPSG": code, "/WKT": CRS(code).to_wkt("WKT1_ESRI")},
        }
        viewport = {
            "/Type": "/Viewport",
            "/Name": "Map",
            "/BBox": [side * _POINTS_PER_PIXEL for side in box],
            "/Measure": measure,
        }
        page[generic.NameObject("/VP")] = _as_object([viewport])
    writer.pdf_header = "%PDF-1.7"
    writer.write(out := io.BytesIO())
    return out.getvalue()


def _as_object(value: Any) -> Any:
    match value:
        case dict():
            return generic.DictionaryObject({_as_object(k): _as_object(value[k]) for k in value})
        case list():
            return generic.ArrayObject(map(_as_object, value))
        case str():
            return (generic.NameObject if value[0] == "/" else generic.TextStringObject)(value)
        case int():
            return generic.NumberObject(value)
    return _Exact(value)
