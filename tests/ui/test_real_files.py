"""Files from real instruments and programs give their known answers, on a terminal and dropped."""

import csv
import io
import json
import re
from dataclasses import dataclass

import pytest
import xlsxwriter
from PySide6.QtCore import QPointF, Qt

from live_objects.testing import until
from tests.support.processes import Laptop
from tests.ui.kit import files, press
from ui.dialogs.preview import PreviewDialog


@dataclass
class Result:
    output: bytes
    said: str
    refused: bool = False

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.output.decode())))

    @property
    def shape(self):
        """Rows under the titles, and columns."""
        return len(self.rows) - 1, len(self.rows[0])

    @property
    def times(self):
        return [float(row[0]) for row in self.rows[1:]]

    @property
    def features(self):
        return json.loads(self.output)["features"]

    def track(self):
        (line,) = self.features
        return len(places := line["geometry"]["coordinates"]), *places[0][:2]

    def gps(self):
        titles, *rows = self.rows
        lat, lon = titles.index("lat"), titles.index("lon")
        fixes = [[float(row[at]) for at in (0, lat, lon)] for row in rows if row[lat]]
        return len(fixes), round(fixes[-1][0] - fixes[0][0], 2), *fixes[0][1:]

    def covers(self):
        return tuple(
            map(float, re.search(r"covers (\S+), (\S+) to (\S+), (-?[\d.]+\d)", self.said).groups())
        )

    def blocks(self):
        """How many paragraphs and tables its Markdown has."""
        blocks = [each for each in self.output.decode().split("\n\n") if each.strip()]
        tables = sum(each.lstrip().startswith("|") for each in blocks)
        return len(blocks) - tables, tables


def nearly(answer):
    if isinstance(answer, tuple):
        return tuple(map(nearly, answer))
    return pytest.approx(answer, rel=2e-8) if isinstance(answer, float) else answer


def step(result):
    return result.times[1] - result.times[0]


# A file; the sheet to pick; what to look at; and what that must be.
ANSWERS = [
    (
        "instruments/labview_no_x.lvm",
        "",
        lambda r: (*r.shape, float(r.rows[1][1]), step(r)),
        (10, 3, 0.914018, 3.90625e-05),
    ),
    (
        "instruments/labview_x_per_channel.lvm",
        "",
        lambda r: (r.shape[0], *(title.split()[0] for title in r.rows[0][1:]), step(r)),
        (3, "Voltage", "Acceleration", 1.953125e-05),
    ),
    (
        "instruments/rigol_settings_above.csv",
        "",
        lambda r: (r.shape[0], r.times[0], r.times[-1]),
        (8192, 0, 1.6382e-05),
    ),
    (
        "instruments/rigol_start_increment.csv",
        "",
        lambda r: (*r.shape, r.times[0], r.times[-1]),
        (1200, 5, -3e-07, -3e-07 + 1199 * 5e-10),
    ),
    ("instruments/gpl/labview_raw1.tdms", "", lambda r: r.shape, (2000, 8)),
    (
        "instruments/px4_small.ulg",
        "",
        lambda r: ("70 data sets" in r.said, *r.gps()),
        (True, 32, 6.19, 63.4170622, 10.4082151),
    ),
    (
        "instruments/data_tamer.mcap",
        "",
        lambda r: (r.refused, "1,500 messages on 2" in r.said, "“data_tamer”" in r.said),
        (True, True, True),
    ),
    ("office/datasets.xlsx", "", lambda r: r.shape, (32, 11)),
    ("office/datasets.xlsx", "chickwts", lambda r: r.shape, (71, 2)),
    ("office/datasets.xlsx", "quakes", lambda r: r.shape, (1000, 5)),
    ("office/tables.docx", "", Result.blocks, (2, 1)),
    ("geo/dji_air2s.srt", "", Result.track, (17, 2.234156, 41.424724)),
    (
        "geo/garmin_fenix5_run.fit",
        "",
        lambda r: (*r.track(), r.features[0]["properties"]["coordinateProperties"]["times"][0]),
        (21, -122.633704, 38.229787, "2017-06-11T14:34:09Z"),
    ),
    ("geo/blockgroups_shapefile.zip", "", lambda r: len(r.features), 663),
    ("geo/rivers.gpkg", "", lambda r: len(r.features), 357),
    ("geo/landsat_utm18.tif", "", Result.covers, (23.565, -78.9586, 25.5509, -76.5749)),
    ("mbtiles/world_cities_vector.mbtiles", "", lambda r: "vector tiles" in r.said, True),
    ("mbtiles/stamen_toner_z3.pmtiles", "", lambda r: "85 tiles, zoom 0 to 3" in r.said, True),
    ("mbtiles/usgs_mt_whitney.pmtiles", "", lambda r: "zoom 8 to 15" in r.said, True),
]


def format_for(path):
    return "markdown" if path.suffix == ".docx" else None


def previewed(home, path, sheet):
    flags = ["--sheet", sheet] * bool(sheet) + ["--format", "markdown"] * bool(format_for(path))
    done = Laptop(home).attempt("preview", path, *flags)
    return Result(done.stdout, done.stderr.decode(), bool(done.returncode))


async def dropped(user, path, sheet):
    def preview():
        return next((d for d in user.window.findChildren(PreviewDialog) if d.isVisible()), None)

    jobs, said = user.window.context.jobs.labelled, ""
    user.drop(files(path), QPointF(500, 300))
    if dialog := (await until(lambda: [preview()] if preview() or not jobs else None))[0]:
        if sheet:
            item = next(each for each in dialog.form.lists["sheet"].items if each.text(0) == sheet)
            item.setCheckState(0, Qt.CheckState.Checked)
            await until(dialog.go.isEnabled)
        said = dialog.error.text() + dialog.notes.toPlainText()
        press(dialog, "Add to the board" if dialog.go.isEnabled() else "Cancel")
    await until(lambda: not jobs)
    said += user.toast
    assert "--" not in said
    if not user.names():
        return Result(b"", said, refused=True)
    (name,) = user.names()
    written = user.team.write((await user.tile(name)).body.object, format_for(path))
    return Result(b"".join([chunk async for chunk in written]), said)


@pytest.mark.parametrize(
    ("name", "sheet", "look", "answer"),
    ANSWERS,
    ids=[" ".join(each[:2]).strip() for each in ANSWERS],
)
async def test_a_real_file_gives_its_answer(corpus, user, tmp_path, name, sheet, look, answer):
    path = corpus / name
    for result in (await dropped(user, path, sheet), previewed(tmp_path, path, sheet)):
        assert look(result) == nearly(answer), result.said


async def test_a_sheet_stays_chosen_when_the_file_is_read_as_another_type(user, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "rig.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Hot fire 7")
        run = book.add_worksheet("Run")
        for number, row in enumerate([("time", "thrust"), (0.5, 20), (1.5, 30)]):
            run.write_row(number, 0, row)
    user.drop(files(path), QPointF(500, 300))
    dialog = await user.dialog(PreviewDialog)
    dialog.form.lists["sheet"].items[1].setCheckState(0, Qt.CheckState.Checked)
    dialog.kinds.setCurrentText("Sheet of readings")
    await until(lambda: dialog.go.isEnabled() or dialog.error.text())
    assert "Read 2 rows of 1 column" in dialog.notes.toPlainText()
    press(dialog, "Cancel")


async def test_a_map_previews_where_its_features_land(corpus, user):
    _, contents = await user.team.read_file(corpus / "geo/dji_air2s.srt")
    assert contents.sample[1][2] == "41.42472, 2.23416"
