import pytest

from live_objects import decode_text, safe_file_name, spreadsheet_text


@pytest.mark.parametrize("ends", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", ["“Zürich” 5 €\nnext\n", "plain\ncafé"])
def test_a_text_file_reads_the_same_however_it_was_saved(text, encoding, ends):
    assert decode_text(text.replace("\n", ends).encode(encoding))[0] == text


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../../.ssh/keys", "_.._.ssh_keys"),
        ("C:\\boot.ini", "C__boot.ini"),
        ("NUL.txt", "_NUL.txt"),
        ("..", "untitled"),
        ("photo\u202egnp.exe", "photo_gnp.exe"),
        ("é" * 200 + ".jpg", "é" * 75 + ".jpg"),
    ],
)
def test_a_teammates_name_never_picks_a_path(name, safe):
    assert safe_file_name(name) == safe


def test_exported_text_never_becomes_a_formula_and_numbers_stay_numbers():
    for cell in ("=1+1", " +cmd", "-2+3", "@SUM(A1)", "\t=1"):
        assert spreadsheet_text(cell) == f"'{cell}"
    for cell in ("-1.5e3", "+4", "-", "north", "a=b"):
        assert spreadsheet_text(cell) == cell
