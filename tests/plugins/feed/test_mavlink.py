"""MAVLink, as pymavlink sends it, over loopback and a pty, and in a ground station's log."""

import csv
import os
import pty
import socket
import tty
from contextlib import closing

import pytest
from pymavlink import mavutil
from pymavlink.dialects.v10 import common as v1
from pymavlink.dialects.v20 import ardupilotmega as v2

from live_objects import MusterError
from live_objects.testing import until
from plugins.feed.packing import unpack
from plugins.feed.positions import positions
from plugins.feed.sources import mavlink_log
from tests.plugins.feed.feeding import feeding, numbers
from tests.plugins.feed.logs import columns, held, shared
from tests.plugins.feed.test_sources import free_port, send
from tests.support.processes import wait_until


def frame(kind, system=1, version=v2, **values):
    make = getattr(version, f"MAVLink_{kind}_message")
    lengths = dict(zip(make.ordered_fieldnames, make.lengths, strict=True))
    blank = {name: [0] * n if n > 1 else 0 for name, n in lengths.items()}
    return make(**blank | values).pack(version.MAVLink(None, system, 1))


def fix(north=461_055_000, **more):
    place = {"lat": north, "lon": -1_142_646_000, "alt": 1_203_400}
    return frame("global_position_int", **place, vx=-250, hdg=65_535, **more)


def trails(feed):
    found = {}
    for series in unpack(record.value for record in feed.samples):
        for at in positions(series):
            found.setdefault(series.provenance.device, []).append(at.lat)
    return found


def test_the_command_hears_a_vehicle_by_udp_in_plain_units(laptop):
    port = free_port(socket.SOCK_DGRAM)
    with (
        closing(mavutil.mavudp(f"127.0.0.1:{port}", input=False, source_system=1)) as vehicle,
        feeding(laptop, "Drone", f"mavlink:udp:{port}") as feed,
    ):
        vehicle.mav.global_position_int_send(5, 461_055_000, -1_142_646_000, 1_203_400, *[250] * 5)
        vehicle.mav.sys_status_send(0, 0, 0, 355, 12_600, -1, 80, *[0] * 6)
        wait_until(lambda: len(feed.rows()) == 2, "both messages")
    assert "open to this laptop only" in feed.said
    cells = {name: value for row in feed.rows() for name, value in row.items() if value}
    assert cells.items() >= {"lat": "46.1055", "lon": "-114.2646", "altitude (m)": "1203.4"}.items()
    assert cells["GLOBAL_POSITION_INT/vx (m/s)"] == cells["GLOBAL_POSITION_INT/hdg (°)"] == "2.5"
    assert cells["SYS_STATUS/voltage_battery (V)"] == "12.6"
    assert cells["SYS_STATUS/load (%)"] == "35.5"
    assert "SYS_STATUS/current_battery (A)" not in cells  # -1 is "unknown"


