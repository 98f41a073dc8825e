"""MQTT, against mosquitto on loopback."""

import gc
import getpass
import os
import shutil
import socket
import subprocess
import weakref
from pathlib import Path

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from live_objects import MusterError
from live_objects.testing import until
from plugins.feed.packing import unpack
from plugins.feed.positions import positions
from plugins.feed.sources import mqtt
from tests.plugins.feed.feeding import feeding, numbers
from tests.plugins.feed.logs import columns, shared
from tests.plugins.feed.test_sources import by_device, free_port
from tests.support.processes import wait_until

MISREAD = Path(__file__).parents[2] / "data/misread"


@pytest.fixture
def broker(tmp_path):
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        pytest.skip("mosquitto is not installed")

    class Broker:
        port = free_port(socket.SOCK_STREAM)
        process = None

        async def start(self, anonymous="true", password=""):
            settings = tmp_path / "mosquitto.conf"
            settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous {anonymous}\n")
            if password:
                logins = tmp_path / "logins"
                subprocess.run(["mosquitto_passwd", "-c", "-b", logins, "me", password], check=True)
                with settings.open("a") as file:  # as root, it would become another user
                    file.write(f"password_file {logins}\nuser {getpass.getuser()}\n")
            self.process = subprocess.Popen([program, "-c", settings], stderr=subprocess.DEVNULL)
            await until(self.answers)

        def answers(self):
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        def send(self, topic, payload, retain=False, password=""):
            sensor = Client(CallbackAPIVersion.VERSION2)
            if password:
                sensor.username_pw_set("me", password)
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


async def publish(broker, feed, name, topic):
    await broker.start()
    lines = (MISREAD / name).read_text().splitlines()
    async with shared(feed, f"mqtt://127.0.0.1:{broker.port}/{topic}"):
        for line in lines:
            broker.send(*(line.split(" ", 1) if " " in line else (topic, line)))
        await until(lambda: sum(record.value.rows for record in feed.samples) == len(lines))
    assert not feed.settings.get("problems")
    return {name: [v for v in values if v is not None] for name, values in columns(feed).items()}


async def test_two_trackers_have_a_trail_each(feed, broker):
    await publish(broker, feed, "two-trackers.txt", "trackers/#")
    assert by_device(feed, "lat") == {
        "trackers/alpha": [46.1, 46.101, 46.102],
        "trackers/bravo": [47.1, 47.101, 47.102],
    }
    tracks = [positions(series) async for series in feed.series(False)]
    assert len({track.provenance.sender for track in tracks}) == 2


async def test_words_among_numbers_get_columns(feed, broker):
    assert await publish(broker, feed, "valve-messages.txt", "stand/#") == {
        "pressure": [4.5, 4.6, 4.7],
        "valve": ["OPEN", "CLOSED"],
        "armed": [1],
    }


async def test_on_and_off_are_a_row_each(feed, broker):
    assert await publish(broker, feed, "on-off.txt", "relay/1") == {"1": ["ON", "OFF"] * 2}


async def test_a_password_is_sent_as_typed_and_never_shown(laptop, broker):
    await broker.start("false", password := "se/cr#e?t@1")
    spec = f"mqtt://me:{password}@127.0.0.1:{broker.port}/what?/#"
    with feeding(laptop, "Stand", spec) as feed:
        broker.send("what?/level", "4.5", password=password)
        assert numbers(wait_until(feed.rows, "a row"), "level") == [4.5]
    wrong = laptop.attempt("feed", "Stand", spec.replace("@1@", "@2@"), text=True).stderr
    assert "Not authorized" in wrong
    mistyped = laptop.attempt("feed", "Stand", spec.replace("mqtt", "mqqt"), text=True).stderr
    assert "cr#" not in feed.said + wrong + mistyped
