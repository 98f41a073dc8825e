"""Lines from a TCP server on loopback."""

import socket
import sys

import pytest

from live_objects import MusterError
from plugins.feed.sources import mavlink_fields
from tests.plugins.feed.feeding import feeding, numbers
from tests.plugins.feed.test_sources import free_port
from tests.support.processes import wait_until


def test_lines_are_read_across_a_break_and_half_a_line_is_counted(laptop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with feeding(laptop, "Bridge", f"tcp:127.0.0.1:{server.getsockname()[1]}") as feed:
            with server.accept()[0] as device:
                device.sendall(b"temp (C),hum\r\n21.5,40\r\n22,4")
            feed.hear("Reconnected")
            device = server.accept()[0]
            device.sendall(b"23,42\r\n")
            wait_until(lambda: len(feed.rows()) == 2, "both rows")
        device.close()
    assert numbers(feed.rows(), "temp (C)") == [21.5, 23]
    assert "cut off: “22,4”" in feed.said


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("tcp:9870", "tcp:HOST:PORT"),
        ("tcp:127.0.0.1:99999", "tcp:HOST:PORT"),
        ("tcp://127.0.0.1:{}", "Cannot connect to 127.0.0.1:.*refused"),
        ("mavlink:tcp:127.0.0.1", "mavlink:tcp:HOST:PORT"),
        ("mavlink:14550", "mavlink:udp:14550"),
    ],
)
async def test_a_mistake_is_explained(feed, spec, message):
    with pytest.raises(MusterError, match=message):
        await feed.team.share(feed, spec.format(free_port(socket.SOCK_STREAM)))


@pytest.mark.parametrize(
    ("spec", "module"),
    [
        ("lsl:EEG", "pylsl"),
        ("modbus://127.0.0.1:{}", "pymodbus"),
        ("mavlink:udp:{}", "pymavlink.dialects.v20.ardupilotmega"),
    ],
)
async def test_a_missing_extra_says_how_to_get_it(feed, monkeypatch, spec, module):
    monkeypatch.setitem(sys.modules, module, None)
    mavlink_fields.fields.cache_clear()  # an earlier test may have filled it
    spec = spec.format(free_port(socket.SOCK_STREAM))
    with pytest.raises(MusterError, match=f"-m pip install {module.partition('.')[0]}$"):
        await feed.team.share(feed, spec, {"registers": "coil:0"})
