"""Small files of the formats that have no text form."""

import io
import sqlite3
import struct
from contextlib import closing

import shapefile
from fitdecode.utils import compute_crc


def shapefile_parts(kind, rows, encoding="utf-8"):
    """Each row is a name and its shape, as pyshp's method `kind` takes it."""
    parts = {suffix: io.BytesIO() for suffix in ("shp", "shx", "dbf")}
    with shapefile.Writer(**parts, encoding=encoding) as writer:
        writer.field("TRAIL_NAME", "C", 30)
        writer.field("OPENED", "D")
        for name, shape in rows:
            getattr(writer, kind)(*shape)
            writer.record(name, "20240501")
    return {f".{suffix}": file.getvalue() for suffix, file in parts.items()}


def geopackage(path, layers):
    """`layers` gives each name an EPSG code, or 0, and its rows' WKB."""
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("""
            PRAGMA application_id = 0x47504B47;
            CREATE TABLE gpkg_contents (table_name, data_type);
            CREATE TABLE gpkg_geometry_columns (table_name, column_name, srs_id);
            CREATE TABLE gpkg_spatial_ref_sys
                (srs_id PRIMARY KEY, organization, organization_coordsys_id, definition);
        """)
        for name, (code, shapes) in layers.items():
            db.execute("INSERT INTO gpkg_contents VALUES (?, 'features')", (name,))
            db.execute("INSERT INTO gpkg_geometry_columns VALUES (?, 'geom', ?)", (name, code))
            system = code, "EPSG" if code else "NONE", code, "undefined"
            db.execute("INSERT OR IGNORE INTO gpkg_spatial_ref_sys VALUES (?, ?, ?, ?)", system)
            db.execute(f'CREATE TABLE "{name}" (geom, name, depth, scan)')
            head = b"GP\0\1" + struct.pack("<i", code)
            rows = [(head + wkb, f"{name} {n}", 2.5, None) for n, wkb in enumerate(shapes)]
            db.executemany(f'INSERT INTO "{name}" VALUES (?, ?, ?, ?)', rows)
    return path


def fit(rows, *, placed=True):
    """A row is seconds, latitude, longitude and heart rate; or None, where the timer stopped."""
    fields = [(253, 4, 0x86), *[(0, 4, 0x85), (1, 4, 0x85)] * placed, (3, 1, 2)]
    body = struct.pack("<BBBHB", 0x40, 0, 0, 20, len(fields)) + b"".join(map(bytes, fields))
    body += struct.pack("<BBBHB", 0x41, 0, 0, 21, 2) + bytes((0, 1, 0, 1, 1, 0))
    records = [body]
    for row in rows:
        if row is None:
            records.append(bytes((1, 0, 4)))
            continue
        seconds, *place, pulse = row
        angles = [2**31 - 1 if each is None else round(each * 2**31 / 180) for each in place]
        stamp = 1_751_810_400 - 631_065_600 + seconds
        records.append(struct.pack(f"<BI{2 * placed}iB", 0, stamp, *angles * placed, pulse))
    body = b"".join(records)
    data = struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body
    return data + struct.pack("<H", compute_crc(data))
