"""From a file's coordinate system to WGS 84, by PROJ, with no network.

PROJ's notations can name grid files and addresses, so a file's word reaches it only as an
authority's code, or as WKT that holds nothing but names and numbers.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from live_objects import MusterError, wording
from plugins.map import limits

HOW_TO_NAME_ONE = "(--crs takes a code, such as EPSG:26911)"
_DEGREES = re.compile(r"(?i).*\bCRS:?84h?|(?:.*\bEPSG\W[\d.:/]*?)?\b(?:4326|4979)")
_CODE = re.compile(r"(?i)(?:[\w:/.#-]*\b(EPSG|ESRI)\b[\w:/.#]*?[:/#]| *(EPSG|ESRI) *)?(\d{4,6})")
_WKT = re.compile(r"(?i)(?:PROJ|GEOG|GEOD|GEODETIC|PROJECTED|COMPD_|COMPOUND|BOUND)CR?S *\[")
_WKT_CODE = re.compile(r'(?i)(?:AUTHORITY|ID)\["(EPSG|ESRI)", *"?(\d{4,6})"?\]\s*\]$')
_MAY_NAME_A_FILE = re.compile(r"(?i)[={]|\bPROJ[\s-]|PROJ4|EXTENSION|(?:FILE|MODEL)\s*[\[(]")
_EXACT_M = 1  # as near as WGS 84 itself is fixed to the ground
_ASK_EVERY = 200  # points or lines: the shift depends on the place, and asking PROJ is slow


def is_wgs84(system: str) -> bool:
    return len(system) < 100 and bool(_DEGREES.fullmatch(system.strip()))


class Projection:
    """Use it from one thread."""

    def __init__(self, system: str) -> None:
        import pyproj

        # Whatever the environment says.
        pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
        try:
            crs = _system(system.strip())
            if not (crs.is_projected or crs.is_geographic):
                raise pyproj.exceptions.CRSError("not on a map")
            self._transformer = pyproj.Transformer.from_crs(crs.to_2d(), 4326, always_xy=True)
            self._name = wording.shortened(wording.one_line(crs.name).replace("_", " "), 80)
            self._same = crs.to_2d().equals(4326, ignore_axis_order=True)
            axes = crs.axis_info
            self._crs, self.in_degrees = crs.to_2d(), crs.is_geographic
        except (pyproj.exceptions.ProjError, UnicodeError):
            shown = wording.shortened(wording.one_line(system[:200]), 60)
            raise MusterError(
                f"“{shown}” is not a coordinate system that Muster can use {HOW_TO_NAME_ONE}."
            ) from None
        # Heights seldom name a unit, and then are in that of the eastings.
        up = axes[2] if len(axes) > 2 else axes[0] if crs.is_projected else None
        self._height_m: float = up.unit_conversion_factor if up else 1.0
        self._height_unit: str = up.unit_name if up else ""
        self._scaled_heights = False
        self._points, self._error_m = 0, 0.0

    def place(self, x: float, y: float, z: float | None) -> tuple[float, float, float | None]:
        """Longitude, latitude and metres. The first two are not finite if it is nowhere."""
        if self._same:
            lon, lat = x, y
        else:
            lon, lat = self._transformer.transform(x, y)
            if math.isfinite(lon):
                if self._points % _ASK_EVERY == 0:
                    self._error_m = max(self._error_m, self._last_error_m())
                self._points += 1
            if (lon, lat) != (x, y):
                lon, lat = _rounded((lon, lat))
        if z and self._height_m != 1:
            z, self._scaled_heights = z * self._height_m, True
        return lon, lat, z

    def places(
        self, xs: Sequence[float], ys: Sequence[float]
    ) -> tuple[Sequence[float], Sequence[float]]:
        """Like `place`, for a whole line with no heights."""
        if self._points % _ASK_EVERY:
            self._points += 1
        else:
            self.place(xs[0], ys[0], None)  # which notes how good the shift is there
        lons, lats = (xs, ys) if self._same else self._transformer.transform(xs, ys)
        if (lons, lats) == (xs, ys):
            return xs, ys
        return _rounded(lons), _rounded(lats)

    def to_grid(self, lons: Any, lats: Any) -> Any:
        """From WGS 84, for numbers or arrays."""
        return self._transformer.transform(lons, lats, direction="INVERSE")

    def from_own_degrees(self, lons: Any, lats: Any) -> Any:
        """Likewise, from degrees on its own datum."""
        from pyproj import Transformer

        own = self._crs.geodetic_crs
        return Transformer.from_crs(own, self._crs, always_xy=True).transform(lons, lats)

    def _last_error_m(self) -> float:
        from pyproj.exceptions import ProjError

        try:
            accuracy = self._transformer.get_last_used_operation().accuracy
        except ProjError:  # there was only ever one
            accuracy = self._transformer.accuracy
        return accuracy if accuracy >= 0 else math.inf

    def notes(self) -> list[str]:
        notes = [f"Converted from {self._name} to WGS 84"] if self._points else []
        if self._error_m == math.inf:
            notes.append(
                "No shift from its datum is known for this place, so positions may be out by "
                "hundreds of metres"
            )
        elif self._error_m > _EXACT_M:
            notes.append(f"The datum shift is approximate: good to about {self._error_m:.0f} m")
        if self._scaled_heights:
            notes.append(f"Heights were converted from the {self._height_unit:.40} to metres")
        return notes


def _rounded(degrees: Sequence[float]) -> list[float]:
    """Digits beyond a tenth of a millimetre are noise. `round` takes several times as long."""
    return [(each * 1e9 + 0.5) // 1 / 1e9 for each in degrees]


def _system(text: str) -> Any:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    if len(text) > limits.CRS_CHARACTERS:
        raise CRSError("too long")
    if is_wgs84(text):
        return CRS.from_epsg(4326)
    if len(text) < 100 and (code := _CODE.fullmatch(text)):
        return CRS.from_authority((code[1] or code[2] or "EPSG").upper(), code[3])
    if _WKT.match(text) and not _MAY_NAME_A_FILE.search(text) and "\0" not in text:
        return CRS.from_wkt(text)
    if code := _WKT_CODE.search(text):
        return CRS.from_authority(code[1].upper(), code[2])
    raise CRSError("neither a code nor plain WKT")
