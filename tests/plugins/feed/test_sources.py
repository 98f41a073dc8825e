"""Each source, against the real thing on this machine: a pty, loopback, and mosquitto."""

import asyncio
import gc
import os
import pty
import shutil
import socket
import subprocess
import sys
import tty
import weakref

import psutil
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from live_objects import MusterError
from live_objects.testing import until
from plugins.feed.packing import unpack
from plugins.feed.sources import mqtt, udp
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


@pytest.fixture
def broker(tmp_path):
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        pytest.skip("mosquitto is not installed")

    class Broker:
        port = free_port(socket.SOCK_STREAM)
        process = None

        async def start(self, anonymous="true"):
            settings = tmp_path / "mosquitto.conf"
            settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous {anonymous}\n")
            self.process = subprocess.Popen([program, "-c", settings], stderr=subprocess.DEVNULL)
            await until(self.answers)

        def answers(self):
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        def send(self, topic, payload, retain=False):
            sensor = Client(CallbackAPIVersion.VERSION2)
            sensor.connect("127.0.0.1", self.port)
            message = sensor.publish(topic, payload, qos=1, retain=retain)
            while not message.is_published():
                assert not sensor.loop()
            sensor.disconnect()

        def stop(self):
            if self.process:
                self.process.kill()
                self.process.wait()

    yield (broker := Broker())
    broker.stop()


async def test_mqtt_names_columns_by_topic_and_outlives_its_broker(feed, broker):
    await broker.start()
    async with shared(feed, f"mqtt://127.0.0.1:{broker.port}/stand/#") as sharing:
        broker.send("stand/tank/pressure", "4044.7")
        await until(lambda: columns(feed) == {"tank/pressure": [4044.7]})
        broker.stop()
        await until(lambda: "Reconnecting" in sharing.status)
        await broker.start()
        await until(lambda: "Reconnected" in sharing.status)
        broker.send("stand/engine", '{\n  "thrust": 2428.42\n}')
        await until(lambda: columns(feed).get("engine/thrust") == [None, 2428.42])


async def test_mqtt_reconnects_with_no_reading_repeated_and_no_client_left(
    feed, broker, monkeypatch, request
):
    clients = []

    class Watched(Client):
        def connect(self, *arguments, **options):
            clients.append(weakref.ref(self))
            return super().connect(*arguments, **options)

    monkeypatch.setattr(mqtt.paho, "Client", Watched)
    request.addfinalizer(gc.enable)
    gc.disable()
    await broker.start()
    broker.send("level", "1", retain=True)
    async with shared(feed, f"mqtt://127.0.0.1:{broker.port}/level") as sharing:
        await until(lambda: columns(feed) == {"level": [1]})
        clients[-1]().socket().shutdown(socket.SHUT_RDWR)
        await until(lambda: "Reconnected" in sharing.status)
        broker.send("level", "2", retain=True)
        await until(lambda: 2 in columns(feed)["level"])
        assert columns(feed) == {"level": [1, 2]}
        assert clients[0]() is None


async def test_each_mqtt_message_is_a_reading_of_its_topic(feed, broker):
    await broker.start()
    async with shared(feed, f"mqtt://127.0.0.1:{broker.port}/barn/#"):
        for topic, payload in [
            *[("temp", "20"), ("door", "OPEN"), ("door", "CLOSED"), ("pump", "true")],
            ("arr", '[{"a":1},{"a":2}]'),
            *[("a", '{"lat": 46, "lon": 7}'), ("b", '{"lat": 47, "lon": 7}')],
        ]:
            broker.send(f"barn/{topic}", payload)
        await until(lambda: len(columns(feed).get("temp", ())) == 8)
    found = {
        (series.provenance.device, name, value)
        for series in unpack(record.value for record in feed.samples)
        for name, values in series.columns.items()
        for value in values
    }
    assert found == {
        *[("barn/temp", "temp", 20), ("barn/pump", "pump", 1)],
        *[("barn/door", "door", "OPEN"), ("barn/door", "door", "CLOSED")],
        *[("barn/arr", "arr/a", 1), ("barn/arr", "arr/a", 2)],
        *[("barn/a", "lat", 46), ("barn/a", "lon", 7), ("barn/b", "lat", 47), ("barn/b", "lon", 7)],
    }


async def test_a_retained_message_is_published_once_however_often_mqtt_starts(feed, broker):
    await broker.start()
    spec = f"mqtt://127.0.0.1:{broker.port}/level"
    broker.send("level", "1", retain=True)
    async with shared(feed, spec):
        await until(lambda: columns(feed))
    assert feed.settings["problems"][0] == "1 retained reading of unknown age:"
    async with shared(feed, spec) as sharing:
        await until(lambda: "passed over" in sharing.status)
    broker.send("level", "2", retain=True)
    async with shared(feed, spec):
        await until(lambda: 2 in columns(feed)["level"])
    assert columns(feed) == {"level": [1, 2]}


async def test_mqtt_says_why_it_cannot_subscribe(feed, broker):
    spec = f"mqtt://127.0.0.1:{broker.port}/stand"
    await broker.start(anonymous="false")
    with pytest.raises(MusterError, match="Not authorized"):
        await feed.team.share(feed, spec)
    broker.stop()
    with pytest.raises(MusterError, match="broker is running"):
        await feed.team.share(feed, spec)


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
