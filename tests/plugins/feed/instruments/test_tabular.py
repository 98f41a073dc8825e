"""Parquet and sheets: feeds if they tell the time, and tables if not."""

import zipfile
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from live_objects import LimitExceeded, MusterError
from plugins.feed.instruments.parquet import batches
from plugins.feed.reading.context import ParseContext
from tests.plugins.feed.instruments.files import NOON_S, add

NOON = datetime.fromtimestamp(NOON_S, UTC)
WALL = NOON.replace(tzinfo=None)


def parquet(folder, columns, **options):
    pq.write_table(pa.table(columns), path := folder / "a.parquet", **options)
    return path


def workbook(folder, **sheets):
    book = openpyxl.Workbook()  # whose first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path := folder / "a.xlsx")
    return path


def ods(folder, rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(path := folder / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" '
            f'xmlns:table="{space}:table:1.0"><office:body><office:spreadsheet>'
            f'<table:table table:name="Log">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


@pytest.mark.parametrize(
    ("name", "times", "options", "right"),
    [
        ("when", [NOON, NOON + timedelta(seconds=0.25)], {}, [NOON_S, NOON_S + 0.25]),
        ("time", [WALL, None, WALL], {"zone": "+01:00"}, [NOON_S - 3600] * 2),
        ("timestamp", [NOON_S * 10**9, (NOON_S + 1) * 10**9], {}, [NOON_S, NOON_S + 1]),
        ("time (ms)", [0, 9], {}, [0, 0.009]),
        ("elapsed", [timedelta(0), timedelta(minutes=1)], {}, [0, 60]),
        ("date", [NOON.date()], {}, [NOON_S - 43_200]),
        ("at", ["2024-03-15T13:00:00+01:00"], {}, [NOON_S]),
        ("tick", [5, 3], {"time": "tick", "time-unit": "min"}, [300, 180]),
    ],
)
async def test_parquets_time_is_found_as_a_csvs(team, tmp_path, name, times, options, right):
    path = parquet(tmp_path, {"thrust (N)": [1.5] * len(times), name: times})
    added = await add(team, path, **options)
    assert (list(added.channels), added.units) == (["thrust"], {"thrust": "N"})
    assert added.times("thrust") == right
    assert ("1 row skipped" in added.said) == (None in times)


async def test_parquets_types_are_kept_or_named(team, tmp_path):
    columns = {
        "time": [0, 1],
        "badge": ["007", None],
        "on": [True, None],
        "price": [Decimal("0.10"), None],
        "uid": [2**62 + 1, None],
        "pose": [{"x": 1.5}, None],
        "q": [[1, 2], None],
        "tags": [["a"], None],
        "seen": [WALL, None],
        "raw": [b"\xff", None],
        "scan": [[0.0] * 65, None],
    }
    added = await add(team, parquet(tmp_path, columns))
    assert {name: added.values(name) for name in added.channels} == {
        "badge": ["007"],
        "on": [1],
        "price": [0.1],
        "uid": ["4611686018427387905"],
        "pose.x": [1.5],
        "q/0": [1],
        "q/1": [2],
        "tags/0": ["a"],
        "seen": ["2024-03-15T12:00:00.000000"],
    }
    assert all(words in added.said for words in ("bytes: raw", "items: scan", "digits: uid"))


async def test_two_trackers_in_one_parquet_file_have_a_track_each(team, tmp_path):
    columns = {"time": [0, 0, 1, 1], "tracker": ["a", "b"] * 2, "Latitude": [46.1, 47.1] * 2}
    added = await add(team, parquet(tmp_path, columns | {"Longitude": [-114.2] * 4}))
    tracks = [each async for each in added.feed.read("positions", False)]
    assert {(each.provenance.device, each[0].lat) for each in tracks} == {("a", 46.1), ("b", 47.1)}


async def test_cut_and_absurd_parquet_is_refused(team, tmp_path):
    path = parquet(tmp_path, {"time": [0, 1], "x": [1, 2]})
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(MusterError, match="cut short"):
        await add(team, path, "feed")
    parquet(tmp_path, {"time": [0], "x": ["a" * (50 << 20)]}, compression="zstd")
    with pytest.raises(LimitExceeded, match="1,000 times"):
        await add(team, path, "feed")
    endless = pa.ListArray.from_arrays([0, 6_000_000], pa.repeat(0, 6_000_000))
    with pytest.raises(LimitExceeded, match="1,000 times"):
        await add(team, parquet(tmp_path, {"time": [0], "x": endless}), "feed")


def test_no_damage_to_a_parquet_footer_ends_the_process(tmp_path):
    data = (path := parquet(tmp_path, {"time": [0], "x": [[1]]}, store_schema=False)).read_bytes()
    refused = 0
    for at in range(len(data) - int.from_bytes(data[-8:-4], "little") - 8, len(data)):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x30]) + data[at + 1 :])
        try:
            list(batches(path, ParseContext({})))
        except MusterError:
            refused += 1
    assert refused


