"""What a map needs below it: a scale bar, the three norths, and which grid it has."""

import math
from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from live_objects import MusterError, wording
from plugins.map import geodesy
from plugins.map.bearings import declination
from plugins.map.coordinates import format_place, to_utm
from plugins.map.units import FOOT_M, MILE_M, length_text
from plugins.map.view.outline import polygon
from plugins.map.view.sheets.frame import Frame, from_plane, to_plane
from plugins.map.view.sheets.lettering import BLACK, WHITE, paragraph, write
from plugins.map.view.sheets.utm_grid import UtmGrid

_ARROW_PX = 60
_DIAGRAM_PX = 84


def paint_scale(painter: QPainter, box: QRectF, frame: Frame, grid: UtmGrid) -> None:
    room_m = (box.width() - 30) * frame.metres_per_pixel
    metric = (1000, "km") if room_m >= 1000 else (1, "m")
    imperial = (MILE_M, "mi") if room_m >= MILE_M else (FOOT_M, "ft")
    for top, (unit_m, unit) in ((box.top() + 12, metric), (box.top() + 21, imperial)):
        power = 10 ** math.floor(math.log10(room_m / unit_m))
        length = max(each * power for each in (1, 2, 4, 5) if each * power * unit_m <= room_m)
        width, parts = length * unit_m / frame.metres_per_pixel, 5 if length == 5 * power else 4
        painter.setPen(QPen(BLACK, 0.8))
        for part in range(parts):
            painter.setBrush(WHITE if part % 2 else BLACK)
            painter.drawRect(QRectF(box.left() + width * part / parts, top, width / parts, 5))
        baseline = top - 3 if unit == metric[1] else top + 16
        for share in (0, 1) if parts == 5 else (0, 0.5, 1):
            words = f"{length * share:,g}" + f" {unit}" * (share == 1)
            write(painter, box.left() + width * share, baseline, words, 10, anchor=0.5)
    paragraph(painter, box.adjusted(0, 43, 0, 0), _grid_words(frame, grid))


def _grid_words(frame: Frame, grid: UtmGrid) -> str:
    spots = product(np.linspace(0, frame.width, 5), np.linspace(frame.height, 0, 5))
    codes = [format_place(frame.place_at(*spot), "mgrs").split() for spot in spots]
    zones = dict.fromkeys(code[0].lstrip("0") for code in codes)
    squares = dict.fromkeys(code[1] for code in codes)
    edge = " Each side of the heavy dashed line has its own zone's grid." * (len(grid.zones) > 1)
    return (
        f"WGS 84 · UTM zone {wording.listing(zones, 6)} · grid {length_text(grid.step_m)}.{edge}\n"
        f"MGRS square {wording.listing(squares, 4)}. Centre {format_place(frame.centre, 'utm')}.\n"
        f"1 cm is {length_text(frame.scale / 100)} if printed at actual size."
    )


def paint_norths(painter: QPainter, box: QRectF, frame: Frame, time: float) -> None:
    """At their true angles on the page, as they are at its middle."""
    centre = frame.centre
    zone = utm.zone if (utm := to_utm(centre)) else frame.zone
    up_the_grid = from_plane(zone, to_plane(zone, centre[:2]) + np.array((0, 10)))
    true, grid = _angle(frame, geodesy.travel(centre, 0, 10)[:2]), _angle(frame, up_the_grid)
    angles, words = (
        {"TN": true, "GN": grid},
        f"Grid north (GN) is {_side(grid - true)} of true (TN).",
    )
    try:
        magnetic = declination(centre, time)
    except MusterError as error:
        words += f"\n{str(error).partition(' Give ')[0]}"
    else:
        angles["MN"] = true + magnetic.degrees
        turn = angles["MN"] - grid
        words += f"\nMagnetic (MN) is {_side(turn)} of grid.\n{magnetic.words}."
    order = sorted(angles, key=angles.__getitem__)
    leans = [math.sin(math.radians(angles[name])) for name in order]
    length = _ARROW_PX / max(1, (leans[-1] - leans[0]) * 2)
    shift = (leans[0] + leans[-1]) / 2 * length
    foot = QPointF(box.left() + _DIAGRAM_PX / 2 - shift, box.top() + _ARROW_PX + 18)
    for at, name in enumerate(order):
        reach = length * {"TN": 1, "GN": 0.8, "MN": 0.6}[name]  # so that their tips stay apart
        painter.save()
        painter.translate(foot)
        painter.rotate(angles[name])
        painter.setPen(QPen(BLACK, 1))
        painter.drawLine(QPointF(), QPointF(0, -reach))
        painter.setBrush(WHITE if name == "GN" else BLACK)
        head = [(0, -reach), (-3 * (name != "MN"), 9 - reach), (3, 9 - reach)]
        painter.drawPolygon(polygon(np.array(head, dtype=float)))
        painter.restore()
        turned = math.radians(angles[name])
        tip = foot + QPointF(math.sin(turned), -math.cos(turned)) * reach
        side = 0 if name == "TN" else 1 if at > order.index("TN") else -1
        x, y = tip.x() + 5 * side, tip.y() + (6 if side else -3)
        write(painter, x, y, name, 10, True, anchor=(1 - side) / 2)
    paragraph(painter, box.adjusted(_DIAGRAM_PX, 0, 0, 0), words)


def _angle(frame: Frame, place: object) -> float:
    """Of the way to a place from the frame's middle, clockwise from the top of the page."""
    x, y = frame.spots(place)[0].tolist()
    return math.degrees(math.atan2(x - frame.width / 2, frame.height / 2 - y))


def _side(degrees: float) -> str:
    return f"{abs(degrees):.1f}° {'east' if degrees >= 0 else 'west'}"
