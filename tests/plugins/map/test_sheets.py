"""Maps on paper, read back by other people's programs: GDAL, and PDFium for the lines."""

import ctypes
import json
import shutil
import subprocess
from datetime import UTC, datetime

import numpy as np
import pypdfium2 as pdfium
import pytest
from pypdfium2 import raw
from PySide6.QtGui import QImage, QPainter

from live_objects import MusterError, wording
from plugins.map.view.sheets.frame import Frame
from plugins.map.view.sheets.pages import GUTTER
from plugins.map.view.sheets.utm_grid import UtmGrid
from tests.plugins.map.grounds import pmtiles, png, tile_at
from tests.support.paper import read_pdf

POINT_M = 0.0254 / 72
GRID, PURE_BLUE = (0x1D, 0x35, 0x57), "#0000ff"
NORWAY = {32631: (0, 3.0001), 32632: (3.0001, 12)}  # a line of the first runs along 3°
needs_gdal = pytest.mark.skipif(not shutil.which("gdalinfo"), reason="needs GDAL's programs")


@pytest.fixture
async def chart(qapp, crew):
    return crew[0].create("map", "Search")


async def pdf_of(obj, **options):
    return b"".join([chunk async for chunk in obj.team.write(obj, "pdf", options=options)])


async def pages_of(obj, **options):
    return read_pdf(await pdf_of(obj, **options)).text.split("\f")[:-1]


def square(lat, lon, side=0.01):
    return [(lat, lon), (lat, lon + side), (lat + side, lon + side), (lat + side, lon)]


def gdal(*command, text=""):
    words = list(map(str, command))
    return subprocess.run(words, input=text, capture_output=True, text=True, check=True).stdout


def transformed(points, source, target):
    text = "".join(f"{x} {y}\n" for x, y in points)
    systems = "-s_srs", f"EPSG:{source}", "-t_srs", f"EPSG:{target}"
    lines = gdal("gdaltransform", "-output_xy", *systems, text=text).splitlines()
    return np.array([line.split() for line in lines], dtype=float)


def strokes(page, wanted):
    """The points of each line whose colour is wanted, from the page's bottom left."""
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        colour, modes = [ctypes.c_uint() for _ in range(4)], [ctypes.c_int(), ctypes.c_int()]
        raw.FPDFPageObj_GetStrokeColor(path, *colour)
        raw.FPDFPath_GetDrawMode(path, *modes)
        if modes[1].value and wanted(tuple(each.value for each in colour[:3])):
            points, x, y = [], ctypes.c_float(), ctypes.c_float()
            for at in range(raw.FPDFPath_CountSegments(path)):
                raw.FPDFPathSegment_GetPoint(raw.FPDFPath_GetPathSegment(path, at), x, y)
                points.append(path.get_matrix().on_point(x.value, y.value))
            yield np.array(points)


def blue_line(page):
    return next(strokes(page, lambda rgb: rgb[:2] == (0, 0) and rgb[2] > 0))


