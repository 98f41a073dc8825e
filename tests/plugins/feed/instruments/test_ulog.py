import struct

import pytest

from live_objects import LimitExceeded, MusterError
from plugins.feed import limits
from tests.plugins.feed.instruments.files import add, ulog, ulog_message

GPS = "int32_t lat;int32_t lon;int32_t alt;uint8_t fix_type"
FLIGHT = {
    "home_position": ("double lat;double lon", "dd", [(1_000_000, 10.0, 20.0)]),
    "vehicle_local_position": ("double ref_lat;double ref_lon", "dd", [(1_000_000, 1.0, 2.0)]),
    "vehicle_gps_position": (
        GPS,
        "iiiB",
        [(1_000_000, 5, 5, 0, 0), (1_200_000, 461_055_000, -1_142_646_000, 1_203_400, 3)],
    ),
    "battery": ("float volts", "f", [(n * 500_000, 12 - n) for n in range(1, 5)]),
}


async def track(feed):
    return [tuple(fix) async for fixes in feed.read("positions", False) for fix in fixes]


async def test_each_topic_keeps_its_times_and_only_the_receiver_is_mapped(team, file):
    added = await add(team, file("a.ulg", ulog(FLIGHT)))
    assert added.channels["battery/volts"] == [(0.5, 11), (1, 10), (1.5, 9), (2, 8)]
    assert added.channels["home_position/lat"] == [(1, 10)]
    assert added.channels["vehicle_local_position/ref_lon"] == [(1, 2)]
    assert await track(added.feed) == [(None, 46.1055, -114.2646, 1203.4)]
    assert "cut short" not in added.said


async def test_topics_are_picked_and_an_unknown_one_is_refused(team, file):
    path = file("no suffix", ulog(FLIGHT))
    assert list((await add(team, path, topics="batt*")).channels) == ["battery/volts"]
    with pytest.raises(MusterError, match=r"no “imu”.*battery"):
        await add(team, path, topics="imu")


async def test_other_topics_of_one_file_can_be_added_later(team, file):
    feed = await team.add(path := file("a.ulg", ulog(FLIGHT)), options={"topics": "battery"})
    await team.add(path, into=feed, options={"topics": "home_position"})
    assert "home_position/lat" in (await feed.describe("series")).channels


async def test_arrays_texts_long_numbers_and_messages_are_kept(team, file):
    fields = "float[2] q;char[6] name;uint8_t[2] _padding0;uint64_t uid"
    said = ulog_message("L", b"4" + struct.pack("<Q", 2_000_000) + b"Low battery")
    rows = [(10**6, 0.5, 1.5, b"gps\0x", 2**63 + 1)]
    added = await add(team, file("a.ulg", ulog({"t": (fields, "ff6s2xQ", rows)}, said)))
    assert {name: added.values(name) for name in added.channels} == {
        "t/q[0]": [0.5],
        "t/q[1]": [1.5],
        "t/uid": ["9223372036854775809"],
        "t/name": ["gps"],
        "logged_messages/level": ["WARNING"],
        "logged_messages/message": ["Low battery"],
    }
    assert "last digits: t/uid" in added.said


async def test_a_timestamp_out_of_order_begins_no_run(team, file):
    rows = [(9_000_000, 1), (20_000_000, 2), (0, 3)]
    added = await add(team, file("a.ulg", ulog({"a": ("float x", "f", rows)})))
    assert added.channels["a/x"] == [(0, 3), (9, 1), (20, 2)]


async def test_a_wide_log_is_whole_and_an_absurd_one_is_refused(team, file):
    wide = {f"t{n}": ("uint8_t[1500] x", "1500s", [(1, b"\7" * 1500)]) for n in range(6)}
    path = file("a.ulg", ulog(wide))
    with pytest.raises(LimitExceeded, match=f"{limits.CHANNELS:,} channels.*--topics"):
        await add(team, path)
    added = await add(team, path, topics="t0,t1,t2")
    assert [added.values(name) for name in added.channels] == [[7]] * 4500


@pytest.mark.parametrize("lost", [1, 12, 15])
async def test_a_cut_log_gives_its_rows_up_to_the_cut(team, file, lost):
    added = await add(team, file("a.ulg", ulog(FLIGHT)[:-lost]))
    assert added.values("battery/volts") == [11, 10, 9]
    assert "cut short" in added.said


async def test_damage_is_noted_and_not_printed(team, file, capsys):
    added = await add(team, file("a.ulg", ulog(FLIGHT, ulog_message("D", b"\x63\0abcdefgh"))))
    assert "damaged" in added.said
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (ulog({"a": ("b[60000] x", "", []), "b": ("float[9000] y", "", [])}), "larger than any"),
        (ulog({"a": ("a x", "", [])}), "damaged"),
        (ulog({"a": ("char[50000] x", "", [])}, ulog_message("A", b"\0\0\0a") * 9999), "fields"),
        (b"ULog", "not a ULog"),
    ],
    ids=["nested arrays", "a type within itself", "endless subscriptions", "a stub"],
)
async def test_absurd_declarations_are_refused(team, file, data, why):
    with pytest.raises(MusterError, match=why):
        await add(team, file("a.ulg", data))


async def test_a_real_flight(team, corpus):
    added = await add(team, corpus / "instruments/px4_small.ulg")
    assert "70 data sets" in added.said
    assert len(added.channels) > limits.COLUMNS
    times, fixes = added.times("lat"), await track(added.feed)
    assert (len(fixes), round(times[-1] - times[0], 2)) == (32, 6.19)
    assert fixes[0][1:3] == (63.4170622, 10.4082151)
    assert len({each.provenance.run async for each in added.feed.series()}) == 1
