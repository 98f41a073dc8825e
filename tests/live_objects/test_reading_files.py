"""What every reader shares: progress, Cancel, picks, named formats and the guard on archives."""

import asyncio
import io
import struct
import threading
import zipfile

import pytest

from live_objects import (
    MusterError,
    Option,
    Profile,
    open_archive,
    open_team,
    report_progress,
    wording,
)
from live_objects._front_end import METER, Meter, join_names
from live_objects._host import Host
from live_objects.testing import SimulatedTeam

TOPICS = Option("topics", "Topics", from_file="many")
SHEET = Option("sheet", "Sheet", from_file="one")
NAMES = ["/gps/fix", "/gps/vel", "imu[0]", 'a, "b"', "2"]


@pytest.mark.parametrize(
    ("option", "given", "chosen"),
    [
        (TOPICS, "", NAMES),
        (SHEET, "", NAMES[:1]),
        (TOPICS, "IMU[0], gps/*", NAMES[:3]),
        (TOPICS, join_names(NAMES[2:4]), NAMES[2:4]),
        (SHEET, 'a, "b"', ['a, "b"']),
        (SHEET, "2", ["2"]),
        (SHEET, "3", ["imu[0]"]),
    ],
)
def test_things_in_a_file_are_picked_by_name_pattern_or_number(option, given, chosen):
    assert option.pick({option.name: given}, NAMES) == chosen


def test_a_pick_that_the_file_lacks_is_refused_with_what_it_has():
    with pytest.raises(MusterError, match=r"no “baro” \(--topics\). It has: /gps/fix, /gps/vel"):
        TOPICS.pick({"topics": "imu[0],baro"}, NAMES)


@pytest.mark.parametrize(
    ("note", "worded"),
    [
        ("Numbered (--time picks a column).", "Numbered (“Time” picks a column)."),
        ("Joined (--time none keeps it).", "Joined (“Time” set to none keeps it)."),
        ("If wrong, use --dates day-first.", "If wrong, set “Order” to day-first."),
        ("Or set “Order” to day-first (--dates day-first).", "Or set “Order” to day-first."),
        ("Give it with --time.", "Give it with “Time”."),
        ("Line 3: “run --time 3” --other", "Line 3: “run --time 3” --other"),
    ],
)
def test_the_window_calls_a_flag_by_its_field(note, worded):
    options = [Option("time", "Time"), Option("dates", "Order", choices=["day-first"])]
    assert wording.without_flags(note, options) == worded


async def test_a_worker_tells_how_far_it_is_and_stops_when_nobody_waits():
    told, cancelled, ended = (threading.Event() for _ in range(3))
    reached = []

    def work():
        try:
            report_progress(1, 4)
            told.set()
            cancelled.wait(30)
            report_progress(2, 4)
            reached.append("the end")
        finally:
            ended.set()

    METER.set(meter := Meter())
    task = asyncio.ensure_future(Host().offload(work))
    await asyncio.to_thread(told.wait, 30)
    task.cancel()
    await asyncio.wait([task])
    cancelled.set()
    await asyncio.to_thread(ended.wait, 30)
    assert (meter.fraction, reached) == (0.25, [])


async def test_a_plain_file_tells_its_progress(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(bytes(1 << 20))
    seen = []

    class Watched(Meter):
        def __setattr__(self, name, value):
            seen.append(value)
            super().__setattr__(name, value)

    await Profile(tmp_path / "home").create_team("Crew")
    async with open_team(tmp_path / "home") as team:
        METER.set(Watched())
        await team.add(path)
    assert {"Reading", "Saving", 0.5, 1.0} <= set(seen)


@pytest.mark.parametrize(
    ("name", "head", "named"),
    [
        ("run.mat", b"MATLAB 5.0 MAT-file" + bytes(200), "a MATLAB file"),
        ("run", b"#ROSBAG V2.0\n" + bytes(200), "a ROS 1 bag"),
        ("plan.rtf", b"{\\rtf1\\ansi Hello}", "an RTF document"),
        ("plan.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a Word 97"),
        ("log.csv.gz", b"\x1f\x8b\x08" + bytes(200), "a gzip archive"),
    ],
)
async def test_a_known_format_is_named_when_kept_and_when_refused(tmp_path, name, head, named):
    (path := tmp_path / name).write_bytes(head)
    async with SimulatedTeam(1) as crew:
        notes = []
        assert (await crew[0].add(path, report=notes.append)).type == "file"
        assert notes[-1].startswith(f"It is {named}")
        with pytest.raises(MusterError, match=named):
            await crew[0].add(path, type="map")
        with pytest.raises(MusterError, match=named):
            await crew[0].publish("feed", "Run", str(path))


@pytest.mark.parametrize("spec", ["mqqt://me:secret@host/topic", "mqqt:/me:secret@host"])
async def test_a_mistyped_address_is_refused_without_its_password(spec):
    async with SimulatedTeam(1) as crew:
        with pytest.raises(MusterError, match=r"There is no file mqqt:/+host"):
            await crew[0].publish("feed", "Run", spec)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def patched(data, offset, form, value):
    """With a field of its last directory entry changed."""
    struct.pack_into(form, data := bytearray(data), data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: zipped({"a": bytes(20 << 20)}), "300 times its own size"),
        (lambda: zipped({"a": bytes(33 << 20)}), "more than 32 MB"),
        (lambda: zipped(dict.fromkeys(map(str, range(10_001)), b"")), "more than 10,000 files"),
        (lambda: patched(zipped({"a": bytes(1000)}), 24, "<I", 10), "damaged"),
        (lambda: patched(zipped({"a": b"a"}), 8, "<H", 1), "password"),
        (lambda: zipped({"a": b"a"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: zipped({"a": b"a"})[:-30], "cut short"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
    ],
)
def test_an_unsound_archive_is_refused(make, why):
    with pytest.raises(MusterError, match=why), open_archive(make(), 32 << 20):
        pass


def test_a_sound_archive_opens():
    with open_archive(zipped({"a": bytes(1 << 20), "folder/": b""})) as archive:
        assert archive.read("a") == bytes(1 << 20)
