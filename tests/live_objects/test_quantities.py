import pytest

from live_objects import read_coordinate, read_quantity


@pytest.mark.parametrize(
    ("text", "options", "found"),
    [
        ("1.05 kW", {}, (1.05, "kW")),
        ("1.1 kW", {"unit": "W"}, (1100, "W")),
        ("1,1 kW", {"unit": "W", "comma": True}, (1100, "W")),
        ("1.5 GiB", {"unit": "MiB"}, (1536, "MiB")),
        ("90 s", {"unit": "min"}, (1.5, "min")),
        ("2 kOhm", {"unit": "Ω"}, (2000, "Ω")),
        ("250 ml/min", {"unit": "L/min"}, (0.25, "L/min")),
        ("68 °F", {"unit": "°C"}, (68, "°F")),
        ("1 km²", {"unit": "m²"}, (1, "km²")),
        ("3 dB", {"unit": "B"}, (3, "dB")),
        ("7 pH", {"unit": "H"}, (7, "pH")),
        ("- 1,250.5", {}, (-1250.5, "")),
        ("1\u202f250,5 V", {"comma": True}, (1250.5, "V")),
        ("−.5e-3V", {}, (-0.0005, "V")),
        ("(12)", {}, (-12, "")),
        ("0x1E0", {}, (480, "")),
        ("46°30′S", {}, (-46.5, "°")),
    ],
)
def test_a_quantity(text, options, found):
    assert read_quantity(text, **options) == found


@pytest.mark.parametrize(
    "text", ["", "nan", "10²", "12.5(3)", "5k", "3 4", "1h 30m", "<5", "1-2", "0x" + "F" * 16]
)
def test_what_is_partly_a_number_is_none(text):
    assert read_quantity(text) is None


@pytest.mark.parametrize(
    "text",
    [
        *("-114.51", "114,51 W", "w114.51", "114.51° West", "-114.51W", "114°30.6'W"),
        *("114°30′36″W", "W 114 30 36", "-114:30:36", "114 deg 30' 36.00\" W", "114-30.6W"),
    ],
)
def test_a_coordinate(text):
    assert read_coordinate(text, "lon") == -114.51


@pytest.mark.parametrize("text", ["46 W", "-46 N", "N 46 S", "46°61'", "46.5°30'", "north", ""])
def test_a_latitude_that_contradicts_itself_is_none(text):
    assert read_coordinate(text, "lat") is None
