"""Text that oscilloscopes and LabVIEW save, in each of their layouts."""

import pytest

from plugins.feed.reading import logfile
from plugins.feed.reading.formats import fits
from tests.plugins.feed.logs import read, stream
from tests.plugins.feed.test_times import both, channel, sample

TEK = (
    "Record Length,{},Points|Sample Interval,1e-6,s|Trigger Point,2,Samples|,,|Source,{},|"
    "Vertical Units,V,"
)
SIGLENT = (
    "Record Length,Analog:1400\nSample Interval,CH1:0.000001\nVertical Units,CH1:V,CH2:V\n"
    "Model Number,SDS1104X-E\nSerial Number,SDS1\nSource,CH1,CH2\n"
)
INFINIIUM = (
    ",CH1,CH2\nRevision:,0,0\nType:,interpolation,interpolation\nStart:,0,0\nPoints:,9,9\n"
    "XInc:,1E-6,1E-6\nXOrg:,-2E-6,-2E-6\nXUnits:,second,second\nYUnits:,V,V\n"
    "Date:,06 JUL 2025,06 JUL 2025\nTime:,14:00:00,14:00:00\nData:,,\n"
)


def beside(name, n):
    lines = TEK.format(9, name).split("|")
    return lines[n] if n < len(lines) else ",,"


# What is above the readings, and row n with its time and two values.
SCOPES = {
    "Rigol DS1000Z": (
        "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-2.000000e-06,1.000000e-06\n",
        lambda n, t, a, b: f"{n},{a},{b},",
    ),
    "Rigol DS1000Z, one channel": (
        "X,CH1,Start,Increment,\nSequence,Volt,-2.000000e-06,1.000000e-06,\n",
        lambda n, t, a, b: f"{n},{a},",
    ),
    "Rigol DS1000Z, saved by a spreadsheet": (
        "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-2.00E-06,1.00E-06,\n",
        lambda n, t, a, b: f"{n},{a},{b},,,",
    ),
    "Rigol DS1000E": ("X,CH1,CH2,\nSecond,Volt,Volt,\n", lambda n, t, a, b: f"{t},{a},{b},"),
    "Rigol DHO, memory": (
        "CH1V,CH2V,t0 =-2.000000e-06, tInc = 1.000000e-06,\n",
        lambda n, t, a, b: f"{a},{b},,",
    ),
    "Rigol DHO, one channel": (
        "CH1V,t0 =-2.000000e-06, tInc = 1.000000e-06,\n",
        lambda n, t, a, b: f"{a},,",
    ),
    "Siglent X-E": (SIGLENT + "Second,Volt,Volt\n", lambda n, t, a, b: f"{t},{a},{b}"),
    "Siglent X Plus": (SIGLENT + "Second,Value,Value\n", lambda n, t, a, b: f"{t},{a},{b}"),
    "Siglent, no settings": ("Source,CH1\nSecond,Volt\n", lambda n, t, a, b: f"{t},{a}"),
    "Siglent CML": (
        "Record Length,9,,Source,CH1,CH2\nSample Interval,CH1:0.000001,,Second,Volt,Volt\n",
        lambda n, t, a, b: f"{'Vertical Scale,CH1:2.00' if not n else ','},,{t},{a},{b}",
    ),
    "Tektronix TDS": ("", lambda n, t, a, b: f"{beside('CH1', n)},{t},{a},"),
    "Tektronix TBS": (
        "",
        lambda n, t, a, b: f"{beside('CH1', n)},{t},{a},,{beside('CH2', n)},{t},{b},",
    ),
    "Tektronix MDO": (
        "Model,MDO3014\nFirmware Version,1.20\n\nWaveform Type,ANALOG,\nHorizontal Units,s,s\n"
        "Sample Interval,1e-06,1e-06\nRecord Length,9,9\nVertical Units,V,V\n"
        ",,\nLabel,,\nTIME,CH1,CH2\n",
        lambda n, t, a, b: f"{t},{a},{b}",
    ),
    "Tektronix MSO": (
        "Model,MSO54\nChannel,CH1,,Channel,CH2\nVertical Units,V,,Vertical Units,V\n"
        "Sample Interval,1e-06,,Sample Interval,1e-06\n\nTIME,CH1,,TIME,CH2\n",
        lambda n, t, a, b: f"{t},{a},,{t},{b}",
    ),
    "Keysight InfiniiVision": (
        "x-axis,1,2\nsecond,Volt,Volt\n",
        lambda n, t, a, b: f"{t:+E},{a:+E},{b:+E}",
    ),
    "Keysight Infiniium": (INFINIIUM, lambda n, t, a, b: f"{t},{a},{b}"),
    "Keysight Infiniium, values only": (INFINIIUM, lambda n, t, a, b: f",{a},{b}"),
}


