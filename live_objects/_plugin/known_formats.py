"""Formats that Muster can name but not read, so that a refusal says what the file is."""

from __future__ import annotations

import re
from pathlib import PurePath
from typing import NamedTuple


class Known(NamedTuple):
    name: str
    suffixes: str = ""
    start: bytes = b""
    """A pattern for the first bytes. Where there are suffixes too, both must fit."""
    advice: str = ""


_ZIP, _OLE, _SQLITE = rb"PK\x03\x04", rb"\xd0\xcf\x11\xe0", rb"SQLite format 3\0"
_AS_CSV = "Export it as CSV from the program that made it."
_AS_GEOJSON = "Export it as GeoJSON or a GeoPackage."
_AS_MBTILES = "Convert it to PMTiles or MBTiles."
_AS_PDF = "Export it as PDF."
_AS_DOCX = "Save it as docx."
_AS_XLSX = "Export it as xlsx or CSV."
_UNPACK = "Unpack it, and add the files in it."

# The first that fits is the one.
_KNOWN = (
    Known(
        "a PMTiles archive of version 1 or 2", "", rb"PM[\x01\x02]\0", "Convert it to version 3."
    ),
    Known("a vector tile", ".mvt", b"", _AS_MBTILES),
    Known("a Garmin map", ".img", rb".{16}DSKIMG", _AS_MBTILES),
    Known("a Mapsforge map", "", rb"mapsforge binary", _AS_MBTILES),
    Known("a MrSID or ECW raster", ".sid .ecw", b"", "Convert it to GeoTIFF."),
    Known("an OpenStreetMap extract", "", rb".{4,8}OSMHeader", _AS_GEOJSON),
    Known("a FlatGeobuf file", "", rb"fgb\x03", _AS_GEOJSON),
    Known("a Garmin MapSource database", "", rb"MsRc", "Export it as GPX."),
    Known("a CAD drawing", ".dwg .dxf", b"", _AS_PDF),
    Known("a LAS point cloud", "", rb"LASF"),
    Known("a ROS 1 bag", "", rb"#ROSBAG", "Convert it with: mcap convert"),
    Known("a ROS 2 bag in SQLite", ".db3", _SQLITE, "Convert it with: mcap convert"),
    Known("an ArduPilot DataFlash log", "", rb"\xa3\x95\x80", "Add the flight's .tlog instead."),
    Known("a Betaflight blackbox log", "", rb"H Product:Blackbox", _AS_CSV),
    Known("a MATLAB file", "", rb"MATLAB \d", _AS_CSV),
    Known("a NetCDF file", ".nc .nc4 .cdf", rb"CDF|\x89HDF", _AS_CSV),
    Known("an HDF5 file", "", rb"\x89HDF\r\n", _AS_CSV),
    Known("an ASAM MDF measurement", "", rb"(?:MDF {5}|UnFinMF )\d", _AS_CSV),
    Known("a Vector BLF log", ".blf", rb"LOGG", _AS_CSV),
    Known("an XDF recording", "", rb"XDF:", _AS_CSV),
    Known("an EDF or BDF recording", ".edf .bdf", rb"0 {7}|\xffBIOSEMI", _AS_CSV),
    Known("an oscilloscope's waveform file", ".wfm .isf .trc .psdata", b"", _AS_CSV),
    Known("a sigrok or Saleae capture", ".sr .sal", _ZIP, _AS_CSV),
    Known("a Dewesoft recording", ".dxd .d7d", b"", _AS_CSV),
    Known("a HOBO logger's file", ".hobo", b"", _AS_CSV),
    Known("a Campbell binary table", "", rb'"TOB[123]"', "Convert it to TOA5."),
    Known("a NumPy array", ".npy .npz", b"", _AS_CSV),
    Known("an Arrow file", "", rb"ARROW1", "Save it as Parquet."),
    Known("an Access database", "", rb".{4}Standard (?:Jet|ACE) DB", _AS_XLSX),
    Known("an SQLite database", ".db .sqlite .sqlite3", _SQLITE, _AS_CSV),
    Known("a Word 97–2003 document", ".doc", _OLE, _AS_DOCX),
    Known("an RTF document", "", rb"\{\\rtf", _AS_DOCX),
    Known("an OpenDocument text", ".odt", _ZIP, _AS_DOCX),
    Known("an Apple Pages document", ".pages", _ZIP, _AS_DOCX),
    Known("an Apple Numbers spreadsheet", ".numbers", _ZIP, _AS_XLSX),
    Known("a presentation", ".ppt .pptx .odp .key", _ZIP + b"|" + _OLE, _AS_PDF),
    Known("a HEIC or AVIF picture", "", rb".{4}ftyp(?:hei[cx]|mif1|avif)", "Export it as JPEG."),
    Known("a camera's raw picture", ".cr2 .cr3 .nef .arw .dng .raf", b"", "Export it as JPEG."),
    Known("a gzip archive", "", rb"\x1f\x8b\x08", _UNPACK),
    Known("a 7-Zip or RAR archive", "", rb"7z\xbc\xaf|Rar!\x1a", _UNPACK),
    Known("an xz or Zstandard archive", "", rb"\xfd7zXZ|\x28\xb5\x2f\xfd", _UNPACK),
)


def name_format(name: str, head: bytes) -> str:
    """A sentence that names the file's format, and one on what to do. Empty if it is unknown."""
    suffix = PurePath(name).suffix.lower()
    for known in _KNOWN:
        named = not known.suffixes or suffix in known.suffixes.split()
        if named and re.match(known.start, head, re.S):
            return f"It is {known.name}, which Muster cannot read. {known.advice}".strip()
    return ""
