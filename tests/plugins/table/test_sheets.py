import io
import os
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from live_objects import LimitExceeded, MusterError, open_sheet
from plugins.table.number_format import shown
from plugins.table.sheets import read_parquet, read_sheet
from tests.plugins.editing import added, written

# One workbook, and LibreOffice's copies of it. Its cells start at B2 of its second sheet.
STORES = Path(__file__).parents[2] / "data/office/stores"
SHOWN = ["3", "0.30", "007", "15.5%", "-$1,234.50", "06/07/2025", "2:05 PM", "0012", "1.2"]


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
async def test_cells_are_as_the_sheet_showed_them(crew, suffix):
    path, notes = STORES.with_suffix(suffix), []
    table = await crew[0].add(path, type="table", report=notes.append)
    assert (table.name, table.titles) == ("stores", ["Item", "Value"])
    assert [value for _, value in table.rows] == SHOWN
    assert any("C4, 0.30 for 0.3" in note for note in notes)
    assert read_sheet(path, {"values": "stored"}).sample[-1] == ["fine", "1.23456"]
    assert read_sheet(path, {"sheet": "Crew"}).sample == [["Name"], ["Alpha"]]


@pytest.mark.parametrize(("cell", "told"), [("=A2*2", True), (6, False)])
async def test_a_formula_that_was_never_worked_out_is_pointed_out(crew, tmp_path, cell, told):
    book = openpyxl.Workbook()
    book.active.append(["Each", "Total"])
    book.active.append([3, cell])
    book.save(path := tmp_path / "made.xlsx")
    assert ("no saved result" in " ".join(read_sheet(path, {}).notes)) == told
    _, contents = await crew[0].read_file(path, "feed")
    assert ("no saved result" in " ".join(contents.notes)) == told


def test_a_look_at_the_first_rows_does_not_parse_the_rest(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "long.xlsx") as book:
        cells = book.add_worksheet()
        for row in range(4000):
            cells.write_row(row, 0, [f"row {row}", *range(10)])
    with open_sheet(path, most_rows=2) as sheet:
        assert [row[:2] for row in sheet.rows] == [["row 0", "0"], ["row 1", "0"]]
        assert sheet.height < 4000


async def test_a_real_workbook(crew):
    path = Path(os.environ.get("MUSTER_CORPUS", "")) / "office/datasets.xlsx"
    if not path.exists():
        pytest.skip("MUSTER_CORPUS is not set")
    tables = [await crew[0].add(path, options={"sheet": each}) for each in "123"]
    assert [(len(t.rows), len(t.titles)) for t in tables] == [(32, 11), (71, 2), (1000, 5)]


@pytest.mark.parametrize(
    ("stored", "code", "text"),
    [
        ("2.5", "0", "3"),
        ("1.005", "0.00", "1.01"),
        ("0.5", "#.##", ".5"),
        ("5551234567", "(000) 000-0000", "(555) 123-4567"),
        ("-1234", "#,##0_);[Red](#,##0)", "(1,234)"),
        ("-12", "0.0;[Red]0.0", "-12.0"),
        ("0", '#,##0.00;-#,##0.00;"-"', "-"),
        ("12.5", "#,##0.00\\ [$€-407]", "12.50 €"),
        ("12500", '0.0,"k"', "12.5k"),
        ("12345", "0.00E+00", "1.23E+04"),
        ("4.5", 'General" kg"', "4.5 kg"),
        ("1.5", "# ?/?", "1.5"),
        ("7", "[<10]0.0;0", "7"),
        ("7", "@", "7"),
        ("2025-07-06", "dddd, mmmm d, yyyy", "Sunday, July 6, 2025"),
        ("2025-07-06 04:05:09.250", "yy-mm-dd hh:mm:ss.00", "25-07-06 04:05:09.25"),
        ("00:05:09", "mm:ss", "05:09"),
        ("26:00:00", "[h]:mm", "26:00:00"),
    ],
)
def test_number_formats(stored, code, text):
    assert shown(stored, code) == text


async def test_parquet_keeps_every_value_and_row(crew, tmp_path):
    columns = {
        "id": [2**60 + 1, None],
        "mass": pa.array([0.1, None], pa.float32()),
        "cost": [Decimal("1.50"), None],
        "due": [datetime(2025, 7, 6, 14, tzinfo=UTC), None],
        "tags": [["é", "b"], None],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "kit.parquet")
    table = await crew[0].add(path, type="table")
    assert table.titles == list(columns)
    first = ["1152921504606846977", "0.1", "1.50", "2025-07-06 14:00:00Z", '["é", "b"]']
    assert table.rows == [first, [""] * 5]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(MusterError, match="cut short"):
        read_parquet(path, {})
    pq.write_table(pa.table({"a": [0] * 1_000_000}), path)
    with pytest.raises(LimitExceeded, match="1,000,000 rows"):
        read_parquet(path, {})


async def test_text_stays_text_in_xlsx(crew, tmp_path):
    texts = ["=1+1", "007", "+4712", "1E5", "2025-07-06", "http://a.example", "1234567890123456"]
    texts += ["<r>x</r>", "-0", "a\nb"]
    table = crew[0].create("table", "Kit: a/b")
    table.paste(0, 0, [[each] for each in [*texts, "12", "-2.50"]])
    table.set_title(0, "=A2")
    data = await written(table, "xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(data)).active["A"]
    assert [cell.value for cell in cells] == ["=A2", *texts, 12, -2.5]
    assert [cell.data_type for cell in cells] == [*"s" * 11, "n", "n"]
    back = await added(crew, tmp_path / "kit.xlsx", data, type="table")
    assert (back.titles, back.rows) == (table.titles, table.rows)
    assert await written(crew[0].create("table", "Empty"), "xlsx")