@pytest.mark.parametrize("rows", [9, 900])
@pytest.mark.parametrize("scope", SCOPES)
def test_a_scope_gives_its_times_channels_and_units(monkeypatch, scope, rows):
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 2000)
    above, row = SCOPES[scope]
    times = [(n - 2) / 1e6 for n in range(rows)]
    values = [[n % 7 / 4 for n in range(rows)], [-n / 2 for n in range(rows)]]
    text = above + "".join(
        f"{row(*each)}\n" for each in zip(range(rows), times, *values, strict=True)
    )
    assert fits("capture.csv", text.encode()[:8192]) >= 0.7
    channels = 2 if str(values[1][3]) in row(3, 0, 0, values[1][3]) or "Vision" in scope else 1
    names = [f"{'Channel ' if 'Vision' in scope else 'CH'}{n + 1}" for n in range(channels)]
    for result in both(text), read(text.replace(",", ";").replace(".", ",")):
        assert (result.time, result.relative) == (times, True)
        assert result.columns == dict(zip(names, values, strict=False))
        assert {result.units[name] for name in names} <= {"V", "Volt"}
        assert not result.report.counts


@pytest.mark.parametrize(
    ("name", "rows", "start", "step", "columns"),
    [
        ("scope-units.csv", 6, -4e-6, 2e-8, {"CH1": 3}),
        ("scope-increment.csv", 6, -0.004, 2e-5, {"CH1": 1, "CH2": 0}),
        ("scope-side-settings.csv", 12, -0.002, 2e-6, {"CH1": 0.4}),
        ("no-x-column.lvm", 10, 0, 0.001, {"Thrust": 40.5, "Supply": 12}),
    ],
)
@pytest.mark.parametrize("reader", [both, stream])
def test_the_time_is_in_the_file(reader, name, rows, start, step, columns):
    result = reader(sample(name))
    assert result.time == pytest.approx([start + n * step for n in range(rows)])
    assert {name: values[0] for name, values in result.columns.items()} == columns
    assert set(result.units) == set(columns)
    assert not result.report.counts


@pytest.mark.parametrize(
    "setting", ["Sample rate: 2 kHz", "# Sampling Frequency (Hz),2000", "Sample interval (ms),0.5"]
)
def test_a_stated_rate_times_rows_that_have_no_time(setting):
    result = read(f"{setting}\nleft,right\n1,5\n2,4\n3,6\n")
    assert (result.time, result.columns) == (
        [0, 0.0005, 0.001],
        {"left": [1, 2, 3], "right": [5, 4, 6]},
    )


def test_names_that_are_also_settings_stay_names():
    assert read("Channel,Points\n3,5\n1,4\n").columns == {"Channel": [3, 1], "Points": [5, 4]}