def test_the_command_asks_a_tcp_vehicle_again_after_a_break(laptop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        spec = f"mavlink:tcp:127.0.0.1:{server.getsockname()[1]}"
        with feeding(laptop, "Drone", spec, "--request-rate", "4") as feed:
            for north in (461_000_000, 462_000_000):
                with server.accept()[0] as vehicle:
                    (asked,) = v2.MAVLink(None).parse_buffer(vehicle.recv(100))
                    assert (asked.get_type(), asked.req_message_rate) == ("REQUEST_DATA_STREAM", 4)
                    vehicle.sendall(fix(north) + fix()[:9])
                feed.hear("Reconnected")
    assert numbers(feed.rows(), "lat") == [46.1, 46.2]
    assert "2 messages cut off" in feed.said


def test_the_command_only_listens_to_a_radio(laptop):
    radio, port = pty.openpty()
    tty.setraw(port)
    flags = "--messages", "global_position_int"
    with feeding(laptop, "Drone", f"mavlink:serial:{os.ttyname(port)}", *flags) as feed:
        os.write(radio, b"noise" + frame("attitude") + fix(version=v1))
        (row,) = wait_until(feed.rows, "a row")
    assert (row["lat"], row["GLOBAL_POSITION_INT/hdg (°)"]) == ("46.1055", "")
    assert "57600 baud" in feed.said
    assert "5 damaged bytes skipped" in feed.said
    os.set_blocking(radio, False)
    with pytest.raises(BlockingIOError):
        os.read(radio, 1)
    os.close(radio)
    os.close(port)


async def test_each_vehicle_has_one_trail_that_nothing_else_moves(feed):
    port = free_port(socket.SOCK_DGRAM)
    elsewhere = {"lat": 100_000_000, "lon": 100_000_000}
    async with shared(feed, f"mavlink:udp:{port}") as sharing:
        await until(lambda: sharing.status)
        send(
            port,
            frame("gps_raw_int", fix_type=3, **elsewhere) + fix(),
            frame("home_position", latitude=1, longitude=1),
            frame("adsb_vehicle", callsign=b"N1", **elsewhere),
            frame("gps_raw_int", 2, fix_type=1, **elsewhere),
            frame("gps_raw_int", 2, fix_type=3, lat=470_000_000, lon=1, eph=121),
        )
    assert trails(feed) == {"system 1 (127.0.0.1)": [46.1055], "system 2 (127.0.0.1)": [47]}
    assert "positions" in feed.offered()
    assert 10 in columns(feed)["ADSB_VEHICLE/lat"]
    assert 1.21 in columns(feed)["GPS_RAW_INT/eph"]


async def test_batteries_and_named_values_are_kept_apart_and_secrets_left_out(feed):
    port = free_port(socket.SOCK_DGRAM)
    async with shared(feed, f"mavlink:udp:{port}") as sharing:
        await until(lambda: sharing.status)
        send(
            port,
            *(frame("battery_status", id=n, voltages=[4100 + n] + [65_535] * 9) for n in (0, 1)),
            frame("named_value_float", name=b"tank", value=0.5),
            frame("statustext", text=b"Low battery"),
            frame("wifi_config_ap", ssid=b"a", password=b"secret"),
        )
    found = await held(feed)
    last = {name: next(filter(None, values), None) for name, values in found.columns.items()}
    assert {name: value for name, value in last.items() if "voltages" in name} == {
        "BATTERY_STATUS/voltages[0]": 4.1,
        "BATTERY_STATUS[1]/voltages[0]": 4.101,
    }
    assert (last["NAMED_VALUE_FLOAT[tank]/value"], last["STATUSTEXT/text"]) == (0.5, "Low battery")
    assert "secret" not in last.values()
    with pytest.raises(MusterError, match="no message “ALTITUD”"):
        await feed.team.share(feed, f"mavlink:udp:{port}", {"messages": "altitud"})


def tlog(count):
    stamps = ((1_751_810_400_000_000 + n * 250_000).to_bytes(8, "big") for n in range(count))
    return [stamp + fix(460_000_000 + n, version=(v1, v2)[n % 2]) for n, stamp in enumerate(stamps)]


def test_a_damaged_log_that_was_cut_short_gives_its_whole_messages(laptop, tmp_path):
    first, second, third, fourth = tlog(4)
    (path := tmp_path / "flight.tlog").write_bytes(first + second[:20] + third + fourth[:15])
    done = laptop.attempt("preview", path, text=True)
    assert [(row["time"], row["lat"]) for row in csv.DictReader(done.stdout.splitlines())] == [
        ("2025-07-06T14:00:00.000000Z", "46.0"),
        ("2025-07-06T14:00:00.500000Z", "46.0000002"),
    ]
    assert "35 damaged bytes skipped" in done.stderr


async def test_no_message_is_lost_between_a_logs_blocks(team, tmp_path, monkeypatch):
    monkeypatch.setattr(mavlink_log, "_BLOCK_BYTES", 101)
    (path := tmp_path / "flight.tlog").write_bytes(b"".join(tlog(50)))
    said = []
    feed = await team.add(path, report=said.append)
    assert trails(feed) == {"system 1": [(460_000_000 + n) / 1e7 for n in range(50)]}
    assert "damaged" not in "".join(said)