async def test_without_a_time_they_are_tables_unless_asked(team, tmp_path):
    sheet = workbook(tmp_path, Cars=[["mpg", "hp"], [21, 110], [18, 95], [22.8, 93]])
    for path in (sheet, parquet(tmp_path, {"mpg": [21, 18, 22.8], "hp": [110, 95, 93]})):
        assert (await team.add(path)).type == "table"
        assert (await add(team, path, "feed")).channels["hp"] == [(0, 110), (1, 95), (2, 93)]
    rota = [["Time", "Who", "Where"], [WALL, "Medic", "Ridge"], [WALL, "Radio", "Base camp"]]
    assert (await team.add(workbook(tmp_path, Rota=rota))).type == "table"


async def test_a_sheets_titles_units_and_times_are_read_as_a_csvs(team, tmp_path):
    rows = [["Stand test"], [], ["Time", "Thrust", "Note"], [None, "N"]]
    rows += [[WALL + timedelta(hours=6 * n), 1.125 * n, "a,\nb"] for n in range(4)]
    rows[-1][1] = "#DIV/0!"
    path = workbook(tmp_path, Burn=rows, Idle=[["t (s)", "p"], [0, 3], [0.5, 4]])
    added = await add(team, path)
    assert added.channels["Thrust"] == [(NOON_S + 21_600 * n, 1.125 * n) for n in range(3)]
    assert (added.units, added.values("Note")) == ({"Thrust": "N"}, ["a, b"] * 4)
    assert "Separator" not in added.said
    assert (await add(team, path, sheet="idle")).channels == {"p": [(0, 3), (0.5, 4)]}
    with pytest.raises(MusterError, match="Burn, Idle"):
        await add(team, path.rename(tmp_path / "misnamed.xls"), sheet="Cool")


async def test_an_ods_sheets_durations_go_on_past_a_day(team, tmp_path):
    cell = '<table:table-cell office:value-type="{}" office:{}value="{}"/>'.format
    rows = [cell("string", "string-", "time") + cell("string", "string-", "level (m)")]
    rows += [
        cell("time", "time-", f"PT{23 + n}H00M00S") + cell("float", "", n + 0.5) for n in range(3)
    ]
    path = ods(tmp_path, "".join(f"<table:table-row>{row}</table:table-row>" for row in rows))
    right = [((23 + n) * 3600, n + 0.5) for n in range(3)]
    assert (await add(team, path)).channels == {"level": right}


async def test_absurd_and_broken_sheets_are_refused(team, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(corners := tmp_path / "corners.xlsx")
    repeated = (
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value="1" '
        'office:value-type="float" table:number-columns-repeated="16000"/></table:table-row>'
    )
    for path in (corners, ods(tmp_path, repeated)):
        with pytest.raises(LimitExceeded, match="too large"):
            await add(team, path, "feed")
    corners.write_bytes(corners.read_bytes()[:-40])
    (old := tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99))
    for path in (corners, old):
        with pytest.raises(MusterError, match="cut short"):
            await add(team, path, "feed")
    with pytest.raises(MusterError, match="is empty"):
        await add(team, workbook(tmp_path), "feed")


async def test_a_real_workbook(team, corpus):
    added = await add(team, corpus / "office/datasets.xlsx", "feed", sheet="3")
    assert [len(each) for each in added.channels.values()] == [1000] * 5


async def test_xls_gives_the_feed_that_xlsx_does(team):
    stores = Path(__file__).parents[3] / "data/office/stores"
    new, old = [await add(team, stores.with_suffix(each), "feed") for each in (".xlsx", ".xls")]
    assert new.values("Value")[:2] == [3, 0.3]
    assert old.channels == new.channels
