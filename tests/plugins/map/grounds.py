"""Small base maps of every kind, and a web server for one."""

import gzip
import io
import math
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from PIL import Image
from pmtiles.tile import Compression, TileType, zxy_to_tileid
from pmtiles.writer import write

from plugins.map.formats import mvt

QUARTERS = {(0, 0): "#ff0000", (1, 0): "#00ff00", (0, 1): "#0000ff", (1, 1): "#ffff00"}


def quartered(width=200, height=100):
    picture = Image.new("RGB", (width, height))
    for (x, y), colour in QUARTERS.items():
        left, top = x * width // 2, y * height // 2
        picture.paste(colour, (left, top, left + width // 2, top + height // 2))
    return picture


def png(colour):
    Image.new("RGB", (256, 256), colour).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def tile_at(lat, lon, zoom):
    y = 0.5 - math.asinh(math.tan(math.radians(lat))) / math.tau
    return zoom, int((lon / 360 + 0.5) * 2**zoom), int(y * 2**zoom)


def vector_tile(features):
    """Each is a layer's name, a type of geometry, its points from 0 to 4096, and properties."""
    tile, layers = mvt.tile_message()(), {}
    for name, shape, points, properties in features:
        if name not in layers:
            layers[name] = tile.layers.add(name=name.encode(), extent=4096)
        layer, words, last = layers[name], [], (0, 0)
        for at, point in enumerate(points):
            words += {0: [9], 1: [(len(points) - 1) * 8 + 2]}.get(at, [])
            steps = (now - before for now, before in zip(point, last, strict=True))
            words += [2 * abs(step) - (step < 0) for step in steps]
            last = point
        feature = layer.features.add(type=shape, geometry=words + [15] * (shape == mvt.POLYGON))
        for key, value in properties.items():
            feature.tags.extend([len(layer.keys), len(layer.values)])
            layer.keys.append(key.encode())
            layer.values.add(**{"a": value.encode()} if isinstance(value, str) else {"d": value})
    return gzip.compress(tile.SerializeToString(), mtime=0)


def pmtiles(path, tiles, **metadata):
    with write(path) as writer:
        for key in sorted(tiles, key=lambda key: zxy_to_tileid(*key)):
            writer.write_tile(zxy_to_tileid(*key), tiles[key])
        header = {"tile_type": TileType.UNKNOWN, "tile_compression": Compression.UNKNOWN}
        writer.finalize(header, metadata)
    return path


@contextmanager
def serving(data):
    """On loopback. It breaks off once it has sent `budget` bytes."""
    site = SimpleNamespace(data=data, asked=[], sent=0, budget=math.inf, ranges=True, moved="")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            if self.path != "/Hills.pmtiles":
                self.send_response(302 if site.moved else 404)
                self.send_header("Location", site.moved)
                self.end_headers()
                return
            start, end = map(int, re.findall(r"\d+", self.headers["Range"]))
            part = site.data[start : end + 1]
            self.send_response(206 if site.ranges else 200)
            self.send_header("Content-Range", f"bytes {start}-{end}/{len(site.data)}")
            self.end_headers()
            if site.sent < site.budget:
                site.sent += len(part)
                self.wfile.write(part)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.address = f"http://127.0.0.1:{server.server_port}/Hills.pmtiles"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield site
        finally:
            server.shutdown()
