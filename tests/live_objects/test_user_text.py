import pytest

from live_objects import MusterError, decode_text, encoding_notes, safe_file_name, spreadsheet_text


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


def test_a_given_encoding_spoils_only_the_byte_that_does_not_fit():
    data = "\ufeff21 °C\r\n".encode() + b"\xff\n" + "café".encode()
    text, encoding = decode_text(data, "utf-8")
    assert text == "21 °C\n\ufffd\ncafé"
    assert encoding_notes(text, encoding) == [
        "Encoding: utf-8 (--encoding changes that).",
        "1 bad character, shown as \ufffd, on line 2.",
    ]


def test_a_letter_far_down_a_file_settles_its_encoding():
    assert decode_text(b"1,2\n" * 100_000 + b"5 \xb0C\n")[0].endswith("5 °C\n")


@pytest.mark.parametrize("name", ["klingon", "zlib", "idna", "a\0b"])
def test_a_name_that_is_no_encoding_is_refused(name):
    with pytest.raises(MusterError, match="is not an encoding"):
        decode_text(b"text", name)


@pytest.mark.parametrize(
    "text", ["", "a,b\n1,2\n", "- [ ] Area clear\n", "~{ab~} +AGE-", "a\x1b[0m"]
)
def test_plain_ascii_is_utf_8(text):
    assert decode_text(text.encode()) == (text, "utf-8")
