import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter

from live_objects import MusterError
from tests.plugins.feed.instruments.files import NOON_S, add

NOON = np.datetime64(NOON_S, "s").astype("datetime64[us]")


def wave(group, name, values, step_s, start=NOON, **more):
    said = {"wf_increment": step_s, "wf_start_time": start, "wf_start_offset": 0.0}
    return ChannelObject(group, name, np.array(values), said | more)


def written(path, *segments):
    with TdmsWriter(path) as writer:
        for segment in segments:
            writer.write_segment(segment)
    return path


async def test_waveforms_keep_their_own_rates_and_units(team, tmp_path):
    fast = wave("Stand", "Thrust", [1.0, 2, 3], 0.25, unit_string="N")
    slow = wave("Stand", "Temp (K)", [7, 8], 2.0)
    path = written(tmp_path / "a.tdms", [fast, slow, wave("Other", "x", [1j], 1.0)])
    added = await add(team, path)
    assert added.channels["Stand/Thrust"] == [(NOON_S, 1), (NOON_S + 0.25, 2), (NOON_S + 0.5, 3)]
    assert added.channels["Stand/Temp"] == [(NOON_S, 7), (NOON_S + 2, 8)]
    assert added.units == {"Stand/Thrust": "N", "Stand/Temp": "K"}
    assert list((await add(team, path, topics="Other")).channels) == [
        "Other/x/real",
        "Other/x/imaginary",
    ]


async def test_fine_steps_count_from_the_earliest_start(team, tmp_path):
    later = NOON + np.timedelta64(1, "s")
    channels = [wave("G", "a", [1, 2], 1e-8), wave("G", "b", [3], 1e-8, later)]
    added = await add(team, written(tmp_path / "a.tdms", channels))
    assert (added.times("G/a"), added.times("G/b")) == ([0, 1e-8], [1])
    assert "since 2024-03-15T12:00:00" in added.said


async def test_a_groups_own_time_channel_is_used(team, tmp_path):
    channels = [
        ChannelObject("Dated", "When", NOON + np.array([0, 3], "timedelta64[s]")),
        ChannelObject("Dated", "State", ["shut", "open"]),
        ChannelObject("Counted", "Time (ms)", np.array([0, 20])),
        ChannelObject("Counted", "p", np.array([1.5, 2.5])),
    ]
    added = await add(team, written(tmp_path / "a.tdms", channels))
    assert added.channels == {
        "Dated/State": [(NOON_S, "shut"), (NOON_S + 3, "open")],
        "Counted/p": [(0, 1.5), (0.02, 2.5)],
    }


async def test_a_cut_file_gives_its_rows_up_to_the_cut(team, tmp_path, capfd):
    segment = [wave("G", "a", [1.0, 2, 3], 1.0)]
    first = written(tmp_path / "one.tdms", segment).stat().st_size
    data = written(path := tmp_path / "a.tdms", segment, segment).read_bytes()
    (tmp_path / "a.tdms_index").write_bytes(b"not to be read")
    for size, values in ((len(data) - 9, [1, 2, 3, 1]), (first + 10, [1, 2, 3])):
        path.write_bytes(data[:size])
        added = await add(team, path)
        assert added.values("G/a") == values
        assert "cut short" in added.said
    assert not capfd.readouterr().err
    path.write_bytes(data[:40])
    with pytest.raises(MusterError, match="cut short"):
        await add(team, path)


async def test_a_real_file(team, corpus):
    added = await add(team, corpus / "instruments/gpl/labview_raw1.tdms")
    assert [len(each) for each in added.channels.values()] == [2000] * 7
    assert added.times("Layer Data/Third Chan")[:2] == [0, 2e-5]
