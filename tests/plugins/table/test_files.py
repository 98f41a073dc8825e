from pathlib import Path

import pytest

from live_objects import LimitExceeded
from plugins.table.files import read
from tests.plugins.editing import added, written

CLEAN = 'Team,Area,Note\nAlpha,Crête,"slow, steep"\nBravo,007,"two\nlines"\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        f"```csv\n{CLEAN}```\n".encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        'Team;Area;Note\r\nAlpha;Crête;slow, steep\r\nBravo;007;"two\nlines"'.encode("cp1252"),
        'sep=|\nTeam|Area|Note\nAlpha|Crête|slow, steep\nBravo|007|"two\nlines"\n'.encode(),
        ("Assignments,,\n,,\n" + CLEAN + "\n,,\n").encode("utf-8-sig"),
    ],
)
async def test_a_table_reads_the_same_however_it_was_saved(crew, tmp_path, saved):
    table = await added(crew, tmp_path / "teams.csv", saved)
    assert table.titles == ["Team", "Area", "Note"]
    assert await written(table) == CLEAN.encode()


def test_what_is_guessed_or_left_out_is_said_and_can_be_changed(tmp_path):
    path = tmp_path / "teams.csv"
    path.write_text('Day 2\nTeam,Size\nA,"5 tall\nB,6,extra\n')
    contents = read(path, {})
    assert contents.guesses == {"delimiter": "comma", "titles": "yes", "encoding": "utf-8"}
    assert contents.sample[1:] == [["A", '"5 tall', ""], ["B", "6", "extra"]]
    assert any("Day 2" in note for note in contents.notes)
    assert any("quotation" in note for note in contents.notes)
    assert read(path, {"titles": "no", "delimiter": "tab"}).sample[:2] == [["Day 2"], ["Team,Size"]]


@pytest.mark.parametrize(
    ("text", "separator", "last"),
    [
        ("Item;Mass\nrope, blue;1,5\ntent, red;2,5\n", "semicolon", ["tent, red", "2,5"]),
        ('Item,Note\nrope,"a; b\nc; d\ne; f"\n', "comma", ["rope", "a; b\nc; d\ne; f"]),
        ("Item\nblue rope\nred tent\n", "comma", ["red tent"]),
        ("Item\nrope\nstove\ntent, red\n", "tab", ["tent, red"]),
    ],
)
def test_punctuation_inside_cells_is_not_taken_for_the_separator(tmp_path, text, separator, last):
    (tmp_path / "kit.csv").write_text(text)
    contents = read(tmp_path / "kit.csv", {})
    assert (contents.guesses["delimiter"], contents.sample[-1]) == (separator, last)


async def test_exported_text_never_becomes_a_formula(crew):
    table = crew[0].create("table", "Table")
    table.add_row(["=1+1", "@SUM(A1)", "-2.5", "x\r=2"])
    table.set_title(0, "+cmd")
    assert await written(table) == b"'+cmd,,,\n'=1+1,'@SUM(A1),-2.5,\"x\n=2\"\n"


async def test_a_file_dropped_on_a_table_goes_under_the_same_titles(crew, tmp_path):
    table = await added(crew, tmp_path / "a.csv", "Team,Area\nAlpha,North\n")
    more = tmp_path / "b.tsv"
    more.write_text("Radio\tTeam\nfour\tBravo\n")
    await crew[1].add(more, into=table)
    assert await written(table) == b"Team,Area,Radio\nAlpha,North,\nBravo,,four\n"


async def test_following_prints_new_and_changed_rows(crew):
    table = crew[0].create("table", "Table")
    table.paste(0, 0, [["a"], ["b"]])
    rows = crew[0].write(table, follow=True)
    assert await anext(rows) == b"a\nb\n"
    table.set_cell(1, 0, "c")
    assert await anext(rows) == b"c\n"
    await rows.aclose()


def test_too_many_cells_are_refused(tmp_path):
    (tmp_path / "big.csv").write_text("a,b\n" * 30_000)
    with pytest.raises(LimitExceeded, match="20,000 rows"):
        read(tmp_path / "big.csv", {})


MISREAD = Path(__file__).parents[2] / "data/misread"


def test_ditto_marks_swallow_no_rows():
    contents = read(MISREAD / "ditto-marks.tsv", {})
    assert [row[1] for row in contents.sample[1:]] == [
        "North ridge",
        '"',
        "Creek bed",
        '"',
        "Quarry",
    ]
    assert [row[2] for row in contents.sample[1:]] == ["out", "back", "out", "ready", "out"]
    assert any("ditto" in note for note in contents.notes)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('A,x,y\nB,","\n', [["A", "x", "y"], ["B", '"', '"']]),
        (
            'A,"x, z",y\nB,"x, z","\nC,x,"\n',
            [["A", "x, z", "y"], ["B", "x, z", '"'], ["C", "x", '"']],
        ),
        ('A,",",y\n', [["A", ",", "y"]]),
        ('A,x,"\ntwo"\n', [["A", "x", "\ntwo"]]),
        ('A,x,"5"" pipe"\nB,x,6" pipe\n', [["A", "x", '5" pipe'], ["B", "x", '6" pipe']]),
    ],
)
def test_ditto_marks_are_told_from_quoting(tmp_path, text, rows):
    (tmp_path / "a.csv").write_text("a,b,c\n" + text)
    assert read(tmp_path / "a.csv", {}).sample[1:] == rows


async def test_a_table_can_be_told_its_encoding(crew):
    table = await crew[0].add(MISREAD / "shift-jis-table.csv", options={"encoding": "cp932"})
    assert (table.type, table.titles) == ("table", ["班", "担当区域", "状況"])