def lvm(x_columns, *segments, steps=(0.5, 0.5)):
    """Each segment is its second of the day, its X0, and its rows."""
    lines = ["LabVIEW Measurement\t", "Separator\tTab", "Decimal_Separator\t."]
    lines += [f"X_Columns\t{x_columns}", "***End_of_Header***\t", "\t"]
    gap = "\t\t" if x_columns == "Multi" else "\t"
    for second, start, rows in segments:
        tags = {"Date": ["2025/07/06"] * 2, "Time": [f"14:00:{second:02}.2500000000000001"] * 2}
        tags |= {"Y_Unit_Label": ["N", "V"], "X0": [start] * 2, "Delta_X": steps}
        lines += ["Channels\t2", *(f"{tag}\t{a}{gap}{b}\t" for tag, (a, b) in tags.items())]
        second_x = "X_Value\t" * (x_columns == "Multi")
        lines += ["***End_of_Header***", f"X_Value\tThrust\t{second_x}Supply\tComment"]
        for n in range(rows):
            x = "" if x_columns == "No" else start + n * steps[0]
            own = f"{start + n * steps[1]}\t" * (x_columns == "Multi")
            lines += [f"{x}\t{n}.5\t{own}12.0" + "\tlit" * (n == 1)]
        lines += ["\t"]
    return "\n".join(lines)


@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
@pytest.mark.parametrize("later", [(10, 0), (0, 10), (10, 10)])
@pytest.mark.parametrize(
    "reader",
    [
        both,
        lambda text: read(text.replace(".", ",")),
        lambda text: read(text.replace("\t", ",").replace("Tab", "Comma")),
        lambda text: stream(*text.splitlines(True)),
    ],
)
def test_labview_segments_follow_one_another(x_columns, later, reader):
    result = reader(lvm(x_columns, (0, 0, 3), (*later, 2)))
    assert result.time == [0, 0.5, 1, 10, 10.5]
    assert result.columns == {
        "Thrust": [0.5, 1.5, 2.5, 0.5, 1.5],
        "Supply": [12] * 5,
        "Comment": [None, "lit", None, None, "lit"],
    }
    assert result.units == {"Thrust": "N", "Supply": "V"}
    assert not result.report.counts


@pytest.mark.parametrize("x_columns", ["No", "Multi"])
def test_labview_channels_may_differ_in_rate(x_columns):
    result = read(lvm(x_columns, (0, 0, 3), steps=(0.5, 2)))
    assert channel(result, "Thrust") == [(0, 0.5), (0.5, 1.5), (1, 2.5)]
    assert channel(result, "Supply") == [(0, 12), (2, 12), (4, 12)]


@pytest.mark.parametrize("x_columns", ["No", "One"])
def test_a_long_labview_file(monkeypatch, x_columns):
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 700)
    result = read(lvm(x_columns, (0, 0, 1000), (0, 500, 1000)))
    assert result.time == [n / 2 for n in range(2000)]
    assert result.columns["Thrust"] == [n + 0.5 for n in range(1000)] * 2


@pytest.mark.parametrize(
    ("name", "rows", "start", "step", "columns"),
    [
        (
            "labview_no_x.lvm",
            10,
            0,
            3.90625e-5,
            {"Excitation (Trigger)": 0.914018, "Response (Trigger)": 1.204792},
        ),
        (
            "labview_x_per_channel.lvm",
            3,
            0,
            1.953125e-5,
            {"Voltage": -0.035229, "Acceleration": 0.532608},
        ),
        ("rigol_settings_above.csv", 8192, 0, 2e-9, {"CH 1": 1.72, "CH 2": 9.92}),
        (
            "rigol_start_increment.csv",
            1200,
            -3e-7,
            5e-10,
            {"CH1": 3.28, "CH2": 0.96, "CH3": -0.16, "CH4": 0},
        ),
    ],
)
def test_real_files(corpus, name, rows, start, step, columns):
    result = both((corpus / "instruments" / name).read_bytes())
    assert result.time == pytest.approx([start + n * step for n in range(rows)], abs=1e-15)
    assert {name: values[0] for name, values in result.columns.items()} == columns
    assert not result.report.counts