@needs_gdal
@pytest.mark.parametrize(
    ("lat", "lon", "options", "systems"),
    [
        (46.1, -114.3, {"scale": "25000"}, [32611]),
        (-33.7, 150.3, {"scale": "1:50,000", "paper": "Letter"}, [32756]),
        (-45, 168.001, {"scale": "25k", "orientation": "landscape"}, [32759, 32758]),
        (-16.8, 179.985, {"scale": "25000"}, [32760, 32701]),
        (60.4, 2.999, {"scale": "25000"}, [32632, 32631]),  # Norway's zone is wider
        (-0.002, 37.3, {"scale": "25000"}, [32637]),
    ],
)
async def test_gdal_places_the_corners_and_the_grid_is_true(
    chart, tmp_path, lat, lon, options, systems
):
    corners = square(lat, lon)[:3]
    chart.add_line(corners, colour=PURE_BLUE)
    (path := tmp_path / "map.pdf").write_bytes(await pdf_of(chart, **options))
    info, (page,) = json.loads(gdal("gdalinfo", "-json", path)), pdfium.PdfDocument(path)
    scale = 50_000 if "paper" in options else 25_000
    size = {"paper": (612, 792), "orientation": (842, 595)}.get([*options][-1], (595, 842))
    assert page.get_size() == size
    assert f'ID["EPSG",{systems[0]}]' in info["coordinateSystem"]["wkt"]

    # Where the page lies follows from its scale and from any point that is drawn on it.
    truth = transformed([each[::-1] for each in corners], 4326, systems[0])
    origins = truth - blue_line(page) * POINT_M * scale
    shares = {"lowerLeft": (0, 0), "lowerRight": (1, 0), "upperLeft": (0, 1), "upperRight": (1, 1)}
    for name, share in shares.items():
        expected = origins + np.multiply(share, size) * POINT_M * scale
        assert np.hypot(*(expected - info["cornerCoordinates"][name]).T).max() < 1

    lines = [origins[0] + line * POINT_M * scale for line in strokes(page, GRID.__eq__)]
    ends, text = np.cumsum([len(line) for line in lines])[:-1], read_pdf(path).text.replace(" ", "")
    true, labelled = set(), 0
    for system in systems:
        west = system % 100 * 6 - 186
        west, east = NORWAY.get(system, (west, west + 6))
        found = np.split(transformed(np.concatenate(lines), systems[0], system), ends)
        lons = transformed([line.mean(axis=0) for line in lines], systems[0], 4326)[:, 0]
        for at, line in enumerate(found):
            if west < lons[at] < east:
                axis = np.ptp(line, axis=0).argmin()
                metres = round(line[0, axis], -3)
                assert np.abs(line[:, axis] - metres).max() / scale < 0.0002
                true.add(at)
                labelled += f"{metres % 1e7:06.0f}{'EN'[axis]}" in text
    assert len(true) == len(lines) >= 8
    assert labelled >= len(lines) - 2
    assert ("ownzone" in text) == (len(systems) > 1)


async def test_a_page_says_all_that_a_navigator_needs_over_its_base_map(chart, tmp_path):
    zoom, x, y = tile_at(46.105, -114.295, 12)
    tiles = {(zoom, x + a, y + b): png("#c8e6c8") for a in (-1, 0, 1) for b in (-1, 0, 1)}
    await chart.add_base_map(pmtiles(tmp_path / "Topo.pmtiles", tiles, attribution="© Survey"))
    chart.add_area(square(46.1, -114.3), "Basin")
    chart.add_marker((46.105, -114.295), "<b>Glove", symbol="clue")
    chart.add_marker((47, -114), "Far off", symbol="danger")
    data = await pdf_of(chart, around="basin")
    today = f"as of {wording.local_time(chart.team.clock.now()):%Y-%m-%d}"
    said = ("1:10,000", "WGS 84", "zone 11T", "square QM", "grid 500 m", "© Survey", today, "Clue")
    said += (
        "<b>Glove",
        "TN",
        "GN",
        "MN",
        "Grid north (GN) is 1.9° east",
        "1 cm is 100 m",
        "2,000 ft",
    )
    assert [words for words in said if words not in read_pdf(data).text] == []
    assert "Hazard" not in read_pdf(data).text
    picture = pdfium.PdfDocument(data)[0].render().to_pil()
    red, green, blue = picture.getpixel((60, 100))
    assert green - 15 > max(red, blue)


async def test_pages_overlap_and_have_an_index(chart):
    chart.add_line(square(46.1, -114.3, 0.03)[:3], colour=PURE_BLUE)
    data = await pdf_of(chart, scale="10000", orientation="portrait")
    *parts, index = read_pdf(data).text.split("\f")[:-1]
    assert len(parts) == 4
    assert "Part 1 of 4 · East: part 2 · South: part 3" in parts[0]
    assert "Part 4 of 4 · North: part 2 · West: part 3" in parts[3]
    assert "Index of 4 pages at 1:10,000" in index
    document = pdfium.PdfDocument(data)
    left, right = blue_line(document[2]), blue_line(document[3])
    frame = np.ptp(next(strokes(document[2], GRID.__eq__))[:, 1])
    assert frame > 500  # an easting, from edge to edge
    moved_mm = (left[1] - right[1]) * POINT_M * 1000
    assert moved_mm == pytest.approx((689 / 96 * 25.4 - 10, 0), abs=0.05)


