"""Each source, against the real thing on this machine: a pty, a pipe and loopback."""

import asyncio
import os
import pty
import socket
import sys
import tty
from pathlib import Path

import psutil
import pytest

from live_objects import MusterError
from live_objects.testing import until
from plugins.feed.packing import unpack
from plugins.feed.sources import udp
from tests.plugins.feed.logs import columns, gather, held, shared


def send(port, *datagrams, host="127.0.0.1"):
    with socket.socket(type=socket.SOCK_DGRAM) as sensor:
        sensor.bind((host, 0))
        for datagram in datagrams:
            sensor.sendto(
                datagram.encode() if isinstance(datagram, str) else datagram, ("127.0.0.1", port)
            )


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def by_device(feed, column):
    series = list(unpack(record.value for record in feed.samples))
    devices = {each.provenance.device for each in series}
    return {
        device: gather(s for s in series if s.provenance.device == device).columns[column]
        for device in devices
    }


async def test_a_file_is_published_whole_with_its_bad_lines_on_show(feed, tmp_path):
    (tmp_path / "log").write_text("time,x\n1,5\nnoise\n2,6\n")
    async with shared(feed, str(tmp_path / "log")) as sharing:
        await sharing.wait()
    assert columns(feed) == {"x": [5, 6]}
    assert feed.settings["problems"] == ["1 bad line skipped:", "  line 3: no readings: “noise”"]


async def test_a_replay_waits_for_each_rows_time(feed, tmp_path):
    (tmp_path / "log.csv").write_text("time,x\n100,1\n99,2\n99.5,3\n90000,4\n")
    async with shared(feed, str(tmp_path / "log.csv"), speed="10"):
        await until(lambda: columns(feed) == {"x": [1, 2, 3]})
    assert all(record.value.live for record in feed.samples)


async def test_a_tail_follows_growth_and_rotation(feed, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("time,x\n1,1\n2,2")
    async with shared(feed, str(log), tail="yes"):
        await until(lambda: columns(feed) == {"x": [1]})
        with log.open("a") as file:
            file.write("2\n")
        await until(lambda: columns(feed) == {"x": [1, 22]})
        log.rename(tmp_path / "old.csv")
        log.write_text("time,x\n3,3\n")
        await until(lambda: columns(feed) == {"x": [1, 22, 3]})


async def test_a_pipe_publishes_each_line_as_it_comes(feed, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    async with shared(feed, str(tmp_path / "pipe")) as sharing:
        with await asyncio.to_thread(open, tmp_path / "pipe", "wb", 0) as pipe:
            pipe.write(b'{"x": 1}\n')
            await until(lambda: columns(feed) == {"x": [1]})
            pipe.write(b'oops\n{"x": 2}')
        await sharing.wait()
    assert columns(feed) == {"x": [1, 2]}
    assert feed.settings["problems"][0] == "1 bad line skipped:"


async def test_a_serial_port_that_is_unplugged_reconnects(feed, tmp_path):
    port = tmp_path / "ttyUSB0"

    def plug_in():
        device, host = pty.openpty()
        tty.setraw(host)
        port.symlink_to(os.ttyname(host))
        os.close(host)
        return device

    device = plug_in()
    async with shared(feed, f"serial:{port}", baud="9600") as sharing:
        os.write(device, b"temp,hum\r\n21.5,40\r\n")
        await until(lambda: columns(feed) == {"temp": [21.5], "hum": [40]})
        port.unlink()
        os.close(device)
        await until(lambda: "Reconnecting" in sharing.status)
        device = plug_in()
        await until(lambda: "Reconnected" in sharing.status)
        os.write(device, b"22,41\r\n")
        await until(lambda: columns(feed) == {"temp": [21.5, 22], "hum": [40, 41]})
    os.close(device)


async def test_a_receiver_can_go_on_a_map_before_its_first_fix(feed, tmp_path):
    (tmp_path / "gps").write_text("$GPGGA,,,,,,0,00,,,M,,M,,*66\n")
    async with shared(feed, str(tmp_path / "gps"), tail="yes"):
        await until(lambda: "positions" in feed.offered())
    assert columns(feed) == {}


async def test_udp(feed):
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}"):
        send(port, "x:1", "x:2\nx:3\n")
        await until(lambda: columns(feed) == {"x": [1, 2, 3]})
        with pytest.raises(MusterError, match="in use"):
            await feed.team.share(feed, f"udp:127.0.0.1:{port}")


async def test_untimed_rows_are_on_the_teams_clock_after_the_laptops_has_stepped(crew):
    feed, port = crew[0].create("feed", "Probe"), free_port(socket.SOCK_DGRAM)
    crew.step_clock(0, -3600)
    async with shared(feed, f"udp:{port}"):
        send(port, "x:1")
        await until(lambda: columns(feed))
    assert (await held(feed)).time == pytest.approx([crew[0].clock.now()], abs=60)


async def test_udp_rows_keep_their_address_and_their_id(feed):
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}"):
        for _ in range(2):
            send(port, '{"lat": 46, "lon": 7}', host="127.0.0.2")
            send(port, '{"lat": 47, "lon": 7}', host="127.0.0.3")
            send(port, '{"id": "A", "lat": 48, "lon": 7}', '{"id": "B", "lat": 49, "lon": 7}')
        await until(lambda: len(columns(feed).get("lat", ())) == 8)
    assert by_device(feed, "lat") == {
        "127.0.0.2": [46, 46],
        "127.0.0.3": [47, 47],
        "A (127.0.0.1)": [48, 48],
        "B (127.0.0.1)": [49, 49],
    }


