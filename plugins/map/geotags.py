"""Where and when a photo was taken, from its EXIF tags."""

import io
import struct
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from plugins.map.features import checked_point
from plugins.map.geodesy import Point

_UNSOUND = (KeyError, TypeError, ValueError, ArithmeticError)


class Geotag(NamedTuple):
    place: Point | None = None
    time: float | None = None
    camera_time: str = ""
    """What the camera's clock said, if it named no time zone and so gives no `time`."""

    @property
    def words(self) -> str:
        """Such as "Taken at 46.10550, -114.26460 on 2024-05-01 12:00 UTC", or nothing."""
        where = f" at {self.place.lat:z.5f}, {self.place.lon:z.5f}" if self.place else ""
        when = self.camera_time and f" on {self.camera_time[:16]} by the camera's clock"
        if self.time is not None:
            with suppress(OSError, *_UNSOUND):
                when = f" on {datetime.fromtimestamp(self.time, UTC):%Y-%m-%d %H:%M} UTC"
        return f"Taken{where}{when}" if where or when else ""

    @property
    def notes(self) -> str:
        return self.camera_time and f"Taken at {self.camera_time} by the camera's clock."


def read_geotag(photo: bytes) -> Geotag:
    from PIL import Image
    from PIL.ExifTags import GPS, IFD, Base

    try:
        with warnings.catch_warnings(action="ignore"):  # of damaged tags, which count as absent
            image = Image.open(io.BytesIO(photo), formats=("JPEG", "PNG", "WEBP"))
            exif = image.getexif()
            gps = {GPS(tag).name: v for tag, v in exif.get_ifd(IFD.GPSInfo).items() if tag < 32}
            shot = exif.get_ifd(IFD.Exif)
    except (OSError, SyntaxError, struct.error, Image.DecompressionBombError, *_UNSOUND):
        return Geotag()
    time, camera_time = None, ""
    with suppress(*_UNSOUND):
        clock = shot[Base.DateTimeOriginal].strip("\0 ").replace(":", "-", 2)
        moment = datetime.fromisoformat(clock + shot.get(Base.OffsetTimeOriginal, "").strip("\0 "))
        time, camera_time = (moment.timestamp(), "") if moment.tzinfo else (None, str(moment))
    with suppress(*_UNSOUND):  # the satellites' time is right, whatever the camera was set to
        day = datetime.strptime(gps["GPSDateStamp"].strip("\0 "), "%Y:%m:%d").replace(tzinfo=UTC)
        time, camera_time = day.timestamp() + round(3600 * _sexagesimal(gps["GPSTimeStamp"])), ""
    return Geotag(_place(gps, time), time, camera_time)


def _place(gps: Mapping[str, Any], time: float | None) -> Point | None:
    altitude = None
    with suppress(*_UNSOUND):
        below = gps.get("GPSAltitudeRef") in (1, b"\1")
        altitude = float(gps["GPSAltitude"]) * (-1 if below else 1)
    try:
        lat = _sexagesimal(gps["GPSLatitude"]) * {"N": 1, "S": -1}[gps["GPSLatitudeRef"][:1]]
        lon = _sexagesimal(gps["GPSLongitude"]) * {"E": 1, "W": -1}[gps["GPSLongitudeRef"][:1]]
    except _UNSOUND:
        return None
    if (lat, lon) == (0, 0) or gps.get("GPSStatus") == "V":  # a camera that had no fix
        return None
    return checked_point(round(lat, 7), round(lon, 7), altitude, time)


def _sexagesimal(parts: Any) -> float:
    whole, minutes, seconds = map(float, parts)
    return whole + minutes / 60 + seconds / 3600