async def test_what_cannot_be_printed_to_scale_says_why(chart):
    assert "Nothing is on this map" in (await pages_of(chart))[0]
    pole = chart.add_marker((89, 0), "Pole")
    with pytest.raises(MusterError, match="80°S to 84°N"):
        await pdf_of(chart, scale="25000")
    chart.remove(pole)
    chart.add_area(square(46, 8, 0.5))
    for options, words in [
        ({"scale": "big"}, "A scale is from 1:50 to 1:1,000,000"),
        ({"scale": "0"}, "A scale is"),
        ({"scale": "500"}, r"takes [\d,]+ pages.*fits one at 1:500,000"),
        ({"paper": "a0"}, "--paper is a4 or letter"),
        ({"around": "Z"}, "is named “Z”"),
        ({"assignments": "all"}, "has no assignments"),
        ({"colour": "red"}, "takes no --colour"),
    ]:
        with pytest.raises(MusterError, match=words):
            await pdf_of(chart, **options)
    chart.add_marker((-33, 151), "Sydney")
    with pytest.raises(MusterError, match="too far to print to scale"):
        await pdf_of(chart, scale="25000")
    assert "Sydney" in (await pages_of(chart))[0]


async def assign(chart, tmp_path, *rows):
    for n in range(3):
        chart.segments.add(square(46.1, -114.3 + n / 100))
    titles = "Unit,Segment,Task,State,Channel,Every,Due,Leader"
    (path := tmp_path / "Assignments.csv").write_text("\n".join([titles, *rows]))
    chart.wire(await chart.team.add(path, type="table"))


async def test_each_assignment_has_a_sheet(chart, tmp_path):
    await assign(
        chart,
        tmp_path,
        "Team 1,A,Sweep <i>uphill,Out,VHF 3,30,2027-01-02 14:00:00Z,Ana",
        'Team 2,"b, C",Hasty,Planned,4,45,,',
        "Team 3,C,Grid,Done,,,,",
        "Drone,Q,Fly,,,,,",
        "Resting,,,,,,,",
    )
    first, second, lost = await pages_of(chart, assignments="all")
    due = datetime(2027, 1, 2, 14, tzinfo=UTC).timestamp()
    times = [f"{wording.local_time(due + 1800 * n):%H:%M}" for n in range(8)]
    said = ["Team 1 · Segment A", "Sweep <i>uphill", "VHF 3", "every 30 min", "Ana", *times]
    assert [words for words in [*said, "1:10,000", "Your segment"] if words not in first] == []
    assert all(words in second for words in ("Segments b, C", "every 45 min", "___:___"))
    assert "Not on the map: Q" in lost
    (done,) = await pages_of(chart, assignments="team 3", scale="25000")
    assert all(words in done for words in ("Team 3 · Segment C", "1:25,000"))
    parts = await pages_of(chart, assignments="A", scale="5000")
    assert [("VHF 3" in each, "Part" in each) for each in parts] == [(True, True)] * 2
    with pytest.raises(MusterError, match="called “Team 9”"):
        await pdf_of(chart, assignments="Team 9")


async def test_a_long_task_is_printed_whole_after_its_map(chart, tmp_path):
    await assign(chart, tmp_path, f"Team 1,A,{'Look under it. ' * 250}Then rest.,Out,3,,,")
    first, *rest = await pages_of(chart, assignments="all")
    assert "it follows the map" in first
    assert "".join(rest).count("under") == 250
    assert "Then rest." in rest[-1]


def test_a_grid_label_by_a_corner_stays_clear_of_what_is_above_the_map(qapp):
    frame = Frame(11, 384_000, 4_049_000, 25_000, 400, 306)  # a line lies 2 pixels from the top
    image = QImage(500, 400, QImage.Format.Format_Grayscale8)
    image.fill("white")
    with QPainter(image) as painter:
        painter.translate(50, 50)
        UtmGrid(frame).paint(painter)
    inked = np.flatnonzero(np.reshape(image.constBits(), (400, 500)).min(axis=1) < 255)
    assert 50 - GUTTER <= inked.min() < inked.max() <= 50 + frame.height + GUTTER