async def test_each_datagram_gives_rows_or_is_counted_while_the_port_stays_open(feed):
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}"):
        send(port, '{"temp":20}', "hum=40", '[{"temp":22}]', "23.5", '{"temp":', "")
        # Problems are shown at once, while rows wait a moment for their batch.
        await until(lambda: feed.settings.get("problems") and "column 1" in columns(feed))
        assert feed.settings["problems"][0] == "2 bad lines skipped:"
        assert columns(feed) == {
            "temp": [20, None, 22, None],
            "hum": [None, 40, None, None],
            "column 1": [None, None, None, 23.5],
        }


async def test_a_source_that_is_stopped_publishes_or_counts_what_had_come(feed):
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}") as sharing:
        await until(lambda: sharing.status)
        send(port, "x:1", "{", "x:2")
    assert columns(feed) == {"x": [1, 2]}
    assert feed.settings["problems"][0] == "1 bad line skipped:"
    assert sharing.status == "Published 2 rows."


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts them")
async def test_datagrams_that_overflow_the_port_are_counted(feed, monkeypatch):
    monkeypatch.setattr(udp, "_BUFFER_BYTES", 4096)
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}"):
        send(port, *["x:1"] * 200)
        await until(lambda: columns(feed))
    assert feed.settings["problems"][0] == f"{200 - len(columns(feed)['x'])} datagrams lost:"


async def test_a_port_is_open_only_to_this_laptop_unless_more_is_asked(feed, monkeypatch):
    monkeypatch.delenv("MUSTER_INTERFACES")
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}") as sharing:
        bound = [each.laddr for each in psutil.Process().net_connections("udp")]
        assert [address.ip for address in bound if address.port == port] == ["127.0.0.1"]
        assert sharing.label == f"UDP port {port} (open to this laptop only)"
        await until(lambda: f"udp:0.0.0.0:{port}" in sharing.status)


@pytest.mark.parametrize(
    ("address", "interfaces", "bound", "audience"),
    [
        ("0.0.0.0", "", ["0.0.0.0"], "anybody on any network"),
        ("0.0.0.0", "lo", ["127.0.0.1"], "this laptop only"),
        ("192.0.2.7", "", ["192.0.2.7"], "anybody who can reach 192.0.2.7"),
    ],
)
def test_a_port_says_who_can_reach_it(monkeypatch, address, interfaces, bound, audience):
    asked = []
    monkeypatch.setenv("MUSTER_INTERFACES", interfaces)
    monkeypatch.setattr(udp, "_Listener", lambda addresses, *_: asked.extend(addresses))
    assert udp.open_udp(f"udp:{address}:9870", {}).label == f"UDP port 9870 (open to {audience})"
    assert asked == bound


async def test_lines_that_a_quiet_pipe_holds_back_are_counted_meanwhile(feed, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    async with shared(feed, str(tmp_path / "pipe")):
        with await asyncio.to_thread(open, tmp_path / "pipe", "wb", 0) as pipe:
            pipe.write(b'{"x": 1}\n')
            await until(lambda: columns(feed))
            pipe.write(b"hum=40\n")
            await until(lambda: feed.settings.get("problems"))
            assert feed.settings["problems"][0] == "1 line waiting:"
    assert feed.settings["problems"][0] == "1 bad line skipped:"


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("batches.jsonl", {"volts": [0, 0.1, 1, 1.1, 2, 2.1]}),
        ("coloured-log.txt", {"temp": [20.5 + n for n in range(6)], "hum": [*range(40, 46)]}),
    ],
)
async def test_batches_and_coloured_lines_are_read_from_datagrams(feed, name, wanted):
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"udp:{port}") as sharing:
        await until(lambda: sharing.status)
        send(port, *(Path(__file__).parents[2] / "data/misread" / name).read_bytes().splitlines())
    found = await held(feed)
    assert {name: found.columns.get(name) for name in wanted} == wanted
    assert not feed.settings.get("problems")
    if "volts" in wanted:
        assert found.time == [1_751_810_400 + n / 2 for n in range(6)]


async def test_this_laptop(feed):
    async with shared(feed, "laptop", interval="0.05"):
        await until(lambda: len(columns(feed).get("cpu", ())) > 1)
    assert 0 < columns(feed)["memory"][0] <= 100


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("no-such.csv", {}, "There is no file no-such.csv"),
        ("serial:no-such-port", {}, "Cannot open the serial port"),
        ("serial:no-such-port", {"baud": "fast"}, "--baud must be a number"),
        ("udp:99999", {}, "udp:9870"),
        ("mqtt://127.0.0.1", {}, "HOST.*TOPIC"),
    ],
)
async def test_a_mistake_is_explained(feed, spec, options, message):
    with pytest.raises(MusterError, match=message):
        await feed.team.share(feed, spec, options)
